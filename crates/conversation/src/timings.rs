//! Where the time went, between the last word of a turn and the first sound of its reply.

use std::time::{Duration, Instant};

use riposte_core::Latency;

use crate::job::ReplyPart;

/// The moments on the way, in order.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    /// The turn could be worked on: at once, unless it waited for the previous reply.
    Opened,
    SttQueued,
    SttBegan,
    SttEnded,
    LlmBegan,
    FirstToken,
    FirstChunk,
    FirstAudio,
    Released,
}

#[derive(Clone, Copy, Debug)]
pub struct Timings {
    pub speech_ended: Instant,
    marks: [Option<Instant>; Mark::Released as usize + 1],
}

impl Timings {
    pub fn new(speech_ended: Instant) -> Self {
        Self { speech_ended, marks: Default::default() }
    }

    pub fn get(&self, mark: Mark) -> Option<Instant> {
        self.marks[mark as usize]
    }

    pub fn set(&mut self, mark: Mark, at: Instant) {
        self.marks[mark as usize] = Some(at);
    }

    /// Marks the first part of each kind.
    pub fn note(&mut self, part: &ReplyPart, at: Instant) {
        let mark = match part {
            ReplyPart::Began => Mark::LlmBegan,
            ReplyPart::FirstToken => Mark::FirstToken,
            ReplyPart::Text(_) => Mark::FirstChunk,
            ReplyPart::Audio(_) => Mark::FirstAudio,
            _ => return,
        };
        self.marks[mark as usize].get_or_insert(at);
    }

    /// Splits the gap up to `audible` at the marks. A stage that never happened takes no time.
    pub fn latency(&self, audible: Instant) -> Latency {
        let mut reached = self.speech_ended;
        let mut time_to = |at: Option<Instant>| {
            let before = reached;
            reached = reached.max(at.unwrap_or(before));
            reached - before
        };
        let [waiting, noticing, stt_queue, stt, llm_queue, first_token, first_chunk, tts, holding] =
            self.marks.map(&mut time_to);
        let mut latency = Latency::default();
        latency.device_ms = milliseconds(time_to(Some(audible)));
        latency.end_of_speech_ms = milliseconds(noticing + holding);
        latency.queue_ms = milliseconds(waiting + stt_queue + llm_queue);
        latency.stt_ms = milliseconds(stt);
        latency.llm_first_token_ms = milliseconds(first_token);
        latency.first_chunk_ms = milliseconds(first_chunk);
        latency.tts_ms = milliseconds(tts);
        latency.gap_ms = milliseconds(reached - self.speech_ended);
        latency
    }
}

/// To a tenth, which keeps the logs short.
fn milliseconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 10_000.0).round() / 10.0
}
