//! Fits a user's engines to the traits that the pipeline calls.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use riposte_core::{
    Cancel, EngineError, Prosody, RecognitionStream, Recognizer, Speech, StreamOptions,
    Synthesizer, Transcript, Utterance,
};

use super::{SpeechToText, TextToSpeech};

/// Only its maker could make another, so it stays when the other stages are loaded afresh.
pub(crate) struct Shared<E: ?Sized>(Arc<Mutex<E>>);

impl<E: ?Sized> Shared<E> {
    pub(super) fn new(engine: Arc<Mutex<E>>) -> Self {
        Self(engine)
    }

    fn engine(&self) -> MutexGuard<'_, E> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<E: ?Sized> Clone for Shared<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl Recognizer for Shared<dyn SpeechToText> {
    fn open(&mut self, _: StreamOptions<'_>) -> Box<dyn RecognitionStream> {
        Box::new(self.clone())
    }

    fn cancels_promptly(&self) -> bool {
        false
    }
}

impl RecognitionStream for Shared<dyn SpeechToText> {
    fn transcribe(&mut self, speech: Speech<'_>, _: &Cancel) -> Result<Transcript, EngineError> {
        let text = self.engine().transcribe(speech.audio).map_err(EngineError::failed)?;
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        Ok(Transcript { text, ..Transcript::default() })
    }
}

impl Synthesizer for Shared<dyn TextToSpeech> {
    fn sample_rate(&self) -> u32 {
        self.engine().sample_rate()
    }

    fn speak(
        &mut self,
        text: &str,
        prosody: Prosody<'_>,
        _: &Cancel,
    ) -> Result<Box<dyn Utterance>, EngineError> {
        let mut audio = self.engine().speak(text, prosody.language).map_err(EngineError::failed)?;
        for sample in &mut audio {
            *sample = if sample.is_nan() { 0.0 } else { sample.clamp(-1.0, 1.0) };
        }
        Ok(Box::new(Some(riposte_tts::stretched(audio, self.sample_rate(), prosody.speed))))
    }
}
