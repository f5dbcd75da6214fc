//! The timer file. It is replaced whole, so a kill at any moment leaves the old one or the new.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::agenda::Agenda;

const VERSION: u64 = 1;
/// A full agenda takes under 20 kB.
const MAX_BYTES: u64 = 1 << 20;

/// Trouble with the timer file. Timers and alarms go on working in memory after each of these.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{} is damaged, so its timers are not running; it is kept as {}", file.display(), kept.display())]
    Damaged { file: PathBuf, kept: PathBuf },
    #[error(
        "{} has version {version} and this release reads {VERSION}, so its timers are not running; \
         it is kept as {}: upgrade, then move it back", file.display(), kept.display()
    )]
    Newer { file: PathBuf, kept: PathBuf, version: u64 },
    #[error("another process keeps its timers in {}, so timers set here will not survive a restart", file.display())]
    InUse { file: PathBuf },
    #[error("cannot use {}: {cause}; until that is fixed and the program restarted, timers will not survive a restart", file.display())]
    Open { file: PathBuf, cause: io::Error },
    #[error("cannot save {}: {cause}; timers still work, but will not survive a restart until that is fixed", file.display())]
    Save { file: PathBuf, cause: io::Error },
}

#[derive(Serialize)]
struct Contents<'a> {
    version: u64,
    #[serde(flatten)]
    agenda: &'a Agenda,
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

#[derive(Debug)]
pub(crate) struct Store {
    file: PathBuf,
    /// Held for as long as the store lives; the system releases it after a kill.
    _lock: File,
}

impl Store {
    /// Takes the file for this process. What it held is an error if it had to be set aside.
    /// A file that can be neither read nor set aside gives no store, so it is never overwritten.
    pub fn open(file: &Path) -> Result<(Self, Result<Agenda, StoreError>), StoreError> {
        let failed = |cause| StoreError::Open { file: file.into(), cause };
        fs::create_dir_all(folder_of(file)).map_err(failed)?;
        let lock = create(&file.with_added_extension("lock")).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(StoreError::InUse { file: file.into() }),
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
        }
        Ok((Self { file: file.into(), _lock: lock }, read(file).map_err(failed)?))
    }

    pub fn save(&self, agenda: &Agenda) -> Result<(), StoreError> {
        let temporary = self.file.with_added_extension("new");
        let write = || {
            let mut file = create(&temporary)?;
            file.write_all(&serde_json::to_vec_pretty(&Contents { version: VERSION, agenda })?)?;
            file.sync_all()?;
            fs::rename(&temporary, &self.file)?;
            File::open(folder_of(&self.file))?.sync_all()
        };
        write().map_err(|cause| StoreError::Save { file: self.file.clone(), cause })
    }
}

fn read(file: &Path) -> io::Result<Result<Agenda, StoreError>> {
    match file.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Ok(Agenda::default())),
        Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("it is not a file")),
        other => other?,
    };
    let mut bytes = Vec::new();
    File::open(file)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
    // The parser's errors are dropped because they can quote a timer's name.
    let version = serde_json::from_slice(&bytes).map_or(0, |header: Header| header.version);
    let agenda = serde_json::from_slice(&bytes).ok().filter(Agenda::is_valid);
    Ok(match (version, agenda) {
        (VERSION, Some(agenda)) => Ok(agenda),
        (0..=VERSION, _) => Err(StoreError::Damaged { file: file.into(), kept: set_aside(file)? }),
        _ => Err(StoreError::Newer { file: file.into(), kept: set_aside(file)?, version }),
    })
}

fn set_aside(file: &Path) -> io::Result<PathBuf> {
    let mut names = (1..=u16::MAX).map(|n| file.with_added_extension(format!("kept-{n}")));
    let kept = names.find(|name| !name.exists()).ok_or(io::ErrorKind::AlreadyExists)?;
    fs::rename(file, &kept)?;
    Ok(kept)
}

/// Private, since names are the user's words.
fn create(file: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(file)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
