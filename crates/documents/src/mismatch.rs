//! A negation, another number or another name. Models score "bus 21" and "bus 12" alike, and a
//! question and its negation too.

use std::ops::RangeInclusive;

use crate::passage::Passage;
use crate::question::{Question, names_in};
use crate::words::{Kind, Word, has, words};

const NEGATIONS: &str =
    "not no never non without cannot cant dont doesnt didnt isnt arent wasnt werent wont";
/// What follows one of these is a circumstance, and not what is asked.
const CLAUSES: &str = "if when because but since although unless";
/// The particles of phrasal verbs, as in "turn on" and "check out".
const PARTICLES: [[&str; 2]; 3] = [["on", "off"], ["in", "out"], ["up", "down"]];
/// Bounds the time that a range of numbers takes.
const MAX_LISTED: usize = 1000;

/// Whether `passage` is about something else than the English `question`, however alike they are.
pub(crate) fn between(question: &Question, passage: &Passage, all: &[Passage]) -> bool {
    if !question.is_english {
        return false;
    }
    let asked = &question.words;
    let text = passage.in_context();
    let said = words(&text);
    // A sentence speaks for itself, but an FAQ's "Yes" or "Press the button" does not.
    let entry = if passage.is_faq { words(&passage.topic) } else { Vec::new() };
    asks_what_is_not(asked) && !said.iter().any(is_negation)
        || asks_what_is_not(&entry) && asks_which(asked) && !asked.iter().any(is_negation)
        || is_reversed(asked, &entry, &said)
        || has_other_number(asked, &said, &text)
        || has_other_name(question, &names_in(&text), &said)
        || has_strange_code(question, passage, all)
}

/// Whether it asks about a year, or a code such as "B12" or "4K", that the passage's file lacks.
fn has_strange_code(question: &Question, passage: &Passage, all: &[Passage]) -> bool {
    let parts: Vec<_> = question.written.split(|c: char| !c.is_alphanumeric()).collect();
    let is_code = |part: &&&str| {
        part.contains(|c: char| c.is_ascii_digit())
            && part.contains(|c: char| c.is_ascii_uppercase())
            && !part.contains(char::is_lowercase)
            && !(part.ends_with("AM") || part.ends_with("PM"))
    };
    let years = parts.windows(2).filter(|two| {
        has("in the of", two[0])
            && two[1].parse().is_ok_and(|year: u16| (1500..2100).contains(&year))
    });
    parts.iter().filter(is_code).chain(years.map(|two| &two[1])).any(|code| {
        // A year may be in "2020s", but "B1" is not in "B12".
        let is_in = |text: &str| {
            let mut parts = text.split(|c: char| !c.is_alphanumeric());
            parts.any(|part| part.strip_suffix('s').unwrap_or(part).eq_ignore_ascii_case(code))
        };
        let mut file = all.iter().filter(|it| it.file == passage.file);
        !is_in(&passage.file)
            && !file.any(|it| is_in(&it.text) || is_in(&it.topic) || is_in(&it.title))
    })
}

fn is_negation(word: &Word) -> bool {
    has(NEGATIONS, &word.text)
}

fn asks_which(question: &[Word]) -> bool {
    question.iter().take(2).any(|word| has("which what whats who whos where", &word.text))
}

/// "Which dishes don't contain nuts?", but not "What if I don't have a card?"
fn asks_what_is_not(question: &[Word]) -> bool {
    let mut main = question.iter().take_while(|word| !has(CLAUSES, &word.text));
    asks_which(question) && main.any(is_negation)
}

fn has_stem(text: &[Word], word: &Word) -> bool {
    text.iter().any(|other| other.stem == word.stem)
}

