//! BERT's tokenizer: the longest piece first.

use unicode_general_category::{GeneralCategory as Category, get_general_category};
use unicode_normalization::UnicodeNormalization;

use super::pieces::Pieces;
use crate::gguf::Gguf;

/// BERT calls any longer word unknown. In characters.
const LONGEST_WORD: usize = 100;

pub struct WordPiece {
    lowercase: bool,
    strip_accents: bool,
    unknown: u32,
}

impl WordPiece {
    pub fn load(gguf: &Gguf, unknown: u32) -> Self {
        let flag = |name| gguf.number(&format!("tokenizer.ggml.normalizer.{name}")).map(|n| n != 0);
        let lowercase = flag("lowercase").unwrap_or(true);
        Self { lowercase, strip_accents: flag("strip_accents").unwrap_or(lowercase), unknown }
    }

    /// `text` with spaces round whatever is a word by itself.
    pub fn normalize(&self, text: &str) -> String {
        let mut text: String = text.chars().filter(|&c| !is_invisible(c)).collect();
        if self.strip_accents {
            let is_accent = |c| get_general_category(c) == Category::NonspacingMark;
            text = text.nfd().filter(|&c| !is_accent(c)).collect();
        }
        let mut normal = String::with_capacity(text.len());
        for c in text.chars() {
            if is_punctuation(c) || is_ideograph(c) {
                normal.extend([' ', c, ' ']);
            } else if self.lowercase {
                normal.extend(c.to_lowercase());
            } else {
                normal.push(c);
            }
        }
        normal
    }

    /// `word` begins with [`super::WORD_START`]. If any part of it has no piece, it is all unknown.
    pub fn split(&self, mut word: &str, pieces: &Pieces) -> Vec<u32> {
        if word.chars().count() > 1 + LONGEST_WORD {
            return vec![self.unknown];
        }
        let mut tokens = Vec::new();
        while !word.is_empty() {
            let Some((length, id)) = pieces.starting(word).last() else {
                return vec![self.unknown];
            };
            tokens.push(id);
            word = &word[length..];
        }
        tokens
    }
}

fn is_invisible(c: char) -> bool {
    match get_general_category(c) {
        Category::Control => !matches!(c, '\t' | '\n' | '\r'),
        Category::Format | Category::PrivateUse => true,
        _ => c == char::REPLACEMENT_CHARACTER,
    }
}

/// To BERT, ASCII's symbols are punctuation too.
fn is_punctuation(c: char) -> bool {
    c.is_ascii_punctuation() || get_general_category(c).abbreviation().starts_with('P')
}

/// The blocks of CJK ideographs that there were when BERT was made.
fn is_ideograph(c: char) -> bool {
    matches!(
        u32::from(c),
        0x3400..=0x4DBF
            | 0x4E00..=0x9FFF
            | 0xF900..=0xFAFF
            | 0x2_0000..=0x2_A6DF
            | 0x2_A700..=0x2_CEAF
            | 0x2_F800..=0x2_FA1F
    )
}
