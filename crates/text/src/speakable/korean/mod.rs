//! Korean.

mod numbers;
mod quantity;
mod tables;

use super::cursor::Cursor;
use super::numeral::{Numeral, vulgar_fraction};
use crate::hangul::{ends_in_consonant, is_hangul};
use numbers::{decimal, dialled, hour, month, sino};
use quantity::quantity;
use tables::{DIALLING, SHORT_NUMBERS, SIGNS};

type Rule = fn(&mut Cursor) -> Option<String>;

/// The first that fits wins.
const FROM_NUMBER: &[Rule] = &[date, phone, clock, fraction, sum, quantity];

/// "2024년 3월 5일 3시 30분" is read in one breath.
const MOST_PARTS: usize = 6;

pub(super) fn read(c: &mut Cursor, before: Option<char>) -> Option<String> {
    let in_word = before.is_some_and(char::is_alphanumeric);
    match c.peek()? {
        '제' if !in_word => c.attempt(ordinal),
        '-' if in_word => None,
        '0'..='9'
        | '-'
        | '−'
        | '+'
        | '₩'
        | '￦'
        | '$'
        | '€'
        | '£'
        | '¥'
        | '¼'..='¾'
        | '⅓'..='⅞' => c.attempt(phrase).or_else(|| sign(c)),
        _ => sign(c),
    }
}

fn number(c: &mut Cursor) -> Option<String> {
    FROM_NUMBER.iter().find_map(|rule| c.attempt(rule))
}

/// Numbers that follow each other, and ranges such as "9시~6시".
fn phrase(c: &mut Cursor) -> Option<String> {
    let mut words = number(c)?;
    for _ in 1..MOST_PARTS {
        let next = c.attempt(|c| {
            let link = if c.dash().is_some() { "에서 " } else { c.space().then_some(" ")? };
            Some((link, number(c)?))
        });
        let Some((link, next)) = next else { break };
        words = format!("{words}{link}{next}");
    }
    Some(words)
}

/// "제3장" is Sino-Korean whatever its counter.
fn ordinal(c: &mut Cursor) -> Option<String> {
    c.expect("제")?;
    let number = sino(c.integer(1..=4, 1..=9999)?);
    Some(format!("제{number}{}", if c.at(is_hangul) { " " } else { "" }))
}

/// "2024-03-05" or "2024. 3. 5.".
fn date(c: &mut Cursor) -> Option<String> {
    let year = c.integer(4..=4, 1000..=2999)?;
    let mark = c.one_of("-./")?;
    let number = c.loosely(|c| c.integer(1..=2, 1..=12))?;
    c.one_of("-./").filter(|&again| again == mark)?;
    let day = c.loosely(|c| c.integer(1..=2, 1..=31))?;
    c.eat("일");
    Some(format!("{} 년 {} {} 일", sino(year), month(number.into()), sino(day)))
}

fn phone(c: &mut Cursor) -> Option<String> {
    let plus = if c.eat("+") { "플러스 " } else { "" };
    let mut groups = vec![c.digits()?];
    let has_prefix = !plus.is_empty() || (groups[0].starts_with('0') && groups[0].len() > 1);
    let marks = if has_prefix { "-. " } else { "-" };
    let next = || c.attempt(|c| c.one_of(marks).and_then(|_| c.digits()));
    let most = if plus.is_empty() { 2 } else { 3 };
    groups.extend(std::iter::from_fn(next).take(most));
    let fits = match groups[..] {
        // "119에 신고하세요", but not "119명".
        [only] => {
            SHORT_NUMBERS.has(only) && c.sees(|c| c.loosely(|c| c.prefix_in(DIALLING)).is_some())
        }
        // "1588-1234", but not the ranges "1000-2000" and "1950-1953".
        [first, last] => {
            let is_year = first.len() == 4 && (first.starts_with("19") || first.starts_with("20"));
            let is_range = is_year || (first.ends_with("00") && last.ends_with("00"));
            matches!((first.len(), last.len()), (3 | 4, 4)) && !is_range
        }
        _ => true,
    };
    fits.then(|| {
        format!("{plus}{}", groups.into_iter().map(dialled).collect::<Vec<_>>().join(", "))
    })
}

/// "3:30", or a score such as "3:1".
fn clock(c: &mut Cursor) -> Option<String> {
    let first = c.integer(1..=3, 0..=999)?;
    c.expect(":")?;
    let Some(minute) = c.integer(2..=2, 0..=59).filter(|_| first <= 24) else {
        return Some(format!("{} 대 {}", sino(first), sino(c.integer(1..=3, 0..=999)?)));
    };
    let second = c.attempt(|c| c.expect(":").and_then(|()| c.integer(2..=2, 0..=59)));
    let mut words = hour(first.into()) + " 시";
    for (count, unit) in [(minute, "분"), (second.unwrap_or(0), "초")] {
        words.extend((count > 0).then(|| format!(" {} {unit}", sino(count))));
    }
    Some(words)
}

fn fraction(c: &mut Cursor) -> Option<String> {
    let (above, below) = vulgar_fraction(c).or_else(|| {
        let above = c.integer(1..=3, 1..=999)?;
        c.expect("/")?;
        Some((above, c.integer(1..=4, 2..=1000)?))
    })?;
    Some(format!("{}분의 {}", sino(below), sino(above)))
}

/// The forms whose words come in another order than their signs, and "5 - 3 = 2".
fn sum(c: &mut Cursor) -> Option<String> {
    let left = decimal(&Numeral::parse(c)?);
    let topic = if left.ends_with(ends_in_consonant) { "은" } else { "는" };
    let sign = c.loosely(|c| c.one_of("^<>≤≥=-−"))?;
    if sign == '=' {
        return Some(format!("{left}{topic}"));
    }
    let start = *c;
    let right = decimal(&c.loosely(Numeral::parse)?);
    let comparison = match sign {
        '^' => return Some(format!("{left}의 {right} 제곱")),
        '-' | '−' => {
            let is_sum = c.sees(|c| c.loosely(|c| c.one_of("=")).is_some());
            *c = start;
            return is_sum.then(|| format!("{left} 빼기"));
        }
        _ => SIGNS.iter().find(|(known, _)| known.starts_with(sign))?.1,
    };
    Some(format!("{left}{topic} {right}보다 {comparison}"))
}

fn sign(c: &mut Cursor) -> Option<String> {
    let numbered = |c: &mut Cursor| {
        c.expect("#")?;
        Some(decimal(&Numeral::parse(c)?) + " 번")
    };
    let about = |c: &mut Cursor| (c.eat("~") && c.at_digit()).then(|| "약".to_owned());
    c.attempt(numbered)
        .or_else(|| c.attempt(about))
        .or_else(|| SIGNS.iter().find(|(sign, _)| c.eat(sign)).map(|(_, name)| (*name).to_owned()))
}
