//! Versioned JSON files of the user's words. Each is replaced whole, so a kill at any moment
//! leaves the old one or the new.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A full notebook takes under 2 MB.
const MAX_BYTES: u64 = 4 << 20;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u64,
    #[serde(flatten)]
    body: &'a T,
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

pub(crate) enum Found<T> {
    Nothing,
    Contents(T),
    Damaged,
    Newer(u64),
}

pub(crate) fn read<T: DeserializeOwned>(file: &Path, version: u64) -> io::Result<Found<T>> {
    match file.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Found::Nothing),
        Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("it is not a file")),
        other => other?,
    };
    let mut bytes = Vec::new();
    File::open(file)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
    // The parser's errors are dropped because they can quote the user's words.
    let found = serde_json::from_slice(&bytes).map_or(0, |header: Header| header.version);
    Ok(match serde_json::from_slice(&bytes) {
        _ if found > version => Found::Newer(found),
        Ok(contents) if found == version => Found::Contents(contents),
        _ => Found::Damaged,
    })
}

pub(crate) fn replace(file: &Path, version: u64, body: &impl Serialize) -> io::Result<()> {
    let mut new = create(&temporary(file))?;
    new.write_all(&serde_json::to_vec_pretty(&Versioned { version, body })?)?;
    new.sync_all()?;
    fs::rename(temporary(file), file)?;
    File::open(folder_of(file))?.sync_all()
}

pub(crate) fn temporary(file: &Path) -> PathBuf {
    file.with_added_extension("new")
}

/// The file to lock in place of `file`, which a rename would take from under its lock.
pub(crate) fn open_lock(file: &Path) -> io::Result<File> {
    fs::create_dir_all(folder_of(file))?;
    create(&file.with_added_extension("lock"))
}

fn create(file: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(file)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
