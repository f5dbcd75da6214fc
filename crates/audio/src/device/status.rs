//! What a stream's callbacks leave for other threads to see.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

use cpal::ErrorKind;

use super::Health;
use crate::clock::{AtomicInstant, span};

/// The status of one stream. Updating it takes no lock and allocates nothing.
pub(super) struct StreamStatus {
    pub rate: u32,
    frames: AtomicU64,
    /// When the stream began, as its frames so far imply. It wanders if `rate` is not the real one.
    origin: AtomicInstant,
    errors: AtomicU64,
    failure: OnceLock<cpal::Error>,
    abandoned: AtomicBool,
    health: Health,
}

impl StreamStatus {
    pub fn new(rate: u32, health: Health) -> Self {
        Self {
            rate,
            frames: 0.into(),
            origin: AtomicInstant::unset(),
            errors: 0.into(),
            failure: OnceLock::new(),
            abandoned: false.into(),
            health,
        }
    }

    pub fn called_back(&self, frames: usize, now: Instant) {
        let frames = self.frames.fetch_add(frames as u64, Ordering::Relaxed) + frames as u64;
        self.origin.store(now - span(frames, self.rate));
    }

    /// Takes an error from the backend, and says whether it is one that the backend will retry.
    pub fn report(&self, error: cpal::Error) -> bool {
        match error.kind() {
            ErrorKind::Xrun => self.health.count_xruns(1),
            ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied => {}
            ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated => {
                _ = self.failure.set(error)
            }
            _ => {
                self.errors.fetch_add(1, Ordering::Relaxed);
                return true;
            }
        }
        false
    }

    pub fn frames(&self) -> u64 {
        self.frames.load(Ordering::Relaxed)
    }

    pub fn origin(&self) -> Option<Instant> {
        self.origin.load()
    }

    /// How many errors there have been of the kind that may pass.
    pub fn errors(&self) -> u64 {
        self.errors.load(Ordering::Relaxed)
    }

    pub fn xruns(&self) -> u64 {
        self.health.xruns()
    }

    pub fn failure(&self) -> Option<&cpal::Error> {
        self.failure.get()
    }

    /// Tells the stream's user that it is being closed.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Release);
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Acquire)
    }
}
