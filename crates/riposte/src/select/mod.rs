//! Decides which model each stage uses, and fetches it if it is missing.

mod auto;
mod export;
mod scrubber;
pub(crate) mod trial;
mod verdicts;
mod voices;

use std::path::{Path, PathBuf};

use riposte_documents::READER_ID;
use riposte_models::{Hardware, Hub, Kind, ModelError, ModelPair, Profile, Progress, Store};
pub(crate) use scrubber::Scrubber;
use verdicts::{Verdict, Verdicts};

use crate::config::keys::{Keys, SttEngine};
use crate::{Error, paths, stages};

pub(crate) const RUNTIME: &str = "onnxruntime";

/// Called with a model's id as its download goes on, and with `None` when that is over.
pub(crate) type OnProgress = Box<dyn FnMut(&str, Option<Progress<'_>>)>;

pub(crate) struct Selector<'a> {
    keys: &'a Keys,
    store: Store,
    /// What a package keeps beside the program.
    packaged: Option<Store>,
    profile: Profile,
    /// The pairs that `auto` chooses among.
    ladder: Vec<ModelPair>,
    /// Whether `auto` has chosen.
    is_settled: bool,
    /// Whether the command has asked for a language model, which a recogniser is then timed with.
    wants_llm: bool,
    has_gpu: bool,
    verdicts: Verdicts,
    on_progress: OnProgress,
    /// The models handed out from the store.
    in_use: Vec<String>,
    /// It neither downloads a model nor puts one on trial.
    only_looks: bool,
    /// Every model that it hands out is first hashed in full, and repaired if it is damaged.
    is_repairing: bool,
}

impl<'a> Selector<'a> {
    pub(crate) fn new(keys: &'a Keys) -> Result<Self, Error> {
        riposte_native::cpu::check().map_err(Error::model)?;
        riposte_native::kernels::set_enabled(keys.custom_kernels);
        tracing::debug!("CPU kernels: {}", riposte_native::cpu::kernel_features().join(" "));
        let threads = stages::threads(keys);
        let hardware = Hardware {
            memory_bytes: riposte_os::memory::total_bytes(),
            gpu_memory_bytes: riposte_native::gpu()
                .filter(|_| keys.gpu)
                .map(|gpu| gpu.memory_bytes),
        };
        let has_gpu = hardware.gpu_memory_bytes.is_some();
        let setup = format!("{threads} threads, gpu {has_gpu}, {:?}", keys.stt.engine);
        let ladder = riposte_models::ladder(hardware);
        let cache = paths::cache_dir()?.join("verified");
        let store = |root| Store::new(root).with_cache(cache.clone());
        Ok(Self {
            keys,
            store: store(keys.models.dir.clone().map_or_else(paths::models_dir, Ok)?),
            packaged: riposte_os::process::program_folder()
                .map(|folder| store(folder.join("packaged"))),
            profile: riposte_models::profile(&keys.profile).copied().unwrap_or(ladder[0].profile()),
            ladder,
            is_settled: false,
            wants_llm: false,
            has_gpu,
            verdicts: Verdicts::load(paths::state_dir()?.join("model-verdicts.json"), setup),
            on_progress: Box::new(|_, _| {}),
            in_use: Vec::new(),
            only_looks: false,
            is_repairing: false,
        })
    }

    pub(crate) fn with_progress(self, on_progress: OnProgress) -> Self {
        Self { on_progress, ..self }
    }

    /// Makes a missing model an error.
    pub(crate) fn only_looking(self) -> Self {
        Self { only_looks: true, ..self }
    }

    /// The ids of the models handed out from the store, in order.
    pub(crate) fn in_use(&self) -> &[String] {
        &self.in_use
    }

    /// The same, each with its store.
    pub(crate) fn stored_in_use(&self) -> Vec<(Store, String)> {
        self.in_use.iter().map(|id| (self.store_of(id).clone(), id.clone())).collect()
    }

