//! English, in American usage: "one hundred five", "meters", and the month first in "3/4/2025".

mod address;
mod amount;
mod arithmetic;
mod date;
mod label;
mod measure;
mod money;
mod numbers;
mod phone;
mod plain;
mod symbols;
mod tables;
mod time;

use super::cursor::Cursor;
use crate::lexicon::Words;
use tables::calendar::AFTER_TIMES;

type Rule = fn(&mut Cursor) -> Option<String>;

/// Rules that start at a digit or a sign. The first that fits wins, so the strictest come first.
const FROM_NUMBER: &[Rule] = &[
    date::numeric,
    phone::number,
    plain::dotted,
    |c| ranged(c, time::clock),
    time::hours,
    |c| ranged(c, date::day_first),
    date::quarter,
    address::street,
    |c| ranged(c, money::plural),
    |c| ranged(c, date::decade),
    |c| ranged(c, date::era),
    plain::idiom,
    arithmetic::expression,
    |c| ranged(c, measure::plural),
    |c| ranged(c, plain::ordinal),
    plain::ratio,
    plain::range,
    plain::number,
];

/// Rules that start at a word. Each gives up within a letter or two of an unrelated next word.
const FROM_WORD: &[Rule] = &[
    |c| ranged(c, date::month_first),
    |c| ranged(c, date::day_first),
    date::quarter,
    date::weekdays,
    after_article,
    money::plural,
    address::state_and_zip,
    label::numbered,
    label::roman,
    label::lone_roman,
    symbols::sharp,
];

pub(super) fn read(c: &mut Cursor, before: Option<char>) -> Option<String> {
    let first = c.peek()?;
    let in_word = before.is_some_and(|c| c.is_ascii_alphanumeric() || c.is_lowercase());
    let rules: &[Rule] = match first {
        ' ' => &[],
        'a'..='z' | 'A'..='Z' if in_word => &[],
        'a'..='z' | 'A'..='Z' => FROM_WORD,
        '0'..='9' if in_word => &[plain::in_name],
        // A hyphen, a full stop or an apostrophe, where elsewhere it would start a number.
        '-' | '–' | '.' | '\'' | '’' if in_word || before.is_some_and(ends_operand) => &[],
        '0'..='9' | '-' | '–' | '−' | '+' | '.' | '(' | '\'' | '’' | '¼'..='¾' | '⅓'..='⅞' => {
            FROM_NUMBER
        }
        'Ⅰ'..='ⅿ' => &[label::roman_sign],
        _ => &[|c| ranged(c, money::plural)],
    };
    rules.iter().find_map(|rule| c.attempt(rule)).or_else(|| symbols::sign(c, before))
}

fn ends_operand(c: char) -> bool {
    c.is_alphanumeric() || ".-%°)".contains(c)
}

/// `rule` once, or at both ends of a range.
fn ranged(c: &mut Cursor, rule: Rule) -> Option<String> {
    let from = rule(c)?;
    Some(match c.attempt(|c| c.dash().and_then(|()| rule(c))) {
        Some(to) => format!("{from} to {to}"),
        None => from,
    })
}

/// "A five dollar bill", "a ten kilometer run".
fn after_article(c: &mut Cursor) -> Option<String> {
    let article = c.word_in(Words("a an"))?;
    let quantity = c.spaced(|c| {
        c.at(|c| !c.is_alphabetic()).then_some(())?;
        c.attempt(money::singular).or_else(|| measure::singular(c))
    })?;
    c.sees(|c| c.dash().is_none()).then(|| format!("{article} {quantity}"))
}

/// Takes the dot of an abbreviation, unless it also ends the sentence.
fn abbreviation_dot(c: &mut Cursor) {
    let taken = c.attempt(|c| {
        c.expect(".")?;
        let goes_on = c.sees(|c| {
            c.one_of(",;:!?-–/").is_some()
                || (c.one_of(")").is_some() && c.one_of(".,").is_some())
                || (c.space()
                    && (c.at(|c| c.is_lowercase() || c.is_ascii_digit() || "(-–&".contains(c))
                        || c.word_in(AFTER_TIMES).is_some()))
        });
        goes_on.then_some(())
    });
    if taken.is_none() && c.at(|c| c == '.') {
        c.share_dot();
    }
}
