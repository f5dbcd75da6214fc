//! The recent input, from which turns are cut.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use riposte_core::{FRAME, LISTEN_RATE, Transcript, duration_of, samples_in};
use riposte_text::Evidence;
use riposte_turn::{Loudness, Reading};

use crate::listen::Frame;

/// Frames that score this much count as voice when a transcript is weighed.
const VOICED: f32 = 0.35;
/// Noise and music seldom score this much.
const SURE: f32 = 0.9;

/// Frames this far below a clip's loudest hold no word. More than 320 ms of them in front cost
/// time, and can make Whisper call a short word blank audio.
const SILENT_DB: f32 = 35.0;
const LEAD_FRAMES: usize = 10;

/// Input kept while nobody speaks: the pre-roll, and the time it takes to notice speech.
pub(crate) const IDLE_TAPE: Duration = Duration::from_secs(1);

/// A stretch of the input.
pub(crate) struct Clip {
    pub(crate) audio: Vec<f32>,
    pub(crate) voicing: Voicing,
}

/// The mean score of a clip's voiced frames, how long they last, and how loud they are.
pub(crate) struct Voicing {
    voice: f32,
    speech: Duration,
    /// How much of that is surely a voice.
    pub(crate) sure: Duration,
    pub(crate) loudness: Loudness,
}

impl Voicing {
    /// The words of the clip's transcript, unless they were probably invented.
    pub(crate) fn words_of(&self, transcript: &Transcript) -> Option<String> {
        let Transcript { mean_logprob, no_speech, .. } = *transcript;
        let evidence = Evidence { voice: self.voice, speech: self.speech, mean_logprob, no_speech };
        tracing::debug!(?evidence, transcript.ending, transcript.retried, "heard");
        riposte_text::spoken_words(&transcript.text, evidence)
    }
}

pub(crate) struct Tape {
    frames: VecDeque<Box<Frame>>,
    capacity: usize,
}

impl Tape {
    /// A tape that never holds more than `length`.
    pub(crate) fn new(length: Duration) -> Self {
        Self { frames: VecDeque::new(), capacity: samples_in(length, LISTEN_RATE) / FRAME + 1 }
    }

    pub(crate) fn push(&mut self, frame: Box<Frame>) {
        if self.frames.len() == self.capacity {
            self.frames.pop_front();
        }
        self.frames.push_back(frame);
    }

    /// Drops what came before `time`, so that an idle assistant holds no past speech.
    pub(crate) fn erase_before(&mut self, time: Instant) {
        self.frames.drain(..self.index_after(time));
    }

    /// The frames that end after `from` and no later than `until`, less any long silence in front.
    pub(crate) fn clip(&self, from: Instant, until: Instant) -> Clip {
        let (first, end) = (self.index_after(from), self.index_after(until.max(from)));
        let frames = self.frames.range(first..end);
        let peak = frames.clone().map(|frame| frame.level).fold(f32::MIN, f32::max);
        let silent = frames
            .take_while(|frame| frame.level < peak - SILENT_DB && frame.reading.score < VOICED);
        let first = first + silent.count().saturating_sub(LEAD_FRAMES);
        let frames = self.frames.range(first..end);
        let voiced = frames.clone().map(|frame| frame.reading).filter(|r| r.score >= VOICED);
        let voiced: Vec<Reading> = voiced.collect();
        let mean = |of: fn(&Reading) -> f32| {
            voiced.iter().map(of).sum::<f32>() / voiced.len().max(1) as f32
        };
        Clip {
            audio: frames.flat_map(|frame| frame.samples).collect(),
            voicing: Voicing {
                voice: mean(|reading| reading.score),
                speech: duration_of(voiced.len() * FRAME, LISTEN_RATE),
                sure: duration_of(
                    voiced.iter().filter(|r| r.score >= SURE).count() * FRAME,
                    LISTEN_RATE,
                ),
                loudness: Loudness {
                    mean: 10.0 * mean(|reading| 10f32.powf(reading.level / 10.0)).log10(),
                    peak: voiced.iter().map(|reading| reading.level).fold(f32::MIN, f32::max),
                },
            },
        }
    }

    fn index_after(&self, time: Instant) -> usize {
        self.frames.partition_point(|frame| frame.reading.until <= time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn never_ends_with_tv_the_tape_stays_bounded() {
        let (start, mut tape) = (Instant::now(), Tape::new(Duration::from_secs(1)));
        for index in 1..=4000 {
            let reading = Reading {
                until: start + duration_of(index * FRAME, LISTEN_RATE),
                score: 0.5,
                level: -20.0,
            };
            tape.push(Box::new(Frame { samples: [index as f32; FRAME], level: -20.0, reading }));
        }
        let clip = tape.clip(start, start + Duration::from_secs(1000));
        assert_eq!(
            (clip.audio.len(), clip.audio.last(), clip.voicing.voice),
            (32 * FRAME, Some(&4000.0), 0.5)
        );
    }
}
