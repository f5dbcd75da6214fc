//! The messages between a conversation and the compute thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use riposte_core::{
    AttemptId, Cancel, ConversationId, ActionKind, EngineError, Responder, Route, HistoryItem, ReplyOptions, ToolCall,
    Transcript, WakeCheck,
};

use crate::Refusal;
use crate::load::Place;
use crate::reply::Reply;

pub(crate) struct Job {
    pub(crate) conversation: ConversationId,
    pub(crate) cancel: Cancel,
    pub(crate) reports: Sender<Report>,
    /// The device's own conversation needs none.
    pub(crate) ticket: Option<Ticket>,
    pub(crate) work: Work,
}

impl Job {
    pub(crate) fn report(&self, report: Report) {
        report.send(&self.reports, self.ticket.as_ref().map(|ticket| &ticket.bell));
    }
}

/// Where a client's job stands in the queue.
pub(crate) struct Ticket {
    /// Held until it has a first result.
    pub(crate) place: Option<Place>,
    /// When the request that it serves was made.
    pub(crate) asked: Instant,
    /// It is refused if it waits longer than this for a first result.
    pub(crate) patience: Duration,
    /// Since when it could have taken its next step, and how long it waited for earlier ones.
    pub(crate) ready_since: Instant,
    pub(crate) waited: Duration,
    /// How long its steps have taken.
    pub(crate) worked: Duration,
    /// It was stopped for the device's own user, and must start again.
    pub(crate) interrupted: bool,
    pub(crate) bell: Sender<()>,
}

impl Ticket {
    pub(crate) fn new(
        place: Option<Place>,
        asked: Instant,
        patience: Duration,
        bell: Sender<()>,
    ) -> Self {
        let (ready_since, waited) = (Instant::now(), Duration::ZERO);
        Self {
            place,
            asked,
            patience,
            ready_since,
            waited,
            worked: Duration::ZERO,
            interrupted: false,
            bell,
        }
    }

    pub(crate) fn wait(&self, now: Instant) -> Duration {
        self.waited + now.saturating_duration_since(self.ready_since)
    }

    /// Whether it has given way for long enough.
    pub(crate) fn is_overdue(&self, now: Instant) -> bool {
        self.wait(now) > self.patience / 2
    }
}

impl Drop for Ticket {
    /// A cancelled job reports nothing, and its client may be waiting for its place.
    fn drop(&mut self) {
        self.place = None;
        _ = self.bell.try_send(());
    }
}

/// What a responder must know before it works. Each job brings its own, so that a responder which
/// has just been replaced never takes a client for the device's own user.
#[derive(Clone, Default)]
pub(crate) struct Brief {
    pub(crate) terms: Arc<ReplyOptions>,
    pub(crate) history: Option<Arc<[HistoryItem]>>,
}

impl Brief {
    pub(crate) fn give(&self, conversation: ConversationId, responder: &mut dyn Responder) {
        responder.set_options(conversation, &self.terms);
        if let Some(history) = &self.history {
            responder.set_history(conversation, history);
        }
    }
}

pub(crate) enum Work {
    Hear {
        pass: PassId,
        audio: Vec<f32>,
        draft: Option<Transcript>,
        partial: bool,
        wake: WakeCheck,
        voiced: Duration,
        language: Option<String>,
    },
    Anticipate {
        words: String,
        brief: Brief,
    },
    Reply(Box<Reply>),
    Commit {
        attempt: AttemptId,
        heard: String,
        whole: bool,
    },
    Dismiss,
    Tidy(Brief),
    Forget,
}

impl Work {
    pub(crate) fn is_bookkeeping(&self) -> bool {
        matches!(self, Self::Commit { .. } | Self::Dismiss | Self::Forget)
    }

    /// Whether somebody waits for its result.
    pub(crate) fn is_needed(&self) -> bool {
        matches!(self, Self::Hear { partial: false, .. } | Self::Reply(_))
    }
}

/// One run of speech to text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PassId(pub(crate) u64);

pub(crate) enum Report {
    Heard {
        pass: PassId,
        began: Instant,
        result: Result<Transcript, EngineError>,
    },
    Reply {
        attempt: AttemptId,
        at: Instant,
        part: Part,
    },
    /// Only a client's job is ever refused.
    Refused(Refusal),
}

impl Report {
    /// Sending fails only when the conversation is over, and then nobody needs the result.
    pub(crate) fn send(self, reports: &Sender<Self>, bell: Option<&Sender<()>>) {
        drop(reports.send(self));
        bell.into_iter().for_each(|bell| _ = bell.try_send(()));
    }
}

/// The parts of a reply, in the order in which they first come.
pub(crate) enum Part {
    Began,
    Routed(Route),
    /// It waits for [`Direction::permitted`].
    Acting(ActionKind),
    Called {
        tool: String,
        ok: bool,
    },
    /// For the client to run.
    Call(ToolCall),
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
