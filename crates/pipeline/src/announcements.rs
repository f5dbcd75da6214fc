//! What the assistant says unasked.

use crossbeam_channel::{Receiver, Sender, bounded};

/// Holds one text until nobody has the floor. Clones share it.
#[derive(Clone, Debug)]
pub struct Announcements {
    offered: Sender<String>,
    waiting: Receiver<String>,
}

impl Default for Announcements {
    fn default() -> Self {
        let (offered, waiting) = bounded(1);
        Self { offered, waiting }
    }
}

impl Announcements {
    /// Replaces any text that is waiting.
    pub fn offer(&self, text: String) {
        self.withdraw();
        _ = self.offered.try_send(text);
    }

    /// Takes back the text that is waiting, if any.
    pub fn withdraw(&self) -> Option<String> {
        self.waiting.try_recv().ok()
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }
}
