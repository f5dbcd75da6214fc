//! Finds places inside a sentence where speech can be cut without harm.

use super::abbreviations::abbreviation;
use super::east_asian::{self, is_east_asian, is_in_quotes};
use super::sentence::{FULL_STOPS, Gap, ends_sentence, gaps, last_word, next_word_in};
use crate::lexicon::{CLOSERS, Words, has_words};

const CLAUSE_MARKS: &[char] = &[',', ';', ':', '!', '?', '…'];

/// Clause marks that need no space after them.
const UNSPACED_MARKS: &[char] = &['，', '、', '；', '：', '—', '،'];

/// Words that often are, or end, a short answer and never run on into ".com" or ".js".
const CLOSING_WORDS: Words = Words(
    "yes yeah okay ok sure certainly absolutely course right correct done sorry thanks hello hi \
     goodbye bye welcome problem alright",
);

const URL_SCHEMES: Words = Words("http https ftp file mailto");

const NUMBER_WORDS: Words = Words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
     sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety \
     hundred thousand million billion trillion",
);

const TITLES_IN_FULL: Words = Words("mr mrs ms dr prof st mt miss sir");

/// Unstressed words that lean on the next. A voice that ends on one stresses it, and listeners
/// then hear another word: "what is there" for "what is the".
const LEANING_WORDS: Words = Words(
    "a an the to of for at from by with in into as than and or but if my your our their his its i",
);

/// Whether the last character of `text` closes a clause, whatever comes next. This saves the
/// first chunk the token that would only have confirmed it.
pub(super) fn closes_clause(text: &str) -> bool {
    let Some(mark) = text.chars().next_back() else { return false };
    let stem = last_word(&text[..text.len() - mark.len_utf8()]);
    let in_number_or_address = stem.ends_with(char::is_numeric) || stem.contains('/');
    match mark {
        _ if is_in_quotes(text) => false,
        _ if FULL_STOPS.contains(&mark) => true,
        '.' => CLOSING_WORDS.has(stem) || stem.ends_with(is_east_asian),
        ':' if URL_SCHEMES.has(stem) => false,
        '!' | '?' | ';' => !stem.contains('/'),
        _ => {
            (CLAUSE_MARKS.contains(&mark) || UNSPACED_MARKS.contains(&mark))
                && !in_number_or_address
        }
    }
}

/// Whether `text` ends in a plain word and a full stop, which nearly always ends a sentence.
pub(super) fn ends_in_full_stop(text: &str) -> bool {
    let stem = last_word(text).trim_end_matches(CLOSERS).strip_suffix('.');
    stem.is_some_and(|stem| stem.ends_with(char::is_alphabetic) && abbreviation(stem).is_none())
}

/// Byte offsets at which a clause of `text` is known to end, in no particular order.
pub(super) fn clause_ends(text: &str) -> impl Iterator<Item = usize> {
    let spaced = gaps(text)
        .filter(|gap| {
            gap.word.trim_end_matches(CLOSERS).ends_with(CLAUSE_MARKS)
                || ends_in_full_stop(gap.before)
        })
        .map(|gap| gap.before.len());
    let is_mark = |c| UNSPACED_MARKS.contains(&c) || c == ',';
    let unspaced = text.match_indices(is_mark).filter_map(|(at, mark)| {
        let rest = &text[at + mark.len()..];
        // A straight quote may as well be opening.
        let after = rest.trim_start_matches(|c: char| CLOSERS.contains(&c) && !c.is_ascii());
        let is_known = match mark {
            "," => text[..at].ends_with(is_east_asian) && after.starts_with(is_east_asian),
            _ => {
                closes_clause(&text[..at + mark.len()])
                    || after.starts_with(|c: char| !c.is_numeric())
            }
        };
        is_known.then_some(text.len() - after.len())
    });
    spaced.chain(unspaced)
}

/// Whether a cut here is known to part neither a number, nor a title and its name, nor a weak
/// word and the one that it leans on.
pub(super) fn is_safe_cut(gap: &Gap) -> bool {
    let word = gap.word.trim_start_matches(|c: char| !c.is_alphanumeric());
    let leans = LEANING_WORDS.has(word) || east_asian::LEANING_WORDS.has(word);
    if !has_words(word) || TITLES_IN_FULL.has(word) || leans {
        return false;
    }
    if word.ends_with('.') && !ends_in_full_stop(word) {
        return ends_sentence(gap) == Some(true);
    }
    let last_part = word.rsplit('-').next().unwrap_or(word);
    if word.ends_with(char::is_numeric) || NUMBER_WORDS.has(last_part) {
        // "12 000", "1 ½", "20 %", "3 million" and "twenty five".
        return !gap.after.starts_with(|c: char| c.is_numeric() || c == '%')
            && next_word_in(gap.after, NUMBER_WORDS) == Some(false);
    }
    true
}
