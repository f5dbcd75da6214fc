//! From audio of any length to a transcript, on any [`Network`].

mod commands;
mod logits;
mod loops;
mod search;
mod split;
#[cfg(test)]
mod tests;
mod wake;

use std::time::Duration;

use crate::engine::{Decoded, PassRequest, Wake};
use riposte_core::{Cancel, EngineError};

use crate::model::{AUDIO_POSITIONS, Language, Token, Vocabulary};
use crate::{Options, SttError};
use commands::Commands;
use search::{Pass, Search, Span};
use wake::Detector;
pub use wake::wake_span;

/// Audio that swings less than this, three steps of a 16-bit sample, is digital silence.
const SILENCE: f32 = 1e-4;
/// Leaves over half of the decoder's positions for the transcript.
const MAX_HINT_TOKENS: usize = 192;

/// Whisper's encoder and decoder.
pub(crate) trait Network {
    /// How many positions it would encode for `samples` of audio, if allowed to shorten the window.
    fn short_window(&self, samples: usize) -> usize;

    /// Encodes at most 30 s of audio in a window of `positions`.
    fn encode(
        &mut self,
        audio: &[f32],
        positions: usize,
        cancel: &Cancel,
    ) -> Result<(), EngineError>;

    /// Decodes `tokens` after the first `past` of those given so far. Returns one row of logits for
    /// each index into `tokens` in `wanted`, which ascends and ends with the last.
    fn decode(
        &mut self,
        tokens: &[Token],
        past: usize,
        wanted: &[usize],
        cancel: &Cancel,
    ) -> Result<Vec<&[f32]>, EngineError>;
}

/// Everything about transcribing that does not depend on the engine.
pub(crate) struct Decoding {
    search: Search,
    detector: Detector,
    /// `None` to detect it.
    language: Option<Language>,
    full_window: bool,
    commands: Vec<Commands>,
}

impl Decoding {
    pub fn new(vocabulary: Vocabulary, options: &Options) -> Result<Self, SttError> {
        let language =
            options.language.as_deref().map(|code| vocabulary.language(code)).transpose()?;
        let mut candidates = Vec::new();
        for code in options.candidates.iter().filter(|_| language.is_none()) {
            candidates.push(vocabulary.language(code)?);
        }
        let only = if let [only] = candidates[..] { Some(only) } else { None };
        let language = language.or(only).or((!vocabulary.multilingual).then(Language::default));
        // The first test keeps a huge hint from being encoded at all.
        let hint = Some(&options.vocabulary)
            .filter(|hint| hint.len() <= 16 * MAX_HINT_TOKENS)
            .map(|hint| vocabulary.encode(hint))
            .filter(|hint| hint.len() <= MAX_HINT_TOKENS)
            .ok_or(SttError::HintTooLong { limit: MAX_HINT_TOKENS })?;
        Ok(Self {
            detector: Detector::new(&vocabulary, options)?,
            search: Search::new(vocabulary, hint, candidates),
            language,
            full_window: options.full_window,
            commands: Vec::new(),
        })
    }

    /// Commands in a language that the model lacks are never heard, and are no error.
    pub fn expect(&mut self, language: &str, commands: &[String]) -> Result<(), SttError> {
        let vocabulary = &self.search.vocabulary;
        let Ok(language) = vocabulary.language(language) else { return Ok(()) };
        let commands = Commands::new(vocabulary, language, commands);
        if commands.hint.len() > MAX_HINT_TOKENS {
            return Err(SttError::TooManyCommands { limit: MAX_HINT_TOKENS });
        }
        self.commands.extend((!commands.hint.is_empty()).then_some(commands));
        Ok(())
    }

    pub fn spot(
        &mut self,
        network: &mut impl Network,
        request: PassRequest<'_>,
        cancel: &Cancel,
    ) -> Result<Option<Wake>, EngineError> {
        let language = self.language_of(&request)?;
        let audio = tamed(request.audio);
        let Some(first) = windows(&audio).next() else { return Ok(None) };
        network.encode(first, self.positions(network, first), cancel)?;
        self.detector.detect(network, &self.search, language, cancel)
    }

    fn language_of(&self, request: &PassRequest<'_>) -> Result<Option<Language>, EngineError> {
        let asked = request.language.map(|code| self.search.vocabulary.language(code));
        Ok(asked.transpose().map_err(EngineError::failed)?.or(self.language))
    }

    fn positions(&self, network: &impl Network, window: &[f32]) -> usize {
        if self.full_window { AUDIO_POSITIONS } else { network.short_window(window.len()) }
    }

