//! What is worth logging about a device that may fail thousands of times.

use std::time::{Duration, Instant};

/// The least time between two warnings about one device.
const INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::device) enum Note {
    Warning(String),
    News(String),
}

#[derive(Default)]
pub(super) struct Notes {
    waiting: Vec<Note>,
    warned_at: Option<Instant>,
    /// The last warning, until the device works again.
    standing: Option<String>,
}

impl Notes {
    /// Passes `message` on, unless it still stands or follows another too closely.
    pub fn warn(&mut self, now: Instant, message: String) {
        let is_due = self.warned_at.is_none_or(|at| now - at >= INTERVAL);
        if is_due && self.standing.as_ref() != Some(&message) {
            self.waiting.push(Note::Warning(message.clone()));
            (self.warned_at, self.standing) = (Some(now), Some(message));
        }
    }

    /// Passes `message` on if there is a warning for it to withdraw.
    pub fn withdraw(&mut self, message: impl FnOnce() -> String) {
        if self.standing.take().is_some() {
            self.tell(message());
        }
    }

    pub fn tell(&mut self, message: String) {
        self.waiting.push(Note::News(message));
    }

    pub fn take(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.waiting)
    }
}
