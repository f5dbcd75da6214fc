//! The built-in heads, and the choice among them.

use crate::Verdict;
use crate::head::Head;

/// The embedder whose vectors a [`Classifier`] will be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Embedding {
    /// all-MiniLM-L6-v2.
    English,
    /// paraphrase-multilingual-MiniLM-L12-v2.
    Multilingual,
    /// Words alone, for a machine with no embedder.
    None,
}

impl Embedding {
    pub(crate) fn file(self) -> &'static [u8] {
        match self {
            Self::English => include_bytes!("../heads/english.safetensors"),
            Self::Multilingual => include_bytes!("../heads/multilingual.safetensors"),
            Self::None => include_bytes!("../heads/words.safetensors"),
        }
    }

    fn head(self) -> Head {
        Head::load(self.file()).expect("the tests load every built-in head")
    }
}

/// Tells what kind of request a sentence is.
pub struct Classifier {
    with_vector: Option<Head>,
    words: Head,
}

impl Classifier {
    /// Unpacks the weights, so make one and share it.
    pub fn new(embedding: Embedding) -> Self {
        let with_vector = (embedding != Embedding::None).then(|| embedding.head());
        Self { with_vector, words: Embedding::None.head() }
    }

    /// `vector` is the embedder's for `text`, of unit length. If it is empty, has the wrong number
    /// of elements or is not finite, the words alone decide.
    pub fn classify(&self, text: &str, vector: &[f32]) -> Verdict {
        if let Some(head) = &self.with_vector
            && vector.len() == head.dimensions()
            && vector.iter().all(|value| value.is_finite())
        {
            return head.classify(text, vector);
        }
        self.words.classify(text, &[])
    }
}
