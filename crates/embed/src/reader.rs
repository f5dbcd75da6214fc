//! A model that reads a question and a passage together.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use riposte_core::{EngineError, Reader};

use crate::encoder::Encoder;
use crate::error::{BertError, EmbedError};
use crate::examiner::Examiner;
use crate::gguf::Gguf;
use crate::head::Head;
use crate::tables::Tables;
use crate::tokenizer::{Pair, Tokenizer};

/// Of a question and a passage together. A sentence under its heading seldom has half as many.
const PAIR_TOKENS: usize = 160;

/// A [`Reader`] on a GGUF file of a BERT, ELECTRA or RoBERTa classifier.
pub struct CrossEncoder {
    path: PathBuf,
    tokenizer: Tokenizer,
    tables: Tables,
    longest: usize,
    encoder: Mutex<Encoder>,
    head: Head,
}

impl CrossEncoder {
    /// Loads the model, and runs it once. It will use `threads`, which sleep between questions.
    pub fn load(path: &Path, threads: usize) -> Result<Self, EmbedError> {
        Self::open(path, threads).map_err(|cause| failure(path, cause))
    }

    fn open(path: &Path, threads: usize) -> Result<Self, BertError> {
        let gguf = Gguf::open_bert(path)?;
        let head = Head::load(&gguf)?;
        let longest = gguf.size("bert.context_length")?.min(PAIR_TOKENS);
        if longest < Pair::LEAST {
            return Err(BertError::invalid("bert.context_length"));
        }
        let tokenizer = Tokenizer::load(&gguf)?;
        let tables = Tables::load(&gguf, tokenizer.vocabulary_size(), longest)?;
        let encoder = Encoder::load(&gguf, threads)?.into();
        let reader = Self { path: path.into(), tokenizer, tables, longest, encoder, head };
        // The longest pass sizes the buffers, so that no real one has to.
        reader.logits("a", &"a ".repeat(PAIR_TOKENS))?;
        Ok(reader)
    }

    fn logits(&self, question: &str, text: &str) -> Result<Vec<f32>, BertError> {
        let pair = self.tokenizer.pair(question, text, self.longest, self.tables.has_segments());
        let rows = self.tables.look_up(&pair.tokens, pair.second)?;
        let states = self.encoder.lock().unwrap_or_else(PoisonError::into_inner).states(&[rows])?;
        let logits = self.head.logits(&states.concat());
        if !logits.iter().all(|logit| logit.is_finite()) {
            return Err(BertError::Damaged("its weights give no score".into()));
        }
        Ok(logits)
    }
}

impl Reader for CrossEncoder {
    fn read(&self, question: &str, text: &str) -> Result<Vec<f32>, EngineError> {
        self.logits(question, text).map_err(|cause| EngineError::failed(failure(&self.path, cause)))
    }
}

/// Loads a [`CrossEncoder`] or an [`Examiner`], whichever the file holds.
pub fn load_reader(path: &Path, threads: usize) -> Result<Arc<dyn Reader>, EmbedError> {
    if Gguf::open(path).map_err(|cause| failure(path, cause))?.is_t5() {
        Ok(Arc::new(Examiner::load(path, threads)?))
    } else {
        Ok(Arc::new(CrossEncoder::load(path, threads)?))
    }
}

pub(crate) fn failure(path: &Path, cause: BertError) -> EmbedError {
    EmbedError { path: path.into(), role: "reader", cause }
}
