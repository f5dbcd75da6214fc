//! Puts together all that can answer a request: skills, tools, documents and language models.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use riposte_core::{Budget, Embedder, LanguageModel, Slot};
use riposte_documents::{DocumentsError, Library, Unanswered};
use riposte_embed::{Bert, T5Reader};
use riposte_home::Home;
use riposte_llm::Llama;
use riposte_models::Kind;
use riposte_remote::Remote;
use riposte_router::{Documents, HomeLink, Pair, Router, Setup, Tools, Triage, Wording};
use riposte_skills::{Languages, Notebook, Now, SharedSkills, Skills};
use riposte_stt::{ExpectedWords, WordSource};
use riposte_tools::Toolbox;
use riposte_triage::Embedding;

use crate::config::keys::{self, Keys, RemoteLane};
use crate::expecting::{self, Follower, Sources};
use crate::select::Selector;
use crate::{Error, paths, stages};
use riposte_pipeline::VoiceLevels;

/// The longest that start-up waits for MCP servers, or for the home.
const TOOLS_PATIENCE: Duration = Duration::from_secs(5);
/// The same for documents. Until they are embedded, a reworded question is declined.
const DOCUMENTS_PATIENCE: Duration = Duration::from_secs(30);
const FULL_PATIENCE: Duration = Duration::from_secs(3600);

/// The parts that need no model loaded. They come first, so that a mistake in them is told at once.
pub(crate) struct Answering {
    pub(crate) languages: Languages,
    pub(crate) skills: Option<SharedSkills>,
    /// Start-up waits until every tool and document is ready, as the first request comes at once.
    pub(crate) waits_until_ready: bool,
    /// Tools that change something are not run.
    pub(crate) pretends: bool,
    /// False if a timer that was set here could never ring.
    pub(crate) has_timers: bool,
    /// Is kept current with the names that requests may hold, if they are to be heard.
    pub(crate) expected: Option<ExpectedWords>,
    /// Is set when "start over" is said to the device.
    pub(crate) started_over: Arc<AtomicBool>,
    home: Option<Arc<Home>>,
    llm: PathBuf,
    deep_llm: Option<PathBuf>,
    /// The classifier's.
    usual_embedder: Option<PathBuf>,
    /// The documents' and tools', if that is another.
    own_embedder: Option<PathBuf>,
    english_embedder: Option<PathBuf>,
    reader: Option<PathBuf>,
}

impl Answering {
    pub(crate) fn choose(selector: &mut Selector<'_>) -> Result<Self, Error> {
        let keys = selector.keys();
        if keys.documents.strict && keys.documents.dir.is_none() {
            return Err(Error::config(
                "`documents.strict` needs a folder: set `documents.dir` too",
            ));
        }
        // Before any model is downloaded for it.
        if let Some(folder) = keys.documents.dir.clone()
            && let Err(cause) = folder.read_dir()
        {
            return Err(Error::config(DocumentsError::Folder { folder, cause }));
        }
        let languages =
            Languages::load(keys.skills.languages_dir.as_deref()).map_err(Error::config)?;
        let home = crate::home::open(keys)?;
        // Documents cannot do without one.
        let own_embedder = match keys.own_embedder() {
            Some(_) => Some(selector.file(Kind::Embedder)?),
            None if keys.documents.dir.is_some() => selector.file(Kind::Embedder).map(|_| None)?,
            None => None,
        };
        Ok(Self {
            skills: keys.skills.enabled.then(|| skills(keys, languages.clone())),
            languages,
            waits_until_ready: false,
            pretends: false,
            has_timers: true,
            expected: None,
            started_over: Arc::default(),
            home,
            llm: selector.file(Kind::Llm)?,
            deep_llm: keys.deep_model().map(|name| selector.named(Kind::Llm, name)).transpose()?,
            usual_embedder: selector.usual_embedder()?,
            own_embedder,
            english_embedder: selector.english_embedder()?,
            reader: if keys.documents.dir.is_some() { selector.reader()? } else { None },
        })
    }

