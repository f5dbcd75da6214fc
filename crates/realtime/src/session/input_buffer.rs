//! The input audio buffer: audio that awaits a commit, and how much there has been.

use std::time::{Duration, Instant};

use riposte_core::{LISTEN_RATE, duration_of};

use crate::error::ApiError;
use crate::format::{Decoder, Format};

/// Audio has stopped when its next piece is this late.
const STALL: Duration = Duration::from_secs(1);
/// The next piece is due once the last has had time to play. A longer piece is a recording.
const LONGEST_LIVE_PIECE: Duration = Duration::from_secs(2);
/// The protocol's own limit.
const SHORTEST_COMMIT: Duration = Duration::from_millis(100);

pub(super) struct InputBuffer {
    decoder: Decoder,
    samples: Vec<f32>,
    /// All the audio of the session, and how many samples it has given. They lag a little.
    received: Duration,
    decoded: usize,
    /// How far into it the buffer starts.
    start: Duration,
    next_due: Instant,
}

impl InputBuffer {
    pub fn new(format: Format) -> Result<Self, ApiError> {
        Ok(Self {
            decoder: Decoder::new(format)?,
            samples: Vec::new(),
            received: Duration::ZERO,
            decoded: 0,
            start: Duration::ZERO,
            next_due: Instant::now(),
        })
    }

    pub fn append(&mut self, base64: &str, format: Format) -> Result<(), ApiError> {
        if self.decoder.format != format {
            self.decoder = Decoder::new(format)?;
        }
        let buffered = duration_of(self.samples.len(), LISTEN_RATE);
        let (samples, length) = self.decoder.decode(base64, buffered)?;
        self.received += length;
        self.decoded += samples.len();
        if !length.is_zero() {
            self.next_due = Instant::now() + length.min(LONGEST_LIVE_PIECE);
        }
        self.samples.extend(samples);
        Ok(())
    }

    pub fn take(&mut self) -> Vec<f32> {
        std::mem::take(&mut self.samples)
    }

    pub fn stalls_at(&self) -> Instant {
        self.next_due + STALL
    }

    /// How far into the session's audio the moment is that lies this long before its end.
    pub fn position(&self, before_end: Duration) -> Duration {
        duration_of(self.decoded, LISTEN_RATE).saturating_sub(before_end).min(self.received)
    }

    /// Counts the audio up to `position` as committed.
    pub fn commit_to(&mut self, position: Duration) {
        self.start = position;
    }

    /// Empties the buffer, and gives its audio and its length. Audio in which no turn was found
    /// counts toward the length only.
    pub fn commit(&mut self) -> Result<(Vec<f32>, Duration), ApiError> {
        let length = self.received - self.start;
        if length.as_secs_f64() < SHORTEST_COMMIT.as_secs_f64() - 1e-6 {
            let message = format!(
                "the buffer holds {} ms of audio: append at least {} ms before a commit",
                length.as_millis(),
                SHORTEST_COMMIT.as_millis()
            );
            return Err(ApiError::request("input_audio_buffer_commit_empty", message));
        }
        self.start = self.received;
        Ok((self.take(), length))
    }

    /// Drops the audio so far, and gives its start and end.
    pub fn clear(&mut self) -> (Duration, Duration) {
        self.samples = Vec::new();
        (std::mem::replace(&mut self.start, self.received), self.received)
    }
}
