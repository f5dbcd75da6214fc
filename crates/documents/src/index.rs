//! What the indexer makes and a search reads.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::Problem;
use crate::cache::Vector;
use crate::corpus::Corpus;

/// What the folder held when it was last read.
#[derive(Clone, Debug, Default)]
pub struct Status {
    pub files: usize,
    /// Sentences, list items, table rows and FAQ rows.
    pub passages: usize,
    /// Whether everything has its vector. Until then, the rest is found by keywords.
    pub ready: bool,
    /// Each has been logged once as a warning.
    pub problems: Vec<Problem>,
}

/// Everything that a search reads. It never changes.
#[derive(Clone, Default)]
pub(crate) struct Index {
    pub corpus: Arc<Corpus>,
    /// For each of [`Corpus::texts`], once it has been embedded.
    pub vectors: Vec<Option<Vector>>,
    pub status: Status,
}

impl Index {
    /// The vectors of a passage's two views, once it has both.
    pub fn views(&self, passage: usize) -> Option<[&Vector; 2]> {
        Some([self.vectors[2 * passage].as_ref()?, self.vectors[2 * passage + 1].as_ref()?])
    }

    pub fn word(&self, text: &str) -> Option<&Vector> {
        self.vectors[*self.corpus.vocabulary.get(text)?].as_ref()
    }
}

/// Holds the latest index. The lock is held only to copy or swap a pointer.
#[derive(Default)]
pub(crate) struct SharedIndex {
    index: Mutex<Arc<Index>>,
    replaced: Condvar,
}

impl SharedIndex {
    pub fn latest(&self) -> Arc<Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn wait_until_ready(&self, limit: Duration) -> bool {
        let index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.replaced.wait_timeout_while(index, limit, |index| !index.status.ready);
        waited.unwrap_or_else(PoisonError::into_inner).0.status.ready
    }

    pub fn replace(&self, index: Index) {
        let mut index = Arc::new(index);
        std::mem::swap(&mut *self.index.lock().unwrap_or_else(PoisonError::into_inner), &mut index);
        self.replaced.notify_all();
    }
}
