//! The record of what an installed model's folder should hold.

use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::checksum::Checksum;
use crate::error::IoContext;
use crate::{Kind, ModelError};

pub(super) const MANIFEST: &str = "manifest.json";
/// Raised whenever an older Riposte would misread the folder. Unknown keys alone are ignored.
const FORMAT: u64 = 1;

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Manifest {
    format: u64,
    pub kind: Kind,
    /// Made from the user's own weights, so no download can replace it.
    pub imported: bool,
    /// Never empty; the main file is first.
    pub files: Vec<FileRecord>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct FileRecord {
    pub name: String,
    pub bytes: u64,
    pub sha256: String,
}

impl FileRecord {
    pub fn new(name: &str, Checksum { bytes, sha256 }: Checksum) -> Self {
        Self { name: name.into(), bytes, sha256 }
    }

    pub fn checksum(&self) -> Checksum {
        Checksum { bytes: self.bytes, sha256: self.sha256.clone() }
    }

    pub fn has_plain_name(&self) -> bool {
        Path::new(&self.name).file_name() == Some(self.name.as_ref())
    }
}

/// How closely to compare files with their manifest.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Check {
    Sizes,
    Content,
}

impl Manifest {
    pub fn new(kind: Kind, imported: bool, files: Vec<FileRecord>) -> Self {
        Self { format: FORMAT, kind, imported, files }
    }

    /// The manifest in `folder`, or `None` if it is missing or garbled.
    pub fn read(folder: &Path) -> Result<Option<Self>, ModelError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let path = folder.join(MANIFEST);
        let json = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.doing("read", &path)?,
        };
        if let Ok(Versioned { format }) = serde_json::from_slice(&json)
            && format > FORMAT
        {
            return Err(ModelError::NewerFormat {
                folder: folder.into(),
                found: format,
                supported: FORMAT,
            });
        }
        let well_formed = |manifest: &Self| {
            !manifest.files.is_empty() && manifest.files.iter().all(FileRecord::has_plain_name)
        };
        Ok(serde_json::from_slice(&json).ok().filter(well_formed))
    }

    pub fn write(&self, folder: &Path) -> Result<(), ModelError> {
        let path = folder.join(MANIFEST);
        let json = serde_json::to_string_pretty(self).map_err(std::io::Error::from);
        json.and_then(|json| std::fs::write(&path, json + "\n")).doing("write", &path)
    }

    /// The first way in which `folder` differs from this manifest.
    pub fn fault(&self, folder: &Path, check: Check) -> Result<Option<String>, ModelError> {
        for FileRecord { name, bytes, sha256 } in &self.files {
            let path = folder.join(name);
            let found = match path.metadata() {
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return Ok(Some(format!("{name} is missing")));
                }
                metadata => metadata.doing("open", &path)?.len(),
            };
            if found != *bytes {
                return Ok(Some(format!("{name} has {found} bytes instead of {bytes}")));
            }
            if check == Check::Content && Checksum::of(&path)?.sha256 != *sha256 {
                return Ok(Some(format!("the SHA-256 of {name} has changed")));
            }
        }
        Ok(None)
    }
}
