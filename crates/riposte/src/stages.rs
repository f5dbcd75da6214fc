//! Loads each stage's engine from its file and the settings.

use std::path::{Path, PathBuf};

use riposte_core::Recognizer;
use riposte_llm::Llama;
use riposte_skills::Languages;
use riposte_stt::{ExpectedWords, ShortWindow, WhisperCpp, WhisperRecognizer, WordSource};
use riposte_tts::{Kokoro, Piper, TtsError, Voice, Voices, is_kokoro};
use riposte_vad::Silero;

use crate::config::keys::{Keys, SttEngine};
use crate::{Error, paths};

/// The threads that each engine computes on.
pub(crate) fn threads(keys: &Keys) -> usize {
    if keys.threads == 0 { riposte_os::cpu::cores() } else { keys.threads }
}

/// `None` if it is detected.
pub(crate) fn language(keys: &Keys) -> Option<String> {
    Some(keys.language.clone()).filter(|language| language != "auto")
}

/// Must come before [`detector`] and [`voices`].
pub(crate) fn runtime(library: &Path) -> Result<(), Error> {
    riposte_native::onnx::load_runtime(library).map_err(Error::model)
}

pub(crate) fn detector(model: &Path) -> Result<Silero, Error> {
    Silero::load(model).map_err(Error::model)
}

/// What an assistant can tell its recognizer, and `riposte transcribe` cannot.
#[derive(Clone, Copy, Default)]
pub(crate) struct Expected<'a> {
    /// The languages of the voices, which detection keeps to if there are several.
    pub(crate) voiced: &'a [String],
    /// The skills' languages, whose short commands are easily misheard.
    pub(crate) skills: Option<&'a Languages>,
    pub(crate) words: Option<&'a ExpectedWords>,
}

pub(crate) fn recognizer(
    keys: &Keys,
    model: &Path,
    Expected { voiced, skills, words }: Expected<'_>,
) -> Result<Box<dyn Recognizer>, Error> {
    let options = riposte_stt::Options {
        model: model.to_owned(),
        threads: threads(keys),
        gpu: keys.gpu,
        language: language(keys),
        candidates: match voiced {
            [_, _, ..] if keys.languages.is_empty() => voiced.to_vec(),
            _ => keys.languages.clone(),
        },
        vocabulary: keys.stt.vocabulary.clone(),
        full_window: keys.stt.full_window,
        reuse_encoding: keys.stt.reuse_encoding,
        wake_phrases: keys.wake_phrases(),
        wake_sensitivity: keys.wake.sensitivity,
    };
    let words = words.cloned().unwrap_or_default();
    words.set(WordSource::Vocabulary, &keys.stt.vocabulary);
    let mut commands = skills
        .into_iter()
        .flat_map(|languages| languages.codes().map(|code| (code, languages.short_commands(code))));
    Ok(match keys.stt.engine {
        SttEngine::ShortWindow => {
            let padding = paths::cache_dir()?.join("padding");
            let mut engine = ShortWindow::load(&options, &padding).map_err(Error::model)?;
            commands
                .try_for_each(|(code, list)| engine.expect(code, list))
                .map_err(Error::config)?;
            Box::new(WhisperRecognizer::expecting(engine, words))
        }
        SttEngine::WhisperCpp => {
            let helper = riposte_stt::find_helper().map_err(Error::model)?;
            let mut engine = WhisperCpp::load(&options, &helper).map_err(Error::model)?;
            commands
                .try_for_each(|(code, list)| engine.expect(code, list))
                .map_err(Error::config)?;
            Box::new(WhisperRecognizer::expecting(engine, words))
        }
    })
}

pub(crate) fn language_model(keys: &Keys, model: &Path, prompt: &str) -> Result<Llama, Error> {
    let options = riposte_llm::Options {
        model: model.to_owned(),
        threads: threads(keys),
        gpu: keys.gpu,
        context_tokens: keys.llm.context_tokens,
        max_reply_tokens: keys.llm.max_reply_tokens(),
        temperature: keys.llm.temperature,
        system_prompt: prompt.into(),
    };
    let mut llama = Llama::load(&options).map_err(Error::model)?;
    llama.set_batch(keys.queue.batch);
    Ok(llama)
}

pub(crate) struct VoiceFiles {
    /// The main voice is the first, and the only one that `tts.speaker` applies to.
    pub(crate) named: Vec<PathBuf>,
    /// Piper voices that nobody asked for by name, so the start goes on without one that fails.
    pub(crate) for_languages: Vec<PathBuf>,
    /// Kokoro's network, if any voice needs it.
    pub(crate) kokoro: Option<PathBuf>,
}

fn load_voices(keys: &Keys, files: &VoiceFiles) -> Result<Vec<Voice>, TtsError> {
    let threads = threads(keys);
    let piper = |file: &PathBuf, speaker| {
        Piper::load(&riposte_tts::Options { voice: file.clone(), threads, speaker })
            .map(Voice::from)
    };
    let mut kokoros = Vec::new();
    if let Some(model) = &files.kokoro {
        let styles: Vec<_> = files.named.iter().filter(|file| is_kokoro(file)).cloned().collect();
        kokoros = Kokoro::load(model, &styles, threads)?;
    }
    let mut kokoros = kokoros.into_iter().map(Voice::from);
    let mut voices = Vec::new();
    for (index, file) in files.named.iter().enumerate() {
        match (is_kokoro(file), keys.tts.speaker.clone().filter(|_| index == 0)) {
            (false, speaker) => voices.push(piper(file, speaker)?),
            (true, None) => voices.extend(kokoros.next()),
            (true, Some(asked)) => {
                let choices = "a Kokoro voice has only one, so leave the speaker unset".into();
                return Err(TtsError::Speaker { asked, choices });
            }
        }
    }
    for file in &files.for_languages {
        match piper(file, None) {
            Ok(voice) => voices.push(voice),
            Err(error) => tracing::warn!("{error}"),
        }
    }
    Ok(voices)
}

pub(crate) fn voices(keys: &Keys, files: &VoiceFiles) -> Result<Voices, Error> {
    let loaded = load_voices(keys, files).map_err(Error::model)?;
    let mut voices = Voices::new(loaded, keys.tts.speed).map_err(Error::model)?;
    let language = language(keys);
    for language in language.as_ref().map_or(&keys.languages[..], std::slice::from_ref) {
        // Whisper knows languages that espeak-ng does not, and those can still be heard.
        if let Err(error) = voices.prepare(language) {
            tracing::warn!("{error}");
        }
    }
    if let Some(language) = language {
        voices.set_usual_language(&language);
    }
    Ok(voices)
}