    pub(crate) fn keys(&self) -> &'a Keys {
        self.keys
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    /// The package's own store, if `id` is in it. Its copy comes first: it is right for this
    /// machine and this release.
    pub(crate) fn packaged(&self, id: &str) -> Option<&Store> {
        self.packaged.as_ref().filter(|store| matches!(store.installed(id), Ok(Some(_))))
    }

    /// The store from which `id` would be loaded.
    pub(crate) fn store_of(&self, id: &str) -> &Store {
        self.packaged(id).unwrap_or(&self.store)
    }

    /// Checks every byte of `id`.
    pub(crate) fn verify(&self, id: &str) -> Result<(), ModelError> {
        let Some(packaged) = self.packaged(id) else { return self.store.verify(id) };
        packaged.verify(id).map_err(|_| ModelError::DamagedPackage { id: id.into() })
    }

    /// The main file of `id`, if it is installed and not known to be damaged.
    pub(crate) fn checked(&self, id: &str) -> Result<Option<PathBuf>, ModelError> {
        let Some(packaged) = self.packaged(id) else { return self.store.checked(id) };
        packaged.checked(id).map_err(|_| ModelError::DamagedPackage { id: id.into() })
    }

    /// The profile in use, which for `auto` is the one that it picked.
    pub(crate) fn profile(&self) -> Profile {
        self.profile
    }

    /// Gives every model that was refused or too slow another chance, and repairs damaged ones.
    pub(crate) fn refresh(&mut self, kind: Kind) -> Result<PathBuf, Error> {
        // A verdict on a pair is under both names, and goes with the language model's.
        let kind_of = |id: &str| match riposte_models::kind_of(id) {
            Some(Kind::Stt) if kind == Kind::Llm => Kind::Llm,
            own => own.unwrap_or(Kind::Llm),
        };
        self.verdicts.forget(|id| kind_of(id) == kind);
        self.choose(kind, true)
    }

    /// The file that a stage should load.
    pub(crate) fn file(&mut self, kind: Kind) -> Result<PathBuf, Error> {
        self.choose(kind, false)
    }

    /// The file of a model that a setting names.
    pub(crate) fn named(&mut self, kind: Kind, name: &str) -> Result<PathBuf, Error> {
        self.users_choice(kind, name, false)
    }

    /// The same, once it has been repaired if it is damaged.
    pub(crate) fn refresh_named(&mut self, kind: Kind, name: &str) -> Result<PathBuf, Error> {
        self.users_choice(kind, name, true)
    }

    /// Chooses a stage's file and opens it.
    pub(crate) fn load<T>(
        &mut self,
        kind: Kind,
        open: impl FnOnce(&Path) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let file = self.file(kind)?;
        open(&file).map_err(|error| self.explain(error))
    }

    /// A failing disk gets past the check at the start, so when a model does not load, damage is the
    /// first thing to rule out.
    pub(crate) fn explain(&self, error: Error) -> Error {
        self.in_use.iter().find_map(|id| self.verify(id).err()).map_or(error, Error::model)
    }

    pub(crate) fn pull(&mut self, id: &str) -> Result<PathBuf, ModelError> {
        if self.packaged(id).is_some() {
            self.verify(id)?;
        }
        self.pull_into(&self.store_of(id).clone(), id)
    }

    fn pull_into(&mut self, store: &Store, id: &str) -> Result<PathBuf, ModelError> {
        let on_progress = &mut self.on_progress;
        let pulled =
            store.pull(id, &Hub::from_env(), &mut |progress| on_progress(id, Some(progress)));
        on_progress(id, None);
        pulled
    }

