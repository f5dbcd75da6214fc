//! What can go wrong with a model, each message ending in what to do about it.

use std::io;
use std::path::{Path, PathBuf};

use crate::Kind;

/// A failure to find, fetch, check or convert a model. Each message is complete without its source.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("no model is called `{id}`; `riposte models list` shows them all")]
    Unknown { id: String },
    #[error(
        "{id:?} cannot name a model; use up to 64 letters, digits, `.`, `_` and `-`, starting with a letter or digit"
    )]
    InvalidId { id: String },
    #[error("`{id}` is not installed; run `riposte models pull {id}`")]
    NotInstalled { id: String },
    #[error("`{id}` is damaged ({cause}); run `riposte models pull {id}` to repair it")]
    Damaged { id: String, cause: String },
    #[error(
        "the imported model `{id}` is damaged ({cause}); delete {folder} and run \
         `riposte models import FOLDER --name {id}` again"
    )]
    DamagedImport { id: String, folder: PathBuf, cause: String },
    #[error(
        "{folder} is in store format {found}, and this Riposte reads up to {supported}; \
         upgrade Riposte, or set models.dir to another folder"
    )]
    NewerFormat { folder: PathBuf, found: u64, supported: u64 },
    #[error(
        "{folder} already exists; choose another name with `--name`, or delete that folder first"
    )]
    AlreadyExists { folder: PathBuf },
    #[error(
        "`{id}` is the catalogue's name for a model of kind {kind}; choose another with `--name`"
    )]
    ReservedId { id: String, kind: Kind },
    #[error(
        "{host} refused {file} (HTTP {status}); choose another model, \
         or check HF_ENDPOINT and HF_TOKEN if it should be there"
    )]
    Refused { host: String, file: String, status: u16 },
    #[error(
        "could not download {file} from {host}: {cause}; check the connection, HF_ENDPOINT and any proxy, \
         then try again (the download will resume)"
    )]
    Download { host: String, file: String, cause: String },
    #[error(
        "{file} is not the expected file (its SHA-256 should be {expected}) and was discarded; \
         try again, and if this repeats, check the mirror or proxy that serves it"
    )]
    Checksum { file: String, expected: String },
    #[error("{variable} is not usable; set it to {wanted}, or unset it")]
    Environment { variable: &'static str, wanted: &'static str },
    #[error(
        "could not fetch the {package} wheel: {cause}; check that `python3 -m pip download {package}` works"
    )]
    Wheel { package: String, cause: String },
    #[error(
        "{package} has no build for {target}; install it yourself and give its path in the configuration"
    )]
    NoBuild { package: String, target: String },
    #[error("{path} is damaged ({cause}); download or copy it again")]
    DamagedFile { path: PathBuf, cause: String },
    #[error("the package's own `{id}` is damaged; install the package again")]
    DamagedPackage { id: String },
    #[error("the bundle is damaged ({path}: {cause}); run `riposte models export` again")]
    DamagedBundle { path: PathBuf, cause: String },
    #[error(
        "{path} is in bundle format {found}, and this Riposte reads up to {supported}; upgrade Riposte"
    )]
    NewerBundle { path: PathBuf, found: u64, supported: u64 },
    #[error(
        "{folder} holds another model than the bundle's of that name; delete that folder to take the bundle's"
    )]
    BundleConflict { folder: PathBuf },
    #[error("cannot import {path}: {cause}")]
    Import { path: PathBuf, cause: String },
    #[error("cannot use {path}: {cause}")]
    Unusable { path: PathBuf, cause: String },
    #[error("could not {action} {path}: {cause}{}", io_advice(.cause))]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

impl ModelError {
    /// Whether the hub answered that it will not serve the model, so that another is worth trying.
    pub fn is_unavailable(&self) -> bool {
        matches!(self, Self::Refused { .. })
    }

    pub(crate) fn import(path: &Path, cause: impl Into<String>) -> Self {
        Self::Import { path: path.into(), cause: cause.into() }
    }
}

fn io_advice(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "; free some space, or set models.dir to another disk"
        }
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            "; check its permissions"
        }
        _ => "; check the path",
    }
}

/// Names the file and the action behind an I/O error.
pub(crate) trait IoContext<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, ModelError>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, ModelError> {
        self.map_err(|cause| ModelError::Io { action, path: path.into(), cause })
    }
}
