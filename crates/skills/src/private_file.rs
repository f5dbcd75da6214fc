//! Versioned JSON files of the user's words. Each is replaced whole, so a kill at any moment
//! leaves the old one or the new.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use riposte_os::file::write_private;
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
    write_private(file, &serde_json::to_vec_pretty(&Versioned { version, body })?)
}
