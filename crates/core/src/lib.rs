//! Internal to Riposte: ids, events and the traits that join the stages. No stability promise.

mod cancel;
mod endpoint;
mod engine;
mod event;
mod ids;
mod latency;
mod model;
mod responder;
mod terms;

pub use cancel::Cancel;
pub use endpoint::{Capture, Captured, EndpointError, Playback, Progress};
pub use engine::{
    EngineError, Hearing, Synthesizer, Transcriber, Transcript, Utterance, VoiceDetector, Wake,
    WakeCheck,
};
pub use event::Event;
pub use ids::{AttemptId, ConversationId, TurnId};
pub use latency::Latency;
pub use model::{Budget, Embedder, LanguageModel, Slot, Step, Task, ToolCall, ToolSpec};
pub use responder::{Deed, Lane, Piece, ReplyId, Request, Responder, Route, Stock};
pub use terms::{Said, Standing, Terms};

use std::time::Duration;

/// Everything on the listening side is mono at this rate, in hertz.
pub const LISTEN_RATE: u32 = 16_000;

/// Samples in one voice-detector frame: 32 ms.
pub const FRAME: usize = 512;

/// How long `samples` last at `rate` hertz.
pub fn duration_of(samples: usize, rate: u32) -> Duration {
    Duration::from_nanos(samples as u64 * 1_000_000_000 / u64::from(rate))
}

/// How many samples at `rate` hertz fill `duration`, to the nearest one.
pub fn samples_in(duration: Duration, rate: u32) -> usize {
    (duration.as_secs_f64() * f64::from(rate)).round() as usize
}
