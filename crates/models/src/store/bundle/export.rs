//! Writing a bundle.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{FILES, FORMAT, INDEX, Index, Model, PART_BYTES, Transfer, is_sha256};
use crate::checksum::Checksum;
use crate::error::IoContext;
use crate::own_files::companions;
use crate::store::manifest::{FileRecord, Manifest};
use crate::store::staging::sync;
use crate::{Kind, ModelError, Progress};

/// A model to be bundled.
#[derive(Debug)]
pub struct Item {
    model: Model,
    folder: PathBuf,
}

impl Item {
    /// The model whose main file is `file`. One from outside a store gets an id made of its name
    /// and its content.
    pub fn of(kind: Kind, file: &Path) -> Result<Self, ModelError> {
        let file = std::path::absolute(file).doing("open", file)?;
        let folder = file.parent().unwrap_or(&file).to_owned();
        let name =
            |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let manifest = Manifest::read(&folder)?.filter(|found| found.files[0].name == name(&file));
        let (id, imported, files) = match manifest {
            Some(manifest) if crate::store::is_id(&name(&folder)) => {
                (name(&folder), manifest.imported, manifest.files)
            }
            _ => {
                let record =
                    |path: PathBuf| Ok(FileRecord::new(&name(&path), Checksum::of(&path)?));
                let paths = std::iter::once(file.clone()).chain(companions(kind, &file));
                let files = paths.map(record).collect::<Result<Vec<_>, ModelError>>()?;
                let stem = file.file_stem().unwrap_or_default().to_string_lossy();
                let words = stem.split(|c: char| !c.is_ascii_alphanumeric());
                let words: String =
                    words.filter(|w| !w.is_empty()).flat_map(|w| [w, "-"]).collect();
                (format!("{words:.55}{:.8}", files[0].sha256), true, files)
            }
        };
        Ok(Self { model: Model { id, kind, imported, target: None, files }, folder })
    }

    /// Marks it as a library for machines of one `OS-ARCH`.
    #[must_use]
    pub fn only_for(mut self, target: &str) -> Self {
        self.model.target = Some(target.into());
        self
    }

    /// The id that it will have once imported.
    pub fn id(&self) -> &str {
        &self.model.id
    }
}

/// A bundle that is yet to be written.
#[derive(Debug)]
pub struct Bundle {
    folder: PathBuf,
    index: Index,
    /// Where each of the index's models is now.
    sources: Vec<PathBuf>,
}

impl Bundle {
    /// Plans a bundle in `folder`, which must be new, empty or an earlier bundle.
    pub fn at(folder: &Path) -> Result<Self, ModelError> {
        let folder = std::path::absolute(folder).doing("open", folder)?;
        let earlier = Index::read(&folder.join(INDEX));
        let is_ours = match earlier {
            Ok(Some(_)) => true,
            Err(error @ ModelError::NewerBundle { .. }) => return Err(error),
            _ => holds_only_a_bundles_files(&folder)?,
        };
        if !is_ours {
            let cause = "it holds other files; name a new folder for the bundle".into();
            return Err(ModelError::Unusable { path: folder, cause });
        }
        let chosen = BTreeMap::new();
        let models = Vec::new();
        let index = Index { format: FORMAT, part_bytes: PART_BYTES, chosen, models };
        Ok(Self { folder, index, sources: Vec::new() })
    }

    #[cfg(test)]
    pub(crate) fn in_parts_of(mut self, bytes: u64) -> Self {
        self.index.part_bytes = bytes;
        self
    }

    /// The first Whisper, language model and voice become the importing machine's choice.
    pub fn add(&mut self, Item { model, folder }: Item) {
        if matches!(model.kind, Kind::Stt | Kind::Llm | Kind::Voice) {
            self.index.chosen.entry(model.kind).or_insert_with(|| model.id.clone());
        }
        let same = |other: &Model| other.id == model.id && other.target == model.target;
        if !self.index.models.iter().any(same) {
            self.index.models.push(model);
            self.sources.push(folder);
        }
    }

