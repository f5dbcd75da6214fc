//! A plain yes or no.
//!
//! The politeness that phrases allow cannot serve here, as it holds "yes" and "no" themselves.

use serde::Deserialize;

use super::terms::TermList;
use crate::template::Sentence;

/// The `[consent]` table of a language file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Consent {
    yes: TermList,
    no: TermList,
    /// What may go with either, and says nothing alone.
    #[serde(default)]
    polite: TermList,
    /// Signs that a request orders nothing done: anywhere in it, and as its first words.
    #[serde(default)]
    no_order: TermList,
    #[serde(default)]
    no_order_first: TermList,
}

impl Consent {
    pub fn of(&self, sentence: &Sentence, spaced: bool) -> Option<bool> {
        let says = |answers| self.says_only(answers, sentence, spaced);
        match (says(&self.yes), says(&self.no)) {
            (_, true) => Some(false),
            (yes, false) => yes.then_some(true),
        }
    }

    pub fn is_order(&self, sentence: &Sentence, spaced: bool) -> bool {
        let has = |terms: &TermList, at| terms.ends(sentence, at, spaced).next().is_some();
        !has(&self.no_order_first, 0) && !(0..sentence.len()).any(|at| has(&self.no_order, at))
    }

    /// Whether the sentence is one or more `answers`, with nothing but politeness around them.
    fn says_only(&self, answers: &TermList, sentence: &Sentence, spaced: bool) -> bool {
        // For each position that terms lead to, whether an answer was among them.
        let mut answered = vec![None; sentence.len() + 1];
        answered[0] = Some(false);
        for at in 0..sentence.len() {
            let Some(so_far) = answered[at] else { continue };
            for (terms, now) in [(answers, true), (&self.polite, so_far)] {
                for end in terms.ends(sentence, at, spaced) {
                    answered[end] = answered[end].max(Some(now));
                }
            }
        }
        answered[sentence.len()] == Some(true)
    }
}
