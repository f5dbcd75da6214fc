//! The user's recent audio, from which turns are cut.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use riposte_core::{FRAME, LISTEN_RATE, Transcript, duration_of, samples_in};
use riposte_text::Confidence;

use crate::foreground::Loudness;
use crate::segmenter::VoiceScore;

/// Audio kept before the detected start of speech, and after its end. A voice detector can miss a
/// whole short first word; with half this pre-roll, word errors on commands were a third higher.
pub const PRE_ROLL: Duration = Duration::from_millis(640);
pub const POST_ROLL: Duration = Duration::from_millis(130);

/// Frames that score this much count as voice when a transcript is weighed.
const VOICED: f32 = 0.35;
/// Those of a word, even in noise, score this much on average. A sneeze or a laugh seldom does.
const CLEAR: f32 = 0.65;

/// Frames this far below a clip's loudest hold no word. More than 320 ms of them in front cost
/// time, and can make a recogniser call a short word blank audio.
const SILENT_DB: f32 = 35.0;
const LEAD_FRAMES: usize = 10;

#[derive(Debug)]
pub struct Frame {
    /// What is transcribed. It may hold more than `voice` was measured on.
    pub samples: [f32; FRAME],
    pub voice: VoiceScore,
}

impl Frame {
    /// `score` is the voice detector's, and `until` is when the last sample was spoken.
    pub fn new(samples: [f32; FRAME], until: Instant, score: f32) -> Box<Self> {
        Box::new(Self { samples, voice: VoiceScore { until, score, level: level(&samples) } })
    }
}

/// In dBFS, without the DC offset that cheap microphones add.
fn level(samples: &[f32; FRAME]) -> f32 {
    let mean = samples.iter().sum::<f32>() / FRAME as f32;
    let power = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f32>() / FRAME as f32;
    10.0 * power.max(1e-12).log10()
}

/// What a clip's voiced frames were like.
#[derive(Clone, Debug)]
pub struct Voicing {
    mean_score: f32,
    length: Duration,
    /// The voice detector's, for every frame of the clip.
    pub scores: Arc<[f32]>,
    pub(crate) loudness: Loudness,
}

impl Voicing {
    /// The words of the clip's transcript, unless they were probably invented.
    pub fn words_of(&self, transcript: &Transcript) -> Option<String> {
        let confidence = self.confidence(transcript);
        tracing::debug!(?confidence, transcript.unfinished, "heard");
        let words = riposte_text::spoken_words(&transcript.text, confidence)?;
        Some(riposte_text::join_at_ellipses(&words))
    }

    /// The words of the clip's transcript, however little the recogniser believes in them.
    pub(crate) fn guess_of(&self, transcript: &Transcript) -> Option<String> {
        let sure = Confidence { mean_logprob: 0.0, no_speech: None, ..self.confidence(transcript) };
        riposte_text::spoken_words(&transcript.text, sure)
    }

    /// Whether the sound was a voice, whatever it said.
    pub(crate) fn is_clear(&self) -> bool {
        self.mean_score >= CLEAR
    }

    /// The evidence that the clip's transcript was really said.
    pub fn confidence(&self, transcript: &Transcript) -> Confidence {
        Confidence {
            voice: self.mean_score,
            speech: self.length,
            mean_logprob: transcript.mean_logprob,
            no_speech: transcript.no_speech,
        }
    }
}

#[derive(Debug, Default)]
pub struct AudioBuffer {
    /// Each frame, and the level of its samples.
    frames: VecDeque<(Box<Frame>, f32)>,
}

impl AudioBuffer {
    /// Adds a frame, and drops the oldest while it holds more than `capacity`.
    pub fn push(&mut self, frame: Box<Frame>, capacity: Duration) {
        let most = samples_in(capacity, LISTEN_RATE) / FRAME;
        self.frames.drain(..self.frames.len().saturating_sub(most));
        let level = level(&frame.samples);
        self.frames.push_back((frame, level));
    }

    pub fn erase_before(&mut self, time: Instant) {
        self.frames.drain(..self.index_after(time));
    }

    /// The frames that end after `from` and no later than `until`, less any long silence in front.
    pub fn clip(&self, from: Instant, until: Instant) -> (Vec<f32>, Voicing) {
        let frames = self.frames.range(self.index_after(from)..self.index_after(until.max(from)));
        let peak = frames.clone().map(|(_, level)| *level).fold(f32::MIN, f32::max);
        let silent = frames
            .clone()
            .take_while(|(frame, level)| *level < peak - SILENT_DB && frame.voice.score < VOICED);
        let frames =
            frames.skip(silent.count().saturating_sub(LEAD_FRAMES)).map(|(frame, _)| frame);
        let voiced: Vec<VoiceScore> =
            frames.clone().map(|frame| frame.voice).filter(|voice| voice.score >= VOICED).collect();
        let count = voiced.len().max(1) as f32;
        let power: f32 = voiced.iter().map(|voice| 10f32.powf(voice.level / 10.0)).sum();
        let voicing = Voicing {
            mean_score: voiced.iter().map(|voice| voice.score).sum::<f32>() / count,
            length: duration_of(voiced.len() * FRAME, LISTEN_RATE),
            scores: frames.clone().map(|frame| frame.voice.score).collect(),
            loudness: Loudness {
                mean: 10.0 * (power / count).log10(),
                peak: voiced.iter().map(|voice| voice.level).fold(f32::MIN, f32::max),
            },
        };
        let samples: Vec<&[f32]> = frames.map(|frame| &frame.samples[..]).collect();
        (samples.concat(), voicing)
    }

    fn index_after(&self, time: Instant) -> usize {
        self.frames.partition_point(|(frame, _)| frame.voice.until <= time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_talk_stays_within_the_capacity() {
        let (start, mut buffer) = (Instant::now(), AudioBuffer::default());
        for index in 1..=400 {
            let until = start + duration_of(index * FRAME, LISTEN_RATE);
            buffer.push(Frame::new([index as f32; FRAME], until, 0.5), Duration::from_secs(1));
        }
        let (audio, _) = buffer.clip(start, start + Duration::from_secs(1000));
        assert_eq!((audio.len(), audio.last()), (32 * FRAME, Some(&400.0)));
    }
}
