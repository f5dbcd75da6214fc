//! The kept padding: which of it a request sees, and its file.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use riposte_native::ggml::{Graph, Store, Tensor};

use super::fingerprint::Fingerprint;
use super::layers::Memory;
use crate::model::{AUDIO_POSITIONS, Shape};

/// One position in this many is kept, and stands for them all. One in 8 strays a little
/// further from the full window's words, and one in 32 much further.
pub(super) const STRIDE: usize = 4;
pub(super) const KEPT_ROWS: usize = AUDIO_POSITIONS.div_ceil(STRIDE);
/// The large-v3 encoder sums up the speech, and notes its language, in the last positions of the full
/// window. So this many are encoded afresh, at the end of a short one. 4 were no better than none.
const SUMMARY: usize = 16;
/// Over these windows, the rest of its padding falls to about a third of its weight.
const FADING: Range<usize> = 100..300;
const FULL_FADE: f32 = 1.0;
/// The same for detecting the language. With 1, it took all short French commands for English.
const DETECTION_FADE: f32 = 3.0;
/// An attention bias that leaves a position no weight.
pub(super) const HIDDEN: f32 = -1000.0;
/// Raise this with any change to the donor, the spectrogram, the encoder or the file's layout.
const VERSION: u32 = 2;

/// The positions that are encoded: the whole window, or a multiple of [`STRIDE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window(pub usize);

impl Window {
    pub const FULL: Self = Self(AUDIO_POSITIONS);

    /// How many keys attention sees: the window's own, then the kept ones that lie beyond it.
    pub fn keys(self) -> usize {
        self.0 + self.filler() + KEPT_ROWS - self.0.div_ceil(STRIDE)
    }

    /// Metal reads a mask two keys at a time, so one hidden key may make their count even.
    fn filler(self) -> usize {
        (self.0 + KEPT_ROWS - self.0.div_ceil(STRIDE)) % 2
    }

    /// How many of a short window's last positions stand for the full window's last.
    pub fn summary(shape: &Shape) -> usize {
        if shape.is_large_v3() { SUMMARY } else { 0 }
    }

    /// The position of the full window that `position` of this one stands for.
    pub fn place(self, position: usize, shape: &Shape) -> usize {
        let is_summary = position + Self::summary(shape) >= self.0;
        if is_summary { position + AUDIO_POSITIONS - self.0 } else { position }
    }

    /// The attention bias for `queries`, which gives each kept key the weight of those it stands for.
    pub fn bias(self, queries: usize, shape: &Shape) -> Vec<f32> {
        self.faded_bias(Self::summary(shape), 0.0).repeat(queries)
    }

    /// The same for the encoder's own attention.
    ///
    /// Some of the donor's summary is spread over the large-v3 encoder's padding, and outside English
    /// it mixes up scripts and spellings. But with no padding, the encoder takes a word or two for
    /// silence. So the padding fades as the speech grows.
    pub fn encoder_bias(self, queries: usize, shape: &Shape, detects: bool) -> Vec<f32> {
        let share = self.0.saturating_sub(FADING.start) as f32 / FADING.len() as f32;
        let fade = if detects { DETECTION_FADE } else { FULL_FADE * share.min(1.0) };
        let fade = if shape.is_large_v3() { fade } else { 0.0 };
        self.faded_bias(Self::summary(shape), fade).repeat(queries)
    }

    fn faded_bias(self, summary: usize, fade: f32) -> Vec<f32> {
        let mut row = vec![0.0; self.0];
        row.resize(self.0 + self.filler(), HIDDEN);
        let seen = (self.keys() - row.len()).saturating_sub(summary / STRIDE);
        row.resize(row.len() + seen, (STRIDE as f32).ln() - fade);
        row.resize(self.keys(), HIDDEN);
        row
    }

    /// Completes a `memory` that holds this window's own keys and values.
    pub fn append_padding(self, graph: &Graph, kept: Memory, memory: Memory) {
        if self.keys() > self.0 {
            memory.copy(
                graph,
                self.0,
                kept.rows(graph, self.0 / STRIDE - self.filler()..KEPT_ROWS),
            );
        }
    }
}

/// Samples a `memory` that holds a full window into `kept`.
pub(super) fn keep(graph: &Graph, memory: Memory, kept: Memory) {
    kept.copy(graph, 0, memory.rows(graph, 0..AUDIO_POSITIONS).map(|rows| rows.every(STRIDE)));
}

/// One model's kept padding on disk: each tensor's bytes, then a checksum.
pub(super) struct PaddingFile {
    folder: PathBuf,
    pub path: PathBuf,
    model: Fingerprint,
    tensors: Vec<Tensor>,
}

impl PaddingFile {
    pub fn new(folder: &Path, model: Fingerprint, tensors: Vec<Tensor>) -> Self {
        let path = folder.join(format!("whisper-padding-v{VERSION}-{:016x}.bin", model.value()));
        Self { folder: folder.to_owned(), path, model, tensors }
    }

    /// Fills the tensors, unless the file is missing, damaged or another model's.
    pub fn load(&self, store: &mut Store) -> Option<()> {
        let size: usize = self.tensors.iter().map(|&tensor| store.size(tensor)).sum();
        self.path.metadata().ok().filter(|file| file.len() == size as u64 + 8)?;
        let bytes = fs::read(&self.path).ok()?;
        let (mut data, _) =
            bytes.split_last_chunk().filter(|(data, sum)| **sum == self.checksum(data))?;
        for &tensor in &self.tensors {
            store.write(tensor, data.split_off(..store.size(tensor))?);
        }
        Some(())
    }

    /// Readers see the old file or the new one. After a power cut the checksum decides.
    pub fn save(&self, store: &Store) -> io::Result<()> {
        let data =
            self.tensors.iter().map(|&tensor| store.read(tensor)).collect::<Vec<_>>().concat();
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&data)?;
        file.write_all(&self.checksum(&data))?;
        file.persist(&self.path)?;
        Ok(())
    }

    fn checksum(&self, data: &[u8]) -> [u8; 8] {
        let mut sum = self.model.clone();
        sum.add(data);
        sum.value().to_le_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_window_weighs_as_much_as_the_full_one() {
        for positions in (64..AUDIO_POSITIONS).step_by(STRIDE).chain([AUDIO_POSITIONS]) {
            let window = Window(positions);
            assert_eq!(window.keys() % 2, 0, "{positions}");
            let weight: f32 = window.faded_bias(0, 0.0).iter().map(|bias| bias.exp()).sum();
            assert!(
                window.keys() <= AUDIO_POSITIONS && (weight - 1500.0).abs() < 0.1,
                "{positions}"
            );
        }
    }
}
