//! Passages on the opposite of a question. Embedding models place the two side by side, and an FAQ
//! entry's answer would be spoken as written.

use crate::answer_type::AnswerType;
use crate::features::Features;
use crate::passage::Passage;
use crate::question::Question;
use crate::support::without_verdict;
use crate::words::{Word, english_stem, words};

/// Each side's wordings are separated by commas.
const PAIRS: [[&str; 2]; 12] = [
    ["bring", "leave"],
    ["arrive, arrival", "leave, depart, departure"],
    ["enter, entrance, entry", "exit"],
    ["check in, checkin", "check out, checkout"],
    ["pick up, pickup, collect", "drop off, dropoff"],
    ["borrow, rent, hire", "return"],
    ["deposit", "withdraw, withdrawal"],
    ["lock", "unlock"],
    ["turn on, switch on", "turn off, switch off"],
    ["start, begin", "end, finish"],
    ["first, earliest", "last, latest"],
    ["minimum", "maximum"],
];
const OPEN_OR_CLOSED: [&str; 2] = ["open", "close, shut"];
/// An entry with one of these gives both ends of the day.
const SPANS: &str = "hours, to, until, till, through, between";

/// Takes the opposites out of `ranked`, which has the best first. One that names the question's
/// subject also takes the worse passages that do not: when the pool opens is not when the gym does.
pub(crate) fn remove(ranked: &mut Vec<(Features, &Passage)>, question: &Question) {
    let mut subject = Vec::new();
    ranked.retain(|(features, passage)| {
        let mut present = (0..features.keys.len()).filter(|&at| features.keys[at].present >= 1.0);
        if is_opposite(question, passage) {
            subject.extend(present);
            return false;
        }
        subject.is_empty() || present.any(|at| subject.contains(&at))
    });
}

/// Whether the question is on one side of a pair, and `passage` is on only the other. A sentence
/// speaks for itself, so only the wrong end of the day counts against one.
fn is_opposite(question: &Question, passage: &Passage) -> bool {
    let asked = &question.words;
    let is_faq = passage.is_faq;
    let is_at_stake = |pair: &[&str; 2]| pair.iter().any(|side| says(asked, side));
    if !(is_at_stake(&OPEN_OR_CLOSED) || is_faq && PAIRS.iter().any(is_at_stake)) {
        return false;
    }
    let answer = words(&passage.text);
    let entry = if is_faq { words(&passage.topic) } else { answer.clone() };
    let opposes = |[one, other]: [&str; 2]| {
        [[one, other], [other, one]].into_iter().any(|[ours, theirs]| {
            says(asked, ours)
                && !says(asked, theirs)
                && says(&entry, theirs)
                && !says(&entry, ours)
                && !says(&answer, ours)
        })
    };
    // "We close on Mondays" does say whether it is open then, but not at what time.
    let misleads = || match question.answer_type {
        Some(AnswerType::Time) => {
            !says(&entry, SPANS) && !says(&answer, SPANS) && !passage.text.contains(['-', '–'])
        }
        _ => is_faq && without_verdict(&passage.text) != passage.text,
    };
    is_faq && PAIRS.into_iter().any(opposes) || opposes(OPEN_OR_CLOSED) && misleads()
}

fn says(text: &[Word], wordings: &str) -> bool {
    wordings.split(", ").any(|wording| {
        let stems: Vec<_> = wording.split(' ').map(english_stem).collect();
        text.windows(stems.len()).any(|run| run.iter().map(|word| &word.stem).eq(&stems))
    })
}
