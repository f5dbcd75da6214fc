//! Where a model is assembled, out of sight, before it lands in the store.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::manifest::{MANIFEST, Manifest};
use crate::error::IoContext;
use crate::{ModelError, Progress};

/// The exclusive right to change one model, and a folder to work in on the store's file system.
pub(super) struct Staging {
    work: PathBuf,
    /// The kernel releases it however the process ends. Its file stays: removing it would let two
    /// processes hold different files of the same name.
    _lock: File,
}

impl Staging {
    /// Waits for any other process that is working on `id`.
    pub fn acquire(
        root: &Path,
        id: &str,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Self, ModelError> {
        let area = root.join(".staging");
        fs::create_dir_all(&area).doing("create", &area)?;
        let path = area.join(format!(".{id}.lock"));
        let lock = File::options().create(true).append(true).open(&path).doing("create", &path)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                progress(Progress { label: "waiting for another process", done: 0, total: 0 });
                lock.lock().doing("lock", &path)?;
            }
            Err(TryLockError::Error(error)) => return Err(error).doing("lock", &path),
        }
        Ok(Self { work: area.join(id), _lock: lock })
    }

    /// A folder that outlives failures and kills, so that downloads resume.
    pub fn downloads(&self) -> Result<PathBuf, ModelError> {
        let folder = self.work.join("downloads");
        fs::create_dir_all(&folder).doing("create", &folder)?;
        Ok(folder)
    }

    /// An empty folder for the finished files.
    pub fn start_model(&self) -> Result<PathBuf, ModelError> {
        let folder = self.model();
        remove_folder(&folder)?;
        fs::create_dir_all(&folder).doing("create", &folder)?;
        Ok(folder)
    }

    /// Moves the finished files to `folder`, durably, and removes everything else that was staged.
    pub fn land(&self, manifest: &Manifest, folder: &Path) -> Result<(), ModelError> {
        let model = self.model();
        manifest.write(&model)?;
        let names = || manifest.files.iter().map(|file| file.name.as_str()).chain([MANIFEST]);
        for name in names() {
            sync(&model.join(name))?;
        }
        if folder.exists() {
            // A repair leaves the folder's other files alone. Without a manifest the model counts as
            // damaged, so a kill between these renames cannot pass a mixture off as whole.
            match Manifest::read(folder)? {
                Some(_) => fs::remove_file(folder.join(MANIFEST)).doing("replace", folder)?,
                None => keep_strangers(manifest, folder)?,
            }
            for name in names() {
                fs::rename(model.join(name), folder.join(name))
                    .doing("replace", &folder.join(name))?;
            }
            sync(folder)?;
        } else {
            sync(&model)?;
            fs::rename(&model, folder).doing("create", folder)?;
            folder.parent().map_or(Ok(()), sync)?;
        }
        remove_folder(&self.work)?;
        manifest.mark_verified(folder)
    }

    fn model(&self) -> PathBuf {
        self.work.join("model")
    }
}

impl Drop for Staging {
    /// A half-written model is of no use to the next attempt, and may be what filled the disk.
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.model());
    }
}

/// Renames files that are about to be replaced although nothing shows that Riposte wrote them.
fn keep_strangers(manifest: &Manifest, folder: &Path) -> Result<(), ModelError> {
    for file in &manifest.files {
        let path = folder.join(&file.name);
        if path.exists() && !file.checksum().matches(&path) {
            let mut kept = path.with_added_extension("replaced");
            while kept.exists() {
                kept.add_extension("replaced");
            }
            fs::rename(&path, &kept).doing("move aside", &path)?;
            tracing::warn!(
                "{} was not the catalogue's file; it is kept as {}",
                path.display(),
                kept.display()
            );
        }
    }
    Ok(())
}

pub(super) fn sync(path: &Path) -> Result<(), ModelError> {
    File::open(path).and_then(|file| file.sync_all()).doing("write", path)
}

fn remove_folder(folder: &Path) -> Result<(), ModelError> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.doing("remove", folder),
    }
}
