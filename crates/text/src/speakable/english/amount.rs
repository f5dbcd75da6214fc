//! How much of something there is: "-2", "3.5 million", "1 1/2".

use super::numbers::{cardinal, decimal, fraction};
use super::tables::numbers::{DENOMINATORS, SCALE_WORDS};
use crate::lexicon::Words;
use crate::speakable::cursor::Cursor;
use crate::speakable::numeral::{Numeral, vulgar_fraction};

pub(super) struct Amount {
    pub words: String,
    pub size: Size,
}

/// What decides the form of the noun that follows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Size {
    Fraction,
    One,
    Other,
}

pub(super) fn amount(c: &mut Cursor) -> Option<Amount> {
    c.attempt(|c| {
        let sign = sign(c);
        let (mut words, mut size) = unsigned(c)?;
        let short = |c: &mut Cursor| match c.word()? {
            // "Seat 12B" and "3M tape" are whole.
            "M" if words.contains("point") => Some("million"),
            "B" if words.contains("point") => Some("billion"),
            "bn" => Some("billion"),
            _ => None,
        };
        if let Some(scale) = c.spaced(|c| c.word_in(SCALE_WORDS)).or_else(|| c.attempt(short)) {
            words = format!("{words} {scale}");
            size = Size::Other;
        }
        Some(Amount { words: format!("{sign}{words}"), size })
    })
}

/// With its trailing space, or empty.
pub(super) fn sign(c: &mut Cursor) -> &'static str {
    match c.one_of("-−–+") {
        Some('+') => "plus ",
        Some(_) => "minus ",
        None => "",
    }
}

fn unsigned(c: &mut Cursor) -> Option<(String, Size)> {
    if let Some((above, below)) = c.attempt(proper_fraction) {
        return Some((fraction(above, below), Size::Fraction));
    }
    let numeral = Numeral::parse(c)?;
    let mixed = c.attempt(|c| {
        let whole = numeral.integer()?;
        c.one_of(" -\u{A0}");
        let part = match proper_fraction(c)? {
            (1, 8) => "an eighth".to_owned(),
            (1, below) => fraction(1, below).replacen("one", "a", 1),
            (above, below) => fraction(above, below),
        };
        Some(format!("{} and {part}", cardinal(whole)))
    });
    let is_one = mixed.is_none() && numeral.integer() == Some(1);
    Some((mixed.unwrap_or_else(|| decimal(&numeral)), if is_one { Size::One } else { Size::Other }))
}

fn proper_fraction(c: &mut Cursor) -> Option<(u32, u32)> {
    vulgar_fraction(c).or_else(|| {
        let above = c.integer(1..=3, 1..=999)?;
        c.one_of("/⁄")?;
        let below = c.integer(1..=4, above + 1..=1000).filter(|n| DENOMINATORS.contains(n))?;
        c.word_in(Words("th ths rd rds nd nds"));
        (!c.sees(|c| c.one_of("./").is_some() && c.at_digit())).then_some((above, below))
    })
}
