//! Times of day and stopwatch times.

use super::abbreviation_dot;
use super::numbers::{cardinal, two_digits};
use super::tables::calendar::ZONES;
use crate::lexicon::Words;
use crate::speakable::cursor::Cursor;

/// "8:05", "8 p.m.", "8.30pm EST" or "1:02:03".
pub(super) fn clock(c: &mut Cursor) -> Option<String> {
    let hour = c.integer(1..=2, 0..=24)?;
    let sixtieths =
        |c: &mut Cursor, marks| c.attempt(|c| Some((c.one_of(marks)?, c.integer(2..=2, 0..=59)?)));
    let minute = sixtieths(c, ":.");
    let second = sixtieths(c, ":");
    let half = c.loosely(half_of_day);
    if half.is_none() && !matches!(minute, Some((':', _))) {
        return None;
    }
    let mut words = match (minute.map_or(0, |(_, minute)| minute), second) {
        (minute, Some((_, second))) => {
            let [h, m, s] =
                [(hour, "hour"), (minute, "minute"), (second, "second")].map(|(n, unit)| {
                    format!("{} {unit}{}", cardinal(n), if n == 1 { "" } else { "s" })
                });
            format!("{h} {m} and {s}")
        }
        (0, _) if half.is_some() => cardinal(hour),
        (0, _) => {
            c.spaced(|c| c.prefix_in(Words("o'clock o’clock")));
            if hour % 24 == 0 { "midnight".into() } else { cardinal(hour) + " o'clock" }
        }
        (minute, _) => format!("{} {}", cardinal(hour), two_digits(minute)),
    };
    if let Some((half, _)) = half {
        words = format!("{words} {half}");
    }
    let is_dotted = half.is_some_and(|(_, is_dotted)| is_dotted);
    let zone = c.attempt(|c| {
        let _ = is_dotted && c.eat(".");
        c.loosely(zone)
    });
    match zone {
        Some(zone) => words = format!("{words} {zone}"),
        None if is_dotted => abbreviation_dot(c),
        None => {}
    }
    Some(words)
}

/// "9-5 pm", where only the end shows that the start is an hour.
pub(super) fn hours(c: &mut Cursor) -> Option<String> {
    let from = c.integer(1..=2, 1..=12)?;
    c.dash()?;
    Some(format!("{} to {}", cardinal(from), clock(c)?))
}

/// Capitals, which espeak-ng spells, and whether it was written with dots. Leaves the last dot.
fn half_of_day(c: &mut Cursor) -> Option<(&'static str, bool)> {
    let half = if matches!(c.one_of("apAP")?, 'a' | 'A') { "AM" } else { "PM" };
    let is_dotted = c.eat(".");
    c.one_of("mM")?;
    c.boundary()?;
    Some((half, is_dotted))
}

fn zone(c: &mut Cursor) -> Option<String> {
    let mut name = c.word()?.to_ascii_uppercase();
    if name.len() == 1 {
        for _ in 0..2 {
            c.expect(".")?;
            name.push_str(&c.word()?.to_ascii_uppercase());
        }
        abbreviation_dot(c);
    }
    ZONES.has(&name).then_some(name)
}
