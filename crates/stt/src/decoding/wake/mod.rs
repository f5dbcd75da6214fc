//! Decides whether a window opens with a wake phrase.

mod phrase;
mod spotting;

use riposte_core::{Cancel, EngineError, Wake};

use super::Network;
use super::search::Search;
use crate::model::{Language, Token, Vocabulary};
use crate::{Options, SttError};
use phrase::Phrase;
pub use phrase::wake_span;
pub(super) use phrase::{continues_word, is_closing_mark};

pub(super) struct Detector {
    /// Each with the hint that names it.
    phrases: Vec<(Phrase, Vec<Token>)>,
    threshold: f32,
}

impl Detector {
    pub fn new(vocabulary: &Vocabulary, options: &Options) -> Result<Self, SttError> {
        if !(0.0..=1.0).contains(&options.wake_sensitivity) {
            return Err(SttError::WakeSensitivity);
        }
        let with_hint = |phrase: Phrase| {
            let hint = vocabulary.encode(&format!("{}.", phrase.as_name()));
            (phrase, hint)
        };
        let phrases = Phrase::all(&options.wake_phrases)?.into_iter().map(with_hint).collect();
        Ok(Self { phrases, threshold: -5.0 * options.wake_sensitivity })
    }

    /// The phrase that opens the window which `network` has just encoded.
    pub fn detect(
        &self,
        network: &mut impl Network,
        search: &Search,
        set_language: Option<Language>,
        cancel: &Cancel,
    ) -> Result<Option<Wake>, EngineError> {
        let vocabulary = &search.vocabulary;
        // A word or two is little to detect a language from, so the last one spoken is tried too.
        let mut languages = vec![set_language.unwrap_or(search.last_language)];
        if set_language.is_none() {
            let rows = network.decode(&[vocabulary.start], 0, &[0], cancel)?;
            languages.push(search.opening(rows[0])?.0);
            languages.dedup();
        }
        let mut heard = Vec::new();
        for (phrase, hint) in &self.phrases {
            for &language in &languages {
                let prompt = vocabulary.prompt(hint, language);
                let spotted =
                    spotting::spot(network, vocabulary, &prompt, phrase, self.threshold, cancel)?;
                heard.extend(spotted.map(|opening| (phrase, opening)));
            }
        }
        let whole = heard.iter().filter(|(a, _)| !heard.iter().any(|(b, _)| b.extends(a)));
        let best = whole.max_by(|a, b| a.1.logprob.total_cmp(&b.1.logprob));
        Ok(best.map(|(phrase, opening)| Wake {
            phrase: phrase.text.clone(),
            tokens: opening.tokens.clone(),
        }))
    }
}
