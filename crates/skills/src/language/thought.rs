//! Telling a question that needs working out from one that needs only an answer.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::terms::TermList;
use crate::template::{Lexicon, Sentence};

/// The cue that counts quantities. It has no list, as `[numbers]` gives its words.
const NUMBER: &str = "number";

/// The `[thought]` table of a language file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    /// Any one of these is enough. Each gives how many of some cues a request must hold.
    when: Vec<BTreeMap<String, usize>>,
    cues: BTreeMap<String, TermList>,
    /// If there are any, a number in words counts only before one of them.
    #[serde(default)]
    counters: Option<TermList>,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Table")]
pub(super) struct Thought(Table);

impl TryFrom<Table> for Thought {
    type Error = String;

    fn try_from(table: Table) -> Result<Self, String> {
        let mut named = table.when.iter().flat_map(BTreeMap::keys);
        match named.find(|cue| *cue != NUMBER && !table.cues.contains_key(*cue)) {
            Some(cue) => Err(format!("`when` uses `{cue}`; list its words under [thought.cues]")),
            None => Ok(Self(table)),
        }
    }
}

impl Thought {
    pub fn is_needed(&self, sentence: &Sentence, lexicon: &Lexicon) -> bool {
        let mut counts = BTreeMap::new();
        for (cue, terms) in &self.0.cues {
            let found = count(sentence, |at| terms.ends(sentence, at, lexicon.spaced).max());
            counts.insert(cue.as_str(), found);
        }
        counts.insert(NUMBER, count(sentence, |at| self.quantity(sentence, at, lexicon)));
        let met = |(cue, least): (&String, &usize)| counts.get(cue.as_str()) >= Some(least);
        self.0.when.iter().any(|rule| rule.iter().all(met))
    }

    /// The end of the quantity that starts at `at`.
    fn quantity(&self, sentence: &Sentence, at: usize, lexicon: &Lexicon) -> Option<usize> {
        if !sentence.is_edge(at) {
            return None;
        }
        let in_digits = sentence.letters[at].is_ascii_digit();
        let counted = |&end: &usize| match &self.0.counters {
            Some(counters) => in_digits || counters.ends(sentence, end, false).next().is_some(),
            None => sentence.is_edge(end),
        };
        let ends = lexicon.numbers.read(sentence, at).into_iter().map(|(end, _)| end);
        // Such as 9:40, which is no number.
        ends.rev().find(counted).or(in_digits.then(|| sentence.word_end(at)))
    }
}

/// How many things the sentence holds, none overlapping, given the end of one at each position.
fn count(sentence: &Sentence, end_of: impl Fn(usize) -> Option<usize>) -> usize {
    let (mut at, mut found) = (0, 0);
    while at < sentence.len() {
        let end = end_of(at);
        found += usize::from(end.is_some());
        at = end.unwrap_or(at + 1);
    }
    found
}
