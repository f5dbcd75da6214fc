//! Whether the assistant is listening for a request, and until when.

use std::time::{Duration, Instant};

use crate::policy::Mode;

/// A press shorter than this is a tap: it opens the listening window, and silence ends the turn.
const TAP: Duration = Duration::from_millis(400);

#[derive(Debug)]
pub(crate) struct Attention {
    mode: Mode,
    listen_window: Duration,
    /// When it goes back to sleep, if nothing is going on then. `None` while it sleeps.
    awake_until: Option<Instant>,
    pressed: Option<Instant>,
    /// The wake phrase or the button has asked for a request that has yet to come.
    is_called: bool,
}

impl Attention {
    pub(crate) fn new(mode: Mode, listen_window: Duration) -> Self {
        Self { mode, listen_window, awake_until: None, pressed: None, is_called: false }
    }

    pub(crate) fn is_awake(&self) -> bool {
        self.mode == Mode::Open || self.awake_until.is_some()
    }

    /// Whether the button is down, so that no silence ends a turn.
    pub(crate) fn is_held(&self) -> bool {
        self.pressed.is_some()
    }

    /// When it falls asleep, if nothing is going on.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.awake_until.filter(|_| !self.is_held())
    }

    pub(crate) fn wake(&mut self, now: Instant) {
        self.is_called = true;
        self.stay_until(now + self.listen_window);
    }

    /// Whether speech is heard only because it follows a reply, and so may be somebody else's.
    pub(crate) fn is_following_up(&self) -> bool {
        matches!(self.mode, Mode::Wake { .. }) && !self.is_called
    }

    /// The request that was called for has come.
    pub(crate) fn end_call(&mut self) {
        self.is_called = false;
    }

    pub(crate) fn sleep(&mut self) {
        self.is_called = false;
        self.awake_until = None;
    }

    /// Nothing more is expected.
    pub(crate) fn close_window(&mut self, now: Instant) {
        self.awake_until = self.awake_until.map(|_| now);
    }

    pub(crate) fn reply_ended(&mut self, now: Instant) {
        if let Mode::Wake { follow_up, .. } = self.mode
            && self.is_awake()
        {
            self.stay_until(now + follow_up);
        }
    }

    pub(crate) fn press(&mut self, now: Instant) {
        self.pressed.get_or_insert(now);
        self.wake(now);
    }

    /// Whether this ends a hold, and so whatever was said during it.
    pub(crate) fn release(&mut self, now: Instant) -> bool {
        let was_held = self.pressed.take().is_some_and(|pressed| now >= pressed + TAP);
        if was_held {
            self.close_window(now);
        }
        was_held
    }

    fn stay_until(&mut self, until: Instant) {
        self.awake_until = (self.mode != Mode::Open).then_some(until);
    }
}
