//! Finds the words and phrases that `synonyms.txt` lists.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use crate::words::{Word, words};

const MAX_PHRASE: usize = 3;

/// Each phrase's line, by its stems.
static SETS: LazyLock<HashMap<String, usize>> = LazyLock::new(|| {
    let lines = include_str!("synonyms.txt").lines().enumerate();
    let sets = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    sets.flat_map(|(set, line)| line.split(", ").map(move |text| (stems(&words(text)), set)))
        .collect()
});

/// Words that belong to a set of synonyms.
#[derive(Clone, Debug)]
pub(crate) struct Phrase {
    pub span: Range<usize>,
    pub set: usize,
}

impl Phrase {
    /// In order, taking the longest at each place.
    pub fn all_in(words: &[Word]) -> Vec<Self> {
        let mut found = Vec::new();
        let mut start = 0;
        while start < words.len() {
            let ends = (start + 1..=words.len().min(start + MAX_PHRASE)).rev();
            let phrase = ends.map(|end| start..end).find_map(|span| {
                Some(Self { set: *SETS.get(&stems(&words[span.clone()]))?, span })
            });
            start = phrase.as_ref().map_or(start + 1, |phrase| phrase.span.end);
            found.extend(phrase);
        }
        found
    }

    /// What every phrase of its set is indexed by.
    pub fn term(&self) -> String {
        format!("#{}", self.set)
    }
}

fn stems(words: &[Word]) -> String {
    words.iter().map(|word| &word.stem[..]).collect::<Vec<_>>().join(" ")
}
