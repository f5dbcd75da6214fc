//! SentencePiece's Unigram tokenizer, as XLM-R uses it: the likeliest split of each word.

use super::character_map::CharacterMap;
use super::pieces::Pieces;
use crate::error::BertError;
use crate::gguf::Gguf;

/// How far SentencePiece scores an unknown character below the rarest piece.
const UNKNOWN_PENALTY: f32 = 10.0;

pub struct Unigram {
    map: CharacterMap,
    /// Log-probabilities, by id.
    scores: Vec<f32>,
    unknown: u32,
}

/// The last piece of the best split of a word up to some byte.
#[derive(Clone, Copy)]
struct LatticeNode {
    start: usize,
    id: u32,
    total: f64,
}

impl Unigram {
    pub fn load(gguf: &Gguf, pieces: &Pieces, unknown: u32) -> Result<Self, BertError> {
        const SCORES: &str = "tokenizer.ggml.scores";
        const MAP: &str = "tokenizer.ggml.precompiled_charsmap";
        if gguf.number("tokenizer.ggml.add_space_prefix") == Some(0) {
            return Err(BertError::WrongKind("its tokenizer does not mark the first word"));
        }
        let scores = gguf.bytes(SCORES).unwrap_or_default().as_chunks().0;
        let mut scores: Vec<_> = scores.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
        if scores.len() != pieces.vocabulary_size {
            return Err(BertError::invalid(SCORES));
        }
        scores[unknown as usize] = scores.iter().copied().fold(0.0, f32::min) - UNKNOWN_PENALTY;
        let map = gguf.bytes(MAP).map_or(Some(CharacterMap::default()), CharacterMap::parse);
        Ok(Self { map: map.ok_or_else(|| BertError::invalid(MAP))?, scores, unknown })
    }

    pub fn normalize(&self, text: &str) -> String {
        self.map.apply(text)
    }

    /// `word` begins with [`super::WORD_START`]. A run of characters with no piece is one unknown.
    pub fn split(&self, word: &str, pieces: &Pieces) -> Vec<u32> {
        let mut best: Vec<Option<LatticeNode>> = vec![None; word.len() + 1];
        for (start, character) in word.char_indices() {
            let before = best[start].map_or(0.0, |node| node.total);
            let unknown = (character.len_utf8(), self.unknown);
            for (length, id) in pieces.starting(&word[start..]).chain([unknown]) {
                let total = before + f64::from(self.scores[id as usize]);
                if best[start + length].is_none_or(|rival| total > rival.total) {
                    best[start + length] = Some(LatticeNode { start, id, total });
                }
            }
        }
        let nodes = std::iter::successors(best[word.len()], |node| best[node.start]);
        let mut tokens: Vec<_> = nodes.map(|node| node.id).collect();
        tokens.reverse();
        tokens.dedup_by(|a, b| a == b && *a == self.unknown);
        tokens
    }
}
