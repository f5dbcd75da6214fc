//! Internal to Riposte: speech to text. No stability promise.
//!
//! An engine is only a way to run Whisper's network. Splitting long audio, choosing tokens,
//! judging the result and retrying are in `decoding`, and are the same for all.

mod decoding;
mod engine;
mod error;
mod expected;
mod model;
mod short_window;
mod stream;
mod whisper_cpp;

use std::path::{Path, PathBuf};

pub use decoding::wake_span;
pub use engine::{Decoded, PassRequest, Wake, WhisperEngine};
pub use error::SttError;
pub use expected::{ExpectedWords, Lexicon, WordSource};
pub use short_window::ShortWindow;
pub use stream::WhisperRecognizer;
pub use whisper_cpp::{WhisperCpp, find_helper};

/// The codes of the languages that the Whisper model in this file hears.
pub fn languages_of(model: &Path) -> Result<Vec<&'static str>, SttError> {
    Ok(model::ModelFile::open(model)?.vocabulary.language_codes().collect())
}

/// How to load an engine.
#[derive(Clone, Debug)]
pub struct Options {
    /// A Whisper model in whisper.cpp's ggml format.
    pub model: PathBuf,
    /// How many cores a call may use.
    pub threads: usize,
    /// Use a GPU if this build and this machine have one.
    pub gpu: bool,
    /// Whisper's code for the language, such as `en`. `None` detects it on each call.
    pub language: Option<String>,
    /// The codes that detection chooses among, the usual language first. Empty for any.
    pub candidates: Vec<String>,
    /// Names and terms to expect, up to 192 tokens (about 100 words). May be empty.
    pub vocabulary: String,
    /// Always encode the whole 30 s window: the slow baseline.
    pub full_window: bool,
    /// What a [`riposte_core::WakeSpotter`] listens for: up to 8 phrases, of up to 6 words and 48
    /// characters each.
    pub wake_phrases: Vec<String>,
    /// From 0 to 1, and 0.5 as a rule. Higher wakes more easily, by mistake too.
    pub wake_sensitivity: f32,
    /// Let a pass that has a draft encode only the end of its audio, if the pass before it
    /// encoded the start. Only for [`ShortWindow`].
    pub reuse_encoding: bool,
}

impl Options {
    /// One thread of the CPU, any language, and no words or wake phrases to expect.
    pub fn new(model: impl Into<PathBuf>) -> Self {
        Self {
            model: model.into(),
            threads: 1,
            gpu: false,
            language: None,
            candidates: Vec::new(),
            vocabulary: String::new(),
            full_window: false,
            wake_phrases: Vec::new(),
            wake_sensitivity: 0.5,
            reuse_encoding: true,
        }
    }
}
