//! What the last reply was about, which a follow-up or an answer builds on.

use std::time::Duration;

use crate::agenda::Id;
use crate::intent::Intent;
use crate::now::Now;
use crate::template::Slots;
use crate::units::{Ingredient, Quantity};

/// How long "For how long?" or "Which one?" waits for its answer.
const ANSWER_WINDOW: Duration = Duration::from_secs(30);

/// What a skill's last reply was about. The host keeps one for each conversation.
#[derive(Clone, Debug)]
pub struct Topic {
    subject: Subject,
    /// The uptime at which the reply ended.
    since: Duration,
}

impl Topic {
    pub(crate) fn new(subject: Subject, now: &Now) -> Self {
        Self { subject, since: now.uptime }
    }

    /// `None` once a question has lapsed.
    pub(crate) fn subject(&self, now: &Now) -> Option<&Subject> {
        match self.subject {
            Subject::Question(_) if now.uptime >= self.since + ANSWER_WINDOW => None,
            _ => Some(&self.subject),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Subject {
    Question(Question),
    /// Timers, alarms or reminders, with the slot of the smallest unit of time that was said.
    Entries {
        ids: Vec<Id>,
        unit: &'static str,
        /// The last request set or lengthened them.
        gained_time: bool,
    },
    /// `currency` picks the form of the reply `money`.
    Number {
        value: f64,
        currency: Option<u8>,
    },
    /// With the last amount that was said: the total, or a share of it.
    Bill {
        bill: Bill,
        value: f64,
    },
    Conversion {
        from: Quantity,
        to: Quantity,
        ingredient: Option<&'static Ingredient>,
    },
    /// A request that can be made again, as it was or with another place, day or word.
    Request {
        intent: Intent,
        slots: Slots,
    },
    /// A list, what was done with it, and to which items.
    List {
        name: String,
        intent: Intent,
        items: Vec<String>,
    },
    Fact(String),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bill {
    pub amount: f64,
    /// In percent.
    pub tip: Option<f64>,
    pub people: Option<f64>,
    pub currency: Option<u8>,
}

/// A request that waits for a missing detail.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub intent: Intent,
    pub slots: Slots,
    pub answered_by: Intent,
    /// The entries that the request may be about.
    pub among: Option<Vec<Id>>,
}