    /// Writes it through to the disk, and returns its size. The index is replaced last, so an
    /// earlier bundle stays whole until this one is.
    pub fn write(self, progress: &mut dyn FnMut(Progress)) -> Result<u64, ModelError> {
        let files = self.folder.join(FILES);
        fs::create_dir_all(&files).doing("create", &files)?;
        let mut kept = HashSet::new();
        let mut bytes = 0;
        for (model, source) in self.index.models.iter().zip(&self.sources) {
            for file in &model.files {
                let parts: Vec<_> = self.index.parts(&self.folder, file).collect();
                if parts.first().is_some_and(|first| !kept.contains(first)) {
                    let transfer = Transfer::new(&model.id, file, progress);
                    self.copy(&model.id, &source.join(&file.name), &parts, transfer)?;
                    bytes += file.bytes;
                    kept.extend(parts);
                }
            }
        }
        sync(&files)?;
        self.index.write(&self.folder.join(INDEX))?;
        for path in list(&files)?.iter().filter(|path| is_part(path) && !kept.contains(*path)) {
            fs::remove_file(path).doing("remove", path)?;
        }
        sync(&files).map(|()| bytes)
    }

    fn copy(
        &self,
        id: &str,
        source: &Path,
        parts: &[PathBuf],
        mut transfer: Transfer<'_>,
    ) -> Result<(), ModelError> {
        let mut from = File::open(source).doing("open", source)?;
        let draft = |part: &Path| part.with_added_extension("new");
        for draft in parts.iter().map(|part| draft(part)) {
            let mut to = File::create(&draft).doing("create", &draft)?;
            let copied =
                transfer.piece((&mut from, source), (&mut to, &draft), self.index.part_bytes);
            copied.and_then(|()| sync(&draft)).map_err(|error| self.if_full(error))?;
        }
        if !transfer.was_faithful() {
            let cause = format!("the SHA-256 of {} has changed", source.display());
            return Err(ModelError::Damaged { id: id.into(), cause });
        }
        for part in parts {
            fs::rename(draft(part), part).doing("replace", part)?;
        }
        Ok(())
    }

    /// The usual advice, to move the store, would not help.
    fn if_full(&self, error: ModelError) -> ModelError {
        let ModelError::Io { cause, .. } = &error else { return error };
        if cause.kind() != ErrorKind::StorageFull {
            return error;
        }
        let files = self.index.models.iter().flat_map(|model| &model.files);
        let megabytes = files.map(|file| file.bytes).sum::<u64>().div_ceil(1_000_000);
        let cause = format!("its disk is full; free {megabytes} MB there, or use a larger one");
        ModelError::Unusable { path: self.folder.clone(), cause }
    }
}

/// True of a folder that is absent or empty, or that an interrupted export left.
fn holds_only_a_bundles_files(folder: &Path) -> Result<bool, ModelError> {
    let parts = list(&folder.join(FILES))?;
    let index = folder.join(INDEX);
    let files = folder.join(FILES);
    let ours = |path: &PathBuf| {
        *path == files
            || (!parts.is_empty() && [&index, &index.with_added_extension("new")].contains(&path))
    };
    Ok(list(folder)?.iter().all(ours) && parts.iter().all(|path| is_part(path)))
}

fn is_part(path: &Path) -> bool {
    path.file_prefix().and_then(|stem| stem.to_str()).is_some_and(is_sha256)
}

/// What is in `folder`, but for the hidden files that desktops leave on a stick.
fn list(folder: &Path) -> Result<Vec<PathBuf>, ModelError> {
    let items = match folder.read_dir() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        items => items.doing("list", folder)?,
    };
    let mut paths = Vec::new();
    for item in items {
        let item = item.doing("list", folder)?;
        if !item.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(item.path());
        }
    }
    Ok(paths)
}