    fn choose(&mut self, kind: Kind, repair: bool) -> Result<PathBuf, Error> {
        let keys = self.keys;
        if kind == Kind::Stt && keys.stt.engine == SttEngine::WhisperCpp {
            check_cpu_for_helper()?;
        }
        self.wants_llm |= kind == Kind::Llm;
        let (chosen, usual) = match kind {
            Kind::Runtime => match &keys.models.onnxruntime {
                Some(library) => return Ok(library.clone()),
                None => (&None, RUNTIME),
            },
            Kind::Vad => (&None, "silero-vad"),
            Kind::Stt => (&keys.stt.model, self.profile.stt),
            Kind::Llm => (&keys.llm.model, self.profile.llm),
            Kind::Voice => (&keys.tts.voice, self.profile.voice),
            Kind::Embedder => (&keys.documents.model, keys.usual_embedder()),
            Kind::Reader => (&None, READER_ID),
            Kind::Synthesizer => (&None, riposte_models::KOKORO),
        };
        if let Some(name) = chosen {
            return self.users_choice(kind, name, repair);
        }
        if let Some(id) = self.bundled_choice(kind, usual).filter(|_| !repair) {
            return self.obtain(&id, false).map_err(Error::model);
        }
        if keys.profile == "auto" && kind == Kind::Voice {
            let id = self.auto_voice();
            return self.first_available(id, repair);
        }
        if keys.profile != "auto" || !matches!(kind, Kind::Stt | Kind::Llm) {
            return self.first_available(usual, repair);
        }
        self.settle(if self.wants_llm { Kind::Llm } else { kind })?;
        let id = if kind == Kind::Stt { self.profile.stt } else { self.profile.llm };
        self.obtain(id, repair).map_err(Error::model)
    }

    /// The embedder that the classifier was fitted on, if it can be had.
    pub(crate) fn usual_embedder(&mut self) -> Result<Option<PathBuf>, Error> {
        let loss = "requests are told apart by their words alone, which is less exact";
        self.if_available(self.keys.usual_embedder(), "embedder", loss)
    }

    pub(crate) fn english_embedder(&mut self) -> Result<Option<PathBuf>, Error> {
        let Some(id) = self.keys.english_embedder() else { return Ok(None) };
        self.if_available(id, "English embedder", "fewer English questions find their passage")
    }

    pub(crate) fn reader(&mut self) -> Result<Option<PathBuf>, Error> {
        let loss = "passages are chosen without being read, which is less exact";
        self.if_available(READER_ID, "reader", loss)
    }

    /// A store or a bundle may be from before `id` was needed, on a machine with no network.
    fn if_available(&mut self, id: &str, role: &str, loss: &str) -> Result<Option<PathBuf>, Error> {
        let is_missing = matches!(self.store.installed(id), Ok(None));
        let is_bundled = !self.is_repairing && self.store.bundled_choice(Kind::Llm).is_some();
        let is_refused = matches!(self.verdicts.get(id), Some(Verdict::Refused(_)));
        let cause = if is_missing && (is_bundled || is_refused) {
            format!("{id} is not installed")
        } else {
            match self.obtain(id, false) {
                Ok(file) => return Ok(Some(file)),
                Err(error) if !is_missing => return Err(Error::model(error)),
                Err(error) => {
                    if error.is_unavailable() {
                        self.verdicts.set(id, Verdict::Refused("the hub refuses it".into()));
                    }
                    error.to_string()
                }
            }
        };
        tracing::warn!(
            "{loss}, until `riposte models pull` or a new bundle brings the {role}: {cause}"
        );
        Ok(None)
    }

    /// A machine that was set up from a bundle may have no way to fetch what its own hardware
    /// suggests, so it runs what the bundle's maker chose.
    fn bundled_choice(&self, kind: Kind, usual: &str) -> Option<String> {
        let applies = match self.keys.profile.as_str() {
            "auto" => true,
            _ if self.keys.has_fixed_profile() => false,
            _ => matches!(self.store.installed(usual), Ok(None)),
        };
        let id = self.store.bundled_choice(kind).filter(|_| applies)?;
        if id != usual {
            tracing::info!("using the bundle's {id} instead of {usual}");
        }
        Some(id)
    }

