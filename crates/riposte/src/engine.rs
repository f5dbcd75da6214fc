//! Engines of your own, in place of Whisper or Piper. Riposte still finds the turns, cancels the
//! echo, chunks the reply and plays it. Another language model attaches through the `remote` keys.
//!
//! All engines share one thread, so the time that a call takes is added to the reply gap.

mod adapters;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex};

pub(crate) use adapters::Shared;

/// Why an engine gave no result. The user hears an apology, and the message becomes an
/// [`crate::Event::Error`].
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Turns speech into text.
pub trait SpeechToText: Send + 'static {
    /// The words in one turn of mono `audio` at 16 kHz, or none if it holds no speech.
    fn transcribe(&mut self, audio: &[f32]) -> Result<String, Failure>;
}

/// Turns text into speech.
pub trait TextToSpeech: Send + 'static {
    /// The rate of its audio, from 8,000 to 192,000 hertz. It must never change.
    fn sample_rate(&self) -> u32;

    /// Mono audio, from -1 to 1, for a few words, a clause or a sentence. `language` is a code
    /// such as `en`.
    fn speak(&mut self, text: &str, language: &str) -> Result<Vec<f32>, Failure>;
}

/// The engines to give [`crate::Assistant::load_with_engines`]. The built-in ones do the rest.
#[derive(Clone, Default)]
pub struct Engines {
    pub(crate) speech_to_text: Option<Shared<dyn SpeechToText>>,
    pub(crate) text_to_speech: Option<Shared<dyn TextToSpeech>>,
}

impl Engines {
    /// None of your own yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Hears with `engine`, once at each clear pause. Wake phrases need the built-in engine.
    #[must_use]
    pub fn speech_to_text(self, engine: impl SpeechToText) -> Self {
        Self { speech_to_text: Some(Shared::new(Arc::new(Mutex::new(engine)))), ..self }
    }

    /// Speaks with `engine`. As for the built-in voices, Riposte words the numbers in its text, and
    /// applies the volume and speed that the user has asked for.
    #[must_use]
    pub fn text_to_speech(self, engine: impl TextToSpeech) -> Self {
        Self { text_to_speech: Some(Shared::new(Arc::new(Mutex::new(engine)))), ..self }
    }
}
