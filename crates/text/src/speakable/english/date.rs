//! Dates, decades, eras and quarters.

use super::abbreviation_dot;
use super::measure::is_at_unit;
use super::numbers::{cardinal, in_pairs, ordinal, ordinal_suffix, plural, two_digits};
use super::plain::{counts_next_word, is_whole};
use super::tables::calendar::{ALSO_WORDS, ERAS, MONTHS, WEEKDAYS};
use super::time::clock;
use crate::lexicon::{Words, starts_with_ignoring_case};
use crate::speakable::cursor::Cursor;

struct Month {
    name: &'static str,
    is_short: bool,
    /// "may" or "march" in lower case, which need a year to be taken for months.
    is_doubtful: bool,
}

/// "March 3", "Mar. 3rd, 2024", "March 3-5" or "March 2024".
pub(super) fn month_first(c: &mut Cursor) -> Option<String> {
    let month = month(c)?;
    let _ = month.is_short && c.eat(".");
    c.one_of(" -\u{A0}")?;
    if let Some(year) = c.attempt(year) {
        return Some(format!("{} {year}", month.name));
    }
    let first = day(c).filter(|_| stands_alone(*c))?;
    let last = c.attempt(|c| {
        c.dash()?;
        day(c).filter(|&last| last > first && stands_alone(*c) && !is_before_month(*c))
    });
    let last = last.map(|last| format!(" to {}", ordinal(last))).unwrap_or_default();
    let year = year_after(c, &month)?;
    Some(format!("{} {}{last}{year}", month.name, ordinal(first)))
}

/// "3 March", "the 3rd of March 2024", "3-5 March" or "03-Mar-2024".
pub(super) fn day_first(c: &mut Cursor) -> Option<String> {
    let article = article(c);
    let first = day(c)?;
    let last = c.attempt(|c| c.dash().and_then(|()| day(c)));
    let last = last.map(|last| format!(" to the {}", ordinal(last))).unwrap_or_default();
    c.one_of(" -\u{A0}")?;
    c.eat("of ");
    let month = month(c)?;
    if month.is_short {
        abbreviation_dot(c);
    }
    // In "Day 2 March 5", the month belongs to the number after it.
    if c.sees(|c| c.spaced(day).is_some() && stands_alone(*c)) {
        return None;
    }
    let year = year_after(c, &month)?;
    Some(format!("{article} {}{last} of {}{year}", ordinal(first), month.name))
}

/// "2024-03-05", "3/5/24" or "25.12.2024". The month is first unless it cannot be.
pub(super) fn numeric(c: &mut Cursor) -> Option<String> {
    let first = c.digits()?;
    let mark = c.one_of("-/.")?;
    let second = c.integer(1..=2, 1..=31)?;
    c.one_of("-/.").filter(|&again| again == mark)?;
    let third = c.digits()?;
    if c.sees(|c| c.one_of("-/.") == Some(mark) && c.at_digit()) {
        return None;
    }
    let start = first.parse::<u32>().ok()?;
    let end = third.parse::<u32>().ok()?;
    // Otherwise "3.11.12" is a version, and "5-10-15" a list.
    let is_padded = first.len() == 2 && (mark == '-' || start < 10);
    let (month, day, year) = match (first.len(), third.len()) {
        (4, 1 | 2) if (1000..3000).contains(&start) => (second, end, in_pairs(start)),
        (1 | 2, 4) if (1000..3000).contains(&end) => (start, second, in_pairs(end)),
        (1 | 2, 2) if mark == '/' || is_padded => (start, second, two_digits(end)),
        _ => return None,
    };
    let name = |month: u32| MONTHS.get((month as usize).checked_sub(1)?);
    match name(month) {
        Some(name) => (1..=31).contains(&day).then(|| format!("{name} {} {year}", ordinal(day))),
        None if first.len() <= 2 && (13..=31).contains(&month) => {
            Some(format!("the {} of {} {year}", ordinal(month), name(day)?))
        }
        None => None,
    }
}

