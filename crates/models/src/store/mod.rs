//! The folder of installed models: `ROOT/ID/FILE`, with a manifest beside each model's files.

mod bundle;
mod manifest;
mod pull;
mod staging;
mod verified;

use std::env::consts::{ARCH, OS};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use self::bundle::{Bundle, Item, is_bundle};
use self::manifest::{Check, FileRecord, MANIFEST, Manifest};
use self::staging::Staging;
use self::verified::Verified;
use crate::checksum::Checksum;
use crate::error::IoContext;
use crate::import::{Conversion, Quantization};
use crate::own_files::{folder_of, zeroed_stretch};
use crate::{Hub, Kind, ModelError, Progress, find, kind_of, voices};

/// A model in the store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Installed {
    pub id: String,
    pub kind: Kind,
    /// The size of all its files.
    pub bytes: u64,
    /// Its main file.
    pub path: PathBuf,
}

/// The installed models. Any number of threads and processes may share one folder.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    /// The `OS-ARCH` that its libraries are for.
    target: String,
    cache: Option<PathBuf>,
}

impl Store {
    /// A store at `root`, which is not created until something is installed.
    pub fn new(root: PathBuf) -> Self {
        Self { root, target: format!("{OS}-{ARCH}"), cache: None }
    }

    /// Gives it a folder in which to note what it has verified, should it be read-only itself.
    #[must_use]
    pub fn with_cache(self, cache: PathBuf) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// The `OS-ARCH`, as Rust names them, that its libraries are for.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// A store inside this one, for the libraries that a bundle takes to another kind of machine.
    pub fn for_target(&self, target: &str) -> Self {
        let root = self.root.join(".targets").join(target);
        Self { root, target: target.into(), cache: self.cache.clone() }
    }

    /// The main file of `id`, if it is installed. Compares sizes only, so it is not for loading.
    pub fn installed(&self, id: &str) -> Result<Option<PathBuf>, ModelError> {
        Ok(self.inspect(id, Check::Sizes)?.map(|model| model.path))
    }

    /// The main file of `id`, to be loaded. Files that have changed since they were last hashed, or
    /// that never were, are hashed first.
    pub fn checked(&self, id: &str) -> Result<Option<PathBuf>, ModelError> {
        Ok(self.inspect(id, Check::ContentIfChanged)?.map(|model| model.path))
    }

    /// Checks a file that the user names, as far as anything is known of what it should hold.
    pub fn check_file(&self, file: &Path) -> Result<(), ModelError> {
        let folder = folder_of(file);
        let is_listed = |manifest: &Manifest| file.ends_with(&manifest.files[0].name);
        let damage = match Manifest::read(folder)?.filter(is_listed) {
            Some(manifest) => manifest
                .damage(folder, Check::ContentIfChanged, &self.verified(folder))?
                .map(|cause| format!("by the {MANIFEST} beside it, {cause}")),
            None => zeroed_stretch(file).doing("read", file)?,
        };
        damage.map_or(Ok(()), |cause| Err(ModelError::DamagedFile { path: file.into(), cause }))
    }

    /// Hashes `id` slowly enough not to be noticed. It finds what a failing disk has changed, which
    /// leaves no other trace. After that, [`Self::checked`] refuses the model too.
    pub fn scrub(&self, id: &str) -> Result<(), ModelError> {
        self.inspect(id, Check::ContentInBackground).map(drop)
    }

    /// Checks every byte of `id` against the SHA-256 recorded when it was installed.
    pub fn verify(&self, id: &str) -> Result<(), ModelError> {
        match self.inspect(id, Check::Content)? {
            Some(_) => Ok(()),
            None if kind_of(id).is_some() => Err(ModelError::NotInstalled { id: id.into() }),
            None => Err(ModelError::Unknown { id: id.into() }),
        }
    }

