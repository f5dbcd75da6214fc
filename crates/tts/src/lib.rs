//! Internal to Riposte: streaming speech from any Piper voice. No stability promise.
//!
//! A chunk of text becomes phoneme ids (`phonemes`), which the voice's front turns into latent
//! frames. Its vocoder (`network`, cut out by `graph`) then renders those a window at a time, and
//! each window is brought to a steady level (`level`) and has its silences trimmed (`silence`).

mod config;
mod error;
mod graph;
mod level;
mod network;
mod phonemes;
mod piper;
mod silence;
mod utterance;

pub use error::TtsError;
pub use piper::{Options, Piper};