/// "1980s", "'80s", and other numbers in the plural: "1s and 0s".
pub(super) fn decade(c: &mut Cursor) -> Option<String> {
    c.one_of("'’");
    let number = if c.eat("1,000") { 1000 } else { c.integer(1..=4, 0..=9999)? };
    let is_year = (1010..2100).contains(&number) && number.is_multiple_of(10);
    let _ = c.one_of("'’").is_some() || (is_year && c.space());
    c.word().filter(|&word| word == "s")?;
    let words = if matches!(number, 100 | 1000) { cardinal(number) } else { in_pairs(number) };
    Some(plural(
        words.strip_prefix("one ").filter(|_| number.is_multiple_of(100)).unwrap_or(&words),
    ))
}

/// "Mon-Fri", and a short weekday before a time or a date.
pub(super) fn weekdays(c: &mut Cursor) -> Option<String> {
    let start = *c;
    let first = weekday(c)?;
    if let Some(last) = c.attempt(|c| c.one_of("-–").and_then(|_| weekday(c))) {
        return Some(format!("{first} to {last}"));
    }
    // "The Sun," closes a clause, which must not wait.
    let written = c.since(start);
    let is_dated = written != first
        && c.sees(|c| {
            let _ = written != "Sun" && c.eat(",");
            c.spaced(|c| c.attempt(clock).or_else(|| month_first(c))).is_some()
        });
    is_dated.then(|| first.to_owned())
}

fn weekday(c: &mut Cursor) -> Option<&'static str> {
    let word = c.word().filter(|word| word.len() >= 3)?;
    WEEKDAYS.into_iter().find(|name| name.starts_with(word))
}

/// "340 A.D." or "44 BC".
pub(super) fn era(c: &mut Cursor) -> Option<String> {
    let year = c.integer(1..=4, 1..=9999)?;
    let written = c.loosely(|c| c.prefix_in(ERAS))?;
    c.boundary()?;
    if written.contains('.') {
        abbreviation_dot(c);
    }
    Some(format!("{} {}", in_pairs(year), written.replace('.', "")))
}

/// "3Q24".
pub(super) fn quarter(c: &mut Cursor) -> Option<String> {
    let article = article(c);
    let quarter = c.integer(1..=1, 1..=4)?;
    c.expect("Q")?;
    let year = c.integer(2..=2, 0..=99).map(two_digits).or_else(|| year(c))?;
    Some(format!("{article} {} quarter of {year}", ordinal(quarter)))
}

fn month(c: &mut Cursor) -> Option<Month> {
    let word = c.word().filter(|word| word.len() >= 3)?;
    let name = MONTHS.iter().find(|name| {
        let is_form = word.len() == 3 || word.len() == name.len() || Words("sept").has(word);
        is_form && starts_with_ignoring_case(name, word)
    })?;
    let is_doubtful = word.starts_with(char::is_lowercase) && ALSO_WORDS.has(word);
    Some(Month { name, is_short: word.len() < name.len(), is_doubtful })
}

fn is_before_month(mut c: Cursor) -> bool {
    c.spaced(month).is_some()
}

fn day(c: &mut Cursor) -> Option<u32> {
    let day = c.integer(1..=2, 1..=31)?;
    c.word_in(Words(ordinal_suffix(day)));
    c.boundary().map(|()| day)
}

fn year(c: &mut Cursor) -> Option<String> {
    c.integer(4..=4, 1000..=2999).filter(|_| stands_alone(*c)).map(in_pairs)
}

/// The year with what leads to it, or an empty string if the month needs none.
fn year_after(c: &mut Cursor, month: &Month) -> Option<String> {
    let found = c.attempt(|c| {
        let comma = if c.eat(",") { "," } else { "" };
        c.one_of(" -\u{A0}");
        Some(format!("{comma} {}", year(c)?))
    });
    found.or_else(|| (!month.is_doubtful).then(String::new))
}

/// Not so in "In March 20 people came", or "In May 5% left".
fn stands_alone(c: Cursor) -> bool {
    c.boundary().is_some() && is_whole(c) && !counts_next_word(c) && !c.sees(is_at_unit)
}

/// The "the" that the reading needs, which may have been written already.
fn article<'a>(c: &mut Cursor<'a>) -> &'a str {
    c.attempt(|c| c.word_in(Words("the")).filter(|_| c.space())).unwrap_or("the")
}
