//! A voice's `.onnx.json`.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::Deserialize;

use crate::{TtsError, language};

/// The symbols that start a run of phonemes, follow each phoneme, and end the run.
pub const START: &str = "^";
pub const PAD: &str = "_";
pub const END: &str = "$";

#[derive(Deserialize)]
pub struct Config {
    pub audio: Audio,
    pub espeak: Option<Language>,
    /// Its shape varies with the tool that trained the voice.
    #[serde(default)]
    language: serde_json::Value,
    #[serde(default)]
    pub inference: Inference,
    phoneme_type: Option<String>,
    pub phoneme_id_map: HashMap<String, Vec<i64>>,
    /// Phonemes that the voice was trained to see as others.
    pub phoneme_map: Option<HashMap<String, Vec<String>>>,
    /// Runs of phonemes that have one entry in the id map.
    pub vowel_clusters: Option<Vec<Vec<String>>>,
    #[serde(default)]
    num_speakers: i64,
    speaker_id_map: Option<BTreeMap<String, i64>>,
    #[serde(default)]
    default_speaker_id: i64,
}

#[derive(Deserialize)]
pub struct Audio {
    pub sample_rate: u32,
}

#[derive(Deserialize)]
pub struct Language {
    pub voice: String,
}

#[derive(Deserialize)]
#[serde(default)]
pub struct Inference {
    pub noise_scale: f32,
    pub length_scale: f32,
    pub noise_w: f32,
}

impl Default for Inference {
    /// What Piper assumes.
    fn default() -> Self {
        Self { noise_scale: 0.667, length_scale: 1.0, noise_w: 0.8 }
    }
}

impl Config {
    /// Reads and checks the JSON beside `voice`.
    pub fn beside(voice: &Path) -> Result<Self, TtsError> {
        let path = voice.with_added_extension("json");
        let bytes = std::fs::read(&path).map_err(|error| TtsError::voice(&path, error))?;
        let config: Self =
            serde_json::from_slice(&bytes).map_err(|error| TtsError::voice(&path, error))?;
        if let Some(other) =
            config.phoneme_type.as_deref().filter(|kind| !["espeak", "text"].contains(kind))
        {
            return Err(TtsError::PhonemeType(other.to_owned()));
        }
        match config.flaw() {
            Some(flaw) => Err(TtsError::voice(&path, flaw)),
            None => Ok(config),
        }
    }

    fn flaw(&self) -> Option<&'static str> {
        let Inference { noise_scale, length_scale, noise_w } = self.inference;
        if !(8_000..=192_000).contains(&self.audio.sample_rate) {
            Some("audio.sample_rate is not between 8000 and 192000")
        } else if !(0.1..=5.0).contains(&length_scale) {
            Some("inference.length_scale is not between 0.1 and 5")
        } else if [noise_scale, noise_w].iter().any(|noise| !(0.0..=2.0).contains(noise)) {
            Some("inference.noise_scale or noise_w is not between 0 and 2")
        } else if [START, PAD, END].iter().any(|mark| !self.phoneme_id_map.contains_key(*mark)) {
            Some("phoneme_id_map lacks one of ^, _ and $")
        } else if !self.reads_letters() && self.espeak.is_none() {
            Some("espeak.voice is missing")
        } else {
            None
        }
    }

    /// Whisper's code for the language. A voice that reads letters may name any espeak-ng voice.
    pub fn language(&self) -> String {
        let stated = self.language["code"].as_str();
        let phonemes = self.espeak.as_ref().map(|espeak| espeak.voice.as_str());
        let name = if self.reads_letters() { stated.or(phonemes) } else { phonemes };
        language::whisper_code(name.unwrap_or_default())
    }

    /// Whether the voice takes the text's own letters in place of phonemes.
    pub fn reads_letters(&self) -> bool {
        self.phoneme_type.as_deref() == Some("text")
    }

    /// The id of the speaker with this name or, failing that, number.
    pub fn speaker(&self, asked: Option<&str>) -> Result<i64, TtsError> {
        let Some(asked) = asked else { return Ok(self.default_speaker_id) };
        let count = self.num_speakers.max(1);
        let named = self.speaker_id_map.as_ref().and_then(|names| names.get(asked)).copied();
        let found = named.or_else(|| asked.parse().ok()).filter(|id| (0..count).contains(id));
        found.ok_or_else(|| {
            let names = self.speaker_id_map.iter().flat_map(BTreeMap::keys);
            let names = names.take(8).map(String::as_str).collect::<Vec<_>>().join(", ");
            let last = count - 1;
            let choices = match (last, names.is_empty()) {
                (0, _) => "it has only one, so leave the speaker unset".to_owned(),
                (_, true) => format!("give a number from 0 to {last}"),
                (_, false) => format!("give a number from 0 to {last}, or a name such as {names}"),
            };
            TtsError::Speaker { asked: asked.to_owned(), choices }
        })
    }
}
