//! Tells whoever woke the assistant from talk further off, such as a television, by loudness.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::segmenter::VoiceScore;

/// Frames that score this much are somebody's voice.
const VOICED: f32 = 0.5;
/// How long talk is remembered, and the frames of it (a second) that make it a background.
const MEMORY: Duration = Duration::from_secs(5);
const ENOUGH_TALK: usize = 30;
/// A voice is compared with the talk from before it began, which is at least this long ago.
const ONSET: Duration = Duration::from_millis(400);
/// A frame this many dB over all of that talk is somebody nearer.
const NEARER: f32 = 5.0;

/// Background talk is masked up to this many dB over its loudest frame,
const OVER_TALK: f32 = 2.0;
/// but never closer than this to the caller's mean level, which their stressed syllables all pass.
const UNDER_CALLER: f32 = 3.0;

/// The levels of a stretch of speech, in dBFS.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Loudness {
    /// Of its voiced frames' power.
    pub mean: f32,
    pub peak: f32,
}

#[derive(Debug)]
pub(crate) struct Foreground {
    /// Speech this many dB under the caller's is somebody else's.
    margin: f32,
    /// The time and level of recent voiced frames.
    voiced: VecDeque<(Instant, f32)>,
    /// The mean level of whoever said the wake phrase, until the assistant sleeps.
    caller: Option<f32>,
    /// The peak of any talk that is known to be going on behind them.
    talk: Option<f32>,
}

impl Foreground {
    pub fn new(margin: f32) -> Self {
        Self { margin, voiced: VecDeque::new(), caller: None, talk: None }
    }

    /// Takes each frame, and says whether it is far louder than the talk before it.
    pub fn is_louder(&mut self, frame: VoiceScore) -> bool {
        while self.voiced.pop_front_if(|(at, _)| *at + MEMORY < frame.until).is_some() {}
        if frame.score < VOICED {
            return false;
        }
        self.voiced.push_back((frame.until, frame.level));
        self.talk_before(frame.until).is_some_and(|talk| frame.level > talk + NEARER)
    }

    /// The wake phrase was said this loudly, in speech that began `since`.
    pub fn called(&mut self, loudness: Loudness, since: Instant) {
        self.caller = Some(loudness.mean);
        self.talk = self.talk_before(since).filter(|&talk| talk < loudness.mean);
    }

    pub fn forget_caller(&mut self) {
        self.caller = None;
        self.talk = None;
    }

    /// Whether speech is too quiet to be the caller's.
    pub fn is_faint(&self, loudness: Loudness) -> bool {
        self.caller.is_some_and(|caller| loudness.mean < caller - self.margin)
    }

    /// Speech this loud turned out to be somebody else's.
    pub fn note_talk(&mut self, loudness: Loudness) {
        self.talk = Some(self.talk.map_or(loudness.peak, |talk| talk.max(loudness.peak)));
    }

    /// Passes a frame on, as no voice if it is the background's. Over a reply, which any voice
    /// pauses at once, there is no time to measure a voice, so a faint frame is enough.
    pub fn mask(&self, frame: VoiceScore, over_reply: bool) -> VoiceScore {
        let Some(caller) = self.caller else { return frame };
        let gate = match self.talk {
            Some(talk) => (caller - UNDER_CALLER).min(talk + OVER_TALK),
            None if over_reply => caller - self.margin,
            None => return frame,
        };
        VoiceScore { score: if frame.level < gate { 0.0 } else { frame.score }, ..frame }
    }

    fn talk_before(&self, voice: Instant) -> Option<f32> {
        let count = self.voiced.partition_point(|&(at, _)| at + ONSET < voice);
        let levels = self.voiced.range(..count).map(|&(_, level)| level);
        levels.reduce(f32::max).filter(|_| count >= ENOUGH_TALK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALLER: Loudness = Loudness { mean: -20.0, peak: -14.0 };
    const TELEVISION: Loudness = Loudness { mean: -35.0, peak: -29.0 };

    fn voice(until: Instant, level: f32) -> VoiceScore {
        VoiceScore { until, score: 0.9, level }
    }

    /// A room in which `level` talk has gone on for three seconds, and the time.
    fn after_talk(level: f32) -> (Foreground, Instant) {
        let (mut foreground, mut now) = (Foreground::new(9.0), Instant::now());
        for _ in 0..94 {
            now += Duration::from_millis(32);
            assert!(!foreground.is_louder(voice(now, level)));
        }
        (foreground, now)
    }

    #[test]
    fn a_caller_stands_out_from_a_television_which_is_then_masked() {
        let (mut foreground, now) = after_talk(TELEVISION.peak);
        assert!(foreground.is_louder(voice(now, CALLER.mean)));
        foreground.called(CALLER, now);
        assert!(foreground.is_faint(TELEVISION) && !foreground.is_faint(CALLER));
        assert_eq!(foreground.mask(voice(now, TELEVISION.peak), false).score, 0.0);
        assert_eq!(foreground.mask(voice(now, CALLER.mean - 5.0), false).score, 0.9);
        foreground.forget_caller();
        assert_eq!(foreground.mask(voice(now, TELEVISION.peak), true).score, 0.9);
    }

    #[test]
    fn a_callers_own_earlier_talk_is_no_background() {
        let (mut foreground, now) = after_talk(CALLER.peak);
        foreground.called(CALLER, now);
        assert_eq!(foreground.mask(voice(now, -40.0), false).score, 0.9);
        assert_eq!(foreground.mask(voice(now, -40.0), true).score, 0.0);
    }
}
