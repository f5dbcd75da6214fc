//! Installing from a bundle.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{INDEX, Index, Model, Transfer, damaged};
use crate::error::IoContext;
use crate::store::manifest::{Check, Manifest};
use crate::store::staging::Staging;
use crate::store::{Installed, Store, describe};
use crate::{Kind, ModelError, Progress, find};

impl Store {
    /// Installs the models in the bundle at `folder` that are for this machine, and returns them.
    ///
    /// Each lands whole or not at all. A sound model is never replaced, and a damaged one is repaired.
    pub fn import_bundle(
        &self,
        folder: &Path,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Vec<Installed>, ModelError> {
        let unfinished =
            || damaged(folder, format!("it has no {INDEX}, so its export did not finish"));
        let index = Index::read(&folder.join(INDEX))?.ok_or_else(unfinished)?;
        let fits = |model: &&Model| model.target.as_ref().is_none_or(|only| *only == self.target);
        let models = || index.models.iter().filter(fits);
        for model in models() {
            self.admit(model)?;
        }
        let unpack = |model| self.unpack(&index, folder, model, progress);
        let installed = models().map(unpack).collect::<Result<Vec<_>, _>>()?;
        let _only_writer = Staging::acquire(&self.root, INDEX, progress)?;
        index.write(&self.last_bundle())?;
        Ok(installed)
    }

    /// The model that the last bundle's maker chose for `kind`, if it is still there.
    pub fn bundled_choice(&self, kind: Kind) -> Option<String> {
        let id = Index::read(&self.last_bundle()).ok()??.chosen.remove(&kind)?;
        self.folder(&id).ok()?.exists().then_some(id)
    }

    /// Leaves the choice to the profile again.
    pub fn forget_bundled_choices(&self) -> Result<(), ModelError> {
        let path = self.last_bundle();
        match path.symlink_metadata() {
            Ok(_) => fs::remove_file(&path).doing("remove", &path),
            Err(_) => Ok(()),
        }
    }

    fn last_bundle(&self) -> PathBuf {
        self.root.join(format!(".{INDEX}"))
    }

    /// Refuses a model whose id is taken by another that no download could bring back.
    fn admit(&self, model: &Model) -> Result<(), ModelError> {
        let folder = self.folder(&model.id)?;
        if let Some(entry) = find(&model.id).filter(|entry| entry.kind != model.kind) {
            return Err(ModelError::ReservedId { id: model.id.clone(), kind: entry.kind });
        }
        match Manifest::read(&folder)? {
            Some(there) if (there.imported || model.imported) && there.files != model.files => {
                Err(ModelError::BundleConflict { folder })
            }
            _ => Ok(()),
        }
    }

    fn unpack(
        &self,
        index: &Index,
        bundle: &Path,
        model: &Model,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Installed, ModelError> {
        let staging = Staging::acquire(&self.root, &model.id, progress)?;
        self.admit(model)?;
        if let Ok(Some(sound)) = self.inspect(&model.id, Check::Content) {
            return Ok(sound);
        }
        let into = staging.start_model()?;
        for file in &model.files {
            let path = into.join(&file.name);
            let mut to = File::create(&path).doing("create", &path)?;
            let mut transfer = Transfer::new(&model.id, file, progress);
            let damage = |how| damaged(bundle, format!("{}/{} {how}", model.id, file.name));
            for part in index.parts(bundle, file) {
                let mut from = match File::open(&part) {
                    Err(error) if error.kind() == ErrorKind::NotFound => Err(damage("is missing")),
                    opened => opened.doing("open", &part),
                }?;
                transfer.piece((&mut from, &part), (&mut to, &path), index.part_bytes)?;
            }
            if !transfer.was_faithful() {
                return Err(damage("does not match its SHA-256"));
            }
        }
        let manifest = Manifest::new(model.kind, model.imported, model.files.clone());
        let folder = self.folder(&model.id)?;
        staging.land(&manifest, &folder)?;
        Ok(describe(&model.id, &folder, &manifest))
    }
}
