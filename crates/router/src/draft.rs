//! One reply under way, made a step at a time.

mod acting;

use riposte_core::{
    Budget, Cancel, Deed, EngineError, Lane, Piece, ReplyId, Route, Slot, Standing, Step, Task,
    ToolSpec,
};
use riposte_documents::{Checked as Vetted, Guard};
use riposte_skills::{Action, Line, Plan};
use riposte_tools::{Checked, Outcome, Running};

use crate::Setup;
use crate::choose::Choice;
use crate::history::is_mere_receipt;

pub(crate) struct Draft {
    pub(crate) id: ReplyId,
    standing: Standing,
    /// What the model is to answer.
    pub(crate) message: String,
    /// The user's latest words, with which that ends.
    pub(crate) words: String,
    pub(crate) route: Route,
    pub(crate) effect: Effect,
    /// Once it is set, the reply is not wanted.
    pub(crate) cancel: Cancel,
    /// Its client has since set a history, which this reply no longer follows on from.
    pub(crate) is_superseded: bool,
    /// A later reply has begun, and may be using the model's quick slot.
    overtaken: bool,
    stage: Stage,
}

/// What lasts of a reply once it has been heard.
pub(crate) enum Effect {
    Nothing,
    /// Only the model's own talk enters its history. From the rest, it would learn to claim them.
    History,
    Skill(Plan),
    /// The reply asks whether to make this call.
    Offer {
        call: Checked,
        question: String,
    },
    AskedAgain,
    Declined,
}

enum Stage {
    Say(String),
    /// Another reply is thinking.
    Queued(Budget),
    Model(Slot),
    Guarded(Guard),
    /// The model is choosing a tool. Any words of its own go to waste unless `otherwise` is chat.
    Choosing {
        /// The names of the tools that the client runs itself.
        clients: Vec<String>,
        otherwise: Box<Choice>,
    },
    /// The turn must be final first. With no call, it is the one that was offered.
    Acting(Option<Checked>),
    Running {
        tool: String,
        running: Running,
    },
    Over,
}

impl Draft {
    pub(crate) fn new(
        id: ReplyId,
        standing: Standing,
        message: String,
        words: String,
        language: String,
    ) -> Self {
        let route = Route { language, ..Route::default() };
        Self {
            id,
            standing,
            message,
            words,
            route,
            effect: Effect::Nothing,
            cancel: Cancel::new(),
            is_superseded: false,
            overtaken: false,
            stage: Stage::Over,
        }
    }

    pub(crate) fn is_thinking(&self) -> bool {
        matches!(self.stage, Stage::Model(Slot::Deep))
    }

    pub(crate) fn overtake(&mut self, setup: &Setup) {
        self.overtaken = true;
        if matches!(self.stage, Stage::Model(Slot::Quick)) {
            self.stage = self.line(setup, Line::Done);
        }
    }

