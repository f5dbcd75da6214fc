//! From audio of any length to a transcript, on any [`Network`].

mod logits;
mod loops;
mod search;
mod split;
#[cfg(test)]
mod tests;

use riposte_core::{Cancel, EngineError, Hearing, Transcript};

use crate::model::{AUDIO_POSITIONS, Language, Token, Vocabulary};
use crate::{Options, SttError};
use search::{Pass, Search};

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
    /// `None` to detect it.
    language: Option<Language>,
    full_window: bool,
}

impl Decoding {
    pub fn new(vocabulary: Vocabulary, options: &Options) -> Result<Self, SttError> {
        let language =
            options.language.as_deref().map(|code| vocabulary.language(code)).transpose()?;
        let language = language.or((!vocabulary.multilingual).then(Language::default));
        // The first test keeps a huge hint from being encoded at all.
        let hint = Some(&options.vocabulary)
            .filter(|hint| hint.len() <= 16 * MAX_HINT_TOKENS)
            .map(|hint| vocabulary.encode(hint))
            .filter(|hint| hint.len() <= MAX_HINT_TOKENS)
            .ok_or(SttError::HintTooLong { limit: MAX_HINT_TOKENS })?;
        Ok(Self {
            search: Search::new(vocabulary, hint),
            language,
            full_window: options.full_window,
        })
    }

    pub fn transcribe(
        &mut self,
        network: &mut impl Network,
        hearing: Hearing<'_>,
        cancel: &Cancel,
    ) -> Result<Transcript, EngineError> {
        cancel.check()?;
        let tame = |sample: &f32| if sample.is_finite() { sample.clamp(-4.0, 4.0) } else { 0.0 };
        let audio: Vec<f32> = hearing.audio.iter().map(tame).collect();
        let mut draft = hearing.draft.map_or(&[][..], |draft| &draft.tokens);
        let mut language = self.language;
        let mut whole = Transcript::default();
        let (mut no_speech, mut logprob) = (1f32, 0.0);

        for piece in split::into_windows(&audio).filter(|piece| !is_silent(piece)) {
            let (pass, retried) =
                self.hear(network, piece, language, draft, hearing.partial, cancel)?;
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
        whole.text = self.search.vocabulary.text(&whole.tokens);
        whole.language = language.unwrap_or(self.search.last_language).code().into();
        whole.mean_logprob = logprob / whole.tokens.len().max(1) as f32;
        whole.no_speech = Some(no_speech);
        Ok(whole)
    }

    /// Transcribes one window's worth, and says whether that took a second try.
    fn hear(
        &mut self,
        network: &mut impl Network,
        audio: &[f32],
        language: Option<Language>,
        draft: &[Token],
        partial: bool,
        cancel: &Cancel,
    ) -> Result<(Pass, bool), EngineError> {
        let positions =
            if self.full_window { AUDIO_POSITIONS } else { network.short_window(audio.len()) };
        let mut attempt = |positions| {
            network.encode(audio, positions, cancel)?;
            self.search.run(network, audio.len(), language, draft, cancel)
        };
        let first = attempt(positions)?;
        let retry = positions < AUDIO_POSITIONS && !partial && first.is_doubtful();
        let mut pass = if retry { attempt(AUDIO_POSITIONS)? } else { first };
        if !pass.finished {
            loops::cut(&mut pass.tokens);
        }
        Ok((pass, retry))
    }
}

fn is_silent(audio: &[f32]) -> bool {
    audio.iter().all(|sample| (sample - audio[0]).abs() < SILENCE)
}
