//! The timer file.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use crate::agenda::Agenda;
use crate::private_file::{self, Found};

const VERSION: u64 = 1;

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

#[derive(Debug)]
pub(crate) struct TimerFile {
    file: PathBuf,
    /// Held for as long as the store lives; the system releases it after a kill.
    _lock: File,
}

impl TimerFile {
    /// Takes the file for this process. What it held is an error if it had to be set aside.
    /// A file that can be neither read nor set aside gives no store, so it is never overwritten.
    pub fn open(file: &Path) -> Result<(Self, Result<Agenda, StoreError>), StoreError> {
        let failed = |cause| StoreError::Open { file: file.into(), cause };
        let lock = riposte_os::file::open_lock(file).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(StoreError::InUse { file: file.into() }),
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
        }
        Ok((Self { file: file.into(), _lock: lock }, read(file).map_err(failed)?))
    }

    pub fn save(&self, agenda: &Agenda) -> Result<(), StoreError> {
        private_file::replace(&self.file, VERSION, agenda)
            .map_err(|cause| StoreError::Save { file: self.file.clone(), cause })
    }
}

fn read(file: &Path) -> io::Result<Result<Agenda, StoreError>> {
    Ok(match private_file::read::<Agenda>(file, VERSION)? {
        Found::Nothing => Ok(Agenda::default()),
        Found::Contents(agenda) if agenda.is_valid() => Ok(agenda),
        Found::Contents(_) | Found::Damaged => {
            Err(StoreError::Damaged { file: file.into(), kept: set_aside(file)? })
        }
        Found::Newer(version) => {
            Err(StoreError::Newer { file: file.into(), kept: set_aside(file)?, version })
        }
    })
}

fn set_aside(file: &Path) -> io::Result<PathBuf> {
    let mut names = (1..=u16::MAX).map(|n| file.with_added_extension(format!("kept-{n}")));
    let kept = names.find(|name| !name.exists()).ok_or(io::ErrorKind::AlreadyExists)?;
    fs::rename(file, &kept)?;
    Ok(kept)
}
