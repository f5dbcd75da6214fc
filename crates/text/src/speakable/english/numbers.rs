//! The names of numbers.

use super::tables::numbers::{IRREGULAR_ORDINALS, SCALES, SMALL, TENS};
use crate::speakable::numeral::{Numeral, each_digit};

pub(super) fn cardinal(number: impl Into<u128>) -> String {
    let number = number.into();
    let (head, separator, rest) = match number {
        0..20 => return SMALL[number as usize].to_owned(),
        20..100 => (TENS[number as usize / 10 - 2].to_owned(), '-', number % 10),
        100..1000 => (format!("{} hundred", cardinal(number / 100)), ' ', number % 100),
        _ => {
            let power = (number.ilog10() / 3).min(SCALES.len() as u32);
            let scale = 1000_u128.pow(power);
            let name = SCALES[power as usize - 1];
            (format!("{} {name}", cardinal(number / scale)), ' ', number % scale)
        }
    };
    if rest == 0 { head } else { format!("{head}{separator}{}", cardinal(rest)) }
}

pub(super) fn ordinal(number: impl Into<u128>) -> String {
    let words = cardinal(number);
    let irregular = IRREGULAR_ORDINALS
        .iter()
        .find_map(|(ending, ordinal)| Some(format!("{}{ordinal}", words.strip_suffix(ending)?)));
    irregular.unwrap_or_else(|| words + "th")
}

pub(super) fn ordinal_suffix(number: impl Into<u128>) -> &'static str {
    let number = number.into();
    match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    }
}

pub(super) fn digits(digits: &str) -> String {
    each_digit(digits, &SMALL, " ")
}

/// The way of years and house numbers: "nineteen oh five", "two twenty-one", "two thousand six".
pub(super) fn in_pairs(number: u32) -> String {
    if !(100..10_000).contains(&number) || (number >= 1000 && number % 1000 < 10) {
        return cardinal(number);
    }
    let low = if number.is_multiple_of(100) { "hundred".into() } else { two_digits(number % 100) };
    format!("{} {low}", cardinal(number / 100))
}

/// "Oh five", "forty-two".
pub(super) fn two_digits(number: u32) -> String {
    if number < 10 { format!("oh {}", cardinal(number)) } else { cardinal(number) }
}

pub(super) fn decimal(numeral: &Numeral) -> String {
    let whole = numeral.value().map_or_else(|| digits(&numeral.whole), cardinal);
    match numeral.decimals {
        "" => whole,
        decimals => format!("{whole} point {}", digits(decimals)).trim_start().to_owned(),
    }
}

pub(super) fn fraction(above: u32, below: u32) -> String {
    let part = match (below, above) {
        (2, 1) => return "one half".to_owned(),
        (2, _) => "halve".to_owned(),
        (4, _) => "quarter".to_owned(),
        _ => ordinal(below).trim_start_matches("one ").to_owned(),
    };
    format!("{} {part}{}", cardinal(above), if above == 1 { "" } else { "s" })
}

/// "Eighties", "sixes".
pub(super) fn plural(words: &str) -> String {
    match words.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if words.ends_with('x') => format!("{words}es"),
        None => format!("{words}s"),
    }
}
