//! The vectors that stand for words and positions, which are the encoder's input.

use std::fs::File;

use crate::error::BertError;
use crate::gguf::{Gguf, StoredTensor};

pub struct Tables {
    file: File,
    /// Left on disk: it is most of a multilingual model, and a text needs a few of its rows. It is
    /// read and not mapped, so a file that shrinks is an error and not a signal.
    words: StoredTensor,
    /// Each with the vector for "first sentence" added.
    positions: Vec<f32>,
}

impl Tables {
    /// For a vocabulary of `words`, and texts of up to `longest` tokens.
    pub fn load(gguf: &Gguf, words: usize, longest: usize) -> Result<Self, BertError> {
        let width = gguf.size("bert.embedding_length")?;
        let mut positions = gguf
            .tensor("position_embd.weight", [width, gguf.size("bert.context_length")?])?
            .floats(&gguf.file, 0..longest)?;
        if gguf.has_tensor("token_types.weight") {
            let first_sentence = gguf
                .tensor(
                    "token_types.weight",
                    [width, gguf.size("tokenizer.ggml.token_type_count")?],
                )?
                .floats(&gguf.file, 0..1)?;
            for position in positions.chunks_mut(width) {
                add(position, &first_sentence);
            }
        }
        let words = gguf.tensor("token_embd.weight", [width, words])?;
        Ok(Self { file: gguf.file.try_clone()?, words, positions })
    }

    /// A row for each of `tokens`.
    pub fn look_up(&self, tokens: &[u32]) -> Result<Vec<f32>, BertError> {
        let mut rows = Vec::with_capacity(tokens.len() * self.words.shape[0]);
        for &token in tokens {
            rows.extend(self.words.floats(&self.file, token as usize..token as usize + 1)?);
        }
        add(&mut rows, &self.positions);
        Ok(rows)
    }
}

pub fn add(totals: &mut [f32], values: &[f32]) {
    totals.iter_mut().zip(values).for_each(|(total, value)| *total += value);
}