    /// `last_reply` is what "say that again" repeats.
    pub(crate) fn start(
        &mut self,
        setup: &mut Setup,
        choice: Choice,
        last_reply: Option<&str>,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        self.route.lane = Lane::Instant;
        self.stage = match choice {
            Choice::Consent(true) => Stage::Acting(None),
            Choice::Consent(false) => self.line(setup, Line::Cancelled),
            Choice::AskAgain(question) => {
                self.effect = Effect::AskedAgain;
                Stage::Say(question)
            }
            Choice::Skill(plan) => {
                let repeated = last_reply.filter(|_| plan.action() == Some(Action::Repeat));
                let text = repeated.unwrap_or(plan.reply()).to_owned();
                self.effect = Effect::Skill(plan);
                Stage::Say(text)
            }
            Choice::Line(line) => self.line(setup, line),
            Choice::Phrase(call) => self.prepare(setup, call, false),
            Choice::Faq { answer, source } => {
                self.route.sources = vec![source];
                Stage::Say(answer)
            }
            Choice::Decline => {
                self.effect = Effect::Declined;
                self.line(setup, Line::NotInDocuments)
            }
            Choice::Tools { offered, clients, otherwise } => {
                self.ask(setup, Task::UseTools(&offered), cancel)?;
                Stage::Choosing { clients: names(&offered[..clients]), otherwise }
            }
            Choice::MustCall(tools) => {
                self.ask(setup, Task::MustCall(&tools), cancel)?;
                let otherwise = Box::new(Choice::Line(Line::ToolArguments));
                Stage::Choosing { clients: names(&tools), otherwise }
            }
            Choice::Outputs(outputs) if outputs.iter().all(|it| is_mere_receipt(it)) => {
                self.line(setup, Line::Done)
            }
            Choice::Outputs(outputs) => self.ask(setup, Task::AnswerFrom(&outputs), cancel)?,
            Choice::Passages(evidence) => {
                self.route.sources = evidence.sources().to_vec();
                self.ask(setup, Task::AnswerFrom(evidence.sentences()), cancel)?;
                Stage::Guarded(evidence.guard(&self.message))
            }
            Choice::Deep(budget) => {
                self.route.lane = Lane::Deep;
                Stage::Queued(budget)
            }
            Choice::CannotAct => {
                let note = setup.wording.line(&self.route.language, Line::CannotAct);
                let message = format!("{} {note}", self.message);
                setup.model.begin(self.id.conversation, &message, Task::Chat, cancel)?;
                // It stays out of the history, as one refusal there has a small model refuse all.
                self.route.lane = Lane::Chat;
                Stage::Model(Slot::Quick)
            }
            Choice::Chat => self.ask(setup, Task::Chat, cancel)?,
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
        let conversation = self.id.conversation;
        let nothing_yet = Piece::Text(String::new());
        let (stage, piece) = match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Over => (Stage::Over, Piece::End),
            Stage::Say(text) => (Stage::Over, Piece::Text(text)),
            Stage::Acting(call) => {
                let dictated = call
                    .as_ref()
                    .is_some_and(|call| call.takes_dictation() && !call.is_read_only());
                (
                    Stage::Acting(call),
                    Piece::Acting(if dictated { Deed::Dictated } else { Deed::Plain }),
                )
            }
            Stage::Queued(budget) if may_think => {
                (self.ask(setup, Task::Think(budget), cancel)?, nothing_yet)
            }
            queued @ Stage::Queued(_) => (queued, Piece::Waiting),
            Stage::Model(slot) => match setup.model.next(conversation, slot, cancel)? {
                Step::Text(text) => (Stage::Model(slot), Piece::Text(text)),
                Step::Waiting => (Stage::Model(slot), Piece::Waiting),
                Step::Call(_) | Step::End => (Stage::Over, Piece::End),
            },
            Stage::Guarded(mut guard) => {
                match setup.model.next(conversation, Slot::Quick, cancel)? {
                    Step::Text(text) => match guard.push(&text) {
                        Vetted::More(text) => (Stage::Guarded(guard), Piece::Text(text)),
                        Vetted::Last(text) => (Stage::Over, Piece::Text(text)),
                    },
                    Step::Waiting => (Stage::Guarded(guard), Piece::Waiting),
                    Step::Call(_) | Step::End => (Stage::Over, Piece::Text(guard.finish())),
                }
            }
            Stage::Choosing { clients, otherwise } => {
                let step = match setup.model.next(conversation, Slot::Quick, cancel) {
                    // A call that it rambles on in was not needed for an answer.
                    Err(EngineError::Failed(cause)) => {
                        tracing::warn!("no tool was called: {cause}");
                        Step::End
                    }
                    step => step?,
                };
                match step {
                    Step::Call(call) if clients.contains(&call.name) => {
                        (Stage::Over, Piece::Call(call))
                    }
                    Step::Call(call) => (self.prepare(setup, call, true), nothing_yet),
                    Step::Waiting => (Stage::Choosing { clients, otherwise }, Piece::Waiting),
                    Step::Text(text) if text.is_empty() => {
                        (Stage::Choosing { clients, otherwise }, nothing_yet)
                    }
                    Step::Text(text) if matches!(*otherwise, Choice::Chat) => {
                        self.effect = Effect::History;
                        (Stage::Model(Slot::Quick), Piece::Text(text))
                    }
                    Step::Text(_) | Step::End => {
                        self.start(setup, *otherwise, None, cancel)?;
                        return Ok(Piece::Rerouted(self.route.clone()));
                    }
                }
            }
            Stage::Running { tool, mut running } => match running.poll() {
                None => (Stage::Running { tool, running }, Piece::Waiting),
                Some(outcome) => {
                    let ok = !matches!(outcome, Outcome::Failed(_));
                    (self.report(setup, outcome, cancel), Piece::Called { tool, ok })
                }
            },
        };
        self.stage = stage;
        Ok(piece)
    }

    fn ask(
        &mut self,
        setup: &mut Setup,
        task: Task<'_>,
        cancel: &Cancel,
    ) -> Result<Stage, EngineError> {
        setup.model.begin(self.id.conversation, &self.message, task, cancel)?;
        self.route.lane = if task.slot() == Slot::Deep { Lane::Deep } else { Lane::Chat };
        if matches!(task, Task::Chat | Task::Think(_)) {
            self.effect = Effect::History;
        }
        Ok(Stage::Model(task.slot()))
    }

    fn line(&self, setup: &Setup, line: Line<'_>) -> Stage {
        Stage::Say(setup.wording.line(&self.route.language, line))
    }
}

fn names(tools: &[ToolSpec]) -> Vec<String> {
    tools.iter().map(|tool| tool.name.clone()).collect()
}
