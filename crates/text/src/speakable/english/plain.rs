//! Numbers with no unit: counts, years, ordinals, ranges, ratios and versions.

use super::amount::amount;
use super::numbers::{self, cardinal, decimal, digits, in_pairs, ordinal_suffix};
use super::tables::numbers::{COUNTED, IDIOMS, NOT_PLURALS, SCALE_WORDS};
use crate::lexicon::Words;
use crate::speakable::cursor::Cursor;
use crate::speakable::numeral::Numeral;

const MOST_VERSION_PARTS: usize = 6;

/// Any number that no other rule has claimed.
pub(super) fn number(c: &mut Cursor) -> Option<String> {
    let identifier = |c: &mut Cursor| {
        Numeral::parse(c).filter(Numeral::is_identifier).map(|numeral| digits(&numeral.whole))
    };
    let words = c
        .attempt(|c| year(c).map(in_pairs))
        .or_else(|| c.attempt(identifier))
        .or_else(|| Some(amount(c)?.words))?;
    Some(words + or_more(c))
}

/// The sign of "65+", with a space before it.
pub(super) fn or_more(c: &mut Cursor) -> &'static str {
    c.attempt(|c| c.expect("+").and_then(|()| c.boundary())).map_or("", |()| " plus")
}

/// Four digits are a year, unless they count the next word. In recent centuries, only units do.
fn year(c: &mut Cursor) -> Option<u32> {
    let year = c.integer(4..=4, 1000..=2099).filter(|_| is_whole(*c))?;
    let is_count = counts_next_word(*c) || (year < 1800 && is_before_plural(*c));
    (!is_count).then_some(year)
}

/// Whether the digits just passed were not the start of a decimal, a time or a larger number.
pub(super) fn is_whole(c: Cursor) -> bool {
    !c.sees(|c| c.one_of(".:").is_some() && c.at_digit())
        && !c.sees(|c| c.eat(",") && c.integer(3..=3, 0..=999).is_some())
}

pub(super) fn counts_next_word(c: Cursor) -> bool {
    c.sees(|c| {
        let next = c.one_of(" -").and_then(|_| c.word());
        next.is_some_and(|word| COUNTED.has(word) || SCALE_WORDS.has(word))
    })
}

fn is_before_plural(mut c: Cursor) -> bool {
    c.spaced(Cursor::word).is_some_and(|word| {
        word.starts_with(char::is_lowercase) && word.ends_with('s') && !NOT_PLURALS.has(word)
    })
}

/// The digits of "B12", "v2.1" or "RTX4090".
pub(super) fn in_name(c: &mut Cursor) -> Option<String> {
    c.attempt(dotted).or_else(|| {
        let numeral = Numeral::parse(c)?;
        Some(match numeral.integer().map(u32::try_from) {
            Some(Ok(number @ ..10_000)) => in_pairs(number),
            Some(_) if !numeral.grouped => digits(&numeral.whole),
            _ => decimal(&numeral),
        })
    })
}

pub(super) fn ordinal(c: &mut Cursor) -> Option<String> {
    let number = Numeral::parse(c)?.integer()?;
    c.word_in(Words(ordinal_suffix(number)))?;
    Some(numbers::ordinal(number))
}

/// "5-10" and "1939–45". A falling pair is a score or a code, and keeps its hyphen.
pub(super) fn range(c: &mut Cursor) -> Option<String> {
    let years = c.attempt(|c| {
        let from = c.integer(4..=4, 1000..=2099)?;
        c.dash().or_else(|| c.expect("/"))?;
        let short = c.integer(2..=2, 0..=99).map(numbers::two_digits);
        let to = short.or_else(|| year(c).filter(|&to| to > from).map(in_pairs))?;
        Some(format!("{} to {to}", in_pairs(from)))
    });
    years.or_else(|| {
        let (from, low) = amount_and_value(c)?;
        let is_hyphen = c.sees(|c| c.eat("-") || c.eat(" -"));
        c.dash()?;
        let (to, high) = amount_and_value(c)?;
        (low <= high || !is_hyphen).then(|| format!("{from} to {to}"))
    })
}

fn amount_and_value(c: &mut Cursor) -> Option<(String, Option<u128>)> {
    let mut start = *c;
    let words = amount(c)?.words;
    Some((words, Numeral::parse(&mut start).and_then(|numeral| numeral.value())))
}

/// "16:9", and the slashes that are not fractions: "10/10", "120/80", "12/25".
pub(super) fn ratio(c: &mut Cursor) -> Option<String> {
    let start = *c;
    let left = Numeral::parse(c)?;
    let mark = c.one_of(":/")?;
    let right = Numeral::parse(c)?;
    let is_rating = c.sees(|c| c.spaced(|c| c.word_in(Words("stars points rating"))).is_some());
    let is_fraction = start.sees(|after| amount(after).is_some() && !after.eat("/"));
    let link = match (mark, left.value()?, right.integer()?) {
        (':', ..) => " to ",
        _ if is_rating => " out of ",
        _ if is_fraction => return None,
        (_, score, top @ (5 | 10 | 100)) if score <= top => " out of ",
        (_, 1..=12, 11..=31) => " ",
        _ => " over ",
    };
    Some(format!("{}{link}{}", decimal(&left), decimal(&right)))
}

/// A version, or with four parts a network address.
pub(super) fn dotted(c: &mut Cursor) -> Option<String> {
    let mut parts = vec![c.digits()?];
    let next = || c.attempt(|c| c.expect(".").and_then(|()| c.digits()));
    parts.extend(std::iter::from_fn(next).take(MOST_VERSION_PARTS));
    let short = |part: &str| match part.parse::<u8>() {
        Ok(number @ ..100) if !part.starts_with('0') => cardinal(number),
        _ => digits(part),
    };
    match parts.len() {
        ..=2 => None,
        4 => Some(parts.into_iter().map(digits).collect::<Vec<_>>().join(" dot ")),
        _ => Some(parts.into_iter().map(short).collect::<Vec<_>>().join(" point ")),
    }
}

pub(super) fn idiom(c: &mut Cursor) -> Option<String> {
    let (_, spoken) = IDIOMS.iter().find(|(written, _)| c.eat(written))?;
    c.boundary()?;
    (is_whole(*c) && !counts_next_word(*c)).then(|| (*spoken).to_owned())
}
