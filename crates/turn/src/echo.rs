//! Keeps the assistant from taking its own voice for the user's.

use std::time::{Duration, Instant};

use crate::Reading;

/// A reply may reach the microphone for this long after its end: wireless delay, then the room.
const TAIL: Duration = Duration::from_millis(400);
/// A microphone that stays still through this much of a reply cannot hear the speaker.
const PROOF: Duration = Duration::from_millis(500);
/// "Still" is within this many dB of the noise floor, and below this score.
const STILL_DB: f32 = 12.0;
const STILL_SCORE: f32 = 0.3;

/// Ignores the microphone during replies, until it has been shown not to hear them.
#[derive(Debug)]
pub struct EchoGuard {
    /// The endpoint cannot echo, so nothing needs showing.
    trusted: bool,
    isolated: bool,
    reply: Reply,
}

#[derive(Clone, Copy, Debug)]
enum Reply {
    None,
    Audible { still_since: Instant },
    Over { end: Instant },
}

impl EchoGuard {
    /// `may_echo` is false for files and headsets.
    pub fn new(may_echo: bool) -> Self {
        Self { trusted: !may_echo, isolated: !may_echo, reply: Reply::None }
    }

    pub fn reply_started(&mut self, at: Instant) {
        self.reply = Reply::Audible { still_since: at };
    }

    pub fn reply_ended(&mut self, at: Instant) {
        self.reply = Reply::Over { end: at };
    }

    /// Whether speech that began `at` this moment could be the latest reply. An echo starts while
    /// the reply is still playing.
    pub fn could_start_as_echo(&self, at: Instant) -> bool {
        self.could_be_echo(at + TAIL)
    }

    fn could_be_echo(&self, at: Instant) -> bool {
        !self.trusted
            && match self.reply {
                Reply::None => false,
                Reply::Audible { .. } => true,
                Reply::Over { end } => at < end + TAIL,
            }
    }

    /// Whether the microphone is taken to hold only the reply, which must not reach a pre-roll.
    pub fn is_drowned_out(&self) -> bool {
        !self.isolated && matches!(self.reply, Reply::Audible { .. })
    }

    /// Passes a reading on, as silence if it may be the assistant. `floor` is the room's, in dBFS.
    pub fn screen(&mut self, reading: Reading, floor: f32) -> Reading {
        if let Reply::Audible { still_since } = &mut self.reply {
            if reading.level > floor + STILL_DB || reading.score > STILL_SCORE {
                *still_since = reading.until.max(*still_since);
            } else if reading.until >= *still_since + PROOF {
                self.isolated = true;
            }
        }
        if self.isolated || !self.could_be_echo(reading.until) {
            return reading;
        }
        Reading { score: 0.0, level: reading.level.min(floor), ..reading }
    }

    /// A turn whose speech `ended` while a reply could be its source puts the isolation in doubt,
    /// as when a headset is unplugged. Speech that outlasts the reply is the user.
    pub fn note_turn(&mut self, ended: Instant) {
        self.isolated &= !self.could_be_echo(ended);
    }
}

/// Whether most of what was `heard` is in the `reply` over which it was heard: the second guard.
/// A word or two is more likely an answer to "Tea or coffee?".
pub fn repeats(heard: &str, reply: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect()
    };
    let (heard, reply) = (words(heard), words(reply));
    let shared = heard.iter().filter(|word| reply.contains(word)).count();
    heard.len() >= 3 && shared * 4 >= heard.len() * 3
}

#[cfg(test)]
mod tests {
    use super::*;

    const FLOOR: f32 = -60.0;

    /// Feeds 32 ms frames over `span` milliseconds, and says whether any was passed on as speech.
    fn hears(
        guard: &mut EchoGuard,
        start: Instant,
        span: std::ops::Range<u64>,
        speech: bool,
    ) -> bool {
        let (score, level) = if speech { (0.9, -25.0) } else { (0.0, FLOOR) };
        let reading = |ms| Reading { until: start + Duration::from_millis(ms), score, level };
        span.step_by(32).filter(|&ms| guard.screen(reading(ms), FLOOR).score > 0.5).count() > 0
    }

    #[test]
    fn a_late_echo_and_its_tail_are_never_heard() {
        let (start, mut guard) = (Instant::now(), EchoGuard::new(true));
        guard.reply_started(start);
        hears(&mut guard, start, 0..300, false);
        assert!(!hears(&mut guard, start, 300..3000, true));
        guard.reply_ended(start + Duration::from_secs(3));
        assert!(!hears(&mut guard, start, 3000..3390, true));
        assert!(hears(&mut guard, start, 3400..3500, true));
    }

    #[test]
    fn a_microphone_shown_not_to_hear_replies_stays_open_until_it_seems_to() {
        let (start, mut guard) = (Instant::now(), EchoGuard::new(true));
        guard.reply_started(start);
        hears(&mut guard, start, 0..1000, false);
        assert!(hears(&mut guard, start, 1000..1500, true));
        guard.note_turn(start + Duration::from_millis(1500));
        assert!(!hears(&mut guard, start, 1600..2000, true));
    }

    #[test]
    fn a_misheard_piece_of_the_reply_repeats_it_and_a_follow_up_does_not() {
        let reply = "The capital of France is Paris.";
        assert!(repeats("capital of friends is Paris", reply));
        assert!(!repeats("Coffee.", "Tea or coffee?"));
        assert!(!repeats("And the capital of Spain?", reply));
    }

    #[test]
    fn an_endpoint_that_cannot_echo_is_always_heard() {
        let (start, mut guard) = (Instant::now(), EchoGuard::new(false));
        guard.reply_started(start);
        guard.note_turn(start);
        assert!(hears(&mut guard, start, 0..100, true));
    }
}
