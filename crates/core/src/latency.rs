//! The reply gap and where it went.

use serde::{Deserialize, Serialize};

/// One reply gap in milliseconds, split into stages that add up to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Latency {
    /// From the last sample of speech to the first sample of the answer leaving the speaker.
    pub gap_ms: f64,
    /// Noticing the pause, plus holding a ready answer in case the user goes on.
    pub end_of_speech_ms: f64,
    /// Waiting for the cores, or for the previous reply to end.
    pub queue_ms: f64,
    /// Speech to text.
    pub stt_ms: f64,
    /// From the transcript to the language model's first token.
    pub llm_first_token_ms: f64,
    /// From the first token to enough words to start speaking.
    pub first_chunk_ms: f64,
    /// From those words to their first audio.
    pub tts_ms: f64,
    /// From releasing that audio to its leaving the speaker.
    pub device_ms: f64,
}

impl Latency {
    /// Each stage's name and milliseconds, in the order in which they happen.
    pub fn stages(&self) -> impl Iterator<Item = (&'static str, f64)> + use<> {
        [
            ("end of speech", self.end_of_speech_ms),
            ("queue", self.queue_ms),
            ("speech to text", self.stt_ms),
            ("first token", self.llm_first_token_ms),
            ("first chunk", self.first_chunk_ms),
            ("text to speech", self.tts_ms),
            ("device", self.device_ms),
        ]
        .into_iter()
    }
}