    pub fn transcribe(
        &mut self,
        network: &mut impl Network,
        request: PassRequest<'_>,
        cancel: &Cancel,
    ) -> Result<Decoded, EngineError> {
        cancel.check()?;
        let audio = tamed(request.audio);
        let mut draft = request.draft.map_or(&[][..], |draft| &draft.tokens);
        let mut language = self.language_of(&request)?;
        let mut whole = Decoded::default();
        let mut no_speech = 1f32;
        let mut logprob = 0.0;
        for (index, piece) in windows(&audio).enumerate() {
            let positions = self.positions(network, piece);
            if index > 0 || !request.is_encoded {
                network.encode(piece, positions, cancel)?;
            }
            let phrase = request.wake.filter(|_| index == 0).map_or(&[][..], |wake| &wake.tokens);
            let span = Span { samples: piece.len(), not_first: None };
            let mut pass = self.search.run(network, span, language, phrase, draft, cancel)?;
            if !request.partial && phrase.is_empty() {
                pass = self.reconsider(network, span, pass, cancel)?;
                if piece.len() == audio.len() && pass.stops_short(request.voiced) {
                    pass = self.start_otherwise(network, span, pass, request.voiced, cancel)?;
                }
            }
            let retried = positions < AUDIO_POSITIONS && !request.partial && pass.is_doubtful();
            if retried {
                network.encode(piece, AUDIO_POSITIONS, cancel)?;
                pass = self.search.run(network, span, language, phrase, draft, cancel)?;
            }
            if !pass.finished {
                loops::cut(&mut pass.tokens);
            }
            whole.retried |= retried;
            no_speech = no_speech.min(pass.no_speech);
            if pass.is_speech() {
                language = Some(pass.language);
                draft = draft.get(pass.tokens.len()..).unwrap_or_default();
                logprob += pass.mean_logprob * pass.tokens.len() as f32;
                whole.ending = Some(pass.ending);
                whole.tokens.extend(pass.tokens);
            }
        }
        // A partial is too little to go by, and would sway the rest of its turn. Nor does a
        // client's language say anything of the local speaker's.
        if let Some(language) = language.filter(|_| !request.partial && !request.client) {
            self.search.last_language = language;
        }
        whole.text = self.search.vocabulary.text(&whole.tokens);
        whole.language = language.unwrap_or(self.search.last_language).code().into();
        whole.mean_logprob = logprob / whole.tokens.len().max(1) as f32;
        whole.no_speech = Some(no_speech);
        Ok(whole)
    }

    /// Whisper can take a short first sentence for "Thank you.", and stop there. Told to go on, it
    /// only repeats that, so it is given its second choice of a first word.
    fn start_otherwise(
        &mut self,
        network: &mut impl Network,
        span: Span,
        pass: Pass,
        voiced: Duration,
        cancel: &Cancel,
    ) -> Result<Pass, EngineError> {
        let span = Span { not_first: pass.tokens.first().copied(), ..span };
        let second = self.search.run(network, span, Some(pass.language), &[], &[], cancel)?;
        let is_better = second.is_speech() && !second.is_doubtful() && !second.stops_short(voiced);
        Ok(if is_better { second } else { pass })
    }

    /// `pass`, or the expected command that it was a mishearing of.
    fn reconsider(
        &mut self,
        network: &mut impl Network,
        span: Span,
        pass: Pass,
        cancel: &Cancel,
    ) -> Result<Pass, EngineError> {
        let search = &mut self.search;
        let Some(commands) = self.commands.iter().find(|c| c.might_be(&pass, &search.vocabulary))
        else {
            return Ok(pass);
        };
        let usual = std::mem::replace(&mut search.hint, commands.hint.clone());
        let second = search.run(network, span, Some(pass.language), &[], &pass.tokens, cancel);
        search.hint = usual;
        let second = second?;
        Ok(if commands.confirms(&second, &search.vocabulary) { second } else { pass })
    }
}

fn tamed(audio: &[f32]) -> Vec<f32> {
    let tame = |sample: &f32| if sample.is_finite() { sample.clamp(-4.0, 4.0) } else { 0.0 };
    audio.iter().map(tame).collect()
}

fn windows(audio: &[f32]) -> impl Iterator<Item = &[f32]> {
    split::into_windows(audio).filter(|piece| !is_silent(piece))
}

fn is_silent(audio: &[f32]) -> bool {
    audio.iter().all(|sample| (sample - audio[0]).abs() < SILENCE)
}
