//! Identifying a file by its size and SHA-256.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::ModelError;
use crate::error::IoContext;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checksum {
    pub bytes: u64,
    /// Lower-case hexadecimal.
    pub sha256: String,
}

impl Checksum {
    pub fn of(path: &Path) -> Result<Self, ModelError> {
        Self::paced(path, Duration::ZERO)
    }

    /// Sleeps for `pause` after each mebibyte.
    pub fn paced(path: &Path, pause: Duration) -> Result<Self, ModelError> {
        let mut file = BufReader::with_capacity(1 << 18, File::open(path).doing("open", path)?);
        let mut hasher = Sha256::new();
        let mut bytes = 0;
        loop {
            match io::copy(&mut file.by_ref().take(1 << 20), &mut hasher).doing("read", path)? {
                0 => return Ok(Self { bytes, sha256: format!("{:x}", hasher.finalize()) }),
                count => bytes += count,
            }
            std::thread::sleep(pause);
        }
    }

    /// Whether `path` is a readable file with this content.
    pub fn matches(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|metadata| metadata.len() == self.bytes)
            && Self::of(path).is_ok_and(|found| found == *self)
    }
}
