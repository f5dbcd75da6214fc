//! Vectors by their text, in memory and in a file that can be deleted at any time.
//!
//! The file is [`MAGIC`], the vectors' length as a `u32`, each key with its `f32`s, and the SHA-256
//! of all that. Numbers are little-endian. Its name is a hash of the folder and the model.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use riposte_core::{Embedder, EngineError};
use sha2::{Digest, Sha256};

const MAGIC: &[u8] = b"riposte-vectors 1\n";

pub(crate) type Vector = Arc<[f32]>;
type Key = [u8; 16];

pub(crate) struct Cache {
    embedder: Arc<dyn Embedder>,
    /// `None` if there is to be none, or once writing it has failed.
    file: Option<PathBuf>,
    vectors: HashMap<Key, Vector>,
    unsaved: bool,
}

impl Cache {
    pub fn open(cache_dir: Option<&Path>, folder: &Path, embedder: Arc<dyn Embedder>) -> Self {
        let name = u128::from_be_bytes(key(&format!("{}\0{}", folder.display(), embedder.id())));
        let file = cache_dir.map(|dir| dir.join(format!("documents-{name:032x}.vectors")));
        let vectors = file.as_ref().and_then(|file| parse(&fs::read(file).ok()?));
        Self { embedder, file, vectors: vectors.unwrap_or_default(), unsaved: false }
    }

    pub fn get(&self, text: &str) -> Option<Vector> {
        self.vectors.get(&key(text)).cloned()
    }

    pub fn get_or_embed(&mut self, text: &str) -> Result<Vector, EngineError> {
        if let Some(vector) = self.get(text) {
            return Ok(vector);
        }
        let vector: Vector = self.embedder.embed_passage(text)?.into();
        self.vectors.insert(key(text), vector.clone());
        self.unsaved = true;
        Ok(vector)
    }

    /// Forgets every other text. That alone is not worth writing the file for.
    pub fn keep_only<'a>(&mut self, texts: impl Iterator<Item = &'a str>) {
        let wanted: HashSet<_> = texts.map(key).collect();
        self.vectors.retain(|key, _| wanted.contains(key));
    }

    pub fn save(&mut self) {
        let Some(file) = self.file.as_ref().filter(|_| self.unsaved) else { return };
        if let Err(cause) = riposte_os::file::write_private(file, &self.to_bytes()) {
            tracing::warn!(
                "cannot write {}: {cause}; until that is fixed, documents are indexed again at each start",
                file.display()
            );
            self.file = None;
        }
        self.unsaved = false;
    }

    fn to_bytes(&self) -> Vec<u8> {
        let length = self.vectors.values().next().map_or(0, |vector| vector.len());
        let mut bytes = MAGIC.to_vec();
        bytes.extend((length as u32).to_le_bytes());
        for (key, vector) in self.vectors.iter().filter(|(_, vector)| vector.len() == length) {
            bytes.extend(key);
            bytes.extend(vector.iter().flat_map(|number| number.to_le_bytes()));
        }
        bytes.extend(Sha256::digest(&bytes));
        bytes
    }
}

/// `None` for a file that is damaged or of another version.
fn parse(bytes: &[u8]) -> Option<HashMap<Key, Vector>> {
    let (body, hash) = bytes.split_last_chunk::<32>()?;
    let (length, records) = body.strip_prefix(MAGIC)?.split_first_chunk()?;
    if Sha256::digest(body)[..] != hash[..] {
        return None;
    }
    let size = size_of::<Key>() + size_of::<f32>() * u32::from_le_bytes(*length) as usize;
    let records = records.chunks_exact(size).map(|record| {
        let (key, numbers) = record.split_first_chunk()?;
        Some((*key, numbers.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()))
    });
    records.collect()
}

fn key(text: &str) -> Key {
    let hash = Sha256::digest(text);
    std::array::from_fn(|at| hash[at])
}

/// The cosine of two unit vectors. Sixteen running sums let the compiler use SIMD.
pub(crate) fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let (a, a_rest) = a.as_chunks::<16>();
    let (b, b_rest) = b.as_chunks::<16>();
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
