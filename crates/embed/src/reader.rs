//! Flan-T5, asked whether a passage answers a question. The prompt is the one that its adapter was
//! fitted with, in crates/documents/fit/reader.py.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use riposte_core::{EngineError, Reader};

use crate::error::{BertError, EmbedError};
use crate::gguf::{Gguf, StoredTensor};
use crate::t5::T5;
use crate::tokenizer::Tokenizer;

const QUESTION_TOKENS: usize = 56;
const PASSAGE_TOKENS: usize = 112;
/// The prompt is the passage, and then the question in quotes between these.
const PROMPT: [&str; 2] = ["Does that answer", "yes or no"];

/// A [`Reader`] on a GGUF file of Flan-T5. It gives the log-odds of "yes" against "no".
pub struct T5Reader {
    path: PathBuf,
    file: File,
    tokenizer: Tokenizer,
    /// Left on disk, as a prompt needs few of its rows.
    words: StoredTensor,
    /// The decoder's input.
    start: Vec<f32>,
    /// The output's row for "yes", less that for "no".
    yes: Vec<f32>,
    network: Mutex<T5>,
}

impl T5Reader {
    /// Loads the model, and runs it once. It will use `threads`, which sleep between questions.
    pub fn load(path: &Path, threads: usize) -> Result<Self, EmbedError> {
        Self::open(path, threads).map_err(|cause| failure(path, cause))
    }

    fn open(path: &Path, threads: usize) -> Result<Self, BertError> {
        const START: &str = "t5.decoder_start_token_id";
        let gguf = Gguf::open(path)?;
        if !gguf.is_t5() {
            return Err(BertError::NotT5);
        }
        let tokenizer = Tokenizer::load(&gguf)?;
        let shape = [gguf.size("t5.embedding_length")?, tokenizer.vocabulary_size()];
        let words = gguf.tensor("token_embd.weight", shape)?;
        let start = gguf.number(START).filter(|&start| start < shape[1]);
        let start = start.ok_or_else(|| BertError::invalid(START))?;
        let output = gguf.tensor("output.weight", shape)?;
        let [yes, no] = ["yes", "no"].map(|word| {
            let id = tokenizer.tokenize(word, 2)[0] as usize;
            output.floats(&gguf.file, id..id + 1)
        });
        let reader = Self {
            path: path.into(),
            start: words.floats(&gguf.file, start..start + 1)?,
            yes: yes?.iter().zip(no?).map(|(yes, no)| yes - no).collect(),
            network: T5::load(&gguf, threads)?.into(),
            file: gguf.file,
            tokenizer,
            words,
        };
        // The longest pass sizes the buffers, so that no real one has to.
        reader.log_odds(&"a ".repeat(QUESTION_TOKENS), &"a ".repeat(PASSAGE_TOKENS))?;
        Ok(reader)
    }

    fn log_odds(&self, question: &str, passage: &str) -> Result<f32, BertError> {
        let parts = [
            (passage, PASSAGE_TOKENS),
            (&format!("{} \"{}\"", PROMPT[0], question.trim()), QUESTION_TOKENS),
            (PROMPT[1], PROMPT[1].len()),
        ];
        let mut tokens = Vec::new();
        for (text, limit) in parts {
            // Only the last part keeps its end mark.
            tokens.pop();
            tokens.extend(self.tokenizer.tokenize(text, limit));
        }
        let mut rows = Vec::new();
        for token in tokens {
            rows.extend(self.words.floats(&self.file, token as usize..token as usize + 1)?);
        }
        let mut network = self.network.lock().unwrap_or_else(PoisonError::into_inner);
        let state = network.first_state(&rows, &self.start)?;
        let log_odds: f32 = state.iter().zip(&self.yes).map(|(a, b)| a * b).sum();
        if !log_odds.is_finite() {
            return Err(BertError::Damaged("its weights give no score".into()));
        }
        Ok(log_odds)
    }
}

impl Reader for T5Reader {
    fn read(&self, question: &str, passage: &str) -> Result<f32, EngineError> {
        let log_odds = self.log_odds(question, passage);
        log_odds.map_err(|cause| EngineError::failed(failure(&self.path, cause)))
    }
}

fn failure(path: &Path, cause: BertError) -> EmbedError {
    EmbedError { path: path.into(), role: "reader", cause }
}
