//! One try at answering a turn: what it has made so far, and when.

use std::sync::Arc;
use std::time::{Duration, Instant};

use riposte_core::{AttemptId, Cancel, Latency, Request, Route};

use crate::Pause;
use crate::job::{Direction, Part, Playhead};
use crate::track::Track;

/// The moments between the last word and the first sound, in order.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mark {
    /// The turn could be worked on: at once, unless it was spoken over the previous reply.
    Open,
    SttQueued,
    SttBegan,
    SttEnded,
    LlmBegan,
    FirstToken,
    FirstChunk,
    FirstAudio,
    Released,
}

const MARKS: usize = Mark::Released as usize + 1;

pub(crate) struct Attempt {
    pub(crate) id: AttemptId,
    pub(crate) cancel: Cancel,
    pub(crate) playhead: Playhead,
    pub(crate) direction: Arc<Direction>,
    /// It has no message if it is an announcement, or the user's words were lost.
    pub(crate) request: Request,
    pub(crate) route: Route,
    /// It waits for its turn to be final.
    pub(crate) acts: bool,
    pub(crate) has_failed: bool,
    pub(crate) silence: Option<Duration>,
    pub(crate) track: Track,
    pub(crate) speech_ended: Instant,
    marks: [Option<Instant>; MARKS],
}

impl Attempt {
    pub(crate) fn new(id: AttemptId, speech_ended: Instant, rate: u32) -> Self {
        Self {
            id,
            cancel: Cancel::new(),
            playhead: Playhead::default(),
            direction: Arc::default(),
            request: Request::default(),
            route: Route::default(),
            acts: false,
            has_failed: false,
            silence: None,
            track: Track::new(rate),
            speech_ended,
            marks: [None; MARKS],
        }
    }

    /// Records the first time that a moment is reached.
    pub(crate) fn mark(&mut self, mark: Mark, at: Instant) {
        self.marks[mark as usize].get_or_insert(at);
    }

    /// Takes note of what a part of its reply says about its route and its timing.
    pub(crate) fn note(&mut self, part: &Part, at: Instant) {
        match part {
            Part::Began => self.mark(Mark::LlmBegan, at),
            Part::Routed(route) => self.route = route.clone(),
            Part::Acting(_) => self.acts = true,
            Part::FirstToken => self.mark(Mark::FirstToken, at),
            Part::Text(_) => self.mark(Mark::FirstChunk, at),
            Part::Audio(_) => self.mark(Mark::FirstAudio, at),
            Part::Trouble(_) => self.has_failed = true,
            Part::Called { .. } | Part::Call(_) | Part::End => {}
        }
    }

    /// Forgets a moment, which will be reached again.
    pub(crate) fn unmark(&mut self, mark: Mark) {
        self.marks[mark as usize] = None;
    }

    pub(crate) fn pause(&self, resumed: Option<Instant>) -> Pause {
        Pause {
            since: self.speech_ended,
            silence: self.silence,
            ready: self.marks[Mark::FirstAudio as usize],
            resumed,
        }
    }

    /// Splits the gap up to `audible` at the marks. A stage that never happened takes no time.
    pub(crate) fn latency(&self, audible: Instant) -> Latency {
        let mut reached = self.speech_ended;
        let mut up_to = |at: Option<Instant>| {
            let before = reached;
            reached = reached.max(at.unwrap_or(before));
            milliseconds(reached - before)
        };
        let [
            behind_reply,
            noticing,
            stt_queue,
            stt,
            llm_queue,
            first_token,
            first_chunk,
            tts,
            holding,
        ] = self.marks.map(&mut up_to);
        let mut latency = Latency::default();
        latency.device_ms = up_to(Some(audible));
        latency.end_of_speech_ms =
            milliseconds(Duration::from_secs_f64((noticing + holding) / 1000.0));
        latency.queue_ms =
            milliseconds(Duration::from_secs_f64((behind_reply + stt_queue + llm_queue) / 1000.0));
        latency.stt_ms = stt;
        latency.llm_first_token_ms = first_token;
        latency.first_chunk_ms = first_chunk;
        latency.tts_ms = tts;
        latency.gap_ms = milliseconds(reached - self.speech_ended);
        latency
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// To a tenth, which keeps the logs short.
fn milliseconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 10_000.0).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stages_add_up_to_the_gap() {
        let start = Instant::now();
        let at = |ms: u64| start + Duration::from_millis(1000 + ms);
        let mut attempt = Attempt::new(AttemptId(1), at(0), 16_000);
        attempt.mark(Mark::Open, start);
        for (mark, ms) in [
            (Mark::SttQueued, 90),
            (Mark::SttBegan, 95),
            (Mark::SttEnded, 195),
            (Mark::LlmBegan, 197),
            (Mark::FirstToken, 240),
            (Mark::FirstChunk, 300),
            (Mark::FirstAudio, 370),
            (Mark::FirstAudio, 390),
            (Mark::Released, 400),
        ] {
            attempt.mark(mark, at(ms));
        }
        let latency = attempt.latency(at(425));
        let stages: Vec<f64> = latency.stages().map(|(_, ms)| ms).collect();
        assert_eq!(
            (latency.gap_ms, stages),
            (425.0, vec![120.0, 7.0, 100.0, 43.0, 60.0, 70.0, 25.0])
        );
    }
}
