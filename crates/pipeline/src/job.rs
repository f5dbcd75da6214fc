//! The messages between a conductor and the compute thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use riposte_core::{
    AttemptId, Cancel, ConversationId, Deed, EngineError, Route, Transcript, WakeCheck,
};

use crate::reply::Reply;

pub(crate) struct Job {
    pub(crate) conversation: ConversationId,
    pub(crate) cancel: Cancel,
    pub(crate) reports: Sender<Report>,
    pub(crate) work: Work,
}

pub(crate) enum Work {
    Hear {
        pass: PassId,
        audio: Vec<f32>,
        draft: Option<Transcript>,
        partial: bool,
        wake: WakeCheck,
        voiced: Duration,
    },
    Anticipate {
        words: String,
    },
    Reply(Box<Reply>),
    Commit {
        attempt: AttemptId,
        heard: String,
        whole: bool,
    },
    Dismiss,
    Tidy,
    Forget,
}

/// One run of speech to text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PassId(pub(crate) u64);

pub(crate) enum Report {
    Heard { pass: PassId, began: Instant, result: Result<Transcript, EngineError> },
    Reply { attempt: AttemptId, at: Instant, part: Part },
}

/// The parts of a reply, in the order in which they first come.
pub(crate) enum Part {
    Began,
    Routed(Route),
    /// It waits for [`Direction::permitted`].
    Acting(Deed),
    Called {
        tool: String,
        ok: bool,
    },
    FirstToken,
    Text(String),
    Audio(Vec<f32>),
    Trouble(String),
    End,
}

/// What the conductor tells a reply that is being made. Neither flag is ever cleared.
#[derive(Debug, Default)]
pub(crate) struct Direction {
    /// Its turn is final, so it may act.
    pub(crate) permitted: AtomicBool,
    /// It has given up the floor, so only its text is wanted.
    pub(crate) shelved: AtomicBool,
}

/// How much of a reply has been played. The speaking thread writes it; the compute thread reads it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Playhead(Arc<AtomicU64>);

impl Playhead {
    pub(crate) fn set(&self, played: Duration) {
        self.0.store(played.as_micros() as u64, Ordering::Relaxed);
    }

    pub(crate) fn get(&self) -> Duration {
        Duration::from_micros(self.0.load(Ordering::Relaxed))
    }
}
