//! Voices that are fetched by their names alone: any of Piper's, and Kokoro's English ones.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::catalogue::{HubFile, Repository};
use crate::{Entry, Hub, Kind, ModelError, Source};

/// The catalogue's id for the network that Kokoro's voices share.
pub const KOKORO: &str = "kokoro-82m";
/// The first is the one that its maker grades highest.
pub const KOKORO_VOICES: [&str; 28] = [
    "af_heart",
    "af_alloy",
    "af_aoede",
    "af_bella",
    "af_jessica",
    "af_kore",
    "af_nicole",
    "af_nova",
    "af_river",
    "af_sarah",
    "af_sky",
    "am_adam",
    "am_echo",
    "am_eric",
    "am_fenrir",
    "am_liam",
    "am_michael",
    "am_onyx",
    "am_puck",
    "am_santa",
    "bf_alice",
    "bf_emma",
    "bf_isabella",
    "bf_lily",
    "bm_daniel",
    "bm_fable",
    "bm_george",
    "bm_lewis",
];
const PIPER_REPOSITORY: &str = "rhasspy/piper-voices";
const PIPER_QUALITIES: [&str; 4] = ["x_low", "low", "medium", "high"];

/// The Piper voice to fetch for a language that has none.
pub fn voice_for(language: &str) -> Option<&'static str> {
    let mut names = include_str!("../../../models/language-voices.txt").lines();
    names.find(|name| name.split_once('_').is_some_and(|(own, _)| own == language))
}

/// The address of the page that gives a Piper voice's source and terms.
pub fn model_card(id: &str) -> Option<String> {
    let folder = piper_folder(id)?;
    Some(format!("https://huggingface.co/{PIPER_REPOSITORY}/blob/main/{folder}/MODEL_CARD"))
}

/// Where the voice `de_DE-thorsten-medium` lies in the repository: `de/de_DE/thorsten/medium`.
fn piper_folder(id: &str) -> Option<String> {
    let [locale, name, quality] = id.split('-').collect::<Vec<_>>()[..] else { return None };
    let (language, region) = locale.split_once('_')?;
    let is_word =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_voice =
        [language, region, name].into_iter().all(is_word) && PIPER_QUALITIES.contains(&quality);
    is_voice.then(|| format!("{language}/{locale}/{name}/{quality}"))
}

/// How to fetch the voice `id`. Only the hub can say whether there is such a voice.
pub(crate) fn entry(id: &str) -> Option<Entry> {
    let file = |path, name: &str, is_plain_json| HubFile {
        path,
        name: Some(name.into()),
        bytes: None,
        sha256: None,
        is_plain_json,
    };
    let source = if KOKORO_VOICES.contains(&id) {
        let Source::Hub(model) = &crate::find(KOKORO)?.source else { return None };
        Repository {
            repository: model.repository.clone(),
            revision: model.revision.clone(),
            convert: None,
            files: vec![file(format!("voices/{id}.bin"), "voice.bin", false)],
        }
    } else {
        let path = format!("{}/{id}.onnx", piper_folder(id)?);
        let config = file(format!("{path}.json"), "voice.onnx.json", true);
        piper_repository(vec![file(path, "voice.onnx", false), config])
    };
    Some(Entry {
        id: id.into(),
        kind: Kind::Voice,
        description: String::new(),
        source: Source::Hub(source),
        download_bytes: 0,
        installed_bytes: 0,
        licence: String::new(),
        next_down: None,
    })
}

fn piper_repository(files: Vec<HubFile>) -> Repository {
    Repository {
        repository: PIPER_REPOSITORY.into(),
        revision: "main".into(),
        convert: None,
        files,
    }
}

/// A voice in Piper's index.
#[derive(Debug, Deserialize)]
pub struct PiperVoice {
    #[serde(rename = "key")]
    pub name: String,
    #[serde(rename = "num_speakers")]
    pub speakers: u32,
}

impl Hub {
    /// Every Piper voice, in the order of their names.
    pub fn piper_voices(&self) -> Result<Vec<PiperVoice>, ModelError> {
        let index: BTreeMap<String, PiperVoice> =
            self.fetch_json(&piper_repository(Vec::new()), "voices.json")?.0;
        Ok(index.into_values().filter(|voice| piper_folder(&voice.name).is_some()).collect())
    }
}
