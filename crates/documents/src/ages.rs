//! Ages in English text: a visitor's, and the range that a price is for.

use std::ops::RangeInclusive;

use crate::words::{has, tokens};

const UNITS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
                     sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
/// A number after one of these is an age.
const PEOPLE: &str = "age aged ages child children kid kids infant infants baby babies youth junior juniors teen teens \
                      student students adult adults senior seniors visitors guests people anyone those";
/// A range after one of these counts people.
const GROUPS: &str = "group groups party parties booking bookings";
/// "I'm 70" is an age where a clause ends with it, and "I'm 10 minutes late" is not.
const BEING: &str = "im am hes shes";
const CLAUSE_OPENERS: &str = "and so how what whats which can could do does is are am will";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    Number(u8),
    Word(&'a str),
}
use Token::{Number, Word};

/// The last age in "for my 3 year old" or "a child aged six", and the question with "child", "adult"
/// or "senior" in its place, which is what documents say.
pub(crate) fn asked(question: &str) -> Option<(u8, String)> {
    let words = tokens(question);
    let found = numbered(&words);
    let (age, start, end) = (0..found.len()).rev().find_map(|at| {
        let (age, length) =
            match found[at..].iter().take(3).map(|(_, token)| *token).collect::<Vec<_>>()[..] {
                [Number(age), Word("year" | "years"), Word("old" | "olds")] => (age, 3),
                [Number(months), Word("month" | "months"), Word("old")] => (months / 12, 3),
                [Word("aged"), Number(age), ..] => (age, 2),
                [Word(who), Number(age), ref rest @ ..] if has(BEING, who) => match rest {
                    [] => (age, 2),
                    // "Two and a half hours late".
                    [Word("and")] if is_fraction(&found[at + 3..]) => return None,
                    [Word(next)] if has(CLAUSE_OPENERS, next) => (age, 2),
                    _ => return None,
                },
                _ => return None,
            };
        Some((age, found[at].0, found.get(at + length).map_or(words.len(), |next| next.0)))
    })?;
    let person = match age {
        0..18 => "child",
        18..65 => "adult",
        _ => "senior",
    };
    let said = [&words[..start].join(" "), person, &words[end..].join(" ")].join(" ");
    Some((age, format!("{}?", said.trim())))
}

fn is_fraction(rest: &[(usize, Token)]) -> bool {
    matches!(rest, [(_, Word("a")), (_, Word("half" | "quarter")), ..])
}

pub(crate) fn is_person(word: &str) -> bool {
    has(PEOPLE, word)
}

/// The ranges of ages that `text` speaks of.
pub(crate) fn ranges(text: &str) -> Vec<RangeInclusive<u8>> {
    let words = tokens(&spelled_out(text));
    let found: Vec<_> = numbered(&words).into_iter().map(|(_, token)| token).collect();
    let ranges = (0..found.len()).filter_map(|at| {
        let (range, rest) = match found[at..] {
            [Number(from), Word("to"), Number(to), ref rest @ ..] => (from..=to, rest),
            [Word("under"), Number(age), ref rest @ ..] => (0..=age.checked_sub(1)?, rest),
            [Word("over"), Number(age), ref rest @ ..] => (age..=u8::MAX, rest),
            [Number(age), Word("and" | "or"), Word("under" | "younger"), ref rest @ ..] => (0..=age, rest),
            [Number(age), Word("and" | "or"), Word("over" | "older" | "up"), ref rest @ ..] => (age..=u8::MAX, rest),
            _ => return None,
        };
        let follows_people = match found[..at] {
            // "Junior swim (5-15)".
            [.., Word(who), Word(what)] if has(PEOPLE, who) && text.contains('(') => !has(GROUPS, what),
            [.., Word(word)] => has(PEOPLE, word) || word == "for",
            [] => true,
            _ => false,
        };
        let has_other_unit = matches!(rest, [Word(word), ..] if has("hours minutes days weeks months people am pm dollars pounds euros", word));
        (follows_people && !has_other_unit || matches!(rest, [Word("year" | "years"), ..])).then_some(range)
    });
    ranges.collect()
}

/// "65 and over" for "65+", and "under 5" for "under 5s", which are not seconds.
fn spelled_out(text: &str) -> String {
    let mut spelled = String::new();
    for (at, c) in text.char_indices() {
        let follows_digit = text[..at].ends_with(|c: char| c.is_ascii_digit());
        match c {
            '+' if follows_digit => spelled.push_str(" and over "),
            's' if follows_digit && !text[at + 1..].starts_with(char::is_alphabetic) => {}
            _ => spelled.push(c),
        }
    }
    spelled
}

/// Each with the place of its first word.
fn numbered(words: &[String]) -> Vec<(usize, Token<'_>)> {
    let mut found = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let place =
            |list: &str| list.split_whitespace().position(|name| name == word).map(|it| it as u8);
        match (place(UNITS), place(TENS), found.last_mut()) {
            (Some(unit @ 1..10), _, Some((_, Number(tens @ 20..)))) if *tens % 10 == 0 => {
                *tens += unit
            }
            (Some(unit), ..) => found.push((at, Number(unit))),
            (_, Some(tens), _) => found.push((at, Number(20 + 10 * tens))),
            _ => found.push((at, Word(word))),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_are_told_from_other_numbers() {
        assert_eq!(asked("Is a 72-year-old free?"), Some((72, "is a senior free?".into())));
        assert_eq!(
            asked("How much for my three year old"),
            Some((3, "how much for my child?".into()))
        );
        assert_eq!(asked("I'm 70, what do I pay?"), Some((70, "senior what do i pay?".into())));
        assert_eq!(asked("I'm 10 minutes late"), None);
        assert_eq!(asked("I'm two and a half hours late"), None);
        assert_eq!(asked("Is bus 3 old?"), None);
        for (text, range) in [
            ("For Child aged 5 to 17, the price is $6.", Some(5..=17)),
            ("Child (5-17): $6.", Some(5..=17)),
            ("Children under 5 get in free.", Some(0..=4)),
            ("For Senior 65+, the fare is $1.", Some(65..=u8::MAX)),
            ("Junior swim (5-15): $2.", Some(5..=15)),
            ("Under 5s: Free.", Some(0..=4)),
            ("Family (2 adults + 2 children): $10.", None),
            ("Adult groups (10+): $9.", None),
            ("It is free for under 2 hours.", None),
            ("We are open 9 to 5.", None),
        ] {
            assert_eq!(ranges(text), range.as_slice(), "{text}");
        }
    }
}
