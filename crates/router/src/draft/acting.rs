//! The stages of a reply that runs one of the device's tools.

use riposte_core::{Cancel, Standing, Task, ToolCall};
use riposte_skills::Line;
use riposte_tools::{Checked, Failure, Outcome};

use super::{Draft, Effect, Stage};
use crate::Setup;

impl Draft {
    /// Starts the call that waits, which for a "yes" is the one that was `offered`.
    pub(crate) fn permit(&mut self, setup: &Setup, offered: Option<Checked>) {
        let Stage::Acting(call) = &mut self.stage else { return };
        self.stage = match (call.take().or(offered), &setup.tools) {
            (Some(call), Some(tools)) => {
                Stage::Running { tool: call.name().to_owned(), running: tools.toolbox.start(call) }
            }
            _ => self.line(setup, Line::Cancelled),
        };
    }

    pub(super) fn prepare(&mut self, setup: &Setup, call: ToolCall, by_model: bool) -> Stage {
        let tools = setup.tools.as_ref().filter(|_| self.standing != Standing::Guest);
        let Some(tools) = tools else { return self.line(setup, Line::ToolUnavailable) };
        let (gave, language) =
            (Vec::from_iter(call.arguments.keys().cloned()), &self.route.language);
        let is_ordered = |call: &Checked| {
            setup.wording.languages.is_order(&self.words, language)
                && call.was_said(&gave, &self.words)
        };
        let is_doubtful = |call: &Checked| {
            by_model && tools.confirm_doubtful && !call.is_read_only() && !is_ordered(call)
        };
        match tools.toolbox.check(call) {
            Ok(call) if call.needs_yes() || is_doubtful(&call) => {
                let usual = || setup.wording.line(language, Line::Confirm(&call.description()));
                let question = call.question().unwrap_or_else(usual);
                self.effect = Effect::Offer { call, question: question.clone() };
                Stage::Say(question)
            }
            Ok(call) => Stage::Acting(Some(call)),
            Err(refusal) => {
                tracing::warn!("a tool call was refused: {refusal}");
                self.line(setup, refusal.line())
            }
        }
    }

    pub(super) fn report(&mut self, setup: &mut Setup, outcome: Outcome, cancel: &Cancel) -> Stage {
        let line = match outcome {
            Outcome::Say(text) => return Stage::Say(text),
            Outcome::Data(_) if self.overtaken => Line::Done,
            Outcome::Data(data) => match self.ask(setup, Task::AnswerFrom(&[data]), cancel) {
                Ok(stage) => return stage,
                // The tool has run, whatever has become of the model.
                Err(_) => Line::Done,
            },
            Outcome::Done => Line::Done,
            Outcome::Failed(Failure::TimedOut) => Line::ToolTimedOut,
            Outcome::Failed(Failure::Failed) => Line::ToolFailed,
            Outcome::Failed(Failure::CouldNotStart | Failure::Unavailable) => Line::ToolUnavailable,
        };
        self.line(setup, line)
    }
}
