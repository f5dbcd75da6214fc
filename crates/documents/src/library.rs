//! The folder as the router sees it: always the latest index, never a wait.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::Sender;
use jiff::civil::Date;
use riposte_core::{Embedder, EngineError, Reader};

use crate::cache::Cache;
use crate::folder::Folder;
use crate::follow_up::{self, Earlier};
use crate::index::{SharedIndex, Status};
use crate::indexer::{Indexer, Space};
use crate::read::STACK_BYTES;
use crate::scale::Calibration;
use crate::search::{Models, Search};
use crate::words::may_be_english;
use crate::{Candidate, DocumentTexts, DocumentsError, Finding, topics};

/// Where the documents are, and how they are followed.
#[derive(Clone, Debug)]
pub struct Options {
    pub folder: PathBuf,
    /// Keeps vectors between runs. What is in it can be deleted at any time.
    pub cache_dir: Option<PathBuf>,
    /// How often the folder is checked for changes.
    pub poll: Duration,
    /// The longest that [`Library::open`] waits for the documents to be ready.
    pub patience: Duration,
    /// The local date, for questions about "today" and "tomorrow".
    pub today: fn() -> Date,
}

impl Options {
    /// No cache, a check every two seconds, and as long a wait at the start.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let poll = Duration::from_secs(2);
        let patience = Duration::from_secs(2);
        let today = || jiff::ZonedDateTime::now().date();
        Self { folder: folder.into(), cache_dir: None, poll, patience, today }
    }
}

/// A folder of documents, followed by a thread that ends when this is dropped.
pub struct Library {
    shared: Arc<SharedIndex>,
    models: Models,
    /// For English questions, if the usual embedder is multilingual. That finds fewer of their answers.
    english: Option<(Arc<SharedIndex>, Models)>,
    today: fn() -> Date,
    /// Never sent on: dropping the sender stops the thread.
    indexer: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Library {
    /// Fails only for the folder itself or the model. A bad file is a [`crate::Problem`].
    /// With no `reader`, answers are less exact. An `english` embedder takes the questions in English.
    pub fn open(
        options: Options,
        embedder: Arc<dyn Embedder>,
        english: Option<Arc<dyn Embedder>>,
        reader: Option<Arc<dyn Reader>>,
    ) -> Result<Self, DocumentsError> {
        let Options { folder, cache_dir, poll, patience, today } = options;
        let folder = Folder::open(folder)?;
        let mut spaces = Vec::new();
        let mut add_space = |embedder: Arc<dyn Embedder>| -> Result<_, DocumentsError> {
            let mut cache = Cache::open(cache_dir.as_deref(), folder.root(), embedder.clone());
            let calibration = Calibration::measure(&mut cache).map_err(DocumentsError::Embedder)?;
            let shared = Arc::new(SharedIndex::default());
            spaces.push(Space::new(cache, shared.clone()));
            Ok((shared, Models { embedder, calibration, reader: reader.clone() }))
        };
        let english = english.map(&mut add_space).transpose()?;
        let (shared, models) = add_space(embedder)?;

        let (stop, stopped) = crossbeam_channel::bounded(0);
        let indexer = Indexer::new(folder, spaces, stopped);
        let thread = thread::Builder::new().name("documents".into()).stack_size(STACK_BYTES);
        let thread = thread.spawn(move || indexer.run(poll)).map_err(DocumentsError::Thread)?;

        let library = Self { shared, models, english, today, indexer: Some((stop, thread)) };
        library.wait_until_ready(patience);
        Ok(library)
    }

    /// What the documents say to `question`. Call it on the compute thread.
    pub fn find(&self, question: &str) -> Result<Finding, EngineError> {
        self.find_with(question, &self.models.embedder.embed_query(question)?)
    }

    /// The same, given the question's vector from this library's embedder. If a passage comes
    /// close, a few single words are embedded too.
    pub fn find_with(&self, question: &str, vector: &[f32]) -> Result<Finding, EngineError> {
        self.search(question, vector, |search, vector| search.find(question, vector))
    }

    /// The same, for a question that may lean on the one before it.
    pub fn find_after(
        &self,
        earlier: &Earlier,
        question: &str,
        vector: &[f32],
    ) -> Result<Finding, EngineError> {
        self.search(question, vector, |search, vector| {
            follow_up::find(search, earlier, question, vector)
        })
    }

    /// The passages that are considered for `question`, each with its log-odds.
    pub fn candidates(&self, question: &str) -> Result<Vec<Candidate>, EngineError> {
        self.search(question, &[], |search, _| search.explain(question))
    }

    /// A few of the things that the documents are about, in the script of `question`.
    pub fn topics(&self, question: &str) -> Vec<String> {
        topics::of(&self.shared.latest().corpus, question)
    }

    /// `work` gets the search for `question`, and its vector by that search's embedder.
    fn search<T>(
        &self,
        question: &str,
        vector: &[f32],
        work: impl FnOnce(&Search, &[f32]) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let today = self.today;
        match self.english.as_ref().filter(|_| may_be_english(question)) {
            Some((shared, models)) => {
                let vector = models.embedder.embed_query(question)?;
                work(&Search { index: &shared.latest(), models, today, last_source: None }, &vector)
            }
            None => work(
                &Search {
                    index: &self.shared.latest(),
                    models: &self.models,
                    today,
                    last_source: None,
                },
                vector,
            ),
        }
    }

    pub fn texts(&self) -> DocumentTexts {
        DocumentTexts::new(self.shared.clone())
    }

    /// `folder` is the one that it was opened on.
    pub fn inventory(&self, folder: &std::path::Path) -> crate::Inventory {
        crate::Inventory::new(self.shared.clone(), folder)
    }

    pub fn status(&self) -> Status {
        self.shared.latest().status.clone()
    }

    /// Whether [`Status::ready`] came true within `limit`.
    pub fn wait_until_ready(&self, limit: Duration) -> bool {
        self.shared.wait_until_ready(limit)
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.indexer.take() {
            drop(stop);
            // A panic there has already been reported by the panic hook.
            let _ = thread.join();
        }
    }
}
