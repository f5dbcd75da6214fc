//! Any synthesizers as one voice. Here, once for all of them, text is divided by language, numbers
//! are worded, the configured speed is applied and the audio is brought to one rate.

use std::collections::VecDeque;
use std::collections::hash_map::{Entry, HashMap};
use std::ops::RangeInclusive;

use riposte_core::{Cancel, EngineError, Prosody, Synthesizer, Utterance};

use crate::formant::{self, Formant};
use crate::kept::{KeptSpeech, Key};
use crate::resample::resampled;
use crate::{Kokoro, Piper, TtsError, language, script};

const SPEEDS: RangeInclusive<f32> = 0.25..=4.0;

pub struct Voice {
    /// By which [`Prosody::voice`] chooses it.
    pub name: Option<String>,
    /// `None` if it speaks whichever it is told to.
    pub language: Option<String>,
    pub synthesizer: Box<dyn Synthesizer>,
}

impl From<Piper> for Voice {
    fn from(piper: Piper) -> Self {
        let (name, language) = (Some(piper.name().into()), Some(piper.language().into()));
        Self { name, language, synthesizer: Box::new(piper) }
    }
}

impl From<Kokoro> for Voice {
    fn from(kokoro: Kokoro) -> Self {
        let name = Some(kokoro.name().into());
        Self { name, language: Some("en".into()), synthesizer: Box::new(kokoro) }
    }
}

/// Speaks each language with the best voice at hand, or else with espeak-ng's own.
pub struct Voices {
    voices: Vec<Voice>,
    /// By language, from its first use.
    fallbacks: HashMap<String, Formant>,
    usual_language: String,
    speed: f32,
    rate: u32,
    kept: KeptSpeech,
}

impl Voices {
    /// The first of `voices` gives the sample rate and the usual language. There may be none. Of
    /// two for one language, the first is used unless the other is named.
    pub fn new(voices: Vec<Voice>, speed: f32) -> Result<Self, TtsError> {
        if !SPEEDS.contains(&speed) {
            return Err(TtsError::Speed(speed));
        }
        let first = voices.first().and_then(|voice| voice.language.clone());
        let usual_language = first.unwrap_or_else(|| "en".into());
        let rate = voices.first().map_or(formant::RATE, |voice| voice.synthesizer.sample_rate());
        let kept = KeptSpeech::default();
        Ok(Self { voices, fallbacks: HashMap::new(), usual_language, speed, rate, kept })
    }

    /// Brings all audio to `rate`, in place of the first voice's.
    pub fn set_sample_rate(&mut self, rate: u32) {
        self.rate = rate;
        self.kept = KeptSpeech::default();
    }

    /// The codes of the languages that have a voice of their own, the first voice's first.
    pub fn languages(&self) -> Vec<String> {
        let mut codes = Vec::new();
        for code in self.voices.iter().filter_map(|voice| voice.language.clone()) {
            if !codes.contains(&code) {
                codes.push(code);
            }
        }
        codes
    }

    /// For text whose [`Prosody`] names none.
    pub fn set_usual_language(&mut self, language: &str) {
        self.usual_language = language::whisper_code(language);
    }

    /// Readies a voice for `language`, so that the lack of one shows before the first reply does.
    pub fn prepare(&mut self, language: &str) -> Result<(), TtsError> {
        self.voice_for(&language::whisper_code(language), None).map(drop)
    }

    /// The voice at the index `named` is used only for its own language.
    fn voice_for(
        &mut self,
        language: &str,
        named: Option<usize>,
    ) -> Result<&mut dyn Synthesizer, TtsError> {
        let speaks = |voice: &Voice| voice.language.as_ref().is_none_or(|own| own == language);
        let named = named.filter(|&index| speaks(&self.voices[index]));
        match named.or_else(|| self.voices.iter().position(speaks)) {
            Some(index) => Ok(&mut *self.voices[index].synthesizer),
            None => Ok(self.fallback(language)?),
        }
    }

    fn fallback(&mut self, language: &str) -> Result<&mut Formant, TtsError> {
        Ok(match self.fallbacks.entry(language.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let voice = place.insert(Formant::open(language)?);
                tracing::warn!(
                    "no voice is loaded for \"{language}\", so espeak-ng's robotic one speaks \
                     it. `riposte voices {language}` lists any that can be named in `tts.voices`"
                );
                voice
            }
        })
    }
}

impl Synthesizer for Voices {
    fn sample_rate(&self) -> u32 {
        self.rate
    }

    fn speak(
        &mut self,
        text: &str,
        prosody: Prosody<'_>,
        cancel: &Cancel,
    ) -> Result<Box<dyn Utterance>, EngineError> {
        let named =
            self.voices.iter().position(|voice| voice.name.as_deref() == Some(prosody.voice));
        let its_language = named.and_then(|index| self.voices[index].language.as_ref());
        let chosen = match prosody.language {
            "" => its_language.unwrap_or(&self.usual_language).clone(),
            language => language::whisper_code(language),
        };
        let speed = (self.speed * prosody.speed).clamp(*SPEEDS.start(), *SPEEDS.end());
        let key = prosody.is_fixed.then(|| Key {
            text: text.into(),
            language: chosen.clone(),
            voice: named,
            speed,
        });
        if let Some(replay) = key.as_ref().and_then(|key| self.kept.replay(key)) {
            return Ok(replay);
        }
        let (rate, voiced) = (self.sample_rate(), self.languages());
        let mut parts = VecDeque::new();
        for (language, text) in script::passages(text, &chosen, &voiced) {
            cancel.check()?;
            let voice = self.voice_for(language, named)?;
            let text = riposte_text::for_voice(text, language);
            let utterance = voice.speak(&text, Prosody { language, speed, ..prosody }, cancel)?;
            parts.push_back(resampled(utterance, voice.sample_rate(), rate)?);
        }
        let speech = Box::new(Sequence(parts));
        Ok(match key {
            Some(key) => self.kept.record(key, speech),
            None => speech,
        })
    }
}

/// One utterance after another.
struct Sequence(VecDeque<Box<dyn Utterance>>);

impl Utterance for Sequence {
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
