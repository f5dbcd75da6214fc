//! The part of a running transcript that has stopped changing.

use crate::lexicon::{is_in_word, is_unspaced};

/// The leading whole words of `later` on which it agrees with `earlier`.
///
/// Case and the punctuation around words are ignored, since Whisper revises both as it hears more.
/// The result stops at the last agreed word, before any punctuation after it.
pub fn stable_prefix<'a>(earlier: &str, later: &'a str) -> &'a str {
    let agreed = words(earlier)
        .zip(words(later))
        .take_while(|((old, _), (new, _))| old == new)
        .last()
        .map_or(0, |(_, (_, end))| end);
    later[..agreed].trim_start()
}

/// Each word in lower case, with the byte offset of its end.
fn words(text: &str) -> impl Iterator<Item = (String, usize)> {
    let is_edge = |c: char| !is_in_word(c);
    text.split_inclusive(|c: char| c.is_whitespace() || is_unspaced(c))
        .scan(0, move |offset, piece| {
            let word = piece.trim_end_matches(is_edge);
            let end = *offset + word.len();
            *offset += piece.len();
            Some((word.trim_start_matches(is_edge).to_lowercase(), end))
        })
        .filter(|(word, _)| !word.is_empty())
}
