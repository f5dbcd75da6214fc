//! Street addresses: "221B Baker St", "708 N 1st Ave, Austin, TX 78701".

use super::abbreviation_dot;
use super::numbers::{digits, in_pairs};
use super::plain::ordinal;
use super::tables::places::{DIRECTIONS, STATES, STATES_LIKE_WORDS, STREETS};
use crate::speakable::cursor::Cursor;

const MOST_NAME_WORDS: usize = 4;

pub(super) fn street(c: &mut Cursor) -> Option<String> {
    let number = c.integer(1..=5, 1..=99_999)?;
    let mut words = if number < 10_000 { in_pairs(number) } else { digits(&number.to_string()) };
    if let Some(letter) = c.one_of("ABCDEFabcdef") {
        words = format!("{words} {}", letter.to_ascii_uppercase());
    }
    if let Some(direction) = c.spaced(direction) {
        c.eat(".");
        words = format!("{words} {direction}");
    }
    let kind = (0..MOST_NAME_WORDS).find_map(|_| {
        let name = c.spaced(|c| c.attempt(ordinal).or_else(|| name(c).map(str::to_owned)));
        let Some(name) = name else { return Some(None) };
        words = format!("{words} {name}");
        c.spaced(kind).map(Some)
    })??;
    words = format!("{words} {kind}");
    // Two letters, as one could be a name's initial.
    let quadrant = c.attempt(|c| {
        c.eat(".");
        c.spaced(|c| c.sees(|c| c.word().is_some_and(|w| w.len() == 2)).then(|| direction(c))?)
    });
    words.extend(quadrant.map(|quadrant| format!(" {quadrant}")));
    words.extend(c.attempt(town));
    Some(words)
}

/// "TX 78701" with no street before it.
pub(super) fn state_and_zip(c: &mut Cursor) -> Option<String> {
    let is_word = c.sees(|c| c.word_in(STATES_LIKE_WORDS).is_some());
    let state = state(c).filter(|_| !is_word)?;
    Some(format!("{state} {}", c.spaced(zip)?))
}

fn name<'a>(c: &mut Cursor<'a>) -> Option<&'a str> {
    c.at(char::is_uppercase).then(|| c.run(|c| c.is_alphabetic() || "'’-".contains(c)))?
}

fn direction(c: &mut Cursor) -> Option<&'static str> {
    let word = c.word()?;
    DIRECTIONS.iter().find(|(short, _)| *short == word).map(|&(_, name)| name)
}

fn kind(c: &mut Cursor) -> Option<&'static str> {
    let word = c.word()?;
    let &(_, name) = STREETS.iter().find(|(short, name)| {
        short.has(word) || (name.eq_ignore_ascii_case(word) && word.starts_with(char::is_uppercase))
    })?;
    if word.len() < name.len() {
        abbreviation_dot(c);
    }
    Some(name)
}

/// ", Austin, TX 78701".
fn town(c: &mut Cursor) -> Option<String> {
    let start = *c;
    c.expect(",")?;
    for _ in 0..MOST_NAME_WORDS {
        c.spaced(name)?;
        c.eat(",");
        let town = c.since(start);
        if let Some(state) = c.spaced(state) {
            let zip = c.attempt(|c| {
                let comma = if c.eat(",") { "," } else { "" };
                Some(format!("{comma} {}", c.spaced(zip)?))
            });
            return Some(format!("{town} {state}{}", zip.unwrap_or_default()));
        }
    }
    None
}

fn state(c: &mut Cursor) -> Option<&'static str> {
    let code = c.word().filter(|code| code.len() == 2)?;
    STATES.iter().find(|(known, _)| *known == code).map(|&(_, name)| name)
}

fn zip(c: &mut Cursor) -> Option<String> {
    let zip = digits(c.digits().filter(|zip| zip.len() == 5)?);
    let extension = c.attempt(|c| c.expect("-").and_then(|()| c.digits().filter(|d| d.len() == 4)));
    Some(extension.map_or(zip.clone(), |extension| format!("{zip}, {}", digits(extension))))
}