    /// What the user names is never replaced.
    fn users_choice(&mut self, kind: Kind, name: &str, repair: bool) -> Result<PathBuf, Error> {
        let list = if kind == Kind::Voice { "`riposte voices`" } else { "`riposte models list`" };
        let wrong_kind = |actual: Kind| {
            Error::Config(format!(
                "`{name}` is of kind {actual}, where {kind} is needed; see {list}"
            ))
        };
        // A file or folder outranks a voice of its name on the hub.
        let is_an_id = riposte_models::find(name).is_some() || !Path::new(name).exists();
        if let Some(own) = riposte_models::kind_of(name).filter(|_| is_an_id) {
            if own != kind {
                return Err(wrong_kind(own));
            }
            return self.obtain(name, repair).map_err(|error| match riposte_models::find(name) {
                // Any name of the right form is asked of the hub.
                None if error.is_unavailable() => {
                    Error::model(format!("{error}. {}", self.spelling_hint(kind, name, list)))
                }
                _ => Error::model(error),
            });
        }
        if name.contains('/') || Path::new(name).exists() {
            let file = riposte_models::resolve_path(kind, Path::new(name)).map_err(Error::model)?;
            self.store.check_file(&file).map_err(Error::model)?;
            return Ok(file);
        }
        match self.store.list().map_err(Error::model)?.into_iter().find(|model| model.id == name) {
            Some(model) if model.kind == kind => self.obtain(name, repair).map_err(Error::model),
            Some(model) => Err(wrong_kind(model.kind)),
            None => Err(Error::Config(format!(
                "`{name}` is neither a model nor a file. {}",
                self.spelling_hint(kind, name, list)
            ))),
        }
    }

    /// `list` is the command that lists those of this `kind`.
    fn spelling_hint(&self, kind: Kind, name: &str, list: &str) -> String {
        let known = self.store.list().unwrap_or_default().into_iter();
        let known = known.filter(|model| model.kind == kind).map(|model| model.id);
        let voices = riposte_models::KOKORO_VOICES.into_iter().filter(|_| kind == Kind::Voice);
        let slips = |other: &String| strsim::damerau_levenshtein(name, other);
        let closest = known.chain(voices.map(String::from)).min_by_key(slips);
        match closest.filter(|closest| (1..=2).contains(&slips(closest))) {
            Some(closest) => format!("Did you mean `{closest}`?"),
            None => format!("{list} shows the names"),
        }
    }

    /// Goes down from `id` to the first model that the hub does not refuse.
    fn first_available(&mut self, id: &str, repair: bool) -> Result<PathBuf, Error> {
        let Some(smaller) =
            riposte_models::next_down(id).filter(|_| !self.keys.has_fixed_profile())
        else {
            return self.obtain(id, repair).map_err(Error::model);
        };
        let was_refused = matches!(self.verdicts.get(id), Some(Verdict::Refused(_)));
        if !was_refused || !matches!(self.store.installed(id), Ok(None)) {
            match self.obtain(id, repair) {
                Err(error) if error.is_unavailable() => {
                    tracing::debug!("{error}");
                    self.verdicts.set(id, Verdict::Refused("the hub refuses it".into()));
                }
                outcome => return outcome.map_err(Error::model),
            }
        }
        tracing::warn!(
            "using {} instead of {id}, as the hub refuses it; `riposte models pull` tries again",
            smaller.id
        );
        self.first_available(&smaller.id, repair)
    }

    fn obtain(&mut self, id: &str, repair: bool) -> Result<PathBuf, ModelError> {
        let installed = if repair || self.is_repairing { None } else { self.checked(id)? };
        if installed.is_none() && self.only_looks {
            return Err(ModelError::NotInstalled { id: id.into() });
        }
        let file = installed.map_or_else(|| self.pull(id), Ok)?;
        // Always in full: a damaged library would crash the system's loader.
        if id == RUNTIME {
            self.verify(id)?;
        }
        self.in_use.push(id.to_owned());
        Ok(file)
    }
}

fn check_cpu_for_helper() -> Result<(), Error> {
    match riposte_native::cpu::lacking_for_helper().join(", ") {
        names if names.is_empty() => Ok(()),
        names => Err(Error::Model(format!(
            "this CPU has no {names}, which the package's whisper-cpp engine needs; \
             set stt.engine to short-window"
        ))),
    }
}
