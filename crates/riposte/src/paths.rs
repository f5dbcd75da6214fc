//! Where files live, by the XDG base directory specification.

use std::path::{Path, PathBuf};

use crate::Error;

pub(crate) fn config_file() -> Result<PathBuf, Error> {
    Ok(base("XDG_CONFIG_HOME", ".config")?.join("config.toml"))
}

pub(crate) fn models_dir() -> Result<PathBuf, Error> {
    match std::env::var_os("RIPOSTE_MODELS").filter(|value| !value.is_empty()) {
        Some(dir) => Ok(dir.into()),
        None => Ok(base("XDG_DATA_HOME", ".local/share")?.join("models")),
    }
}

pub(crate) fn state_dir() -> Result<PathBuf, Error> {
    base("XDG_STATE_HOME", ".local/state")
}

pub(crate) fn cache_dir() -> Result<PathBuf, Error> {
    base("XDG_CACHE_HOME", ".cache")
}

/// `path` as its writer meant it: `~` is the home folder, and a relative path starts at `folder`.
pub(crate) fn resolve(path: &Path, folder: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    }
}

fn base(variable: &str, under_home: &str) -> Result<PathBuf, Error> {
    // The specification has a relative value ignored.
    let set = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = set.or_else(|| Some(std::env::home_dir()?.join(under_home)));
    let base = base
        .ok_or_else(|| Error::Config(format!("there is no home folder: set HOME or {variable}")))?;
    Ok(base.join("riposte"))
}
