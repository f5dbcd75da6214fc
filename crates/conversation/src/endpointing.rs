//! How much silence ends a turn. The constants were fitted on the recordings named in
//! docs/performance.md.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Commands and questions are shorter than this. Beyond it, people compose as they go, and pause.
const BRIEF_TURN: Duration = Duration::from_millis(4500);
/// From this length on, a turn's length adds no more doubt.
const LONG_TURN: Duration = Duration::from_millis(6500);
/// The doubt that a long turn brings by itself.
const LONG_TURN_DOUBT: f32 = 0.6;

/// A speaker who paused for some time and went on may well pause longer next time.
const PAUSE_FACTOR: f32 = 1.7;
/// Shorter pauses are the gaps between words and clauses, which everyone has.
const NOTABLE_PAUSE: Duration = Duration::from_millis(300);
/// A pause's lesson fades to nothing over this time, as the mood or the speaker changes.
const PAUSE_MEMORY: Duration = Duration::from_secs(45);
const PAUSES_KEPT: usize = 32;

/// Picks the silence to wait for, from how the turn reads and how this speaker has been pausing.
#[derive(Debug)]
pub(crate) struct Endpointing {
    min: Duration,
    max: Duration,
    /// When the speaker went on after a pause, and how long it had been. Oldest first.
    pauses: VecDeque<(Instant, Duration)>,
    /// How many of the newest are not yet known to have been followed by words.
    unconfirmed: usize,
}

impl Endpointing {
    pub(crate) fn new(min: Duration, max: Duration) -> Self {
        Self { min, max: max.max(min), pauses: VecDeque::new(), unconfirmed: 0 }
    }

    /// The speaker paused for `length` and then went on.
    pub(crate) fn note_pause(&mut self, now: Instant, length: Duration) {
        if length < NOTABLE_PAUSE {
            return;
        }
        if self.pauses.len() == PAUSES_KEPT {
            self.pauses.pop_front();
        }
        self.pauses.push_back((now, length));
        self.unconfirmed += 1;
    }

    /// Keeps the latest pauses only if `words_followed` them. A cough says nothing of one's habits.
    pub(crate) fn confirm_pauses(&mut self, words_followed: bool) {
        let unconfirmed = std::mem::take(&mut self.unconfirmed);
        if !words_followed {
            self.pauses.truncate(self.pauses.len().saturating_sub(unconfirmed));
        }
    }

    /// The silence that ends a turn `spoken` long, whose words are `unfinished` with that probability.
    pub(crate) fn silence(&self, now: Instant, unfinished: f32, spoken: Duration) -> Duration {
        let unfinished = if unfinished.is_nan() { 1.0 } else { unfinished.clamp(0.0, 1.0) };
        let length =
            spoken.saturating_sub(BRIEF_TURN).div_duration_f32(LONG_TURN - BRIEF_TURN).min(1.0);
        let doubt = 1.0 - (1.0 - unfinished) * (1.0 - LONG_TURN_DOUBT * length);
        let by_turn = self.min + (self.max - self.min).mul_f32(doubt);
        by_turn.max(self.habit(now)).min(self.max)
    }

    fn habit(&self, now: Instant) -> Duration {
        let faded = |&(at, length): &(Instant, Duration)| {
            let left =
                1.0 - now.saturating_duration_since(at).div_duration_f32(PAUSE_MEMORY).min(1.0);
            length.mul_f32(PAUSE_FACTOR * left)
        };
        self.pauses.iter().map(faded).max().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIN: Duration = Duration::from_millis(200);
    const MAX: Duration = Duration::from_millis(1400);
    const SHORT: Duration = Duration::from_secs(1);

    #[test]
    fn silence_stays_within_its_bounds() {
        let (now, mut endpointing) = (Instant::now(), Endpointing::new(MIN, MAX));
        assert_eq!(endpointing.silence(now, 0.0, SHORT), MIN);
        endpointing.note_pause(now, Duration::from_secs(9));
        for unfinished in [-1.0, 0.5, 7.0, f32::NAN] {
            assert_eq!(endpointing.silence(now, unfinished, LONG_TURN), MAX);
        }
    }

    #[test]
    fn unfinished_words_and_long_turns_get_more_time() {
        let (now, endpointing) = (Instant::now(), Endpointing::new(MIN, MAX));
        let plain = endpointing.silence(now, 0.1, SHORT);
        assert!(endpointing.silence(now, 0.9, SHORT) > plain * 2);
        assert!(endpointing.silence(now, 0.1, LONG_TURN) > plain * 2);
    }

    #[test]
    fn a_pause_before_a_cough_teaches_nothing() {
        let (now, mut endpointing) = (Instant::now(), Endpointing::new(MIN, MAX));
        endpointing.note_pause(now, Duration::from_millis(400));
        endpointing.confirm_pauses(true);
        let learnt = endpointing.silence(now, 0.0, SHORT);
        endpointing.note_pause(now, SHORT);
        endpointing.confirm_pauses(false);
        assert!(MIN < learnt && learnt < MAX && endpointing.silence(now, 0.0, SHORT) == learnt);
    }

    #[test]
    fn a_speakers_pauses_are_learnt_and_then_forgotten() {
        let (now, mut endpointing) = (Instant::now(), Endpointing::new(MIN, MAX));
        let pause = Duration::from_millis(700);
        endpointing.note_pause(now, pause);
        assert!(endpointing.silence(now + SHORT, 0.0, SHORT) > pause);
        assert_eq!(endpointing.silence(now + PAUSE_MEMORY, 0.0, SHORT), MIN);
    }
}
