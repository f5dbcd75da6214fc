//! Turns the voice detector's scores into the starts and ends of speech.

use std::time::{Duration, Instant};

use riposte_core::{FRAME, LISTEN_RATE, duration_of};

/// Scores this far below the threshold still count as speech that is under way.
const HYSTERESIS: f32 = 0.15;
/// Frames in a row that start speech. Two let a 180 ms "no" through.
const ONSET_FRAMES: u32 = 2;
/// Frames in a row at the background's level that end speech, whatever the detector still says.
const QUIET_FRAMES: u32 = 3;

/// The threshold starts to rise at this noise floor, in dBFS, and has risen fully at the next.
const QUIET_FLOOR: f32 = -55.0;
const LOUD_FLOOR: f32 = -30.0;
const NOISE_RISE: f32 = 0.2;
/// The floor drops quickly and climbs at 3 dB a second, so speech barely lifts it.
const FLOOR_CLIMB: f32 = 0.1;
const FLOOR_DROP: f32 = 0.3;
/// Digital silence says nothing about the room, so the floor stops here.
const LOWEST_FLOOR: f32 = -75.0;

/// Sound this far above the floor, in dB, stands out from it.
const ABOVE_FLOOR: f32 = 4.0;
/// Sound this far below the loudest frame of the speech is its reverberation, or a breath.
const BELOW_PEAK: f32 = 35.0;

/// Silero can lose a nasal word in the middle ("never mind"). So for up to this many frames, sound
/// that is this close to the speech's peak and this far over the floor, in dB, is still speech.
const LAPSE_FRAMES: u32 = 20;
const NEAR_PEAK: f32 = 8.0;
const WELL_ABOVE_FLOOR: f32 = 12.0;

/// Speech that is about to be confirmed scores this much, or rises by this many dB in a frame or
/// two, to within this many of the speech before. In recordings, that is 32 to 64 ms of warning.
const ONSET_SCORE: f32 = 0.2;
const ONSET_RISE: f32 = 8.0;
const ONSET_BELOW_PEAK: f32 = 30.0;

/// A last word fades away, in a live room slowly. Up to this many of its frames are that fade, if
/// they are this many dB under the loudest of the last second.
const LONGEST_FADE: usize = 6;
const FADED: f32 = 15.0;

/// What was measured of one frame.
#[derive(Clone, Copy, Debug)]
pub struct VoiceScore {
    /// When its last sample reached the microphone.
    pub until: Instant,
    /// The detector's probability of speech.
    pub score: f32,
    /// Its RMS level in dBFS.
    pub level: f32,
}

/// A change between speech and quiet, dated to when it happened rather than when it was noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Speech { since: Instant },
    Pause { since: Instant },
}

#[derive(Clone, Copy, Debug)]
enum State {
    Quiet { voiced_frames: u32 },
    Speech { peak: f32, last_sound: Instant, quiet_frames: u32, lapsed_frames: u32 },
}

/// Finds speech, with hysteresis and a threshold that follows the noise floor.
#[derive(Debug)]
pub struct Segmenter {
    threshold: f32,
    eager: bool,
    floor: Option<f32>,
    state: State,
    /// The loudest frame of the latest speech, and the last second of frames, newest first.
    last_peak: f32,
    recent: [f32; 31],
    fade: Duration,
    is_rising: bool,
}

impl Segmenter {
    /// `threshold` is the score that starts speech in a quiet room.
    pub fn new(threshold: f32) -> Self {
        Self {
            threshold,
            eager: false,
            floor: None,
            state: State::Quiet { voiced_frames: 0 },
            last_peak: 0.0,
            recent: [LOWEST_FLOOR; 31],
            fade: Duration::ZERO,
            is_rising: false,
        }
    }

    pub fn set_threshold(&mut self, threshold: f32) {
        self.threshold = threshold;
    }

    /// The background's level in dBFS.
    pub fn floor(&self) -> f32 {
        self.floor.unwrap_or(LOWEST_FLOOR)
    }

    /// Halves the threshold of a quiet room, for when a late start costs more than a false one.
    pub fn set_eager(&mut self, eager: bool) {
        self.eager = eager;
    }

    /// How much of the end of the latest speech was only its fading away.
    pub fn fade(&self) -> Duration {
        self.fade
    }

    /// Whether the latest frame may be the start of speech, which takes longer to confirm.
    pub fn may_be_starting(&self) -> bool {
        self.is_rising && matches!(self.state, State::Quiet { .. })
    }

    /// Takes the next frame.
    pub fn push(&mut self, frame: VoiceScore) -> Option<Edge> {
        let threshold = self.threshold();
        let floor = self.floor();
        self.follow_floor(frame.level);
        let stands_out = frame.level > floor + ABOVE_FLOOR;
        let trough = self.recent.into_iter().take(4).fold(f32::MAX, f32::min);
        let rises = frame.level > (trough + ONSET_RISE).max(self.last_peak - ONSET_BELOW_PEAK);
        self.is_rising = stands_out && (frame.score >= ONSET_SCORE || rises);
        self.recent.rotate_right(1);
        self.recent[0] = frame.level;
        match &mut self.state {
            State::Quiet { voiced_frames } => {
                *voiced_frames =
                    if frame.score >= threshold && stands_out { *voiced_frames + 1 } else { 0 };
                if *voiced_frames < ONSET_FRAMES {
                    return None;
                }
                self.state = State::Speech {
                    peak: frame.level,
                    last_sound: frame.until,
                    quiet_frames: 0,
                    lapsed_frames: 0,
                };
                self.fade = Duration::ZERO;
                Some(Edge::Speech { since: frame.until - frames(ONSET_FRAMES) })
            }
            State::Speech { peak, last_sound, quiet_frames, lapsed_frames } => {
                *peak = peak.max(frame.level);
                self.last_peak = *peak;
                let scored = frame.score >= (threshold - HYSTERESIS).max(threshold / 2.0);
                *lapsed_frames = if scored { 0 } else { *lapsed_frames + 1 };
                let still_loud = frame.level > (*peak - NEAR_PEAK).max(floor + WELL_ABOVE_FLOOR);
                let voiced = scored || (still_loud && *lapsed_frames <= LAPSE_FRAMES);
                if !stands_out || frame.level < *peak - BELOW_PEAK {
                    *quiet_frames += 1;
                } else if voiced {
                    *last_sound = frame.until;
                    *quiet_frames = 0;
                    let faded = self.recent.into_iter().fold(f32::MIN, f32::max) - FADED;
                    let fading = self.recent.iter().take_while(|&&level| level < faded);
                    self.fade = frames(fading.take(LONGEST_FADE).count() as u32);
                }
                if voiced && *quiet_frames < QUIET_FRAMES { None } else { self.end() }
            }
        }
    }

