//! Several voices as one synthesizer, with espeak-ng's own for the languages that have none.

use std::collections::VecDeque;
use std::collections::hash_map::{Entry, HashMap};

use riposte_core::{Cancel, EngineError, Synthesizer, Utterance};

use crate::formant::{self, Formant};
use crate::piper::check_speed;
use crate::resample::resampled;
use crate::{Piper, TtsError, language, script, utterance};

/// Speaks each language with the best voice at hand, at one sample rate.
pub struct Voices {
    /// The main voice is first.
    pipers: Vec<Piper>,
    /// By language, from its first use.
    fallbacks: HashMap<String, Formant>,
    language: String,
    speed: f32,
}

impl Voices {
    /// The first of `pipers` is the main voice, and gives the sample rate and the language to begin
    /// with. There may be none. Of two for one language, the first is used.
    pub fn new(pipers: Vec<Piper>, speed: f32) -> Result<Self, TtsError> {
        check_speed(speed)?;
        let language = pipers.first().map_or("en", Piper::language).to_owned();
        let mut voices = Self { pipers, fallbacks: HashMap::new(), language, speed };
        voices.set_speed(speed);
        Ok(voices)
    }

    /// Whisper's codes for the languages of the Piper voices, the main one's first.
    pub fn languages(&self) -> Vec<String> {
        let mut codes: Vec<String> = Vec::new();
        for code in self.pipers.iter().map(Piper::language) {
            if !codes.iter().any(|listed| listed == code) {
                codes.push(code.into());
            }
        }
        codes
    }

    /// Readies a voice for `language`, so that the lack of one shows before the first reply does.
    pub fn prepare(&mut self, language: &str) -> Result<(), TtsError> {
        let language = language::whisper_code(language);
        if self.pipers.iter().all(|piper| piper.language() != language) {
            self.fallback(&language)?;
        }
        Ok(())
    }

    /// Changes the pace of every voice, where 1 is its own.
    pub fn set_speed(&mut self, speed: f32) {
        self.speed = speed;
        self.pipers.iter_mut().for_each(|piper| piper.set_speed(speed));
    }

    /// Runs `speak` with the voices' random variation off, which makes them easier to transcribe.
    pub fn steadily<T>(&mut self, speak: impl FnOnce(&mut Self) -> T) -> T {
        let steady = |piper: &mut Piper| {
            let steady = piper.delivery().steady();
            std::mem::replace(piper.delivery(), steady)
        };
        let usual: Vec<_> = self.pipers.iter_mut().map(steady).collect();
        let result = speak(self);
        self.pipers.iter_mut().zip(usual).for_each(|(piper, usual)| *piper.delivery() = usual);
        result
    }

    /// All the audio of `text`.
    pub fn synthesize(&mut self, text: &str) -> Result<Vec<f32>, EngineError> {
        utterance::all_of(self, text)
    }

    fn fallback(&mut self, language: &str) -> Result<&Formant, TtsError> {
        Ok(match self.fallbacks.entry(language.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let voice = place.insert(Formant::open(language)?);
                tracing::warn!(
                    "there is no Piper voice for \"{language}\", so espeak-ng's robotic one speaks \
                     it. For a better one, download a NAME.onnx and its NAME.onnx.json from \
                     https://huggingface.co/rhasspy/piper-voices and add its path to `tts.voices`"
                );
                voice
            }
        })
    }

    fn speak_in(
        &mut self,
        language: &str,
        text: &str,
        cancel: &Cancel,
    ) -> Result<Box<dyn Utterance>, EngineError> {
        let (rate, speed) = (self.sample_rate(), self.speed);
        match self.pipers.iter_mut().find(|piper| piper.language() == language) {
            Some(piper) => resampled(piper.speak(text, cancel)?, piper.sample_rate(), rate),
            None => resampled(self.fallback(language)?.speak(text, speed), formant::RATE, rate),
        }
    }
}

impl Synthesizer for Voices {
    fn sample_rate(&self) -> u32 {
        self.pipers.first().map_or(formant::RATE, Piper::sample_rate)
    }

    /// An empty code leaves the voice as it is.
    fn set_language(&mut self, language: &str) {
        if !language.is_empty() {
            self.language = language::whisper_code(language);
        }
    }

    fn speak(&mut self, text: &str, cancel: &Cancel) -> Result<Box<dyn Utterance>, EngineError> {
        let (chosen, voiced) = (self.language.clone(), self.languages());
        let mut parts = VecDeque::new();
        for (language, text) in script::passages(text, &chosen, &voiced) {
            cancel.check()?;
            parts.push_back(self.speak_in(language, text, cancel)?);
        }
        Ok(Box::new(Relay(parts)))
    }
}

/// One utterance after another.
struct Relay(VecDeque<Box<dyn Utterance>>);

impl Utterance for Relay {
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        while let Some(part) = self.0.front_mut() {
            if let Some(audio) = part.next(cancel)? {
                return Ok(Some(audio));
            }
            self.0.pop_front();
        }
        Ok(None)
    }
}
