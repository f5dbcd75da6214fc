//! One reply under way, made a step at a time.

mod acting;
mod speaking;

use std::collections::VecDeque;
use std::thread::JoinHandle;

use riposte_core::{
    Budget, Cancel, Deed, EngineError, Lane, Piece, ReplyId, Route, Slot, Task, Terms, ToolSpec,
};
use riposte_documents::Guard;
use riposte_skills::{Action, Line, NotebookError, NotebookWrite, Now, Plan, Skill};
use riposte_tools::{Checked, Running};

use crate::Setup;
use crate::choice::{Choice, Part};
use crate::dialogue::{Dialogue, Subject};
use crate::history::is_mere_receipt;
use crate::screen::Screen;

pub(crate) struct Draft {
    pub(crate) id: ReplyId,
    terms: Terms,
    /// What the model is to answer.
    pub(crate) message: String,
    /// The user's latest words, with which that ends.
    pub(crate) words: String,
    pub(crate) route: Route,
    pub(crate) effects: Effects,
    /// Once it is set, the reply is not wanted.
    pub(crate) cancel: Cancel,
    /// Its client has since set a history, which this reply no longer follows on from.
    pub(crate) is_superseded: bool,
    /// A later reply has begun, and may be using the model's quick slot.
    overtaken: bool,
    /// Its turn is final, so it may act.
    is_permitted: bool,
    /// What "say that again" repeats.
    last_reply: Option<String>,
    confirmation: Option<String>,
    /// The words of the request that is being answered, of several in a sentence.
    part: String,
    has_spoken: bool,
    /// The next text starts a new sentence.
    needs_space: bool,
    stage: Stage,
    queue: VecDeque<Queued>,
}

/// What lasts of a reply once it has been heard.
#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) plans: Vec<Plan>,
    pub(crate) subject: Subject,
    /// The calls that the reply asks about, and its question.
    pub(crate) offered: Vec<Checked>,
    pub(crate) question: String,
    /// It repeats the question of the calls that were offered before.
    pub(crate) asks_again: bool,
    /// Strict documents had no answer.
    pub(crate) is_unanswered: bool,
    pub(crate) memory: Memory,
}

/// What the model's history gets. Refusals stay out, as one there has a small model refuse all.
#[derive(Default)]
pub(crate) enum Memory {
    #[default]
    Nothing,
    /// The message, and what was heard.
    Heard,
    /// The model's own exchange, whose exact words are already in its cache.
    Own { message: String, reply: String },
}

enum Queued {
    Part(Box<Part>),
    Call(Checked),
}

enum Stage {
    Say(String),
    /// Another reply is thinking.
    ToThink(Budget),
    Model(Slot, Box<Screen>),
    Guarded(Guard),
    /// The model is choosing a tool. Any words of its own go to waste unless `otherwise` is chat.
    Choosing {
        /// The names of the tools that the client runs itself.
        clients: Vec<String>,
        otherwise: Box<Choice>,
    },
    /// The turn must be final before the queue goes on.
    Acting(Deed),
    /// The same, for the calls that were offered.
    Consenting,
    Running {
        tool: String,
        running: Running,
    },
    /// The turn must be final before the notebook is written.
    ToSave(NotebookWrite, Box<Plan>),
    Saving(JoinHandle<Result<(), NotebookError>>, Box<Plan>),
    /// The next thing in the queue comes, if there is one.
    Next,
}

impl Draft {
    pub(crate) fn new(
        id: ReplyId,
        terms: Terms,
        message: String,
        words: String,
        language: String,
        dialogue: &Dialogue,
    ) -> Self {
        Self {
            id,
            terms,
            message,
            part: words.clone(),
            words,
            route: Route { language, lane: Lane::Instant, ..Route::default() },
            effects: Effects::default(),
            cancel: Cancel::new(),
            is_superseded: false,
            overtaken: false,
            is_permitted: false,
            last_reply: dialogue.last_reply.clone(),
            confirmation: dialogue.confirmation.clone(),
            has_spoken: false,
            needs_space: false,
            stage: Stage::Next,
            queue: VecDeque::new(),
        }
    }

    pub(crate) fn is_thinking(&self) -> bool {
        matches!(self.stage, Stage::Model(Slot::Deep, _))
    }

    pub(crate) fn overtake(&mut self, setup: &Setup) {
        self.overtaken = true;
        if matches!(self.stage, Stage::Model(Slot::Quick, _)) {
            self.stage = self.line(setup, Line::Done);
        }
    }

