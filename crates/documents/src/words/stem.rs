//! Takes the endings off words. A stem need not be a word: it only has to match its other forms.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

use super::lists::KOREAN_ENDINGS;

/// Snowball's stem, without accents or a final "e", which Snowball leaves on "buses".
pub(crate) fn english(word: &str) -> String {
    let plain: String = word.nfd().filter(|c| !matches!(c, '\u{300}'..='\u{36F}')).nfc().collect();
    let stem = Stemmer::create(Algorithm::English).stem(&plain);
    stem.strip_suffix('e').filter(|stem| stem.len() >= 3).unwrap_or(&stem).to_owned()
}

/// Without one particle or ending.
pub(super) fn korean(word: &str) -> &str {
    let mut stems = KOREAN_ENDINGS.split(' ').filter_map(|ending| word.strip_suffix(ending));
    stems.find(|stem| !stem.is_empty()).unwrap_or(word)
}
