//! What a conversation reports to whoever runs it.

use std::time::{Duration, Instant};

use riposte_core::Event;

#[derive(Clone, Debug)]
pub enum Notice {
    /// An event, and when it happened.
    Event(Instant, Event),
    /// A pause is over. These let a benchmark replay other end-of-speech rules on the same run.
    Pause(Pause),
    /// The user said "stop", or pressed the talk button.
    Dismissed,
}

/// A pause in which work on a reply began.
#[derive(Clone, Copy, Debug)]
pub struct Pause {
    /// When the speech before it ended.
    pub since: Instant,
    /// The silence that was asked for, if the words were known in time.
    pub silence: Option<Duration>,
    /// When the reply's first audio existed, if it got that far.
    pub ready: Option<Instant>,
    /// When the user was noticed to go on, if they did.
    pub resumed: Option<Instant>,
}
