//! Numbers that name something, as the word before them shows: "room 214", "PIN is 4821", "Act IV".

use super::measure::is_at_unit;
use super::numbers::{cardinal, digits, in_pairs, ordinal};
use super::plain::{counts_next_word, is_whole};
use super::tables::labels::{
    BY_DIGIT, DETERMINERS, DIALLED, IN_PAIRS, MONARCHS, ROMAN_PARTS, SHORTENED,
};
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
    let label = c.word()?;
    let is_name = label.starts_with(char::is_uppercase) && !DETERMINERS.has(label);
    let is_part = ROMAN_PARTS.has(label);
    (is_name || is_part).then_some(())?;
    let numeral = c.spaced(|c| c.run(|c| "IVXL".contains(c)))?;
    c.boundary()?;
    let is_monarch = is_name && MONARCHS.has(label);
    // One letter may be the pronoun or an initial, and "Size XL" is no number.
    if numeral.len() == 1 && label != "War" || numeral.contains('L') && !is_part {
        return None;
    }
    let number = roman_value(numeral)?;
    let words = if is_monarch { format!("the {}", ordinal(number)) } else { cardinal(number) };
    Some(format!("{label} {words}"))
}

/// A Roman numeral with no name before it.
pub(super) fn lone_roman(c: &mut Cursor) -> Option<String> {
    let numeral = c.run(|c| "IVXi".contains(c))?;
    c.boundary()?;
    match numeral {
        // A drip, and chromosomes.
        "IV" => Some("I-V".into()),
        "XX" => Some("X-X".into()),
        "ii" | "iii" => Some(cardinal(numeral.len() as u32)),
        _ if numeral.len() == 1 => None,
        _ => roman_value(numeral).map(cardinal),
    }
}

/// "Ⅻ", which espeak-ng would read as its code point.
pub(super) fn roman_sign(c: &mut Cursor) -> Option<String> {
    const VALUES: [u32; 16] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 50, 100, 500, 1000];
    let signs = c.run(|c| ('Ⅰ'..='ⅿ').contains(&c))?;
    let values = signs.chars().map(|sign| VALUES[(sign as usize - 'Ⅰ' as usize) % VALUES.len()]);
    // From the right, a sign that is less than one after it is taken away.
    let mut total = 0_u32;
    let mut largest = 0;
    for value in values.rev() {
        total =
            if value < largest { total.saturating_sub(value) } else { total.saturating_add(value) };
        largest = largest.max(value);
    }
    Some(cardinal(total))
}

fn roman_value(numeral: &str) -> Option<u32> {
    const TENS: [&str; 9] = ["", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX"];
    const ONES: [&str; 10] = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
    (1..90).find(|&n| numeral.strip_prefix(TENS[n as usize / 10]) == Some(ONES[n as usize % 10]))
}
