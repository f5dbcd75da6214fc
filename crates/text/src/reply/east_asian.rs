//! Where Chinese, Japanese and Korean can be cut, with no space or capital letter to show it.

use crate::hangul::is_hangul;
use crate::lexicon::{Words, is_unspaced};

const QUOTES: &[(char, char)] =
    &[('「', '」'), ('『', '』'), ('（', '）'), ('“', '”'), ('《', '》'), ('【', '】')];

/// Between two words in kanji or katakana, these end a Japanese phrase.
const PARTICLES: &[char] = &['は', 'が', 'を', 'に', 'で', 'へ'];

/// These open a Chinese clause, with or without a comma.
const CONJUNCTIONS: Words =
    Words("但是 可是 因为 因為 所以 因此 而且 并且 並且 然后 然後 如果 或者 以及");

/// After a closing quote, these carry the Japanese or Korean sentence on: 「はい。」と答えた.
const QUOTATIVES: &[char] = &['と', 'っ', '라', '고', '하'];

/// Korean words that lean on the next: determiners, numerals, negatives and halves of the day.
pub(super) const LEANING_WORDS: Words =
    Words("이 그 저 제 내 첫 한 두 세 네 몇 약 총 안 못 더 가장 오전 오후 영하 섭씨");

pub(super) fn is_east_asian(c: char) -> bool {
    is_unspaced(c) || is_hangul(c)
}

/// Whether a closing quote is still to come, which belongs with the mark before it.
pub(super) fn is_in_quotes(text: &str) -> bool {
    text.contains(is_east_asian)
        && QUOTES.iter().any(|&(opener, closer)| text.rfind(opener) > text.rfind(closer))
}

pub(super) fn continues_quotation(after: &str) -> bool {
    after.starts_with(QUOTATIVES)
}

/// Byte offsets of the phrase boundaries that have about `words` words before them.
pub(super) fn phrase_ends(text: &str, words: usize) -> impl Iterator<Item = usize> {
    const CHARACTERS_A_WORD: usize = 2;
    let is_content = |c: char| is_unspaced(c) && !matches!(c, 'ぁ'..='ゟ');
    let characters = text.char_indices().filter(|&(_, c)| is_unspaced(c));
    characters.skip(words.saturating_mul(CHARACTERS_A_WORD)).map(|(at, _)| at).filter(move |&at| {
        let (before, after) = text.split_at(at);
        let after_particle =
            before.strip_suffix(PARTICLES).is_some_and(|stem| stem.ends_with(is_content));
        (after_particle && after.starts_with(is_content))
            || (before.ends_with(is_unspaced) && CONJUNCTIONS.iter().any(|c| after.starts_with(c)))
    })
}
