//! Finds where sentences end in text that is still arriving.
//!
//! Text here has single spaces between words. A verdict of `None` means "too early to tell".

use super::abbreviations::{Abbreviation, abbreviation};
use super::east_asian::{continues_quotation, is_east_asian};
use crate::lexicon::{CLOSERS, Words};

const OPENERS: &[char] = &['"', '\'', '“', '‘', '„', '«', '(', '[', '¿', '¡'];
const BULLETS: &[char] = &['•', '⁃', '‣'];

/// Terminators with no other use, which need no space after them.
pub(super) const FULL_STOPS: &[char] = &['。', '！', '？', '｡', '।', '॥', '؟', '۔', '።'];

/// Capitalised after an abbreviation, these start a sentence. Other words are taken for names.
const STARTERS: Words = Words(
    "i you he she it we they there here this that these those the a an my your his her its our \
     their what when where which who why how is are was were do does did can could would should \
     shall have has had and but or so yet if then however also although because after before as \
     at in on for from with to by since while please let just now yes no not some many most \
     all each both come take make try see be add use call bring enjoy remember anything",
);

/// German writes ordinals with a full stop, after one of these: "am 3. Oktober".
const BEFORE_ORDINALS: Words = Words("am im vom zum zur beim der den dem des das");

/// Splits plain text into sentences with the reply stream's detector, one character at a time.
pub fn sentences(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut held = String::new();
    for c in text.split_whitespace().flat_map(|word| word.chars().chain([' '])) {
        held.push(c);
        while let Some(end) = sentence_ends(&held).min() {
            found.push(held[..end].to_owned());
            held = held[end..].trim_start().to_owned();
        }
    }
    found.extend(Some(held.trim().to_owned()).filter(|rest| !rest.is_empty()));
    found
}

/// A space, with the text around it.
pub(super) struct Gap<'a> {
    pub before: &'a str,
    /// The last word of `before`.
    pub word: &'a str,
    pub after: &'a str,
}

pub(super) fn gaps(text: &str) -> impl DoubleEndedIterator<Item = Gap<'_>> {
    text.match_indices(' ').map(|(at, _)| Gap {
        before: &text[..at],
        word: last_word(&text[..at]),
        after: &text[at + 1..],
    })
}

pub(super) fn last_word(text: &str) -> &str {
    text.rsplit(' ').next().unwrap_or(text)
}

/// Byte offsets at which a sentence of `text` is known to end, in no particular order.
pub(super) fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    let item = list_marker(text.trim_start_matches(BULLETS).trim_start());
    gaps(text)
        .filter(move |gap| starts_next_item(gap, item) || ends_sentence(gap) == Some(true))
        .map(|gap| gap.before.len())
        .chain(unspaced_ends(text))
}

/// The ends that no space follows. A Latin mark counts between East Asian characters.
fn unspaced_ends(text: &str) -> impl Iterator<Item = usize> {
    let is_stop = |c| FULL_STOPS.contains(&c) || matches!(c, '.' | '．' | '!' | '?');
    text.match_indices(is_stop).filter_map(move |(at, mark)| {
        let end = at + text[at..].find(|c| !is_stop(c) && !CLOSERS.contains(&c))?;
        let (before, after) = text.split_at(end);
        let is_between = text[..at].ends_with(is_east_asian)
            && after.starts_with(is_east_asian)
            && !before.ends_with("..");
        let is_quoted = before.ends_with(CLOSERS) && continues_quotation(after);
        ((mark.starts_with(FULL_STOPS) || is_between) && !is_quoted).then_some(end)
    })
}

pub(super) fn ends_sentence(gap: &Gap) -> Option<bool> {
    let word = gap.word.trim_end_matches(CLOSERS);
    if !word.ends_with(['.', '!', '?', '…']) || is_only_marker(gap.before) {
        return Some(false);
    }
    let stem = word.strip_suffix('.');
    let kind = stem.and_then(abbreviation);
    if kind == Some(Abbreviation::Leading) || is_ordinal(gap) || word.starts_with("[.") {
        return Some(false);
    }
    let after = gap.after.trim_start_matches(OPENERS);
    let next = after.chars().next()?;
    if next.is_lowercase() || matches!(next, '.' | ',' | ';') {
        return Some(false);
    }
    match kind {
        Some(Abbreviation::Trailing) => next_word_in(after, STARTERS),
        Some(Abbreviation::BeforeNumber) => Some(!next.is_ascii_digit()),
        // "I" is capitalised anywhere, so it does not show that a trailing-off sentence is over.
        _ if ends_in_ellipsis(gap.before) => next_word_in(after, Words("i")).map(|is_i| !is_i),
        _ => Some(true),
    }
}

/// Whether `text` opens with one of `words`, decided at the first letter that can tell.
pub(super) fn next_word_in(text: &str, words: Words) -> Option<bool> {
    let Some(end) = text.find(|c: char| !c.is_alphabetic()) else {
        return (!words.could_have(text)).then_some(false);
    };
    let is_initial = end == 1 && text[end..].starts_with('.');
    Some(!is_initial && words.has(&text[..end]))
}

/// Three dots, spaced or not. A fourth is a full stop.
fn ends_in_ellipsis(text: &str) -> bool {
    let tail = &text[text.trim_end_matches(['.', ' ']).len()..];
    text.ends_with('…') || tail.matches('.').count() == 3
}

fn is_ordinal(gap: &Gap) -> bool {
    let previous = gap.before.rsplit(' ').nth(1).unwrap_or_default();
    gap.word.strip_suffix('.').is_some_and(|n| n.parse::<u8>().is_ok())
        && BEFORE_ORDINALS.has(previous)
}

/// A list item's place in its sequence, and the punctuation after it.
type Marker<'a> = (u32, &'a str);

/// Beyond any two-digit number, so that letters and numbers never continue each other.
const FIRST_LETTER_PLACE: u32 = 1000;

/// Reads "2.", "2)", "2.)" or "b." from the start of `text`.
fn list_marker(text: &str) -> Option<Marker<'_>> {
    let word = text.split(' ').next()?;
    let (label, punctuation) = word.split_at(word.find(['.', ')'])?);
    let place = match label.as_bytes() {
        [letter @ b'a'..=b'z'] => FIRST_LETTER_PLACE + u32::from(letter - b'a'),
        [b'0'..=b'9'] | [b'0'..=b'9', _] => label.parse().ok()?,
        _ => return None,
    };
    matches!(punctuation, "." | ")" | ".)").then_some((place, punctuation))
}

fn is_only_marker(text: &str) -> bool {
    let text = text.trim_start_matches(BULLETS).trim_start();
    !text.contains(' ') && list_marker(text).is_some()
}

/// Lists that run on within a line: "a) rinse b) dry".
fn starts_next_item(gap: &Gap, item: Option<Marker>) -> bool {
    let follows = |(place, punctuation): Marker| {
        gap.after.contains(' ') && list_marker(gap.after) == Some((place + 1, punctuation))
    };
    gap.after.starts_with(BULLETS) || item.is_some_and(follows)
}
