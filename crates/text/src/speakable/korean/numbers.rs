//! The names of numbers, in both of Korean's systems.

use super::tables::{DIALLED, MYRIADS, NATIVE_ONES, NATIVE_TENS, PLACES, SINO};
use crate::speakable::numeral::{Numeral, each_digit};

/// With a space after each myriad, as the spelling rules ask.
pub(super) fn sino(number: impl Into<u128>) -> String {
    let number = number.into();
    let mut groups = Vec::new();
    for (power, myriad) in MYRIADS.iter().enumerate().rev() {
        match (number / 10_000_u128.pow(power as u32) % 10_000) as usize {
            0 => {}
            // 만, but 일억.
            1 if power == 1 && groups.is_empty() => groups.push((*myriad).to_owned()),
            group => groups.push(below_myriad(group) + myriad),
        }
    }
    if groups.is_empty() { SINO[0].to_owned() } else { groups.join(" ") }
}

fn below_myriad(number: usize) -> String {
    let place = |(power, name): (usize, &&str)| match number / 10_usize.pow(power as u32) % 10 {
        0 => String::new(),
        1 if power > 0 => (*name).to_owned(),
        digit => format!("{}{name}", SINO[digit]),
    };
    PLACES.iter().enumerate().rev().map(place).collect()
}

/// The form before a counter. Speakers turn to Sino-Korean from a hundred on.
pub(super) fn native(number: u128) -> String {
    match number as usize {
        _ if !(1..100).contains(&number) => sino(number),
        20 => "스무".to_owned(),
        small => format!("{}{}", NATIVE_TENS[small / 10], NATIVE_ONES[small % 10]),
    }
}

pub(super) fn dialled(digits: &str) -> String {
    each_digit(digits, &DIALLED, "")
}

pub(super) fn decimal(numeral: &Numeral) -> String {
    let whole = match numeral.value() {
        Some(value) if !numeral.is_identifier() => sino(value),
        _ if numeral.whole.is_empty() => SINO[0].to_owned(),
        _ => dialled(&numeral.whole),
    };
    match numeral.decimals {
        "" => whole,
        decimals => format!("{whole} 점 {}", each_digit(decimals, &SINO, "")),
    }
}

/// June and October drop a consonant.
pub(super) fn month(number: u128) -> String {
    match number {
        6 => "유월".to_owned(),
        10 => "시월".to_owned(),
        _ => sino(number) + "월",
    }
}

/// Native up to twelve, and Sino-Korean on the 24-hour clock.
pub(super) fn hour(number: u128) -> String {
    if number <= 12 { native(number) } else { sino(number) }
}
