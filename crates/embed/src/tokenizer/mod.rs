//! Text to token ids. Text never becomes a special token, whatever it spells.

mod character_map;
mod pieces;
#[cfg(test)]
mod tests;
mod unigram;
mod word_piece;

use self::pieces::Pieces;
use self::unigram::Unigram;
use self::word_piece::WordPiece;
use crate::error::BertError;
use crate::gguf::Gguf;

/// Begins each piece that begins a word.
const WORD_START: char = '▁';
/// How much of a text is looked at for each token wanted. Prose has 4 to 8 bytes a token.
const BYTES_PER_TOKEN: usize = 32;

enum Method {
    WordPiece(WordPiece),
    Unigram(Unigram),
}

pub struct Tokenizer {
    method: Method,
    pieces: Pieces,
    /// T5 has none.
    first: Option<u32>,
    last: u32,
}

impl Tokenizer {
    /// The tokens that are put round every text.
    pub const BRACKETS: usize = 2;

    pub fn load(gguf: &Gguf) -> Result<Self, BertError> {
        let pieces = Pieces::load(gguf)?;
        let id = |role: &str, default: Option<usize>| {
            let key = format!("tokenizer.ggml.{role}_token_id");
            let id = gguf.number(&key).or(default).filter(|&id| id < pieces.vocabulary_size);
            id.map(|id| id as u32).ok_or_else(|| BertError::invalid(&key))
        };
        // The names, their spelling and the defaults are llama.cpp's.
        let (method, first, last) = match gguf.bytes("tokenizer.ggml.model") {
            Some(b"bert") => (
                Method::WordPiece(WordPiece::load(gguf, id("unknown", Some(100))?)),
                Some(id("bos", Some(101))?),
                id("seperator", Some(102))?,
            ),
            Some(b"t5") => (
                Method::Unigram(Unigram::load(gguf, &pieces, id("unknown", Some(2))?)?),
                match gguf.number("tokenizer.ggml.add_bos_token") {
                    Some(0) if gguf.is_t5() => None,
                    _ => Some(id("bos", None)?),
                },
                id("eos", Some(1))?,
            ),
            _ => return Err(BertError::WrongKind("its tokenizer is not WordPiece or Unigram")),
        };
        Ok(Self { method, pieces, first, last })
    }

    /// Every id is below this.
    pub fn vocabulary_size(&self) -> usize {
        self.pieces.vocabulary_size
    }

    /// The start of `text` in at most `limit` tokens, which count the brackets.
    pub fn tokenize(&self, text: &str, limit: usize) -> Vec<u32> {
        let text = text.trim_start();
        let text = &text[..text.floor_char_boundary(limit * BYTES_PER_TOKEN)];
        let mut tokens = Vec::from_iter(self.first);
        match &self.method {
            Method::WordPiece(method) => {
                let normal = method.normalize(text);
                tokens.extend(words(&normal, limit).flat_map(|it| method.split(&it, &self.pieces)));
            }
            Method::Unigram(method) => {
                let normal = method.normalize(text);
                tokens.extend(words(&normal, limit).flat_map(|it| method.split(&it, &self.pieces)));
            }
        }
        tokens.truncate(limit - 1);
        tokens.push(self.last);
        tokens
    }
}

/// The first `most` words, each with its mark.
fn words(text: &str, most: usize) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| c.is_whitespace() || c == WORD_START);
    words.filter(|word| !word.is_empty()).take(most).map(|word| format!("{WORD_START}{word}"))
}
