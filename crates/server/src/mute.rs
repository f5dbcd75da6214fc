//! The mute switch, and the file that keeps its position across restarts.
//!
//! Daemons with different control sockets may share a state folder, so the file has an entry for
//! each: `{"version":1,"muted":{"default":true}}`.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use riposte_os::file::{open_lock, write_private};
use riposte_pipeline::Controls;
use serde::{Deserialize, Serialize};

const VERSION: u64 = 1;
/// How often a save that failed is tried again.
const RETRY_EVERY: Duration = Duration::from_secs(10);

/// Where one daemon's mute is saved.
#[derive(Debug)]
pub struct MuteFile {
    path: PathBuf,
    daemon: String,
    /// A thread is trying to save the switch.
    is_retrying: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    muted: BTreeMap<String, bool>,
}

impl MuteFile {
    /// `socket` is the daemon's `server.socket`.
    pub fn new(path: PathBuf, socket: Option<&Path>) -> Self {
        let socket = socket.map(|path| std::path::absolute(path).unwrap_or(path.into()));
        let daemon = socket.map_or("default".into(), |path| path.to_string_lossy().into());
        Self { path, daemon, is_retrying: false }
    }

    /// When in doubt, it was.
    fn was_muted(&self) -> bool {
        match self.read() {
            Ok(entries) => match entries.get(&self.daemon) {
                Some(&muted) => muted,
                // It may be a muted daemon whose socket has been moved.
                None => entries.values().any(|&muted| muted),
            },
            Err(error) => {
                let path = self.path.display();
                tracing::warn!("cannot read {path}, so the microphone stays closed: {error}");
                true
            }
        }
    }

    fn read(&self) -> io::Result<BTreeMap<String, bool>> {
        let bytes = match std::fs::read(&self.path) {
            Ok(bytes) => bytes,
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(BTreeMap::new());
            }
            Err(error) => return Err(error),
        };
        match serde_json::from_slice(&bytes) {
            Ok(Stored { version: VERSION, muted }) => Ok(muted),
            _ => Err(io::Error::other("it is damaged, or a newer Riposte wrote it")),
        }
    }

    fn save(&self, muted: bool) -> io::Result<()> {
        let lock = open_lock(&self.path)?;
        lock.lock()?;
        let mut stored = Stored { version: VERSION, muted: self.read().unwrap_or_default() };
        stored.muted.insert(self.daemon.clone(), muted);
        write_private(&self.path, &serde_json::to_vec(&stored)?)
    }
}

/// The switch has moved, but a restart may move it back.
#[derive(Debug, thiserror::Error)]
#[error(
    "the microphone is {}, but a restart may undo that: cannot write {}: {cause}; \
     `riposte doctor` checks the state folder",
    if *muted { "muted" } else { "unmuted" },
    path.display()
)]
pub struct MuteError {
    muted: bool,
    path: PathBuf,
    cause: io::Error,
}

/// Clones work the same switch.
#[derive(Clone, Debug)]
pub struct MuteSwitch {
    controls: Controls,
    /// Locked for a whole change, so that the file and the microphone end up agreeing.
    file: Arc<Mutex<Option<MuteFile>>>,
}

impl MuteSwitch {
    /// Mutes `controls` if `file` says so. With no file, nothing is saved.
    pub fn restore(controls: Controls, file: Option<MuteFile>) -> Self {
        if file.as_ref().is_some_and(MuteFile::was_muted) {
            tracing::info!("still muted from before the restart");
            controls.set_muted(true);
        }
        Self { controls, file: Arc::new(Mutex::new(file)) }
    }

    pub fn is_muted(&self) -> bool {
        self.controls.is_muted()
    }

    /// Waits for the disk. It saves first, as the event and the status that follow are confirmations.
    pub fn set(&self, muted: bool) -> Result<(), MuteError> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut saved = Ok(());
        if let Some(file) = &mut *file
            && let Err(cause) = file.save(muted)
        {
            saved = Err(MuteError { muted, path: file.path.clone(), cause });
            file.is_retrying = file.is_retrying || self.start_retrying().is_ok();
        }
        self.controls.set_muted(muted);
        saved
    }

    fn start_retrying(&self) -> io::Result<()> {
        let switch = self.clone();
        let retry = move || {
            std::thread::sleep(RETRY_EVERY);
            while !switch.save_again() {
                std::thread::sleep(RETRY_EVERY);
            }
        };
        std::thread::Builder::new().name("saving".into()).spawn(retry).map(drop)
    }

    /// Gives whether that worked.
    fn save_again(&self) -> bool {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(file) = &mut *file else { return true };
        file.is_retrying = file.save(self.is_muted()).is_err();
        !file.is_retrying
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(path: &Path, socket: Option<&str>) -> MuteSwitch {
        let file = MuteFile::new(path.into(), socket.map(Path::new));
        MuteSwitch::restore(Controls::default(), Some(file))
    }

    #[test]
    fn each_daemon_finds_its_own_position_and_a_new_one_any_mute() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state/mute.json");
        assert!(!start(&path, None).is_muted());
        start(&path, None).set(true).unwrap();
        assert!(start(&path, Some("/moved.sock")).is_muted());
        start(&path, Some("/second.sock")).set(false).unwrap();
        assert!(start(&path, None).is_muted());
        assert!(!start(&path, Some("/second.sock")).is_muted());
        start(&path, None).set(false).unwrap();
        assert!(!start(&path, None).is_muted());
    }

    #[test]
    fn a_file_that_cannot_be_read_means_muted_until_it_is_unmuted() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mute.json");
        let newer = r#"{"version":2,"muted":{"default":false}}"#;
        for text in ["", "\0\0\0", "{}", r#"{"version":1,"muted":{"default":fa"#, newer] {
            std::fs::write(&path, text).unwrap();
            let switch = start(&path, None);
            assert!(switch.is_muted(), "{text}");
            switch.set(false).unwrap();
            assert!(!start(&path, None).is_muted(), "{text}");
        }
    }

    #[test]
    fn a_mute_that_cannot_be_saved_holds_is_an_error_and_is_saved_later() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        let switch = start(&not_a_folder.path().join("mute.json"), None);
        assert!(!switch.is_muted());
        assert!(switch.set(true).unwrap_err().to_string().contains("a restart may undo"));
        assert!(switch.is_muted() && !switch.save_again());
        let folder = not_a_folder.path().to_owned();
        drop(not_a_folder);
        assert!(switch.save_again() && start(&folder.join("mute.json"), None).is_muted());
        std::fs::remove_dir_all(folder).unwrap();
    }
}
