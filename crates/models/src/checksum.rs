//! Identifying a file by its size and SHA-256.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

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
        let file = File::open(path).doing("open", path)?;
        let mut hasher = Sha256::new();
        let bytes = io::copy(&mut BufReader::with_capacity(1 << 18, file), &mut hasher)
            .doing("read", path)?;
        Ok(Self { bytes, sha256: format!("{:x}", hasher.finalize()) })
    }

    /// Whether `path` is a readable file with this content.
    pub fn matches(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|metadata| metadata.len() == self.bytes)
            && Self::of(path).is_ok_and(|found| found == *self)
    }
}