    /// Ends any speech, as when the input has stopped.
    pub fn end(&mut self) -> Option<Edge> {
        match std::mem::replace(&mut self.state, State::Quiet { voiced_frames: 0 }) {
            State::Speech { last_sound, .. } => Some(Edge::Pause { since: last_sound }),
            State::Quiet { .. } => None,
        }
    }

    fn threshold(&self) -> f32 {
        let noisiness = ((self.floor() - QUIET_FLOOR) / (LOUD_FLOOR - QUIET_FLOOR)).clamp(0.0, 1.0);
        let eagerness = if self.eager { (1.0 - noisiness) * self.threshold / 2.0 } else { 0.0 };
        self.threshold - eagerness + (NOISE_RISE * noisiness).min((1.0 - self.threshold) / 2.0)
    }

    fn follow_floor(&mut self, level: f32) {
        let level = level.max(LOWEST_FLOOR);
        self.floor = Some(match self.floor {
            // The input may start in the middle of a word, which is no measure of the room.
            None => level.min(QUIET_FLOOR),
            Some(floor) if level < floor => floor + (level - floor) * FLOOR_DROP,
            Some(floor) => level.min(floor + FLOOR_CLIMB),
        });
    }
}

fn frames(count: u32) -> Duration {
    duration_of(FRAME, LISTEN_RATE) * count
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays runs of `(frames, score, level)`. Gives each edge as (is speech, its frame number).
    fn edges(runs: &[(usize, f32, f32)]) -> Vec<(bool, u32)> {
        let (start, mut segmenter) = (Instant::now(), Segmenter::new(0.5));
        let scores = runs
            .iter()
            .flat_map(|&(count, score, level)| std::iter::repeat_n((score, level), count));
        let number = |at: Instant| (at - start).div_duration_f32(frames(1)).round() as u32;
        (1..)
            .zip(scores)
            .filter_map(|(index, (score, level))| {
                segmenter.push(VoiceScore { until: start + frames(index), score, level })
            })
            .map(|edge| match edge {
                Edge::Speech { since } => (true, number(since)),
                Edge::Pause { since } => (false, number(since)),
            })
            .collect()
    }

    #[test]
    fn a_dip_within_the_hysteresis_does_not_split_speech() {
        let runs =
            [(10, 0.0, -60.0), (5, 0.9, -20.0), (5, 0.4, -25.0), (5, 0.9, -20.0), (5, 0.0, -60.0)];
        assert_eq!(edges(&runs), [(true, 10), (false, 25)]);
    }

    #[test]
    fn a_word_goes_on_while_it_is_loud_though_the_score_lapses_but_not_for_ever() {
        let lapse = |frames| {
            edges(&[(10, 0.0, -60.0), (4, 0.8, -20.0), (frames, 0.1, -18.0), (5, 0.0, -60.0)])
        };
        assert_eq!(lapse(12), [(true, 10), (false, 26)]);
        assert_eq!(lapse(100), [(true, 10), (false, 34)]);
    }

    #[test]
    fn a_soft_voice_starts_speech_only_when_eager_and_its_fade_is_measured() {
        for (eager, fade) in [(false, 0), (true, 2)] {
            let mut segmenter = Segmenter::new(0.5);
            segmenter.set_eager(eager);
            for level in [-60.0, -20.0, -20.0, -20.0, -40.0, -40.0] {
                segmenter.push(VoiceScore { until: Instant::now(), score: 0.3, level });
            }
            assert_eq!((segmenter.end().is_some(), segmenter.fade()), (eager, frames(fade)));
        }
    }

    #[test]
    fn one_frame_is_a_click() {
        assert_eq!(edges(&[(10, 0.0, -60.0), (1, 0.9, -20.0), (10, 0.0, -60.0)]), []);
    }

    #[test]
    fn speech_ends_with_its_sound_though_the_score_lingers() {
        assert_eq!(
            edges(&[(10, 0.0, -60.0), (10, 0.9, -20.0), (20, 0.9, -60.0)]),
            [(true, 10), (false, 20)]
        );
    }

    #[test]
    fn the_threshold_rises_with_the_noise_floor() {
        let doubtful = (10, 0.6, -15.0);
        assert_eq!(edges(&[(400, 0.0, -60.0), doubtful]), [(true, 400)]);
        assert_eq!(edges(&[(400, 0.0, -30.0), doubtful]), []);
        assert_eq!(edges(&[(400, 0.0, -30.0), (10, 0.9, -15.0)]), [(true, 400)]);
    }
}
