//! A reply from the moment it takes the floor: played, paused, and taken up again.

use std::time::{Duration, Instant};

use riposte_core::{Lane, TurnId};

use crate::attempt::{Attempt, Mark};
use crate::speak::Order;

/// What is left of a reply within this of its end is its last syllable and its closing silence.
const AS_GOOD_AS_OVER: Duration = Duration::from_millis(300);
/// An echo is of words played up to this long before it, allowing for where in a chunk they are.
const ECHO_REACH: Duration = Duration::from_millis(1500);
const WORD_UNDER_WAY: Duration = Duration::from_millis(1000);

pub(crate) struct Answer {
    pub(crate) turn: TurnId,
    pub(crate) attempt: Attempt,
    /// Its first sound has left the speaker.
    pub(crate) audible: bool,
    /// It has no audio yet, so the speaker has not been told of it.
    pub(crate) silent: bool,
    /// When it was paused, while it is.
    pub(crate) hushed: Option<Instant>,
    /// When its last sample was played.
    pub(crate) finished: Option<Instant>,
    pub(crate) underruns: u32,
    /// The furthest that it had got at any pause.
    reached: Duration,
}

impl Answer {
    pub(crate) fn new(turn: TurnId, attempt: Attempt) -> Self {
        let (hushed, finished, reached) = (None, None, Duration::ZERO);
        Self {
            turn,
            attempt,
            audible: false,
            silent: true,
            hushed,
            finished,
            underruns: 0,
            reached,
        }
    }

    /// The orders that play it, from its start or from just before where it was paused.
    pub(crate) fn play(&mut self) -> impl Iterator<Item = Order> + use<> {
        let attempt = &mut self.attempt;
        if !self.audible {
            attempt.unmark(Mark::Released);
            attempt.mark(Mark::Released, Instant::now());
        }
        self.reached = self.reached.max(attempt.playhead.get());
        self.hushed = None;
        let from = attempt.track.resume_point(attempt.playhead.get());
        attempt.playhead.set(from);
        let (audio, playhead) = (attempt.track.audio_from(from), attempt.playhead.clone());
        let complete = attempt.track.complete.then_some(Order::Complete);
        self.silent = attempt.track.length().is_zero();
        let orders = [Order::Play { attempt: attempt.id, audio, playhead }].into_iter();
        orders.chain(complete).take(if self.silent { 0 } else { usize::MAX })
    }

    /// Whether it is thinking or running a tool, and so can make way for something else.
    pub(crate) fn is_slow(&self) -> bool {
        let is_slow = self.attempt.acts || self.attempt.route.lane == Lane::Deep;
        is_slow && !self.audible && !self.is_over()
    }

    /// Whether all of it has been heard.
    pub(crate) fn is_over(&self) -> bool {
        let track = &self.attempt.track;
        self.finished.is_some()
            || (track.complete && track.length().is_zero())
            || (track.complete
                && self.audible
                && self.furthest() + AS_GOOD_AS_OVER >= track.length())
    }

    /// As much of its text as the user has heard.
    pub(crate) fn heard(&self) -> String {
        let track = &self.attempt.track;
        match self.is_over() {
            true => track.chunks().collect::<Vec<_>>().join(" "),
            false => track.words(Duration::ZERO..self.furthest()),
        }
    }

    /// The words of which speech that has lasted this long could be an echo.
    pub(crate) fn latest_words(&self, speech: Duration) -> String {
        let position = self.attempt.playhead.get();
        self.attempt
            .track
            .words(position.saturating_sub(speech + ECHO_REACH)..position + WORD_UNDER_WAY)
    }

    fn furthest(&self) -> Duration {
        self.reached.max(self.attempt.playhead.get())
    }
}
