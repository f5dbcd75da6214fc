//! When other programs' sound is turned down: while the user or the assistant speaks.

use std::time::Duration;

use riposte_core::Event;

/// These three end sooner with the next event.
const AFTER_WAKING: Duration = Duration::from_secs(5);
const WHILE_HEARING: Duration = Duration::from_secs(30);
const WHILE_REPLYING: Duration = Duration::from_secs(600);
/// Bridges the gap before a reply, so that the sound does not swell in between.
const BEFORE_A_REPLY: Duration = Duration::from_secs(3);
const AFTERWARDS: Duration = Duration::from_millis(400);

/// Who is speaking.
#[derive(Default)]
pub(crate) struct Talk {
    is_hearing: bool,
    is_replying: bool,
    is_ducking: bool,
}

impl Talk {
    /// How long other sound is to stay down from now, if `event` changes that.
    pub(crate) fn follow(&mut self, event: &Event) -> Option<Duration> {
        let mut otherwise = AFTERWARDS;
        match event {
            Event::Woke { .. } => otherwise = AFTER_WAKING,
            Event::SpeechStarted { .. } => self.is_hearing = true,
            Event::CutOff { .. } => {
                self.is_hearing = true;
                self.is_replying = false;
            }
            Event::Transcript { .. } => {
                self.is_hearing = false;
                otherwise = BEFORE_A_REPLY;
            }
            Event::ReplyStarted { .. } | Event::Announcement { .. } => self.is_replying = true,
            Event::ReplyFinished { .. } => self.is_replying = false,
            Event::Ignored { .. } | Event::Error { .. } | Event::Slept | Event::Muted => {
                self.is_hearing = false;
            }
            _ => return None,
        }
        let length = match (self.is_replying, self.is_hearing) {
            (true, _) => WHILE_REPLYING,
            (false, true) => WHILE_HEARING,
            (false, false) => otherwise,
        };
        // An end of what never began must not dip the sound.
        let was_ducking = std::mem::replace(&mut self.is_ducking, length != AFTERWARDS);
        (was_ducking || self.is_ducking).then_some(length)
    }
}

#[cfg(test)]
mod tests {
    use riposte_core::{Latency, Route, TurnId};

    use super::*;

    #[test]
    fn sound_stays_down_through_a_cough_an_interruption_and_a_cut_off() {
        let turn = TurnId(1);
        let started = || Event::reply_started(turn, Latency::default(), &Route::default());
        let finished = || Event::reply_finished(turn, String::new(), 0);
        let mut talk = Talk::default();
        for (event, expected) in [
            (Event::Muted, None),
            (Event::speech_started(turn), Some(WHILE_HEARING)),
            (Event::transcript(turn, String::new()), Some(BEFORE_A_REPLY)),
            (started(), Some(WHILE_REPLYING)),
            (Event::speech_started(turn), Some(WHILE_REPLYING)),
            (Event::ignored(turn), Some(WHILE_REPLYING)),
            (Event::speech_started(turn), Some(WHILE_REPLYING)),
            (finished(), Some(WHILE_HEARING)),
            (Event::ignored(turn), Some(AFTERWARDS)),
            (Event::Slept, None),
            (started(), Some(WHILE_REPLYING)),
            (Event::cut_off(turn), Some(WHILE_HEARING)),
            (Event::ignored(turn), Some(AFTERWARDS)),
        ] {
            assert_eq!(talk.follow(&event), expected, "{event:?}");
        }
    }
}
