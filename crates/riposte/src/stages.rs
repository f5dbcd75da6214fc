//! Loads each stage's engine from its file and the settings.

use std::path::Path;

use riposte_core::Transcriber;
use riposte_llm::Llama;
use riposte_stt::{ShortWindow, WhisperCpp};
use riposte_tts::Piper;
use riposte_vad::Silero;

use crate::config::keys::{Keys, SttEngine};
use crate::{Error, paths};

/// The threads that each engine computes on.
pub(crate) fn threads(keys: &Keys) -> usize {
    if keys.threads == 0 { riposte_native::machine::cores() } else { keys.threads }
}

/// Must come before [`detector`] and [`voice`].
pub(crate) fn runtime(library: &Path) -> Result<(), Error> {
    riposte_native::onnx::load_runtime(library).map_err(Error::model)
}

pub(crate) fn detector(model: &Path) -> Result<Silero, Error> {
    Silero::load(model).map_err(Error::model)
}

pub(crate) fn transcriber(keys: &Keys, model: &Path) -> Result<Box<dyn Transcriber>, Error> {
    let options = riposte_stt::Options {
        model: model.to_owned(),
        threads: threads(keys),
        gpu: keys.gpu,
        language: Some(keys.language.clone()).filter(|language| language != "auto"),
        vocabulary: keys.stt.vocabulary.clone(),
        full_window: keys.stt.full_window,
    };
    Ok(match keys.stt.engine {
        SttEngine::ShortWindow => Box::new(
            ShortWindow::load(&options, &paths::cache_dir()?.join("padding"))
                .map_err(Error::model)?,
        ),
        SttEngine::WhisperCpp => {
            let helper = riposte_stt::find_helper().map_err(Error::model)?;
            Box::new(WhisperCpp::load(&options, &helper).map_err(Error::model)?)
        }
    })
}

pub(crate) fn responder(keys: &Keys, model: &Path) -> Result<Llama, Error> {
    let options = riposte_llm::Options {
        model: model.to_owned(),
        threads: threads(keys),
        gpu: keys.gpu,
        context_tokens: keys.llm.context_tokens,
        max_reply_tokens: keys.llm.max_reply_tokens,
        temperature: keys.llm.temperature,
        system_prompt: keys.llm.system_prompt.clone(),
    };
    Llama::load(&options).map_err(Error::model)
}

pub(crate) fn voice(keys: &Keys, model: &Path) -> Result<Piper, Error> {
    let options = riposte_tts::Options {
        voice: model.to_owned(),
        threads: threads(keys),
        speaker: keys.tts.speaker.clone(),
        speed: keys.tts.speed,
    };
    Piper::load(&options).map_err(Error::model)
}
