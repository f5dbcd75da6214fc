//! Word lists, and facts about characters that several modules share.

/// Lower-case words separated by white space, which keeps long lists compact in the source.
#[derive(Clone, Copy)]
pub(crate) struct Words(pub &'static str);

impl Words {
    /// Ignores ASCII case.
    pub fn has(self, word: &str) -> bool {
        self.iter().any(|entry| entry.eq_ignore_ascii_case(word))
    }

    /// Whether more letters could make `start` one of the words.
    pub fn could_have(self, start: &str) -> bool {
        self.iter().any(|entry| starts_with_ignoring_case(entry, start))
    }

    pub fn position(self, word: &str) -> Option<usize> {
        self.iter().position(|entry| entry.eq_ignore_ascii_case(word))
    }

    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_ascii_whitespace()
    }
}

/// Closing quotes and brackets.
pub(crate) const CLOSERS: &[char] =
    &['"', '\'', '”', '’', '»', ')', ']', '」', '』', '）', '》', '〉', '】', '｣'];

/// Sounds of hesitation, which carry no request.
pub(crate) const FILLERS: Words =
    Words("um umm uh uhh uhm erm er hm hmm hmmm mm mmm ah ahh eh euh äh ähm ehm эм 嗯 呃");

pub(crate) fn starts_with_ignoring_case(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}

/// Han and kana: written without spaces, at about a syllable a character.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{3134F}')
}

/// Marks that reorder or hide text without showing themselves.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{AD}' | '\u{61C}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}' | '\u{FEFF}' | '\u{FFF9}'..='\u{FFFB}' | '\u{E0000}'..='\u{E007F}')
}

pub(crate) fn has_words(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

/// Letters and digits, with the accents and signs that Unicode does not call letters.
pub(crate) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c)
}
