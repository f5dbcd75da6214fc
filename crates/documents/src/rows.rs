//! A row that the table lacks. The readers take a rabbit's fee for a ferret's, as all else matches.

use std::collections::HashSet;

use crate::passage::Passage;
use crate::question::Question;
use crate::words::{Kind, Word, words};

/// The words that tell `passage` from the rows like it among `others`, unless `question` has one.
pub(crate) fn unasked_labels<'a>(
    passage: &Passage,
    others: impl Iterator<Item = &'a Passage>,
    question: &Question,
) -> Vec<Word> {
    let own = frame(passage);
    let rows = others.filter(|other| other.is_beside(passage) && other.text != passage.text);
    let mut labels = Vec::new();
    for row in rows.map(frame).filter(|row| are_worded_alike(&own, row)) {
        let is_label = |word: &&Word| word.is_key() && row.iter().all(|it| it.stem != word.stem);
        labels.extend(own.iter().filter(is_label).cloned());
    }
    if labels.iter().any(|label| question.words.iter().any(|word| word.stem == label.stem)) {
        return Vec::new();
    }
    labels
}

/// Its words, less the numbers, in which any two rows differ.
fn frame(passage: &Passage) -> Vec<Word> {
    words(&passage.text).into_iter().filter(|word| word.kind != Kind::Number).collect()
}

/// Whether they share half of all their words.
pub(crate) fn are_worded_alike(one: &[Word], other: &[Word]) -> bool {
    let [one, other] = [one, other].map(|it| HashSet::<_>::from_iter(it.iter().map(|it| &it.stem)));
    2 * one.intersection(&other).count() >= one.union(&other).count()
}
