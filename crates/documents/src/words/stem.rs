//! Takes the endings off words. A stem need not be a word: it only has to match its other forms.

use unicode_normalization::UnicodeNormalization;

use super::lists::KOREAN_ENDINGS;

/// Without accents, plural, "-ing", "-ed" or a final "e".
pub(crate) fn english(word: &str) -> String {
    let plain: String = match word.is_ascii() {
        true => word.into(),
        false => word.nfd().filter(|c| !matches!(c, '\u{300}'..='\u{36F}')).nfc().collect(),
    };
    let mut stem = &plain[..];
    if !["ss", "us", "is"].iter().any(|ending| stem.ends_with(ending)) {
        stem = without(stem, "s");
    }
    if !stem.ends_with("eed") {
        stem = without(without(stem, "ing"), "ed");
    }
    stem = without(stem, "e");
    match stem.as_bytes() {
        [_, _, .., a, b] if a == b && a.is_ascii_alphabetic() => stem[..stem.len() - 1].to_owned(),
        [_, _, .., b'y'] => format!("{}i", &stem[..stem.len() - 1]),
        _ => stem.to_owned(),
    }
}

/// `word` without `ending`, if a syllable of three letters is left.
fn without<'a>(word: &'a str, ending: &str) -> &'a str {
    let is_syllable =
        |stem: &&str| stem.len() >= 3 && stem.contains(['a', 'e', 'i', 'o', 'u', 'y']);
    word.strip_suffix(ending).filter(is_syllable).unwrap_or(word)
}

/// Without one particle or ending.
pub(super) fn korean(word: &str) -> &str {
    let mut stems = KOREAN_ENDINGS.split(' ').filter_map(|ending| word.strip_suffix(ending));
    stems.find(|stem| !stem.is_empty()).unwrap_or(word)
}
