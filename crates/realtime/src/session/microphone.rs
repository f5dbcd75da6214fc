//! The input audio buffer: audio that awaits a commit, or in which turns are being found.

use std::time::{Duration, Instant};

use riposte_core::{FRAME, LISTEN_RATE, duration_of, samples_in};
use riposte_pipeline::{Ears, Line, Listening, Noticed};

use crate::fault::Fault;
use crate::format::Decoder;
use crate::protocol::Config;

/// No more audio is taken from the socket while this much has yet to be looked at.
const BACKLOG: Duration = Duration::from_secs(30);
/// A turn is over when its next audio is this late.
const STALL: Duration = Duration::from_secs(1);
/// The next audio is due once the last has had time to play. A longer piece is a recording.
const LONGEST_LIVE_PIECE: Duration = Duration::from_secs(2);
/// Longer than any silence that a turn can need.
const CLOSING_SILENCE: Duration = Duration::from_secs(11);
/// The protocol's own limit.
const SHORTEST_COMMIT: Duration = Duration::from_millis(100);

pub(super) struct Microphone {
    decoder: Decoder,
    /// What awaits a commit, when turns are not detected.
    buffer: Vec<f32>,
    listener: Option<Listener>,
    /// All the audio of the session, and how far into it the buffer starts.
    received: Duration,
    start: Duration,
    due: Instant,
}

struct Listener {
    ears: Ears,
    listening: Listening,
    /// How far into the session's audio its own starts.
    origin: Duration,
    /// It has been given silence to end its turn, so its clock is of no more use.
    is_closing: bool,
}

impl Microphone {
    pub fn new(config: &Config) -> Result<Self, Fault> {
        Ok(Self {
            decoder: Decoder::new(config.format)?,
            buffer: Vec::new(),
            listener: None,
            received: Duration::ZERO,
            start: Duration::ZERO,
            due: Instant::now(),
        })
    }

    pub fn append(&mut self, base64: &str, config: &Config, line: &Line) -> Result<(), Fault> {
        if self.decoder.format != config.format {
            self.decoder = Decoder::new(config.format)?;
        }
        let buffered = duration_of(self.buffer.len(), LISTEN_RATE);
        if let (None, Some(listening)) = (&self.listener, config.listening()) {
            let (ears, origin) =
                (line.ears(listening.clone())?, self.received.saturating_sub(buffered));
            self.listener = Some(Listener { ears, listening, origin, is_closing: false });
        }
        let (samples, length) = self.decoder.decode(base64, buffered)?;
        self.received += length;
        if !length.is_zero() {
            self.due = Instant::now() + length.min(LONGEST_LIVE_PIECE);
        }
        self.buffer.extend(samples);
        if let Some(listener) = &mut self.listener {
            listener.ears.push(&std::mem::take(&mut self.buffer));
        }
        Ok(())
    }

    /// Whether all the audio so far has been looked at.
    pub fn is_caught_up(&self) -> bool {
        self.takes_less_than(duration_of(FRAME, LISTEN_RATE))
    }

    pub fn has_room(&self) -> bool {
        self.takes_less_than(BACKLOG)
    }

    fn takes_less_than(&self, backlog: Duration) -> bool {
        self.listener.as_ref().is_none_or(|own| !own.is_closing && own.ears.backlog() < backlog)
    }

    /// The next thing noticed, with its time counted from the start of the session's audio.
    pub fn poll(&mut self, config: &Config) -> Result<Option<Noticed>, Fault> {
        let Some(listener) = &mut self.listener else { return Ok(None) };
        let (origin, received) = (listener.origin, self.received);
        Ok(match listener.ears.poll() {
            Ok(Some(Noticed::Started { at })) => {
                Some(Noticed::Started { at: (origin + at).min(received) })
            }
            Ok(Some(Noticed::Ended { at, words })) => {
                self.start = (origin + at).min(received);
                Some(Noticed::Ended { at: self.start, words })
            }
            Ok(None) if !listener.ears.is_hearing() => {
                self.retune(config);
                None
            }
            Ok(other) => other,
            Err(refusal) => {
                self.listener = None;
                return Err(refusal.into());
            }
        })
    }

    /// Between turns, lets go of ears that do not fit the settings. The next audio gets new ones.
    pub fn retune(&mut self, config: &Config) {
        let listening = config.listening();
        self.listener.take_if(|own| own.is_closing || Some(&own.listening) != listening.as_ref());
    }

    /// When the open turn will have waited long enough for more audio.
    pub fn stalls_at(&self) -> Option<Instant> {
        let is_waiting = self.is_caught_up() && self.listener.as_ref()?.ears.is_hearing();
        is_waiting.then(|| self.due + STALL)
    }

    /// Has the open turn end as if silence had followed.
    pub fn close_turn(&mut self) {
        if let Some(listener) = &mut self.listener {
            listener.ears.push(&vec![0.0; samples_in(CLOSING_SILENCE, LISTEN_RATE)]);
            listener.is_closing = true;
        }
    }

    /// Empties the buffer, and gives its audio and its length. Audio in which no turn was found
    /// counts toward the length only.
    pub fn commit(&mut self) -> Result<(Vec<f32>, Duration), Fault> {
        let length = self.received - self.start;
        if length.as_secs_f64() < SHORTEST_COMMIT.as_secs_f64() - 1e-6 {
            let message = format!(
                "the buffer holds {} ms of audio: append at least {} ms before a commit",
                length.as_millis(),
                SHORTEST_COMMIT.as_millis()
            );
            return Err(Fault::request("input_audio_buffer_commit_empty", message));
        }
        self.start = self.received;
        Ok((std::mem::take(&mut self.buffer), length))
    }

    pub fn clear(&mut self) {
        (self.buffer, self.listener, self.start) = (Vec::new(), None, self.received);
    }

    /// Counts the audio so far as committed, and gives its span.
    pub fn skip(&mut self) -> (Duration, Duration) {
        (std::mem::replace(&mut self.start, self.received), self.received)
    }
}