/// "Unfold" for an entry on "fold", or "check out" for "check in". The reader that compares
/// questions knows most opposites, but often takes these to agree.
fn is_reversed(asked: &[Word], entry: &[Word], said: &[Word]) -> bool {
    let both_ways = |[one, other]: [&'static str; 2]| [[one, other], [other, one]];
    let prefixes = PARTICLES.into_iter().chain([["", "un"]]);
    let by_prefix = prefixes.flat_map(both_ways).any(|[ours, theirs]| {
        let strange = asked.iter().filter(|word| word.is_key() && !has_stem(said, word));
        let roots = strange.filter_map(|word| word.text.strip_prefix(ours));
        let mut reversed = roots.map(|root| Word::english(&format!("{theirs}{root}")));
        reversed.any(|word| word.is_key() && has_stem(entry, &word) && !has_stem(asked, &word))
    });
    let has_word = |text: &[Word], word: &str| text.iter().any(|it| it.text == word);
    let by_particle = PARTICLES.into_iter().flat_map(both_ways).any(|[ours, theirs]| {
        // The particle may follow the verb's object: "turn the subtitles off".
        let goes_with = |text: &[Word], particle: &str, verb: &Word| {
            let from_verb = text.iter().skip_while(|it| it.stem != verb.stem);
            from_verb.take(5).any(|it| it.text == particle)
                || has_word(text, &format!("{}{particle}", verb.text))
        };
        entry.iter().filter(|verb| verb.is_searched()).any(|verb| {
            goes_with(asked, ours, verb)
                && goes_with(entry, theirs, verb)
                && !goes_with(asked, theirs, verb)
                && !goes_with(said, ours, verb)
        })
    });
    by_prefix || by_particle
}

/// "Bus 21" for "bus 12": the same word, labelled with another number.
fn has_other_number(asked: &[Word], said: &[Word], text: &str) -> bool {
    let runs = |text: &[Word]| -> Vec<Vec<Word>> {
        let is_number = |word: &Word| word.kind == Kind::Number;
        let is_linked = |word: &Word| word.text != "number";
        let text: Vec<_> = text.iter().filter(|word| is_linked(word)).cloned().collect();
        text.chunk_by(|_, next| is_number(next)).map(Vec::from).collect()
    };
    let theirs = runs(said);
    let labels = runs(asked).into_iter().filter(|run| run.len() > 1 && run[0].is_key());
    labels.into_iter().any(|label| {
        // After "I", "we" or "you" comes a verb, and a number after that is an amount.
        let is_verb =
            asked.windows(2).any(|pair| has("i we you to", &pair[0].text) && pair[1] == label[0]);
        !is_verb
            && theirs.iter().any(|run| run.len() > 1 && run[0].stem == label[0].stem)
            && !theirs.iter().any(|run| run.ends_with(&label[1..]) && run.len() == label.len())
            && !listed_after(&label[0], text).any(|it| words(&it.to_string()) == label[1..])
    })
}

/// The numbers in "buses 12, 21 and 30" or "rooms 1 to 5", given "bus" or "room".
fn listed_after(label: &Word, text: &str) -> impl Iterator<Item = u16> {
    let text = text.to_lowercase().replace(['-', '–'], " to ");
    let parts = text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    let mut ranges: Vec<RangeInclusive<u16>> = Vec::new();
    let (mut is_in_list, mut previous) = (false, "");
    for part in parts {
        match (part.parse(), ranges.last_mut()) {
            (Ok(end), Some(range)) if is_in_list && has("to through", previous) => {
                *range = *range.start()..=end;
            }
            (Ok(number), _) if is_in_list => ranges.push(number..=number),
            _ if has("and or to through", part) => {}
            _ => is_in_list = Word::english(part).stem == label.stem,
        }
        previous = part;
    }
    ranges.into_iter().flatten().take(MAX_LISTED)
}

/// "The Oak Room" for "the Harlow Room", or "Dr Okafor" for "Dr Patel".
fn has_other_name(question: &Question, names: &[String], said: &[Word]) -> bool {
    let is_ours =
        |word: &Word| word.is_key() && question.names.contains(&word.text) && !has_stem(said, word);
    let is_theirs = |word: &Word| {
        word.is_key() && names.contains(&word.text) && !has_stem(&question.words, word)
    };
    question.words.windows(2).any(|ours| {
        said.windows(2).any(|theirs| {
            [(0, 1), (1, 0)].into_iter().any(|(name, shared)| {
                ours[shared].is_key()
                    && ours[shared].stem == theirs[shared].stem
                    && is_ours(&ours[name])
                    && is_theirs(&theirs[name])
            })
        })
    })
}