    /// Every model with a readable manifest, pulled or imported, by kind and id.
    ///
    /// Their files are not checked, so that a damaged model is still there to be [verified](Self::verify).
    pub fn list(&self) -> Result<Vec<Installed>, ModelError> {
        let items = match self.root.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            items => items.doing("list", &self.root)?,
        };
        let mut models = Vec::new();
        for item in items {
            let name = item.doing("list", &self.root)?.file_name();
            let id = name.to_string_lossy();
            if let Ok(folder) = self.folder(&id)
                && folder.is_dir()
                && let Some(manifest) = Manifest::read(&folder)?
            {
                models.push(describe(&id, &folder, &manifest));
            }
        }
        models.sort_by(|a, b| (a.kind, &a.id).cmp(&(b.kind, &b.id)));
        Ok(models)
    }

    /// Makes sure that `id` is installed and sound, and returns its main file.
    ///
    /// A model that is present is hashed in full. Only a missing or damaged one uses the network.
    pub fn pull(
        &self,
        id: &str,
        hub: &Hub,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<PathBuf, ModelError> {
        let voice = voices::entry(id);
        match find(id).or(voice.as_ref()) {
            Some(entry) => self.pull_entry(entry, hub, progress),
            None => {
                let imported = self.inspect(id, Check::Content)?;
                imported
                    .map(|model| model.path)
                    .ok_or_else(|| ModelError::Unknown { id: id.into() })
            }
        }
    }

    /// Converts the Whisper, Llama-family or BERT safetensors in `source`, which is only read, into the new model `id`.
    ///
    /// `id` may be a catalogue id of the same kind; profiles then use the imported model.
    /// Without a `quantization`, an embedder gets Q8_0 and the others Q4_0.
    pub fn import(
        &self,
        source: &Path,
        id: &str,
        quantization: Option<Quantization>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Installed, ModelError> {
        let folder = self.folder(id)?;
        let conversion = Conversion::plan(source, quantization)?;
        if let Some(kind) = kind_of(id).filter(|kind| *kind != conversion.kind()) {
            return Err(ModelError::ReservedId { id: id.into(), kind });
        }
        let staging = Staging::acquire(&self.root, id, progress)?;
        if folder.symlink_metadata().is_ok() {
            return Err(ModelError::AlreadyExists { folder });
        }
        let file = convert(&conversion, &staging.start_model()?, progress)?;
        let manifest = Manifest::new(conversion.kind(), true, vec![file]);
        staging.land(&manifest, &folder)?;
        Ok(describe(id, &folder, &manifest))
    }

    fn folder(&self, id: &str) -> Result<PathBuf, ModelError> {
        if is_id(id) {
            Ok(self.root.join(id))
        } else {
            Err(ModelError::InvalidId { id: id.into() })
        }
    }

    fn verified(&self, folder: &Path) -> Verified {
        Verified::of(folder, self.cache.as_deref())
    }

    fn inspect(&self, id: &str, check: Check) -> Result<Option<Installed>, ModelError> {
        let folder = self.folder(id)?;
        if !folder.try_exists().doing("open", &folder)? {
            return Ok(None);
        }
        let (cause, imported) = match Manifest::read(&folder)? {
            None => ("its manifest is missing or unreadable".into(), kind_of(id).is_none()),
            Some(manifest) => match manifest.damage(&folder, check, &self.verified(&folder))? {
                None => return Ok(Some(describe(id, &folder, &manifest))),
                Some(damage) => (damage, manifest.imported),
            },
        };
        let id = id.into();
        Err(if imported {
            ModelError::DamagedImport { id, folder, cause }
        } else {
            ModelError::Damaged { id, cause }
        })
    }
}

fn is_id(text: &str) -> bool {
    text.len() <= 64
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
}

fn describe(id: &str, folder: &Path, manifest: &Manifest) -> Installed {
    let bytes = manifest.files.iter().fold(0u64, |sum, file| sum.saturating_add(file.bytes));
    let path = folder.join(&manifest.files[0].name);
    Installed { id: id.into(), kind: manifest.kind, bytes, path }
}

fn convert(
    conversion: &Conversion,
    into: &Path,
    progress: &mut dyn FnMut(Progress),
) -> Result<FileRecord, ModelError> {
    let path = into.join(conversion.file_name());
    conversion.write(&path, progress)?;
    Ok(FileRecord::new(conversion.file_name(), Checksum::of(&path)?))
}
