//! A reply that has been prepared, and not yet acted on.

use crate::agenda::Change;
use crate::intent::{Intent, Skill};
use crate::notebook::NotebookWrite;
use crate::template::Slots;
use crate::topic::{Subject, Topic};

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

/// What is left to the host once a plan has been applied.
#[derive(Clone, Debug)]
pub struct Applied {
    pub action: Option<Action>,
    /// What the next sentence may follow on from.
    pub topic: Option<Topic>,
}

/// What a skill will say and do. Dropping it has no effect; applying it uses it up.
#[derive(Debug)]
pub struct Plan {
    pub(crate) intent: Intent,
    pub(crate) slots: Slots,
    pub(crate) outcome: SkillOutcome,
    pub(crate) free_letters: usize,
    pub(crate) is_understood: bool,
}

impl Plan {
    /// The reply, as written text in the request's language.
    pub fn reply(&self) -> &str {
        &self.outcome.reply
    }

    pub fn intent(&self) -> Intent {
        self.intent
    }

    /// `None` for the controls: repeat, volume, speed, start over and never mind.
    pub fn skill(&self) -> Option<Skill> {
        self.intent.skill()
    }

    pub fn is_for_notebook(&self) -> bool {
        matches!(self.skill(), Some(Skill::List | Skill::Fact))
    }

    /// False if the reply only says how to ask.
    pub fn is_understood(&self) -> bool {
        self.is_understood
    }

    /// How many letters went to names and free text. The fewer, the surer the reading.
    pub fn free_letters(&self) -> usize {
        self.free_letters
    }

    /// Whether its reply confirms a change to the notebook or the timers, which must be saved first.
    /// Silencing a ring waits for nothing.
    pub fn writes(&self) -> bool {
        self.outcome.write.is_some()
            || !self.outcome.changes.is_empty() && self.intent != Intent::Dismiss
    }

    /// Whether it stores the user's own words, which read as finished wherever the user pauses.
    pub fn takes_dictation(&self) -> bool {
        self.outcome.write.is_some() || self.slots.has("task") || self.slots.has("about")
    }

    /// The change to the notebook, which applying the plan does not make. The reply is true only
    /// once this has run.
    pub fn take_write(&mut self) -> Option<NotebookWrite> {
        self.outcome.write.take()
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
pub(crate) struct SkillOutcome {
    pub reply: String,
    pub changes: Vec<Change>,
    pub write: Option<NotebookWrite>,
    pub subject: Option<Subject>,
}

impl SkillOutcome {
    pub fn about(reply: String, subject: Subject) -> Self {
        Self { subject: Some(subject), ..reply.into() }
    }
}

impl From<String> for SkillOutcome {
    fn from(reply: String) -> Self {
        Self { reply, changes: Vec::new(), write: None, subject: None }
    }
}
