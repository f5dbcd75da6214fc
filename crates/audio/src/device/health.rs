//! How a device is doing, for other threads to read.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// A view of one microphone or speaker, through all its reopenings. Clones share their figures.
#[derive(Clone, Debug, Default)]
pub struct Health(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    lost: AtomicBool,
    reopenings: AtomicU64,
    xruns: AtomicU64,
}

impl Health {
    /// False while the device is wanted and passes no audio. One that is muted, released or named
    /// `none` is doing all that is asked of it, and counts as flowing.
    pub fn is_flowing(&self) -> bool {
        !self.0.lost.load(Ordering::Relaxed)
    }

    /// How many times it has been opened again after a fault, or to follow the default device.
    pub fn reopenings(&self) -> u64 {
        self.0.reopenings.load(Ordering::Relaxed)
    }

    /// How many times audio has been lost because it was not read, or written, in time.
    pub fn xruns(&self) -> u64 {
        self.0.xruns.load(Ordering::Relaxed)
    }

    pub(super) fn set_flowing(&self, flowing: bool) {
        self.0.lost.store(!flowing, Ordering::Relaxed);
    }

    pub(super) fn count_reopening(&self) {
        self.0.reopenings.fetch_add(1, Ordering::Relaxed);
    }

    pub(super) fn count_xruns(&self, xruns: u64) {
        self.0.xruns.fetch_add(xruns, Ordering::Relaxed);
    }
}
