//! Where files live, by the XDG base directory specification.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use crate::process::user_id;

#[derive(Debug, thiserror::Error)]
#[error("there is no home folder: set HOME or {0}")]
pub struct NoHomeError(&'static str);

const SOCKET: &str = "control.sock";
/// The system unit's `RuntimeDirectory`.
const SYSTEM_RUNTIME_DIR: &str = "/run/riposte";

pub fn config_file() -> Result<PathBuf, NoHomeError> {
    Ok(base("XDG_CONFIG_HOME", ".config")?.join("config.toml"))
}

/// The config file, unless there surely is none: one in a folder that cannot be read must not
/// pass for the defaults.
pub fn present_config_file() -> Option<PathBuf> {
    let is_absent = |error: std::io::Error| matches!(error.kind(), NotFound | NotADirectory);
    let file = config_file().ok()?;
    // `sudo -u` may keep a HOME that this user cannot enter, and that holds nothing of theirs.
    let is_ours = file.parent()?.exists();
    (is_ours && !file.symlink_metadata().is_err_and(is_absent)).then_some(file)
}

pub fn models_dir() -> Result<PathBuf, NoHomeError> {
    match std::env::var_os("RIPOSTE_MODELS").filter(|value| !value.is_empty()) {
        Some(dir) => Ok(dir.into()),
        None => Ok(base("XDG_DATA_HOME", ".local/share")?.join("models")),
    }
}

pub fn state_dir() -> Result<PathBuf, NoHomeError> {
    base("XDG_STATE_HOME", ".local/state")
}

pub fn cache_dir() -> Result<PathBuf, NoHomeError> {
    base("XDG_CACHE_HOME", ".cache")
}

pub fn token_file() -> Result<PathBuf, NoHomeError> {
    Ok(state_dir()?.join("tokens.json"))
}

pub fn control_socket() -> Result<PathBuf, NoHomeError> {
    Ok(runtime_dir().map_or_else(state_dir, Ok)?.join(SOCKET))
}

/// Also where a daemon with another environment would have put it: cron and `sudo` set no
/// `XDG_RUNTIME_DIR`, and a login does.
pub fn likely_control_sockets() -> Result<Vec<PathBuf>, NoHomeError> {
    let others = match runtime_dir() {
        Some(_) => state_dir().into_iter().collect(),
        None => vec![format!("/run/user/{}/riposte", user_id()).into(), SYSTEM_RUNTIME_DIR.into()],
    };
    let mut sockets = vec![control_socket()?];
    sockets.extend(others.iter().map(|folder| folder.join(SOCKET)));
    Ok(sockets)
}

fn runtime_dir() -> Option<PathBuf> {
    Some(absolute("XDG_RUNTIME_DIR")?.join("riposte"))
}

/// `path` as its writer meant it: `~` is the home folder, and a relative path starts at `folder`.
pub fn resolve(path: &Path, folder: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    }
}

fn base(variable: &'static str, under_home: &str) -> Result<PathBuf, NoHomeError> {
    let base = absolute(variable).or_else(|| Some(std::env::home_dir()?.join(under_home)));
    Ok(base.ok_or(NoHomeError(variable))?.join("riposte"))
}

/// The specification has a relative value ignored.
fn absolute(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute())
}
