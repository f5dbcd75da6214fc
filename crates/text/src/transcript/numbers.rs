//! Rewrites English number words as digits, so that both spellings compare equal.

use crate::lexicon::Words;

const SMALL: Words = Words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
     sixteen seventeen eighteen nineteen",
);
const SMALL_ORDINALS: Words = Words(
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth \
     thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
);
const TENS: Words = Words("twenty thirty forty fifty sixty seventy eighty ninety");
const TENS_ORDINALS: Words =
    Words("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth");
const SCALES: Words = Words("thousand million billion trillion");

/// Ordinals all end in "th": "twenty third" becomes "23th".
pub(super) fn to_digits(words: &[String]) -> Vec<String> {
    let mut out = Vec::with_capacity(words.len());
    let mut rest = words;
    while let Some(first) = rest.first() {
        let (word, used) = year(rest).or_else(|| number(rest)).unwrap_or((first.clone(), 1));
        out.push(word);
        rest = &rest[used..];
    }
    out
}

/// A number word below 100, and whether it is an ordinal.
fn below_hundred(word: &str) -> Option<(u64, bool)> {
    let value = |small: Words, tens: Words| {
        let value = small.position(word).or_else(|| Some(20 + 10 * tens.position(word)?))?;
        Some(value as u64)
    };
    let cardinal = value(SMALL, TENS).map(|value| (value, false));
    cardinal.or_else(|| Some((value(SMALL_ORDINALS, TENS_ORDINALS)?, true)))
}

fn scale(word: &str) -> Option<u64> {
    if word == "hundred" {
        return Some(100);
    }
    SCALES.position(word).map(|place| 1000_u64.pow(place as u32 + 1))
}

/// The number that opens `words`, and how many of them it takes.
fn number(words: &[String]) -> Option<(String, usize)> {
    let mut total = 0_u64;
    let mut group = 0_u64;
    let mut used = 0;
    // What is added next must be below this: after "twenty" a unit, after "five" nothing.
    let mut room = u64::MAX;
    for (at, word) in words.iter().enumerate() {
        let next = words.get(at + 1).map_or("", String::as_str);
        if let Some((value, ordinal)) = below_hundred(word) {
            if value >= room || (value == 0 && at > 0) {
                break;
            }
            group += value;
            room = if value >= 20 { 10 } else { 0 };
            if ordinal {
                return Some((format!("{}th", total.saturating_add(group)), at + 1));
            }
        } else if let Some(scale) = scale(word).filter(|&s| group > 0 && (s > 100 || group < 100)) {
            group = group.saturating_mul(scale);
            if scale > 100 {
                total = total.saturating_add(std::mem::take(&mut group));
            }
            room = 100;
        } else if at == 0 && scale(next).is_some() {
            group = if word == "a" { 1 } else { word.parse::<u16>().ok()?.into() };
        } else if word == "and" && room == 100 {
            continue;
        } else {
            break;
        }
        used = at + 1;
    }
    (used > 0).then(|| (total.saturating_add(group).to_string(), used))
}

/// "Nineteen eighty four". Lower centuries are left alone, being times of day more often.
fn year(words: &[String]) -> Option<(String, usize)> {
    let (century @ 13..=20, false) = below_hundred(words.first()?)? else { return None };
    let (rest, used) = number(&words[1..])?;
    let rest = rest.parse::<u64>().ok().filter(|rest| (10..100).contains(rest))?;
    Some(((century * 100 + rest).to_string(), used + 1))
}
