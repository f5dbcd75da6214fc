//! The stages of a reply that runs the device's tools or writes the notebook.

use std::thread::JoinHandle;

use riposte_core::{Cancel, Deed, EngineError, Lane, Piece, Slot, Standing, Step, ToolCall};
use riposte_skills::{Cue, Line, NotebookError, NotebookWrite, Plan};
use riposte_tools::{Audit, Checked, Failure, Lack, Outcome};

use super::{Draft, Memory, Queued, Stage, nothing_yet};
use crate::choice::{Choice, Length};
use crate::{Setup, Tools};

impl Draft {
    /// The turn is final. A "yes" starts the calls that were `offered`.
    pub(crate) fn permit(&mut self, setup: &Setup, offered: Vec<Checked>) {
        self.is_permitted = true;
        match self.stage {
            Stage::Consenting if offered.is_empty() => {
                self.stage = self.line(setup, Line::Cancelled)
            }
            Stage::Consenting | Stage::Acting(_) => {
                if matches!(self.stage, Stage::Consenting) {
                    self.queue.extend(offered.into_iter().map(Queued::Call));
                }
                self.stage = match self.queue.pop_front_if(|next| matches!(next, Queued::Call(_))) {
                    Some(Queued::Call(call)) => self.run(setup, call),
                    _ => Stage::Next,
                };
            }
            _ => {}
        }
    }

