//! A Kokoro voice's file: one style for each length of run.

use std::path::Path;

use super::alphabet::MOST_PHONEMES;
use crate::TtsError;

/// Floats in a style. The first half sets the timbre, and the second the rhythm and the melody.
const STYLE: usize = 256;

pub struct Styles(Vec<f32>);

impl Styles {
    pub fn read(path: &Path) -> Result<Self, TtsError> {
        let expected = MOST_PHONEMES * STYLE * size_of::<f32>();
        let length = path.metadata().map_err(|error| TtsError::kokoro(path, error))?.len();
        if length != expected as u64 {
            let cause = format!("it has {length} bytes, where a voice has {expected}");
            return Err(TtsError::kokoro(path, cause));
        }
        let bytes = std::fs::read(path).map_err(|error| TtsError::kokoro(path, error))?;
        let mut floats: Vec<f32> =
            bytes.as_chunks().0.iter().map(|float| f32::from_le_bytes(*float)).collect();
        floats.resize(MOST_PHONEMES * STYLE, 0.0);
        Ok(Self(floats))
    }

    /// Gives every length the timbre of these ids, so that one set of statistics suits them all.
    pub fn fix_timbre(&mut self, ids: &[i64]) {
        let timbre = self.for_ids(ids)[..STYLE / 2].to_vec();
        for style in self.0.chunks_exact_mut(STYLE) {
            style[..STYLE / 2].copy_from_slice(&timbre);
        }
    }

    /// The first style is for one phoneme between its two boundaries.
    pub fn for_ids(&self, ids: &[i64]) -> &[f32] {
        &self.0[ids.len().saturating_sub(3) * STYLE..][..STYLE]
    }
}
