//! Loads each stage's engine from its file and the settings.

use std::path::Path;

use riposte_core::{Responder, Transcriber};
use riposte_llm::Llama;
use riposte_skills::{Languages, Now, Router, SharedSkills, Skills};
use riposte_stt::{ShortWindow, WhisperCpp};
use riposte_tts::Piper;
use riposte_vad::Silero;

use crate::config::keys::{Keys, SttEngine};
use crate::manner::Manner;
use crate::{Error, paths};

/// The threads that each engine computes on.
pub(crate) fn threads(keys: &Keys) -> usize {
    if keys.threads == 0 { riposte_native::machine::cores() } else { keys.threads }
}

/// `None` if it is detected.
fn language(keys: &Keys) -> Option<String> {
    Some(keys.language.clone()).filter(|language| language != "auto")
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
        language: language(keys),
        vocabulary: keys.stt.vocabulary.clone(),
        full_window: keys.stt.full_window,
        reuse_encoding: keys.stt.reuse_encoding,
        wake_phrases: keys.wake_phrases(),
        wake_sensitivity: keys.wake.sensitivity,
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

/// The built-in skills with any timers that were kept, unless they are switched off.
pub(crate) fn skills(keys: &Keys) -> Result<Option<SharedSkills>, Error> {
    if !keys.skills.enabled {
        return Ok(None);
    }
    let languages = Languages::load(keys.skills.languages_dir.as_deref())
        .map_err(|error| Error::Config(error.to_string()))?;
    // With no home folder, timers still work until the program ends.
    let file = paths::state_dir().ok().filter(|_| keys.skills.keep_timers);
    let file = file.map(|folder| folder.join("timers.json"));
    Ok(Some(SharedSkills::new(Skills::open(languages, file.as_deref(), &Now::system()))))
}

/// The language model, behind the skills if there are any.
pub(crate) fn router(
    keys: &Keys,
    model: Llama,
    skills: Option<SharedSkills>,
    manner: Manner,
) -> Box<dyn Responder> {
    let adjust = Box::new(move |action| manner.adjust(action));
    match skills {
        Some(skills) => Box::new(Router::new(model, skills, language(keys), adjust)),
        None => Box::new(model),
    }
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
