//! Telephone numbers and other codes in groups, digit by digit with a pause after each group.

use super::numbers::{cardinal, digits};
use crate::speakable::cursor::Cursor;

const MOST_GROUPS: usize = 6;

pub(super) fn number(c: &mut Cursor) -> Option<String> {
    let is_international = c.eat("+");
    let mut groups = Vec::new();
    let mut marks = String::new();
    let mut longest = None;
    while groups.len() < MOST_GROUPS {
        let Some(found) = c.attempt(|c| group(c, &mut marks, groups.is_empty())) else { break };
        groups.push(found);
        if is_number(&groups, &marks, is_international, *c) {
            longest = Some((groups.len(), *c));
        }
    }
    let (count, end) = longest?;
    *c = end;
    let spoken = groups[..count].iter().enumerate().map(|(place, group)| match group.parse() {
        Ok(code @ (800_u32 | 900)) if place < 2 && group.len() == 3 => cardinal(code),
        _ => digits(group),
    });
    let plus = if is_international { "plus " } else { "" };
    Some(format!("{plus}{}", spoken.collect::<Vec<_>>().join(", ")))
}

/// The next group of digits. Adds what led to it to `marks`, with "(" for one in brackets.
fn group<'a>(c: &mut Cursor<'a>, marks: &mut String, is_first: bool) -> Option<&'a str> {
    // After "555-0100", a space starts something else.
    let allowed = if marks.ends_with(['-', '.']) { "-‑." } else { "-‑. \u{A0}" };
    let mark = if is_first { None } else { c.one_of(allowed) };
    let is_bracketed = c.eat("(");
    let group = c.digits()?;
    if is_bracketed {
        c.expect(")")?;
    }
    marks.extend(mark.map(|mark| if mark == '‑' { '-' } else { mark }));
    marks.extend(is_bracketed.then_some('('));
    Some(group)
}

fn is_number(groups: &[&str], marks: &str, is_international: bool, after: Cursor) -> bool {
    let lengths: Vec<usize> = groups.iter().map(|group| group.len()).collect();
    let total: usize = lengths.iter().sum();
    let is_hyphenated = marks.chars().all(|mark| mark == '-');
    let is_decimal = marks == ".";
    let fits = match lengths[..] {
        _ if is_international => (8..=15).contains(&total) && !is_decimal,
        [3, 3, 4] | [1, 3, 3, 4] => true,
        // "500-1000" is a range, as is whatever has a unit.
        [3, 4] if is_hyphenated => {
            !groups.iter().all(|group| group.ends_with('0'))
                && !super::plain::counts_next_word(after)
                && !after.sees(super::measure::is_at_unit)
        }
        // "1-800-FLOWERS".
        [1, 3] if is_hyphenated => after.sees(|c| c.eat("-") && c.at(|c| c.is_ascii_uppercase())),
        [_, _, _, ..] if is_hyphenated => !after.sees(|c| c.loosely(|c| c.one_of("=")).is_some()),
        [2..=5, _, ..] => groups[0].starts_with('0') && (9..=12).contains(&total) && !is_decimal,
        _ => false,
    };
    fits && after.boundary().is_some()
}
