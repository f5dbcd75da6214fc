//! What was just said, as every handler sees it.

use std::time::{Duration, Instant};

use riposte_core::ToolCall;
use riposte_skills::{Skill, Topic};
use riposte_tools::Checked;
use riposte_triage::Kind;

/// How long a tool's question waits for its yes.
const OFFER_LASTS: Duration = Duration::from_secs(30);
/// How long "turn it off" may mean the last call.
const CALLS_LAST: Duration = Duration::from_secs(120);

#[derive(Default)]
pub(crate) struct Dialogue {
    pub(crate) last_reply: Option<String>,
    pub(crate) subject: Subject,
    pub(crate) offer: Option<Offer>,
}

/// What the last exchange was about, which a follow-up leans on.
#[derive(Clone, Default)]
pub(crate) enum Subject {
    #[default]
    Nothing,
    Skill(Skill, Option<Topic>),
    /// Of one tool. They may still lack an argument.
    Calls(Vec<ToolCall>, Instant),
    /// With the question that they answered.
    Documents(String),
    Refused(Kind),
    Chat {
        is_unfinished: bool,
    },
}

/// Calls that wait for a yes.
pub(crate) struct Offer {
    pub(crate) calls: Vec<Checked>,
    /// Their question, until that has been heard to the end.
    pub(crate) unheard: Option<String>,
    lapses: Instant,
}

impl Offer {
    pub(crate) fn new(calls: Vec<Checked>, unheard: Option<String>) -> Self {
        Self { calls, unheard, lapses: Instant::now() + OFFER_LASTS }
    }
}

impl Dialogue {
    pub(crate) fn open_offer(&self) -> Option<&Offer> {
        self.offer.as_ref().filter(|offer| Instant::now() < offer.lapses)
    }
}

impl Subject {
    pub(crate) fn topic(&self) -> Option<&Topic> {
        if let Self::Skill(_, topic) = self { topic.as_ref() } else { None }
    }

    pub(crate) fn calls(&self) -> &[ToolCall] {
        match self {
            Self::Calls(calls, since) if since.elapsed() < CALLS_LAST => calls,
            _ => &[],
        }
    }

    /// Adds `call` to the calls of its tool that the same reply has made.
    pub(crate) fn add_call(&mut self, call: ToolCall) {
        let mut calls = self.calls().to_vec();
        calls.retain(|other| other.name == call.name);
        calls.push(call);
        *self = Self::Calls(calls, Instant::now());
    }
}
