//! Fits a user's engines to the traits that the pipeline calls.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use riposte_core::{Cancel, EngineError, Hearing, Synthesizer, Transcriber, Transcript, Utterance};

use super::{SpeechToText, TextToSpeech};

/// Only its maker could make another, so it stays when the other stages are loaded afresh.
pub(crate) struct Shared<E: ?Sized> {
    engine: Arc<Mutex<E>>,
    language: String,
}

impl<E: ?Sized> Shared<E> {
    pub(super) fn new(engine: Arc<Mutex<E>>) -> Self {
        Self { engine, language: String::new() }
    }

    fn engine(&self) -> MutexGuard<'_, E> {
        self.engine.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<E: ?Sized> Clone for Shared<E> {
    fn clone(&self) -> Self {
        Self::new(self.engine.clone())
    }
}

impl Transcriber for Shared<dyn SpeechToText> {
    fn transcribe(&mut self, hearing: Hearing<'_>, _: &Cancel) -> Result<Transcript, EngineError> {
        let text = self.engine().transcribe(hearing.audio).map_err(EngineError::failed)?;
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Transcript { text, ..Transcript::default() })
    }

    fn cancels_promptly(&self) -> bool {
        false
    }
}

impl Synthesizer for Shared<dyn TextToSpeech> {
    fn sample_rate(&self) -> u32 {
        self.engine().sample_rate()
    }

    fn set_language(&mut self, language: &str) {
        if !language.is_empty() {
            self.language = language.into();
        }
    }

    fn speak(&mut self, text: &str, _: &Cancel) -> Result<Box<dyn Utterance>, EngineError> {
        let mut audio = self.engine().speak(text, &self.language).map_err(EngineError::failed)?;
        for sample in &mut audio {
            *sample = if sample.is_nan() { 0.0 } else { sample.clamp(-1.0, 1.0) };
        }
        Ok(Box::new(Whole(Some(audio))))
    }
}

struct Whole(Option<Vec<f32>>);

impl Utterance for Whole {
    fn next(&mut self, _: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        Ok(self.0.take())
    }
}
