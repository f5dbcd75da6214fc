//! What the assistant says unasked.

use crossbeam_channel::{Receiver, Sender, bounded};

#[derive(Clone, Debug, Default)]
pub struct Announcement {
    pub text: String,
    /// The code of the language to speak it in.
    pub language: String,
}

/// Holds one text until nobody has the floor. Clones share it.
#[derive(Clone, Debug)]
pub struct Announcements {
    offered: Sender<Announcement>,
    waiting: Receiver<Announcement>,
}

impl Default for Announcements {
    fn default() -> Self {
        let (offered, waiting) = bounded(1);
        Self { offered, waiting }
    }
}

impl Announcements {
    /// Replaces any text that is waiting.
    pub fn offer(&self, announcement: Announcement) {
        self.withdraw();
        _ = self.offered.try_send(announcement);
    }

    /// Takes back the text that is waiting, if any.
    pub fn withdraw(&self) -> Option<Announcement> {
        self.waiting.try_recv().ok()
    }

    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }
}
