//! The background thread: follows the folder, embeds what is new, and swaps each index in.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, TryRecvError};

use crate::cache::Cache;
use crate::corpus::Corpus;
use crate::folder::Folder;
use crate::index::{Index, SharedIndex, Status};
use crate::scale::Calibration;

/// While embedding, the folder is checked and the index swapped at least this often.
const BATCH_TIME: Duration = Duration::from_secs(2);
/// While embedding, a kill loses at most this much work.
const SAVE_EVERY: Duration = Duration::from_secs(60);

pub(crate) struct Indexer {
    folder: Folder,
    cache: Cache,
    shared: Arc<SharedIndex>,
    stop: Receiver<()>,
    index: Index,
    saved: Instant,
    /// The model's last call failed, and that has been logged.
    failing: bool,
}

impl Indexer {
    pub fn new(folder: Folder, cache: Cache, shared: Arc<SharedIndex>, stop: Receiver<()>) -> Self {
        let index = Index::default();
        let saved = Instant::now();
        Self { folder, cache, shared, stop, index, saved, failing: false }
    }

    pub fn run(mut self, poll: Duration) {
        let mut pause = self.work(poll);
        // Start-up waits for the first batch. From here on, speech comes first.
        riposte_os::priority::lower_to_background();
        while self.stop.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            pause = self.work(poll);
        }
        self.cache.save();
    }

    /// One batch. Gives the pause before the next.
    fn work(&mut self, poll: Duration) -> Duration {
        if self.folder.refresh(|| is_stopped(&self.stop)) && !is_stopped(&self.stop) {
            self.rebuild();
        }
        if !self.index.status.ready {
            self.embed();
        }
        if self.index.status.ready || self.failing { poll } else { Duration::ZERO }
    }

    fn rebuild(&mut self) {
        let problems = self.folder.problems();
        for problem in problems.iter().filter(|new| !self.index.status.problems.contains(new)) {
            tracing::warn!("{problem}");
        }
        let corpus = Corpus::new(self.folder.documents().flatten().cloned().collect());
        let files = self.folder.documents().count();
        let passages = corpus.passages.len();
        tracing::info!(files, passages, "read the documents");
        // An empty folder may be a drive that is unplugged for a moment.
        if passages > 0 {
            self.cache
                .keep_only(corpus.texts.iter().map(String::as_str).chain(Calibration::probes()));
        }
        self.index = Index {
            vectors: corpus.texts.iter().map(|text| self.cache.get(text)).collect(),
            corpus: Arc::new(corpus),
            status: Status { files, passages, ready: false, problems },
        };
        self.shared.replace(self.index.clone());
    }

    fn embed(&mut self) {
        let started = Instant::now();
        let slots = self.index.corpus.texts.iter().zip(&mut self.index.vectors);
        let mut failure = None;
        for (text, slot) in slots.filter(|(_, slot)| slot.is_none()) {
            if started.elapsed() > BATCH_TIME || is_stopped(&self.stop) {
                break;
            }
            match self.cache.get_or_embed(text) {
                Ok(vector) => *slot = Some(vector),
                Err(cause) => failure = Some(cause),
            }
        }
        if let Some(cause) = failure.as_ref().filter(|_| !self.failing) {
            tracing::warn!("cannot embed some documents, which keywords still find: {cause}");
        }
        self.failing = failure.is_some();
        self.index.status.ready = self.index.vectors.iter().all(Option::is_some);
        self.shared.replace(self.index.clone());
        if self.index.status.ready || self.saved.elapsed() > SAVE_EVERY {
            self.cache.save();
            self.saved = Instant::now();
        }
    }
}

fn is_stopped(stop: &Receiver<()>) -> bool {
    stop.try_recv() == Err(TryRecvError::Disconnected)
}
