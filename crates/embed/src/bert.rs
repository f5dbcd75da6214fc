//! A BERT model that serves queries and passages at once.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use riposte_core::{Embedder, EngineError};
use sha2::{Digest, Sha256};

use crate::encoder::Encoder;
use crate::error::{BertError, EmbedError};
use crate::gguf::Gguf;
use crate::tables::Tables;
use crate::tokenizer::Tokenizer;

/// About 45 English words. It bounds what a long request adds to the reply gap.
const QUERY_TOKENS: usize = 64;
/// Sentence models are seldom trained on more.
const PASSAGE_TOKENS: usize = 256;
/// Part of every id. Raise it when a change makes the same file give other vectors.
const VERSION: u32 = 1;
const ROLE: &str = "embedding model";

/// An [`Embedder`] on a GGUF file of the `bert` architecture.
pub struct Bert {
    path: PathBuf,
    id: String,
    tokenizer: Tokenizer,
    tables: Tables,
    /// The most tokens that are read of any text.
    longest: usize,
    // Each has its own weights, buffers and threads, so neither ever waits for the other.
    queries: Mutex<Encoder>,
    passages: Mutex<Encoder>,
}

impl Bert {
    /// Loads the model, and runs it once. A query will use `threads`, which sleep between queries.
    ///
    /// The file is kept open, and words' vectors are read from it as they are needed.
    pub fn load(path: &Path, threads: usize) -> Result<Self, EmbedError> {
        Self::open(path, threads).map_err(|cause| EmbedError {
            path: path.into(),
            role: ROLE,
            cause,
        })
    }

    fn open(path: &Path, threads: usize) -> Result<Self, BertError> {
        let gguf = Gguf::open(path)?;
        if gguf.bytes("general.architecture") != Some(b"bert") {
            return Err(BertError::WrongKind("its architecture is not BERT"));
        }
        if gguf.has_tensor("cls.weight") || gguf.has_tensor("cls.output.weight") {
            return Err(BertError::WrongKind("it is a reranker or a classifier"));
        }
        let longest = gguf.size("bert.context_length")?.min(PASSAGE_TOKENS);
        if longest <= Tokenizer::BRACKETS {
            return Err(BertError::invalid("bert.context_length"));
        }
        let tokenizer = Tokenizer::load(&gguf)?;
        let bert = Self {
            path: path.into(),
            tables: Tables::load(&gguf, tokenizer.vocabulary_size(), longest)?,
            tokenizer,
            longest,
            queries: Encoder::load(&gguf, threads)?.into(),
            passages: Encoder::load(&gguf, 1)?.into(),
            id: format!("bert{VERSION}-{}", fingerprint(&gguf.file)?),
        };
        // The longest query sizes the buffers, so that no real one has to.
        bert.embed(&bert.queries, &[&"a ".repeat(QUERY_TOKENS)], QUERY_TOKENS)?;
        Ok(bert)
    }

    /// Reads up to `limit` tokens of each text, and takes as many texts in a pass as fit in that.
    fn embed(
        &self,
        encoder: &Mutex<Encoder>,
        texts: &[&str],
        limit: usize,
    ) -> Result<Vec<Vec<f32>>, BertError> {
        let limit = limit.min(self.longest);
        let mut texts = texts.iter().map(|text| self.tokenizer.tokenize(text, limit)).peekable();
        // An encoder carries nothing from one text to the next, so a panic cannot have spoilt it.
        let mut encoder = encoder.lock().unwrap_or_else(PoisonError::into_inner);
        let mut vectors = Vec::new();
        while texts.peek().is_some() {
            let mut pass = Vec::new();
            let mut room = limit;
            while let Some(tokens) = texts.next_if(|tokens| tokens.len() <= room) {
                room -= tokens.len();
                pass.push(self.tables.look_up(&tokens)?);
            }
            vectors.extend(encoder.encode(&pass)?);
        }
        Ok(vectors)
    }

    fn failure(&self, cause: BertError) -> EngineError {
        EngineError::failed(EmbedError { path: self.path.clone(), role: ROLE, cause })
    }
}

impl Embedder for Bert {
    fn id(&self) -> &str {
        &self.id
    }

    fn embed_query(&self, text: &str) -> Result<Vec<f32>, EngineError> {
        Ok(self.embed_queries(&[text])?.concat())
    }

    fn embed_queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EngineError> {
        self.embed(&self.queries, texts, QUERY_TOKENS).map_err(|cause| self.failure(cause))
    }

    fn embed_passage(&self, text: &str) -> Result<Vec<f32>, EngineError> {
        let vectors = self.embed(&self.passages, &[text], PASSAGE_TOKENS);
        Ok(vectors.map_err(|cause| self.failure(cause))?.concat())
    }

    fn knows(&self, word: &str) -> bool {
        // One token, between the brackets.
        self.tokenizer.tokenize(word, 4).len() == 3
    }
}

/// The start of the file's SHA-256. Reading it all also brings the words into the system's cache.
fn fingerprint(mut file: &File) -> io::Result<String> {
    let mut hash = Sha256::new();
    file.rewind()?;
    io::copy(&mut io::BufReader::with_capacity(1 << 16, file), &mut hash)?;
    Ok(hash.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect())
}