    pub(crate) fn load(&self, keys: &Keys, levels: VoiceLevels) -> Result<Router, Error> {
        let load = |file| -> Result<Arc<dyn Embedder>, Error> {
            Ok(Arc::new(Bert::load(file, stages::threads(keys)).map_err(Error::model)?))
        };
        let usual_embedder = self.usual_embedder.as_deref().map(load).transpose()?;
        let embedder =
            self.own_embedder.as_deref().map(load).transpose()?.or(usual_embedder.clone());
        let triage = match usual_embedder {
            Some(embedder) if keys.is_english_only() => Triage::new(Embedding::English, embedder),
            Some(embedder) => Triage::new(Embedding::Multilingual, embedder),
            None => Triage::by_words(),
        };
        let patience = |usual| if self.waits_until_ready { FULL_PATIENCE } else { usual };
        let tools = self.tools(keys, embedder.clone())?;
        let documents = keys.documents.dir.as_deref().zip(embedder.clone());
        let documents = documents
            .map(|(folder, embedder)| {
                let english = self.english_embedder.as_deref().map(load).transpose()?;
                open(
                    keys,
                    folder,
                    embedder,
                    english,
                    self.reader.as_deref(),
                    patience(DOCUMENTS_PATIENCE),
                )
            })
            .transpose()?;

        let usual = keys::Llm::default();
        let language = stages::language(keys);
        let has_usual_prompt = keys.llm.has_usual_prompt();
        let model_bytes = self.llm.metadata().map_err(Error::model)?.len();
        let own_prompt = keys.llm.prompt_for(model_bytes);
        let prompt = language.as_ref().filter(|_| has_usual_prompt);
        let prompt = prompt.and_then(|language| self.languages.system_prompt(language));
        let model = self.model(keys, prompt.as_deref().unwrap_or(own_prompt))?;

        let patience = patience(TOOLS_PATIENCE);
        if tools.as_ref().is_some_and(|tools| !tools.toolbox.wait_until_ready(patience)) {
            tracing::info!("some tools are still starting");
        }
        if self.home.as_ref().is_some_and(|home| home.health(patience).is_none()) {
            tracing::info!("Home Assistant has not answered yet");
        }
        if let Some(skills) = &self.skills {
            skills.lock().link_lists(self.home.clone().map(|home| home as _));
        }
        let budget =
            Budget { tokens: keys.deep.max_tokens, time: Duration::from_secs(keys.deep.max_s) };
        let started_over = self.started_over.clone();
        let setup = Setup {
            model,
            budget: keys.deep.enabled.then_some(budget),
            skills: self.skills.clone(),
            guests_skills: SharedSkills::new(Skills::open(
                self.languages.clone(),
                None,
                &Now::system(),
            )),
            has_notebook: keys.has_notebook(),
            has_timers: self.has_timers,
            triage,
            adjust: Box::new(move |action| adjust(&levels, &started_over, action)),
            tools,
            home: self.home.clone().map(|home| HomeLink::new(home, self.pretends)),
            documents,
            embedder,
            wording: Wording {
                languages: self.languages.clone(),
                language,
                prompt: own_prompt.into(),
                has_usual_prompt,
                fallback: Some(keys.llm.fallback_reply.clone())
                    .filter(|own| *own != usual.fallback_reply),
                decline: keys.documents.decline.any.clone(),
                declines: keys.documents.decline.own.clone(),
                emergency_number: keys.safety.emergency_number.clone(),
            },
        };
        let follower = self.expected.as_ref().map(|it| follow(&setup, it)).transpose()?;
        let mut router = Router::new(setup);
        if let Some(follower) = follower {
            router.set_on_heard(move |reply| follower.note_reply(reply));
        }
        Ok(router)
    }

    fn model(&self, keys: &Keys, prompt: &str) -> Result<Box<dyn LanguageModel>, Error> {
        let load =
            |file: &Path| -> Result<Llama, Error> { stages::language_model(keys, file, prompt) };
        let local: Box<dyn LanguageModel> = match &self.deep_llm {
            Some(deep) => Box::new(Pair { quick: load(&self.llm)?, deep: load(deep)? }),
            None => Box::new(load(&self.llm)?),
        };
        let Some(url) = keys.remote.url.clone() else { return Ok(local) };
        let slot = |lane: &RemoteLane| match lane {
            RemoteLane::Chat => Slot::Quick,
            RemoteLane::Deep => Slot::Deep,
        };
        let options = riposte_remote::Options {
            url,
            model: keys.remote.model.clone(),
            api_key_file: keys.remote.api_key_file.clone(),
            api_key_variable: Some("RIPOSTE_REMOTE_API_KEY".into()),
            slots: keys.remote.lanes.iter().map(slot).collect(),
            timeout: Duration::from_millis(keys.remote.timeout_ms),
            system_prompt: prompt.into(),
            max_reply_tokens: keys.llm.max_reply_tokens(),
            temperature: keys.llm.temperature,
        };
        Ok(Box::new(Remote::new(options, local).map_err(Error::config)?))
    }

