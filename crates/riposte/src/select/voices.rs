//! Which voices speak: the main one, those that the config lists, and one for each other language.

use std::path::PathBuf;
use std::time::Duration;

use riposte_models::{KOKORO, KOKORO_VOICES, Kind};
use riposte_os::load::OtherPrograms;
use riposte_tts::Voices;

use super::verdicts::Verdict;
use super::{Selector, trial};
use crate::stages::VoiceFiles;
use crate::{Error, stages};

/// Kokoro's first sound takes as long as this many of the multiplications that `product_rate` times.
const KOKORO_PRODUCTS: f64 = 100e9;

impl Selector<'_> {
    /// Loads the voices, and the library that they need.
    pub(crate) fn voices(&mut self) -> Result<Voices, Error> {
        self.load(Kind::Runtime, stages::runtime)?;
        stages::voices(self.keys, &self.voice_files()?).map_err(|error| self.explain(error))
    }

    pub(crate) fn voice_files(&mut self) -> Result<VoiceFiles, Error> {
        let mut voices = vec![self.file(Kind::Voice)?];
        for name in &self.keys.tts.voices {
            voices.push(self.named(Kind::Voice, name)?);
        }
        let mut files = self.with_kokoro(voices)?;
        for id in self.language_voices(&files.named) {
            let is_new = matches!(self.store.installed(id), Ok(None));
            let loss = "espeak-ng speaks one of the languages, and sounds robotic";
            let Some(file) = self.if_available(id, "voice", loss)? else { continue };
            if is_new && let Some(card) = riposte_models::model_card(id) {
                tracing::info!("fetched the voice {id}; its terms of use are at {card}");
            }
            files.for_languages.push(file);
        }
        Ok(files)
    }

    /// `voices`, with the network that any of Kokoro's among them need.
    pub(crate) fn with_kokoro(&mut self, voices: Vec<PathBuf>) -> Result<VoiceFiles, Error> {
        let is_needed = voices.iter().any(|file| riposte_tts::is_kokoro(file));
        let kokoro = is_needed.then(|| self.named(Kind::Synthesizer, KOKORO)).transpose()?;
        Ok(VoiceFiles { named: voices, for_languages: Vec::new(), kokoro })
    }

    /// Fetches or repairs what the voices need besides those that the profile and the config name.
    pub(crate) fn refresh_voices(&mut self) -> Result<Vec<PathBuf>, Error> {
        self.is_repairing = true;
        let files = self.voice_files();
        self.is_repairing = false;
        files.map(|files| files.for_languages.into_iter().chain(files.kokoro).collect())
    }

    /// The ids of voices for the config's languages that none of `named` speaks.
    fn language_voices(&self, named: &[PathBuf]) -> Vec<&'static str> {
        if self.keys.has_fixed_profile() {
            return Vec::new();
        }
        // A voice that cannot be read is reported when it is loaded.
        let mut spoken: Vec<String> =
            named.iter().filter_map(|file| riposte_tts::language_of(file).ok()).collect();
        let mut ids = Vec::new();
        for language in stages::language(self.keys).iter().chain(&self.keys.languages) {
            if !spoken.contains(language) {
                ids.extend(riposte_models::voice_for(language));
                spoken.push(language.clone());
            }
        }
        ids
    }

    /// The voice for a pair's test turn. It is Piper's, so that Kokoro never costs a better pair.
    pub(super) fn trial_voice(&mut self) -> Result<Voices, Error> {
        let name = self.keys.tts.voice.as_deref();
        let named = name.map(|name| self.named(Kind::Voice, name)).transpose()?;
        let file = match named.filter(|file| !riposte_tts::is_kokoro(file)) {
            Some(file) => file,
            None => self.first_available(self.profile.voice, false)?,
        };
        self.load_voice(file)
    }

    fn load_voice(&mut self, file: PathBuf) -> Result<Voices, Error> {
        self.load(Kind::Runtime, stages::runtime)?;
        stages::voices(self.keys, &self.with_kokoro(vec![file])?)
    }

    /// The main voice under `auto`: Kokoro's if it has passed a test turn with the chosen pair.
    pub(super) fn auto_voice(&mut self) -> &'static str {
        let keys = self.keys;
        let usual = stages::language(keys).or_else(|| keys.languages.first().cloned());
        if usual.is_some_and(|language| language != "en") || keys.tts.speaker.is_some() {
            return self.profile.voice;
        }
        if self.is_settled && self.store.bundled_choice(Kind::Llm).is_none() {
            self.judge_kokoro();
        }
        let is_installed = |id| !matches!(self.store.installed(id), Ok(None));
        let is_whole = is_installed(KOKORO) && is_installed(KOKORO_VOICES[0]);
        if is_whole && self.verdicts.get(KOKORO) == Some(Verdict::Passed) {
            self.profile.voice = KOKORO_VOICES[0];
        }
        self.profile.voice
    }

    /// Leaves the verdict for the chosen pair under Kokoro's own id, for commands that choose no pair.
    fn judge_kokoro(&mut self) {
        let stt = self.keys.stt.model.as_deref().unwrap_or(self.profile.stt);
        let llm = self.keys.llm.model.as_deref().unwrap_or(self.profile.llm);
        let key = format!("{stt}+{llm}+{KOKORO}");
        if self.verdicts.get(&key).is_none() && !self.only_looks {
            let in_use = self.in_use.len();
            // Without the network too, it is not tried again until `riposte models pull`.
            let verdict = self.try_kokoro().unwrap_or_else(|it| Verdict::Failed(it.to_string()));
            self.in_use.truncate(in_use);
            tracing::debug!("the verdict on Kokoro is {verdict:?}");
            self.verdicts.set(&key, verdict);
        }
        if let Some(verdict) = self.verdicts.get(&key)
            && self.verdicts.get(KOKORO).as_ref() != Some(&verdict)
        {
            self.verdicts.set(KOKORO, verdict);
        }
    }

    /// Each step is cheaper than the download that it may save.
    fn try_kokoro(&mut self) -> Result<Verdict, Error> {
        let others = OtherPrograms::watch();
        let rate = riposte_native::machine::product_rate(stages::threads(self.keys));
        let expected = KOKORO_PRODUCTS / rate.map_err(Error::engine)?;
        let expected = Duration::try_from_secs_f64(expected).unwrap_or(Duration::MAX);
        let Some(left) = trial::WORK_BUDGET.checked_sub(expected) else {
            return Ok(Verdict::too_slow("this CPU is too slow for it".into(), &others));
        };
        let voice = self.named(Kind::Voice, KOKORO_VOICES[0])?;
        let pair = [self.file(Kind::Stt)?, self.file(Kind::Llm)?];
        tracing::info!("timing a test turn for the voice Kokoro; this happens once");
        if matches!(self.store.installed(KOKORO), Ok(None)) {
            let budget = trial::Budget::Together(left);
            if let Some(problem) = trial::judge(self.keys, self.trial_voice()?, &pair, budget)? {
                return Ok(Verdict::too_slow(format!("the other models {problem}"), &others));
            }
        }
        let budget = trial::Budget::Together(trial::WORK_BUDGET);
        let problem = trial::judge(self.keys, self.load_voice(voice)?, &pair, budget)?;
        Ok(problem.map_or(Verdict::Passed, |problem| Verdict::too_slow(problem, &others)))
    }
}
