//! A reply that has been prepared, and not yet acted on.

use riposte_core::ConversationId;

use crate::agenda::{Change, Id};
use crate::intent::Intent;
use crate::template::Slots;

/// What the host must do for a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Louder,
    Quieter,
    Faster,
    Slower,
    /// Say the last reply again. The plan's own reply is for when there has been none.
    Repeat,
    /// Forget the conversation. Timers and alarms stay.
    StartOver,
}

/// What a skill will say and do. Dropping it has no effect; applying it uses it up.
#[derive(Debug)]
pub struct Plan {
    pub(crate) conversation: ConversationId,
    pub(crate) intent: Intent,
    pub(crate) slots: Slots,
    pub(crate) outcome: Outcome,
}

impl Plan {
    /// The reply, as written text in the request's language.
    pub fn reply(&self) -> &str {
        &self.outcome.reply
    }

    pub fn intent(&self) -> Intent {
        self.intent
    }

    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    /// What applying the plan will return, so that the host can prepare for it.
    pub fn action(&self) -> Option<Action> {
        match self.intent {
            Intent::Louder => Some(Action::Louder),
            Intent::Quieter => Some(Action::Quieter),
            Intent::Faster => Some(Action::Faster),
            Intent::Slower => Some(Action::Slower),
            Intent::Repeat => Some(Action::Repeat),
            Intent::StartOver => Some(Action::StartOver),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub reply: String,
    pub changes: Vec<Change>,
    pub question: Option<Question>,
}

impl From<String> for Outcome {
    fn from(reply: String) -> Self {
        Self { reply, changes: Vec::new(), question: None }
    }
}

/// A request that waits for a missing detail.
#[derive(Debug)]
pub(crate) struct Question {
    pub intent: Intent,
    pub slots: Slots,
    pub answered_by: Intent,
    /// The entries that the request may be about.
    pub among: Option<Vec<Id>>,
}
