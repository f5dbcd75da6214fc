//! Where a timer's ring waits until it can be said.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam_channel::{Receiver, Sender, bounded};
use riposte_conversation::Announcement;

/// Holds one ring, which can be withdrawn until it starts. Clones share it.
#[derive(Clone, Debug)]
pub struct Rings {
    offered: Sender<Announcement>,
    waiting: Receiver<Announcement>,
    is_dismissed: Arc<AtomicBool>,
}

impl Default for Rings {
    fn default() -> Self {
        let (offered, waiting) = bounded(1);
        Self { offered, waiting, is_dismissed: Arc::default() }
    }
}

impl Rings {
    /// Replaces any ring that is waiting.
    pub fn offer(&self, ring: Announcement) {
        self.withdraw();
        _ = self.offered.try_send(ring);
    }

    pub fn withdraw(&self) -> Option<Announcement> {
        self.waiting.try_recv().ok()
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Whether the user has said "stop", or pressed the button, since the last call.
    pub fn take_dismissal(&self) -> bool {
        self.is_dismissed.swap(false, Ordering::AcqRel)
    }

    pub(super) fn dismiss(&self) {
        self.is_dismissed.store(true, Ordering::Release);
    }

    /// A ring that has just been dismissed is held until its owner has seen that.
    pub(super) fn take(&self) -> Option<Announcement> {
        if self.is_dismissed.load(Ordering::Acquire) { None } else { self.withdraw() }
    }
}