    fn tools<'a>(&self, setup: &'a Setup) -> Option<&'a Tools> {
        setup.tools.as_ref().filter(|_| self.terms.standing != Standing::Guest)
    }

    /// The checked call, or the stage that says why there is none.
    fn check(&self, setup: &Setup, call: ToolCall) -> Result<Checked, Box<Stage>> {
        let Some(tools) = self.tools(setup) else {
            return Err(Box::new(self.line(setup, Line::ToolUnavailable)));
        };
        tools.toolbox.check(call).map_err(|refusal| {
            tracing::warn!("a tool call was refused: {refusal}");
            Box::new(self.line(setup, refusal.line()))
        })
    }

    /// Queues calls that the user's own words spell out. If one is refused, none is made.
    pub(super) fn prepare(&mut self, setup: &Setup, calls: Vec<ToolCall>) -> Stage {
        match calls.into_iter().map(|call| self.check(setup, call)).collect() {
            Ok(calls) => self.enqueue(calls),
            Err(refusal) => *refusal,
        }
    }

    fn enqueue(&mut self, calls: Vec<Checked>) -> Stage {
        let (guarded, free): (Vec<_>, Vec<_>) = calls.into_iter().partition(Checked::needs_yes);
        self.effects.offered.extend(guarded);
        if free.is_empty() {
            return Stage::Next;
        }
        let is_dictated = free.iter().any(|call| call.takes_dictation() && !call.is_read_only());
        for call in free.into_iter().rev() {
            self.queue.push_front(Queued::Call(call));
        }
        Stage::Acting(if is_dictated { Deed::Dictated } else { Deed::Plain })
    }

    /// Takes a step of the model's choice among tools.
    pub(super) fn choose(
        &mut self,
        setup: &mut Setup,
        clients: Vec<String>,
        otherwise: Box<Choice>,
        cancel: &Cancel,
    ) -> Result<(Stage, Piece), EngineError> {
        let step = match setup.model.next(self.id.conversation, Slot::Quick, cancel) {
            // A call that it rambles on in was not needed for an answer.
            Err(EngineError::Failed(cause)) => {
                tracing::warn!("no tool was called: {cause}");
                Step::End
            }
            step => step?,
        };
        match (step, &*otherwise) {
            (Step::Call(call), _) if clients.contains(&call.name) => {
                return Ok((Stage::Next, Piece::Call(call)));
            }
            (Step::Call(call), _) => {
                if let Some(stage) = self.audit(setup, call, &otherwise) {
                    return Ok((stage, nothing_yet()));
                }
            }
            (Step::Waiting, _) => {
                return Ok((Stage::Choosing { clients, otherwise }, Piece::Waiting));
            }
            (Step::Text(text), _) if text.is_empty() => {
                return Ok((Stage::Choosing { clients, otherwise }, nothing_yet()));
            }
            (text @ Step::Text(_), &Choice::Chat(chat)) if chat.length == Length::Usual => {
                let screen = self.own_words(setup, chat, self.request().to_owned());
                return Ok(self.speak(setup, Slot::Quick, screen, text));
            }
            (Step::Text(_) | Step::Cut | Step::End, _) => {}
        }
        self.route.lane = Lane::Instant;
        self.start(setup, *otherwise, cancel)?;
        let piece =
            if self.has_spoken { nothing_yet() } else { Piece::Rerouted(self.route.clone()) };
        Ok((std::mem::replace(&mut self.stage, Stage::Next), piece))
    }

    /// What becomes of a model's call. `None` if the request ordered nothing, and goes `otherwise`.
    fn audit(&mut self, setup: &Setup, call: ToolCall, otherwise: &Choice) -> Option<Stage> {
        let given: Vec<_> = call.arguments.keys().cloned().collect();
        let call = match self.check(setup, call) {
            Ok(call) => call,
            Err(refusal) => return Some(*refusal),
        };
        let tools = self.tools(setup)?;
        if call.is_read_only() || !tools.confirm_doubtful {
            return Some(self.enqueue(vec![call]));
        }
        let (languages, language) = (&setup.wording.languages, &self.route.language);
        let is_order = languages.is_order(&self.part, language);
        let audit = tools.toolbox.audit(&call, &given, &self.part, language);
        // Dictated words may hold a "not" or a "when" of their own.
        if !is_order && !call.takes_dictation() && audit != Audit::Qualified {
            if languages.words(&self.part, language).has(Cue::Denial) {
                return Some(self.line(setup, Line::NothingDone));
            }
            if !matches!(otherwise, Choice::Refuse(riposte_triage::Kind::Action, _)) {
                return None;
            }
        }
        Some(match audit {
            Audit::Whole if is_order => self.enqueue(vec![call]),
            Audit::Lacks(lack) => self.ask_which(setup, lack),
            Audit::Qualified if matches!(otherwise, Choice::Chat(_)) && !is_order => return None,
            // "I've changed nothing" would not be true of the sentence.
            Audit::Qualified if self.has_spoken => self.line(setup, Line::PartNotDone(&self.part)),
            Audit::Qualified => self.line(setup, Line::ToolQualified),
            Audit::Whole | Audit::Doubtful => {
                self.effects.offered.push(call);
                Stage::Next
            }
        })
    }

    pub(super) fn ask_which(&mut self, setup: &Setup, lack: Lack) -> Stage {
        let choices = setup.wording.languages.one_of(&lack.choices, &self.route.language);
        self.effects.subject = Default::default();
        self.effects.subject.add_call(lack.call);
        self.line(setup, Line::ToolWhich(&lack.parameter, &choices))
    }

    /// One question for all the calls that need a yes.
    pub(super) fn ask_consent(&mut self, setup: &Setup) -> Stage {
        let language = &self.route.language;
        let (mut questions, mut descriptions) = (Vec::new(), Vec::new());
        for call in &self.effects.offered {
            match call.question() {
                Some(question) => questions.push(question),
                None => descriptions
                    .extend(self.tools(setup).map(|it| it.toolbox.describe(call, language))),
            }
        }
        if !descriptions.is_empty() {
            questions.push(setup.wording.line(language, Line::Confirm(&descriptions.join(". "))));
        }
        self.effects.question = questions.join(" ");
        Stage::Say(self.effects.question.clone())
    }

    pub(super) fn run(&mut self, setup: &Setup, call: Checked) -> Stage {
        let Some(tools) = self.tools(setup) else { return self.line(setup, Line::ToolUnavailable) };
        self.effects.subject.add_call(call.to_call());
        let tool = call.name().to_owned();
        let pretends = tools.pretends && !call.is_read_only();
        let running = if pretends { call.pretend() } else { tools.toolbox.start(call) };
        Stage::Running { tool, running }
    }

    pub(super) fn report(
        &mut self,
        setup: &mut Setup,
        tool: String,
        outcome: Outcome,
        cancel: &Cancel,
    ) -> (Stage, Piece) {
        let ok = !matches!(outcome, Outcome::Failed(_));
        if ok {
            self.effects.memory = Memory::Heard;
        }
        let is_last = self.queue.is_empty();
        let stage = match outcome {
            Outcome::Say(text) => Stage::Say(as_sentence(text, is_last)),
            Outcome::Data(_) if self.overtaken => self.line(setup, Line::Done),
            // The tool has run, whatever has become of the model.
            Outcome::Data(data) => (self.word_outputs(setup, &[data], cancel))
                .unwrap_or_else(|_| self.line(setup, Line::Done)),
            Outcome::Done => self.line(setup, Line::Done),
            Outcome::Failed(Failure::TimedOut) => self.line(setup, Line::ToolTimedOut),
            Outcome::Failed(Failure::Failed) => self.line(setup, Line::ToolFailed),
            Outcome::Failed(Failure::CouldNotStart | Failure::Unavailable) => {
                self.line(setup, Line::ToolUnavailable)
            }
        };
        (stage, Piece::Called { tool, ok })
    }

    /// On a thread of its own, as a sync may take long and every reply shares this one.
    pub(super) fn save(&mut self, setup: &Setup, write: NotebookWrite, plan: Box<Plan>) -> Stage {
        match std::thread::Builder::new().name("notebook".into()).spawn(move || write.run()) {
            Ok(saving) => Stage::Saving(saving, plan),
            Err(error) => {
                tracing::warn!("cannot start the thread that saves the notebook: {error}");
                self.line(setup, Line::NotSaved)
            }
        }
    }

    pub(super) fn confirm_saved(
        &mut self,
        setup: &Setup,
        saving: JoinHandle<Result<(), NotebookError>>,
        plan: Plan,
    ) -> Stage {
        match saving.join() {
            Ok(Ok(())) => return self.carry_out(plan),
            Ok(Err(error)) => tracing::warn!("{error}"),
            // The panic hook has reported it.
            Err(_) => {}
        }
        self.line(setup, Line::NotSaved)
    }
}

/// A tool's words must not run into the next sentence.
fn as_sentence(text: String, is_last: bool) -> String {
    if !is_last && text.ends_with(char::is_alphanumeric) { text + "." } else { text }
}
