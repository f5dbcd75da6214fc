//! What is worth logging about a device that may fail thousands of times.

use std::time::{Duration, Instant};

/// The least time between two warnings about one device.
const INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::device) enum LogEntry {
    Warning(String),
    Info(String),
}

#[derive(Default)]
pub(super) struct ThrottledLog {
    waiting: Vec<LogEntry>,
    warned_at: Option<Instant>,
    /// The last warning, until the device works again.
    unresolved: Option<String>,
}

impl ThrottledLog {
    /// Passes `message` on, unless it repeats an unresolved one or follows another too closely.
    pub fn warn(&mut self, now: Instant, message: String) {
        let is_due = self.warned_at.is_none_or(|at| now - at >= INTERVAL);
        if is_due && self.unresolved.as_ref() != Some(&message) {
            self.waiting.push(LogEntry::Warning(message.clone()));
            self.warned_at = Some(now);
            self.unresolved = Some(message);
        }
    }

    /// Passes `message` on if there is a warning for it to resolve.
    pub fn resolve(&mut self, message: impl FnOnce() -> String) {
        if self.unresolved.take().is_some() {
            self.info(message());
        }
    }

    pub fn info(&mut self, message: String) {
        self.waiting.push(LogEntry::Info(message));
    }

    pub fn take(&mut self) -> Vec<LogEntry> {
        std::mem::take(&mut self.waiting)
    }
}
