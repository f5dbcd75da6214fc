//! Transcribes a recording of any length as fast as it can, in bounded memory.

use std::time::{Duration, Instant};

use riposte_conversation::{AudioBuffer, Edge, Frame, POST_ROLL, PRE_ROLL, Segmenter};
use riposte_core::{
    EngineError, FRAME, LISTEN_RATE, Speech, Transcript, VoiceDetector, duration_of,
};

/// A silence this long ends a passage.
const PASSAGE_BREAK: Duration = Duration::from_secs(2);
/// A passage this long ends at its next clear pause, in time to fit a 30 s window.
const LONG_PASSAGE: Duration = Duration::from_secs(20);
const CLEAR_PAUSE: Duration = Duration::from_millis(250);
/// A passage with no clear pause is cut at this length.
const LONGEST_PASSAGE: Duration = Duration::from_secs(120);

/// Finds the speech in a recording, and gives it to `recognize` a passage at a time. Silence and
/// noise give no words.
pub struct RecordingTranscriber<'a, F> {
    detector: &'a mut dyn VoiceDetector,
    recognize: F,
    segmenter: Segmenter,
    audio: AudioBuffer,
    pending: Vec<f32>,
    /// The recording's own clock.
    now: Instant,
    passage_since: Option<Instant>,
    quiet_since: Option<Instant>,
    passages: Vec<String>,
}

impl<'a, F: FnMut(Speech<'_>) -> Result<Transcript, EngineError>> RecordingTranscriber<'a, F> {
    pub fn new(detector: &'a mut dyn VoiceDetector, threshold: f32, recognize: F) -> Self {
        detector.reset();
        Self {
            detector,
            recognize,
            segmenter: Segmenter::new(threshold),
            audio: AudioBuffer::default(),
            pending: Vec::new(),
            now: Instant::now() + PASSAGE_BREAK,
            passage_since: None,
            quiet_since: None,
            passages: Vec::new(),
        }
    }

    /// Takes the next mono samples at [`LISTEN_RATE`].
    pub fn push(&mut self, samples: &[f32]) -> Result<(), EngineError> {
        let mut pending = std::mem::take(&mut self.pending);
        pending.extend_from_slice(samples);
        let (frames, rest) = pending.as_chunks::<FRAME>();
        self.pending = rest.to_vec();
        frames.iter().try_for_each(|frame| self.take_frame(*frame))
    }

    /// The recording's words, on one line.
    pub fn finish(mut self) -> Result<String, EngineError> {
        self.push(&[0.0; FRAME])?;
        self.end_passage()?;
        Ok(self.passages.join(" "))
    }

    fn take_frame(&mut self, samples: [f32; FRAME]) -> Result<(), EngineError> {
        self.now += duration_of(FRAME, LISTEN_RATE);
        let frame = Frame::new(samples, self.now, self.detector.score(&samples)?);
        match self.segmenter.push(frame.voice) {
            Some(Edge::Speech { since }) => {
                self.passage_since.get_or_insert(since);
                self.quiet_since = None;
            }
            Some(Edge::Pause { since }) => self.quiet_since = Some(since),
            None => {}
        }
        self.audio.push(frame, LONGEST_PASSAGE + PASSAGE_BREAK);
        let Some(length) = self.passage_since.map(|since| self.now - since) else { return Ok(()) };
        let quiet = self.quiet_since.map_or(Duration::ZERO, |since| self.now - since);
        if quiet >= PASSAGE_BREAK
            || (length >= LONG_PASSAGE && quiet >= CLEAR_PAUSE)
            || length >= LONGEST_PASSAGE
        {
            self.end_passage()?;
        }
        Ok(())
    }

    fn end_passage(&mut self) -> Result<(), EngineError> {
        let Some(since) = self.passage_since.take() else { return Ok(()) };
        let until = self.quiet_since.unwrap_or(self.now) + POST_ROLL;
        let (audio, voicing) = self.audio.clip(since - PRE_ROLL, until);
        self.audio.erase_before(until);
        self.passage_since = self.quiet_since.is_none().then_some(self.now);
        let transcript =
            (self.recognize)(Speech { voiced: voicing.sure, ..Speech::whole(&audio) })?;
        self.passages.extend(voicing.words_of(&transcript));
        Ok(())
    }
}
