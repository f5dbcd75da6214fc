//! The few passages that are worth reading, by their vectors and by BM25.

use crate::conditions::Conditions;
use crate::index::Index;
use crate::question::Question;
use crate::scale::Scale;

const LENGTH: usize = 8;
/// This many are put in order, as a day may rule out most of a timetable.
const CONSIDERED: usize = 64;
/// What a full keyword match adds to a likeness.
const KEYWORD_WEIGHT: f32 = 0.4;
/// No right passage scored less, so small talk mostly ends here and costs no reading.
const MIN_SCORE: f32 = 0.35;

pub(crate) struct Listed {
    pub number: usize,
    pub likeness: f32,
    pub keywords: f32,
}

/// The likeliest first.
pub(crate) fn of(
    index: &Index,
    scale: Scale,
    question: &Question,
    vector: &[f32],
    conditions: &Conditions,
) -> Vec<Listed> {
    let keywords = index.corpus.keyword_scores(question.terms());
    // Until a passage has been embedded, its keywords stand in for its meaning.
    let likeness = |number: usize| {
        index.views(number).map_or(keywords[number], |[one, other]| {
            scale.likeness(vector, one).max(scale.likeness(vector, other))
        })
    };
    let score = |number: usize| likeness(number) + KEYWORD_WEIGHT * keywords[number];
    let scored = (0..keywords.len()).map(|number| (score(number), number));
    let mut scored: Vec<_> = scored.filter(|(score, _)| *score >= MIN_SCORE).collect();
    let best_first = |a: &(f32, usize), b: &(f32, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    if scored.len() > CONSIDERED {
        scored.select_nth_unstable_by(CONSIDERED, best_first);
        scored.truncate(CONSIDERED);
    }
    scored.sort_by(best_first);
    let numbers = scored.into_iter().map(|(_, number)| number);
    let numbers = numbers.filter(|&number| !conditions.exclude(&index.corpus.passages[number]));
    let listed = |number| Listed { number, likeness: likeness(number), keywords: keywords[number] };
    numbers.take(LENGTH).map(listed).collect()
}
