//! The opening hours of the whole place. "When do you close?" asks for those, though "The cafe
//! closes at four" is as like it as any sentence can be, and "Friday: 9 to 5" is hardly like it.

use crate::conditions::Conditions;
use crate::corpus::Corpus;
use crate::passage::Passage;
use crate::question::Question;
use crate::search::{Ranking, accepted, prefer};
use crate::weekdays;
use crate::words::{Kind, Word, has, words};

const CLOSING: &str = "close closes closed closing shut shuts";
const OPENING: &str = "open opens opened opening";
/// These go with a verb, and are not what opens or closes.
const ASIDES: &str = "stay stays remain remains tonight tomorrow late early morning afternoon evening night week \
                      usual regular normal business";
/// The least log-odds for which the place's hours take the lead from a part's.
const PLAUSIBLE: f32 = -2.0;
/// Fewer are exceptions to hours that are given some other way.
const MIN_LISTED_DAYS: usize = 5;
/// More are a rota or a timetable, which is too long to say.
const MAX_LINES: usize = 14;

/// If the place's hours are asked for: the day's lines, or those of every day where they are listed.
/// Otherwise it may still narrow `ranking`.
pub(crate) fn pick<'a>(
    question: &Question,
    ranking: &mut Ranking<'a>,
    conditions: &Conditions,
    corpus: &'a Corpus,
) -> Option<Vec<&'a Passage>> {
    // The usual hours do not say which evening is the late one.
    let is_exception = |text: &[Word]| text.iter().any(|word| has("late early", &word.text));
    if !conditions.names_a_day()
        && is_exception(&question.words)
        && accepted(ranking).is_some_and(|best| is_exception(&words(&best.text)))
    {
        return None;
    }
    if !are_meant(&question.words, corpus) {
        // Nor are the place's hours those of its sauna.
        if question.words.iter().any(is_verb) {
            let is_named =
                |word: &Word| is_subject(word) && question.keys().any(|it| it.stem == word.stem);
            ranking.retain(|(_, it)| {
                !are_meant(&words(&it.topic), corpus) || words(&it.text).iter().any(is_named)
            });
        }
        return None;
    }
    // The cafe's hours may score higher than the place's own.
    if let Some(&(best, _)) = ranking.first()
        && let Some(own) = ranking.iter_mut().find(|(_, it)| is_of_the_place(it, corpus))
        && own.0 > PLAUSIBLE
    {
        own.0 = best;
    }
    prefer(ranking, |passage| is_of_the_place(passage, corpus));
    let headed = ranking.iter().map(|(_, passage)| *passage);
    let mut headed = headed.filter(|it| are_meant(&words(&it.topic), corpus));
    let anchor = headed.find(|it| !it.is_faq).or(accepted(ranking))?;
    let section = corpus.passages.iter().filter(|it| !it.is_faq && it.is_beside(anchor));
    let (mut daily, mut usual): (Vec<_>, Vec<_>) =
        section.partition(|passage| weekdays::opens(&passage.text));
    // The parts' hours stand for the place's only where nothing else gives those.
    let is_range = |it: &Passage| !weekdays::opens(&it.text) && are_a_range(&words(&it.text));
    if accepted(ranking).is_some_and(is_range) {
        daily.retain(|it| !is_row_of_a_part(it, corpus));
    }
    // The office may have given the place its name, and still have rows of its own.
    let is_named = |it: &Passage| {
        let part = part_of(it).map(words).unwrap_or_default();
        part.iter().any(|word| is_subject(word) && question.keys().any(|it| it.stem == word.stem))
    };
    if daily.iter().any(|it| is_named(it)) {
        daily.retain(|it| is_named(it));
    }
    if !conditions.names_a_day() {
        let is_listed = |day: &usize| daily.iter().any(|it| weekdays::covered(&it.text)[*day]);
        let is_whole = (0..7).filter(is_listed).count() >= MIN_LISTED_DAYS;
        return (is_whole && daily.len() <= MAX_LINES).then_some(daily);
    }
    daily.retain(|passage| conditions.has_day(passage));
    usual.retain(|passage| conditions.has_day(passage) && is_of_the_place(passage, corpus));
    // "On Thursdays we stay open until 8" leaves the usual opening time in force.
    let asks_closing = question.words.iter().any(|word| has(CLOSING, &word.text))
        || question.words.iter().any(|word| has("late until till", &word.text));
    if daily.is_empty() || !asks_closing {
        daily.extend(usual.first());
    }
    Some(daily).filter(|lines| (1..=MAX_LINES).contains(&lines.len()))
}

pub(crate) fn speaks_of(word: &Word) -> bool {
    is_verb(word) || word.text == "hours"
}

pub(crate) fn is_verb(word: &Word) -> bool {
    has(OPENING, &word.text) || has(CLOSING, &word.text)
}

/// Whether `text` says when something both opens and closes: "It is open from 9 to 5".
fn are_a_range(text: &[Word]) -> bool {
    text.iter().any(is_verb)
        && text
            .windows(2)
            .any(|two| has("to until till", &two[0].text) && two[1].kind == Kind::Number)
}

fn is_subject(word: &Word) -> bool {
    word.is_key() && !is_verb(word) && !has(ASIDES, &word.text) && !weekdays::are_in(&word.text)
}

/// Whether a question or a heading is about opening hours, and not those of a part of the place.
fn are_meant(text: &[Word], corpus: &Corpus) -> bool {
    text.iter().any(speaks_of)
        && text.iter().all(|word| !is_subject(word) || corpus.names_the_place(word))
        // "When was the museum opened?"
        && !text.iter().any(|word| has("was were did", &word.text))
}

/// "Ticket office", in "Saturday, Ticket office: 8:00 to 17:30".
fn part_of(passage: &Passage) -> Option<&str> {
    let (label, _) = passage.text.split_once(": ")?;
    Some(label.rsplit_once(", ")?.1)
}

fn is_row_of_a_part(passage: &Passage, corpus: &Corpus) -> bool {
    let is_other = |word: &Word| is_subject(word) && !corpus.names_the_place(word);
    let is_a_day = |part: &str| weekdays::are_in(part) || part.to_lowercase().contains("holiday");
    part_of(passage).is_some_and(|part| !is_a_day(part) && words(part).iter().any(is_other))
}

/// Whether `passage` says that the place opens or closes, and not that its cafe or its shop does.
fn is_of_the_place(passage: &Passage, corpus: &Corpus) -> bool {
    let said = words(if passage.is_faq { &passage.topic } else { &passage.text });
    let Some(verb) = said.iter().position(is_verb) else {
        // A row of a table of hours.
        return are_meant(&words(&passage.topic), corpus) && !is_row_of_a_part(passage, corpus);
    };
    let subject = said[..verb].iter().rfind(|word| is_subject(word));
    subject.is_none_or(|subject| corpus.names_the_place(subject))
}
