//! The vocabulary, as a sorted list, which is searched like a trie and is far smaller.

use std::ops::Range;

use crate::error::BertError;
use crate::gguf::Gguf;

/// llama.cpp's `llama_token_type`, for the two that text may spell.
const NORMAL: i32 = 1;
const USER_DEFINED: i32 = 4;

struct Piece {
    span: Range<u32>,
    id: u32,
}

impl Piece {
    fn text<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.span.start as usize..self.span.end as usize]
    }
}

pub struct Pieces {
    bytes: Vec<u8>,
    /// Those that text may spell, by their bytes.
    sorted: Vec<Piece>,
    /// Counts the special tokens too.
    pub vocabulary_size: usize,
}

impl Pieces {
    pub fn load(gguf: &Gguf) -> Result<Self, BertError> {
        const TOKENS: &str = "tokenizer.ggml.tokens";
        let tokens = gguf.strings(TOKENS).ok_or_else(|| BertError::invalid(TOKENS))?;
        let types = gguf.bytes("tokenizer.ggml.token_type").unwrap_or_default().as_chunks().0;
        let is_text = |piece: &Piece| {
            let kind =
                types.get(piece.id as usize).map_or(NORMAL, |kind| i32::from_le_bytes(*kind));
            matches!(kind, NORMAL | USER_DEFINED)
        };
        let bytes = tokens.bytes.clone();
        let all = tokens.spans.iter().cloned().zip(0..).map(|(span, id)| Piece { span, id });
        let mut sorted: Vec<_> = all.filter(is_text).collect();
        sorted.sort_unstable_by_key(|piece| (piece.text(&bytes), piece.id));
        Ok(Self { bytes, sorted, vocabulary_size: tokens.spans.len() })
    }

    /// The length and id of each piece that `text` starts with, shortest first.
    pub fn starting(&self, text: &str) -> impl Iterator<Item = (usize, u32)> {
        let mut candidates = &self.sorted[..];
        let narrow = move |(index, byte)| {
            // The candidates agree with the text before `index`, so they are in order of this byte.
            let next = |piece: &Piece| piece.text(&self.bytes).get(index).copied();
            candidates =
                &candidates[candidates.partition_point(|piece| next(piece) < Some(byte))..];
            candidates =
                &candidates[..candidates.partition_point(|piece| next(piece) == Some(byte))];
            candidates.first().map(|shortest| (index + 1, shortest))
        };
        (text.bytes().enumerate().map_while(narrow))
            .filter(|(length, piece)| piece.span.len() == *length && text.is_char_boundary(*length))
            .map(|(length, piece)| (length, piece.id))
    }
}
