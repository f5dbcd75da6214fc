//! Numbers that name something, as the word before them shows: "room 214", "PIN is 4821", "Act IV".

use super::measure::is_at_unit;
use super::numbers::{cardinal, digits, in_pairs, ordinal};
use super::plain::{counts_next_word, is_whole};
use super::tables::labels::{BY_DIGIT, DIALLED, IN_PAIRS, MONARCHS, ROMAN_PARTS, SHORTENED};
use crate::lexicon::Words;
use crate::speakable::cursor::Cursor;

pub(super) fn numbered(c: &mut Cursor) -> Option<String> {
    let start = *c;
    let written = c.word()?;
    let expanded = SHORTENED.iter().find(|(short, _)| *short == written).map(|&(_, full)| full);
    let label = expanded.unwrap_or(written);
    let by_digit = BY_DIGIT.has(label);
    if expanded.is_some() {
        // "No 5 is odd" is an answer.
        (c.eat(".") || written != "No").then_some(())?;
    } else if by_digit {
        let _ = c.eat(" is");
    } else if !IN_PAIRS.has(label) && !DIALLED.has(label) {
        return None;
    }
    let lead = expanded.unwrap_or(c.since(start));
    let number = c.spaced(Cursor::digits)?;
    let goes_on = c.sees(|c| c.one_of("-–/ ").is_some() && (c.at_digit() || c.eat("(")));
    if goes_on || !is_whole(*c) || counts_next_word(*c) || c.sees(is_at_unit) {
        return None;
    }
    let words = match number.parse() {
        _ if c.sees(|c| c.word_in(Words("st nd rd th")).is_some()) => return None,
        _ if written == "No" && c.sees(|c| c.eat(" is ")) => return None,
        _ if number.starts_with('0') || number.len() > 4 => digits(number),
        Ok(number @ 100..) if by_digit || DIALLED.has(label) => digits(&u32::to_string(&number)),
        Ok(number) => in_pairs(number),
        Err(_) => return None,
    };
    Some(format!("{lead} {words}"))
}

/// "World War II" and "Henry VIII", to which espeak-ng would add the word "roman".
pub(super) fn roman(c: &mut Cursor) -> Option<String> {
    let label = c.word().filter(|word| word.starts_with(char::is_uppercase))?;
    let is_monarch = MONARCHS.has(label);
    (is_monarch || ROMAN_PARTS.has(label)).then_some(())?;
    let numeral = c.spaced(|c| c.run(|c| "IVXL".contains(c)))?;
    c.boundary()?;
    // One letter may be the pronoun or an initial.
    if numeral.len() == 1 && label != "War" {
        return None;
    }
    let number = roman_value(numeral)?;
    let words = if is_monarch { format!("the {}", ordinal(number)) } else { cardinal(number) };
    Some(format!("{label} {words}"))
}

fn roman_value(numeral: &str) -> Option<u32> {
    const TENS: [&str; 9] = ["", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX"];
    const ONES: [&str; 10] = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
    (1..90).find(|&n| numeral.strip_prefix(TENS[n as usize / 10]) == Some(ONES[n as usize % 10]))
}
