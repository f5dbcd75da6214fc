//! Internal to Riposte: streaming speech from any Piper voice. No stability promise.
//!
//! A chunk of text becomes phoneme ids (`phonemes`), which the voice's front turns into latent
//! frames. Its vocoder (`network`, cut out by `graph`) then renders those a window at a time, and
//! each window is brought to a steady level (`level`) and has its silences trimmed (`silence`).
//! [`Voices`] chooses among several by language and `script`, and falls back on espeak-ng's own
//! (`formant`).

mod child;
mod config;
mod error;
mod formant;
mod graph;
mod language;
mod level;
mod network;
mod phonemes;
mod piper;
mod resample;
mod script;
mod silence;
mod stretch;
mod utterance;
mod voices;

pub use error::TtsError;
pub use piper::{Options, Piper};
pub use stretch::stretched;
pub use voices::{Voice, Voices};