    pub(crate) fn start(
        &mut self,
        setup: &mut Setup,
        choice: Choice,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        self.stage = match choice {
            Choice::Consent(true) => Stage::Consenting,
            Choice::Consent(false) => self.line(setup, Line::Cancelled),
            Choice::AskAgain(question) => {
                self.effects.asks_again = true;
                Stage::Say(question)
            }
            Choice::Skill(mut plan) => match plan.take_write() {
                Some(write) => Stage::ToSave(write, Box::new(plan)),
                None => self.carry_out(plan),
            },
            Choice::Say(text) => Stage::Say(text),
            Choice::Refuse(kind, text) => {
                if !self.has_spoken {
                    self.effects.subject = Subject::Refused(kind);
                }
                Stage::Say(text)
            }
            Choice::Calls(calls) => self.prepare(setup, calls),
            Choice::Which(lack) => self.ask_which(setup, lack),
            Choice::Faq { answer, source } => {
                self.route.sources = vec![source];
                self.effects.subject = Subject::Documents(self.part.clone());
                self.effects.memory = Memory::Heard;
                Stage::Say(answer)
            }
            Choice::Decline => {
                self.effects.is_unanswered = true;
                self.line(setup, Line::NotInDocuments)
            }
            Choice::Several(parts) => {
                let may_act = parts.iter().any(|part| part.choice.may_act());
                self.queue.extend(parts.into_iter().map(|part| Queued::Part(Box::new(part))));
                // Waiting for the turn to be final comes before any text.
                if may_act { Stage::Acting(Deed::Plain) } else { Stage::Next }
            }
            Choice::Outputs(outputs) if outputs.iter().all(|it| is_mere_receipt(it)) => {
                self.line(setup, Line::Done)
            }
            // A later reply has the model now.
            _ if self.overtaken => self.line(setup, Line::PartNotDone(&self.part)),
            Choice::Tools { offered, clients, otherwise } => {
                self.begin(setup, None, Task::UseTools(&offered), cancel)?;
                Stage::Choosing { clients: names(&offered[..clients]), otherwise }
            }
            Choice::MustCall(tools) => {
                self.begin(setup, None, Task::MustCall(&tools), cancel)?;
                let otherwise =
                    Choice::Say(setup.wording.line(&self.route.language, Line::ToolArguments));
                Stage::Choosing { clients: names(&tools), otherwise: Box::new(otherwise) }
            }
            Choice::Outputs(outputs) => self.word_outputs(setup, &outputs, cancel)?,
            Choice::Passages(evidence, question) => {
                // With several messages in a client's history, the model answers them all.
                let own = Some(question.as_str()).filter(|&question| question != self.part);
                self.begin(setup, own, Task::AnswerFrom(evidence.sentences()), cancel)?;
                self.route.sources = evidence.sources().to_vec();
                self.effects.subject = Subject::Documents(self.part.clone());
                self.effects.memory = Memory::Heard;
                Stage::Guarded(evidence.guard(own.unwrap_or(self.request())))
            }
            Choice::Deep(budget) => {
                self.route.lane = Lane::Deep;
                Stage::ToThink(budget)
            }
            Choice::Chat(chat) => self.chat(setup, chat, cancel)?,
        };
        Ok(())
    }

    /// `may_think` unless another reply is doing so.
    pub(crate) fn next(
        &mut self,
        setup: &mut Setup,
        may_think: bool,
        cancel: &Cancel,
    ) -> Result<Piece, EngineError> {
        let (stage, piece) = match std::mem::replace(&mut self.stage, Stage::Next) {
            Stage::Next => return self.go_on(setup, cancel),
            Stage::Say(text) => (Stage::Next, Piece::Text(text)),
            Stage::Acting(_) if self.is_permitted => (Stage::Next, nothing_yet()),
            Stage::Acting(deed) => (Stage::Acting(deed), Piece::Acting(deed)),
            Stage::Consenting => (Stage::Consenting, Piece::Acting(Deed::Plain)),
            Stage::ToSave(write, plan) if self.is_permitted => {
                (self.save(setup, write, plan), nothing_yet())
            }
            waiting @ Stage::ToSave(..) => (waiting, Piece::Acting(Deed::Dictated)),
            Stage::Saving(saving, plan) if saving.is_finished() => {
                (self.confirm_saved(setup, saving, *plan), nothing_yet())
            }
            saving @ Stage::Saving(..) => (saving, Piece::Waiting),
            Stage::ToThink(budget) if may_think => {
                (self.think(setup, budget, cancel)?, nothing_yet())
            }
            queued @ Stage::ToThink(_) => (queued, Piece::Waiting),
            Stage::Model(slot, screen) => {
                let step = setup.model.next(self.id.conversation, slot, cancel)?;
                self.speak(setup, slot, screen, step)
            }
            Stage::Guarded(guard) => self.speak_from_documents(setup, guard, cancel)?,
            Stage::Choosing { clients, otherwise } => {
                self.choose(setup, clients, otherwise, cancel)?
            }
            Stage::Running { tool, mut running } => match running.poll() {
                None => (Stage::Running { tool, running }, Piece::Waiting),
                Some(outcome) => self.report(setup, tool, outcome, cancel),
            },
        };
        self.stage = stage;
        Ok(self.spaced(piece))
    }

