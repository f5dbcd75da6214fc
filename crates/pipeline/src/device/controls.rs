//! The talk button and the mute switch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam_channel::{Receiver, Sender, unbounded};
use riposte_conversation::Input;

/// The talk button and the mute switch, for use from any thread. Clones work the same assistant.
#[derive(Clone, Debug)]
pub struct Controls {
    muted: Arc<AtomicBool>,
    movements: Sender<Input>,
    unseen: Receiver<Input>,
}

impl Default for Controls {
    fn default() -> Self {
        let (movements, unseen) = unbounded();
        Self { muted: Arc::default(), movements, unseen }
    }
}

impl Controls {
    /// Puts the talk button down. That stops any reply and stands in for the wake phrase, and no
    /// silence ends the turn until [`Controls::release`].
    pub fn press(&self) {
        self.send(Input::Press);
    }

    /// Lets the button up, which ends the turn. If it was down for under 400 ms, that is a tap
    /// instead: a request is awaited, and silence ends it as usual.
    pub fn release(&self) {
        self.send(Input::Release);
    }

    /// Closes the microphone's stream, or opens it again. What has been said is still answered.
    pub fn set_muted(&self, muted: bool) {
        self.muted.store(muted, Ordering::Relaxed);
    }

    /// What [`Controls::set_muted`] last asked for.
    pub fn is_muted(&self) -> bool {
        self.muted.load(Ordering::Relaxed)
    }

    /// The button's movements from now on.
    pub(crate) fn button(&self) -> Receiver<Input> {
        while self.unseen.try_recv().is_ok() {}
        self.unseen.clone()
    }

    fn send(&self, movement: Input) {
        // The receiver lives as long as the sender.
        drop(self.movements.send(movement));
    }
}