    fn tools(
        &self,
        keys: &Keys,
        embedder: Option<Arc<dyn Embedder>>,
    ) -> Result<Option<Tools>, Error> {
        if !keys.tools.any() {
            return Ok(None);
        }
        let toolbox = Toolbox::open(riposte_tools::ToolboxSetup {
            commands: &keys.tools.command,
            servers: &keys.tools.mcp,
            languages: &self.languages,
            embedder,
        });
        Ok(Some(Tools {
            toolbox: toolbox.map_err(Error::config)?,
            offer: keys.tools.offer,
            confirm_doubtful: keys.tools.confirm_doubtful,
            pretends: self.pretends,
        }))
    }
}

fn follow(setup: &Setup, expected: &ExpectedWords) -> Result<Follower, Error> {
    if setup.skills.is_some() {
        expected.set(WordSource::Skills, &expecting::skills_names(&setup.wording.languages));
    }
    if !setup.wording.has_usual_prompt {
        expected.set(WordSource::SystemPrompt, &setup.wording.prompt);
    }
    let sources = Sources {
        documents: setup.documents.as_ref().map(|documents| documents.library.texts()),
        tools: setup.tools.as_ref().map(|tools| tools.toolbox.names()),
        home: setup.home.as_ref().map(|link| (link.home.clone(), None)),
        skills: setup.skills.clone(),
        notebook: notebook().ok().filter(|_| setup.has_notebook && setup.skills.is_some()),
    };
    Follower::start(sources, expected.clone())
}

/// The built-in skills with the notebook and any timers that were kept.
fn skills(keys: &Keys, languages: Languages) -> SharedSkills {
    // With no home folder, timers still work until the program ends.
    let file = paths::state_dir().ok().filter(|_| keys.skills.keep_timers);
    let file = file.map(|folder| folder.join("timers.json"));
    let skills = Skills::open(languages, file.as_deref(), &Now::system());
    // The router keeps it from those who may not use it, so that a reload can change that.
    SharedSkills::new(match notebook() {
        Ok(notebook) => skills.with_notebook(notebook),
        Err(_) => skills,
    })
}

pub(crate) fn notebook() -> Result<Notebook, Error> {
    Ok(Notebook::at(&paths::state_dir()?.join("notebook.json")))
}

fn open(
    keys: &Keys,
    folder: &Path,
    embedder: Arc<dyn Embedder>,
    english: Option<Arc<dyn Embedder>>,
    reader: Option<&Path>,
    patience: Duration,
) -> Result<Documents, Error> {
    let reader = reader.map(|file| T5Reader::load(file, stages::threads(keys)));
    let reader = reader.transpose().map_err(Error::model)?.map(|it| Arc::new(it) as _);
    let options = riposte_documents::Options {
        cache_dir: paths::cache_dir().ok().map(|cache| cache.join("documents")),
        patience,
        ..riposte_documents::Options::new(folder)
    };
    Ok(Documents {
        library: Library::open(options, embedder, english, reader).map_err(Error::config)?,
        strict: keys.documents.strict,
        unanswered: keys.documents.keep_unanswered.then(unanswered).transpose()?,
    })
}

pub(crate) fn unanswered() -> Result<Unanswered, Error> {
    Ok(Unanswered::new(paths::state_dir()?.join("unanswered.jsonl")))
}

fn adjust(levels: &VoiceLevels, started_over: &AtomicBool, action: riposte_skills::Action) {
    use riposte_skills::Action;
    match action {
        Action::Louder => levels.change_volume(1),
        Action::Quieter => levels.change_volume(-1),
        Action::Faster => levels.change_speed(1),
        Action::Slower => levels.change_speed(-1),
        Action::StartOver => started_over.store(true, Ordering::Relaxed),
        Action::Repeat => {}
    }
}