    /// Takes up the next thing in the queue. A tool's question comes last, so that a yes can follow.
    fn go_on(&mut self, setup: &mut Setup, cancel: &Cancel) -> Result<Piece, EngineError> {
        self.needs_space = self.has_spoken;
        match self.queue.pop_front() {
            Some(Queued::Part(part)) => {
                let Part { words, choice } = *part;
                self.part = words;
                let choice = self.afresh(setup, choice);
                self.start(setup, choice, cancel)?;
            }
            Some(Queued::Call(call)) => self.stage = self.run(setup, call),
            None if self.effects.question.is_empty() && !self.effects.offered.is_empty() => {
                self.stage = self.ask_consent(setup);
            }
            None => return Ok(Piece::End),
        }
        Ok(nothing_yet())
    }

    /// Reads a request about the notebook again, as one before it may have changed that.
    fn afresh(&self, setup: &Setup, choice: Choice) -> Choice {
        let is_for_notebook = |plan: &Plan| matches!(plan.skill(), Some(Skill::List | Skill::Fact));
        let is_stale = matches!(&choice, Choice::Skill(plan) if is_for_notebook(plan))
            && self.effects.plans.iter().any(is_for_notebook);
        let Some(skills) = setup.skills.as_ref().filter(|_| is_stale) else { return choice };
        let plan = skills.lock().understand(&self.part, &self.route.language, None, &Now::system());
        plan.filter(is_for_notebook).map_or(choice, Choice::Skill)
    }

    fn spaced(&mut self, piece: Piece) -> Piece {
        match piece {
            Piece::Text(text) if !text.is_empty() => {
                self.has_spoken = true;
                let space = if std::mem::take(&mut self.needs_space) { " " } else { "" };
                Piece::Text(format!("{space}{text}"))
            }
            other => other,
        }
    }

    fn carry_out(&mut self, plan: Plan) -> Stage {
        let repeated = self.last_reply.as_deref().filter(|_| plan.action() == Some(Action::Repeat));
        let text = repeated.unwrap_or(plan.reply()).to_owned();
        if plan.skill().is_some() {
            // Of several requests, a follow-up is about the last.
            self.effects.subject = Subject::Nothing;
            if plan.is_understood() {
                self.effects.memory = Memory::Heard;
            }
        }
        self.effects.plans.push(plan);
        Stage::Say(text)
    }

    /// What the model is to answer now: the whole message, or one request of several.
    fn request(&self) -> &str {
        if self.part == self.words { &self.message } else { &self.part }
    }

    /// Starts the model on `message`, or else on the request.
    fn begin(
        &mut self,
        setup: &mut Setup,
        message: Option<&str>,
        task: Task<'_>,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        setup.model.begin(self.id.conversation, message.unwrap_or(self.request()), task, cancel)?;
        self.route.lane = if task.slot() == Slot::Deep { Lane::Deep } else { Lane::Chat };
        self.route.overflow = setup.model.overflow(self.id.conversation);
        Ok(())
    }

    fn line(&self, setup: &Setup, line: Line<'_>) -> Stage {
        Stage::Say(setup.wording.line(&self.route.language, line))
    }
}

fn nothing_yet() -> Piece {
    Piece::Text(String::new())
}

fn names(tools: &[ToolSpec]) -> Vec<String> {
    tools.iter().map(|tool| tool.name.clone()).collect()
}
