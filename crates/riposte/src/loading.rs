//! Loads every stage that a config asks for, at the start and at a reload.

use std::path::PathBuf;

use riposte_core::{Synthesizer, Transcriber};
use riposte_models::Kind;
use riposte_pipeline::Stages;
use riposte_skills::SharedSkills;
use riposte_tts::Voices;

use crate::answering::Answering;
use crate::config::keys::Keys;
use crate::engine::Engines;
use crate::manner::Manner;
use crate::select::Selector;
use crate::stages::Expected;
use crate::{Error, stages};
use Source::{File, Own};

pub(crate) struct Loaded {
    pub(crate) stages: Stages,
    /// The voice detector's file. Each conversation loads its own.
    pub(crate) vad: PathBuf,
    /// The languages that can be spoken, the usual one first.
    pub(crate) languages: Vec<String>,
    pub(crate) lasting: Lasting,
}

/// What outlives a reload.
#[derive(Clone, Default)]
pub(crate) struct Lasting {
    /// They hold the timers' file, so only the first loading opens them.
    pub(crate) skills: Option<SharedSkills>,
    manner: Manner,
    own: Engines,
}

impl Lasting {
    pub(crate) fn with(own: Engines) -> Self {
        Self { own, ..Self::default() }
    }
}

/// Loads the models side by side. `use_voice` may borrow Piper before the engines start.
pub(crate) fn load(
    selector: &mut Selector<'_>,
    mut lasting: Lasting,
    use_voice: impl FnOnce(&mut Voices) -> Result<(), Error>,
) -> Result<Loaded, Error> {
    let (keys, Engines { ears, voice }) = (selector.keys(), lasting.own.clone());
    check(keys, &lasting.own)?;
    let mut answering = Answering::choose(selector)?;
    lasting.skills = lasting.skills.or(answering.skills);
    answering.skills = lasting.skills.clone();
    selector.load(Kind::Runtime, stages::runtime)?;
    let vad = selector.file(Kind::Vad)?;
    let stt = ears.map_or_else(|| selector.file(Kind::Stt).map(File), |ears| Ok(Own(ears)))?;
    let tts = voice.map_or_else(|| selector.voice_files().map(File), |voice| Ok(Own(voice)))?;
    let loaded = std::thread::scope(|scope| {
        let voices = scope.spawn(|| match tts {
            File(files) => stages::voices(keys, &files).map(File),
            Own(voice) => Ok(Own(voice)),
        });
        let router = answering.load(keys, lasting.manner.clone())?;
        let voices = voices.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let voiced = if let File(voices) = &voices { voices.languages() } else { Vec::new() };
        let skills = keys.skills.enabled.then_some(&answering.languages);
        let transcriber: Box<dyn Transcriber> = match stt {
            File(file) => stages::transcriber(keys, &file, Expected { voiced: &voiced, skills })?,
            Own(ears) => Box::new(ears),
        };
        Ok((router, transcriber, voices, languages(keys, voiced)))
    });
    let (router, transcriber, voices, languages) =
        loaded.map_err(|error| selector.explain(error))?;
    let mut synthesizer: Box<dyn Synthesizer> = match voices {
        File(mut voices) => {
            use_voice(&mut voices)?;
            Box::new(lasting.manner.of(voices, keys.tts.speed))
        }
        Own(voice) => Box::new(voice),
    };
    synthesizer.set_language(&languages[0]);
    let stages = Stages { transcriber, responder: Box::new(router), synthesizer };
    Ok(Loaded { stages, vad, languages, lasting })
}

/// Where a stage comes from.
enum Source<F, O> {
    File(F),
    Own(O),
}

fn check(keys: &Keys, own: &Engines) -> Result<(), Error> {
    if own.ears.is_some() && !keys.wake_phrases().is_empty() {
        return Err(Error::config(
            "a wake phrase needs the built-in speech to text: set `mode` to open or push-to-talk",
        ));
    }
    match own.voice.as_ref().map(Synthesizer::sample_rate) {
        None | Some(8000..=192_000) => Ok(()),
        Some(rate) => {
            Err(Error::config(format!("the voice's rate is {rate} Hz: use 8000 to 192000")))
        }
    }
}

/// Never empty.
fn languages(keys: &Keys, voiced: Vec<String>) -> Vec<String> {
    let mut languages = Vec::new();
    for code in stages::language(keys).into_iter().chain(voiced).chain(keys.languages.clone()) {
        if !languages.contains(&code) {
            languages.push(code);
        }
    }
    if languages.is_empty() { vec!["en".into()] } else { languages }
}
