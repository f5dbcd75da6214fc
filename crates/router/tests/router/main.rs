//! The router, in front of a model that says what it was asked to do.

mod clients;
mod lanes;
mod skills;
mod tools;

use std::collections::HashMap;
use std::time::Duration;

use riposte_core::{
    AttemptId, Budget, Cancel, ConversationId, EngineError, LanguageModel, Piece, ReplyId, Request,
    Responder, Route, Slot, Step, Task, ToolCall,
};
use riposte_router::{Router, Setup, Wording};
use riposte_skills::{Languages, Now, SharedSkills, Skills};

const TALK: ConversationId = ConversationId(0);

#[derive(Default)]
struct Model {
    prompt: Option<String>,
    exchanges: Vec<(String, String)>,
    steps: HashMap<Slot, Step>,
}

impl LanguageModel for Model {
    fn instruct(&mut self, _: ConversationId, system_prompt: &str) {
        self.prompt = Some(system_prompt.into());
    }

    fn anticipate(&mut self, _: ConversationId, _: &str, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn begin(
        &mut self,
        _: ConversationId,
        message: &str,
        task: Task<'_>,
        _: &Cancel,
    ) -> Result<(), EngineError> {
        let step = match (task, message.split_once(' ')) {
            (Task::UseTools(_), Some(("call", name))) => {
                Step::Call(ToolCall { name: name.into(), arguments: Default::default() })
            }
            (Task::MustCall([tool, ..]), _) => {
                Step::Call(ToolCall { name: tool.name.clone(), arguments: Default::default() })
            }
            (Task::UseTools([tool, ..]), _) if message.contains(&tool.description) => {
                Step::Call(ToolCall { name: tool.name.clone(), arguments: Default::default() })
            }
            (Task::UseTools(tools), Some((_, "tools"))) => {
                Step::Text(tools.iter().map(|tool| format!("{};", tool.name)).collect())
            }
            (Task::UseTools(_), _) if message.contains("fan") => {
                let arguments = [("state".to_owned(), "on".into())].into_iter().collect();
                Step::Call(ToolCall { name: "fan".into(), arguments })
            }
            (Task::Think(budget), _) => Step::Text(format!("I thought for {}.", budget.tokens)),
            (Task::AnswerFrom(notes), Some(("Echo", _))) => {
                Step::Text(format!("{notes:?} {message}"))
            }
            (Task::AnswerFrom(notes), _) => Step::Text(format!("I read {}", notes.concat().trim())),
            (_, Some((_, "prompt"))) => Step::Text(self.prompt.clone().unwrap_or_default()),
            _ if self.prompt.as_deref() == Some("Echo.") => {
                Step::Text(format!("{:?} {message}", self.exchanges))
            }
            _ => Step::Text(format!("I remember {}.", self.exchanges.len())),
        };
        self.steps.insert(task.slot(), step);
        Ok(())
    }

    fn next(&mut self, _: ConversationId, slot: Slot, _: &Cancel) -> Result<Step, EngineError> {
        Ok(self.steps.remove(&slot).unwrap_or(Step::End))
    }

    fn commit(&mut self, _: ConversationId, message: &str, reply: &str) {
        self.exchanges.push((message.into(), reply.into()));
    }

    fn tidy(&mut self, _: ConversationId, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn forget(&mut self, _: ConversationId) {
        *self = Self::default();
    }
}

fn setup() -> Setup {
    let languages = Languages::load(None).unwrap();
    Setup {
        model: Box::new(Model::default()),
        budget: Some(Budget { tokens: 64, time: Duration::from_secs(5) }),
        skills: Some(SharedSkills::new(Skills::open(languages.clone(), None, &Now::system()))),
        adjust: Box::new(|_| {}),
        tools: None,
        documents: None,
        embedder: None,
        wording: Wording {
            languages,
            language: None,
            prompt: "Be brief.".into(),
            has_usual_prompt: true,
            fallback: None,
            decline: None,
        },
    }
}

/// Drives a router as the pipeline does.
struct User {
    router: Router,
    language: &'static str,
    attempts: u64,
}

impl User {
    fn of(setup: Setup) -> Self {
        Self { router: Router::new(setup), language: "en", attempts: 0 }
    }

    fn begin(&mut self, message: &str) -> (ReplyId, Route) {
        self.attempts += 1;
        let id = ReplyId { conversation: TALK, attempt: AttemptId(self.attempts) };
        let request = Request { message: message.into(), language: self.language.into() };
        (id, self.router.begin(id, &request, &Cancel::new()).unwrap())
    }

    /// The reply's text, as far as it gets in a turn that `is_final` or is not.
    fn read(&mut self, id: ReplyId, is_final: bool) -> String {
        let mut reply = String::new();
        loop {
            match self.router.next(id, &Cancel::new()).unwrap() {
                Piece::Text(text) => reply += &text,
                Piece::Call(call) => reply += &format!("{}()", call.name),
                Piece::Acting(_) if is_final => self.router.permit(id),
                Piece::Waiting => std::thread::sleep(Duration::from_millis(2)),
                Piece::Called { .. } | Piece::Rerouted(_) => {}
                Piece::Acting(_) | Piece::End => return reply,
            }
        }
    }

    /// A reply that is prepared at a pause, and dropped.
    fn prepare(&mut self, message: &str) -> String {
        let (id, _) = self.begin(message);
        self.read(id, false)
    }

    fn ask(&mut self, message: &str) -> String {
        let (id, _) = self.begin(message);
        let reply = self.read(id, true);
        self.router.commit(id, &reply, true);
        reply
    }
}
