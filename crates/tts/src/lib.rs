//! Internal to Riposte: streaming speech from Piper and Kokoro voices. No stability promise.
//!
//! A chunk of text becomes phonemes (`phonemes`), which the voice's front turns into latent
//! frames. Its vocoder (`network` or `kokoro`, cut out by `graph`) then renders those a window at a
//! time, and each window is brought to a steady level (`level`) and has its silences trimmed (`silence`).
//! [`Voices`] chooses among several by language and `script`, and falls back on espeak-ng's own
//! (`formant`).

mod child;
mod config;
mod error;
mod files;
mod formant;
mod graph;
mod kept;
mod kokoro;
mod language;
mod level;
mod network;
mod phonemes;
mod piper;
mod resample;
mod script;
mod signal;
mod silence;
mod stretch;
mod utterance;
mod voices;

pub use error::TtsError;
pub use files::{is_kokoro, language_of, name_of};
pub use kokoro::Kokoro;
pub use piper::{Options, Piper};
pub use stretch::stretched;
pub use voices::{Voice, Voices};
