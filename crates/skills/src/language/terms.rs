//! Lists of words and phrases to look for inside a sentence.

use serde::Deserialize;

use crate::template::{Sentence, fold};

/// Sorted, so that those with one first letter are together.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub(super) struct TermList(Vec<Vec<char>>);

impl From<Vec<String>> for TermList {
    fn from(written: Vec<String>) -> Self {
        let mut terms: Vec<_> = written.iter().map(|term| fold(term)).collect();
        terms.retain(|term| !term.is_empty());
        terms.sort();
        Self(terms)
    }
}

impl TermList {
    /// The end of each term that starts at `at`. In a `spaced` language terms are whole words.
    pub fn ends(
        &self,
        sentence: &Sentence,
        at: usize,
        spaced: bool,
    ) -> impl Iterator<Item = usize> {
        let rest = &sentence.letters[at..];
        let first = self.0.partition_point(|term| term.first() < rest.first());
        let fitting = self.0[first..].iter().take_while(move |term| term.first() == rest.first());
        fitting
            .filter(move |term| rest.starts_with(term))
            .map(move |term| at + term.len())
            .filter(move |&end| !spaced || sentence.is_edge(at) && sentence.is_edge(end))
    }
}
