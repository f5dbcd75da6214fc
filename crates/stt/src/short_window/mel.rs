//! Whisper's log-mel spectrogram, laid out for its convolutions.

use std::f32::consts::TAU;
use std::sync::Arc;

use realfft::{RealFftPlanner, RealToComplex};
use riposte_core::EngineError;

/// 25 ms frames, every 10 ms.
const FRAME: usize = 400;
const HOP: usize = 160;
/// Whisper keeps this many powers of ten below the loudest band, and never goes under `QUIETEST`.
const RANGE: f32 = 8.0;
const QUIETEST: f32 = -10.0;
/// The loudest band of speech that peaks at about half of full scale.
const STANDARD_LOUDEST: f32 = 1.5;
/// 40 dB, which is enough for a voice across the room.
const MAX_GAIN: f32 = 4.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    AsRecorded,
    /// The value that silence takes depends on the loudest band. This fixes both, so that a
    /// request's silence is the very same as the kept padding's.
    Standard,
}

/// A triangular filter, without the zeros on either side of it.
struct Filter {
    first_bin: usize,
    weights: Vec<f32>,
}

pub(super) struct Mel {
    transform: Arc<dyn RealToComplex<f32>>,
    hann: [f32; FRAME],
    filters: Vec<Filter>,
}

/// The length of a patch: three frames, a 1 that carries the bias, and zeros up to whole vectors.
pub(super) fn patch_length(mels: usize) -> usize {
    (3 * mels + 1).next_multiple_of(16)
}

impl Mel {
    /// `filters` has a row for each band and a column for each frequency bin.
    pub fn new(filters: &[f32]) -> Self {
        let trim = |row: &[f32]| {
            let first_bin = row.iter().position(|&weight| weight != 0.0).unwrap_or(0);
            let end = row.iter().rposition(|&weight| weight != 0.0).map_or(0, |last| last + 1);
            Filter { first_bin, weights: row[first_bin..end].to_vec() }
        };
        Self {
            transform: RealFftPlanner::new().plan_fft_forward(FRAME),
            hann: std::array::from_fn(|i| 0.5 - 0.5 * (TAU * i as f32 / FRAME as f32).cos()),
            filters: filters.chunks(FRAME / 2 + 1).map(trim).collect(),
        }
    }

    /// The encoder's input for `audio` followed by silence: three patches for each position.
    ///
    /// Position `p` of the second convolution reads outputs `2p - 1` to `2p + 1` of the first, and
    /// each of those reads three frames. Written out like this, both are plain matrix products.
    pub fn patches(
        &self,
        audio: &[f32],
        positions: usize,
        level: Level,
    ) -> Result<Vec<f32>, EngineError> {
        let mels = self.filters.len();
        let mut bands = self.log_bands(audio, 2 * positions)?;
        let loudest = bands.iter().copied().fold(QUIETEST, f32::max);
        let (gain, floor) = match level {
            Level::AsRecorded => (0.0, QUIETEST.max(loudest - RANGE)),
            Level::Standard => {
                ((STANDARD_LOUDEST - loudest).min(MAX_GAIN), STANDARD_LOUDEST - RANGE)
            }
        };
        for band in &mut bands {
            *band = ((*band + gain).max(floor) + 4.0) / 4.0;
        }
        // The convolution's own padding: a frame of zeros at each end.
        let bands = [&vec![0.0; mels][..], &bands, &vec![0.0; mels]].concat();

        let mut patches = vec![0.0; 3 * positions * patch_length(mels)];
        // The first patch stays zero, bias and all, and so becomes the second convolution's padding.
        for (index, patch) in patches.chunks_mut(patch_length(mels)).enumerate().skip(1) {
            let centre = 2 * (index / 3) + index % 3 - 1;
            patch[..3 * mels].copy_from_slice(&bands[centre * mels..][..3 * mels]);
            patch[3 * mels] = 1.0;
        }
        Ok(patches)
    }

    /// The base-10 logarithm of each frame's band powers. Frames after the audio cost nothing.
    fn log_bands(&self, audio: &[f32], frames: usize) -> Result<Vec<f32>, EngineError> {
        let mut bands = vec![f32::NEG_INFINITY; frames * self.filters.len()];
        let mut samples = [0.0; FRAME];
        let (mut spectrum, mut scratch) =
            (self.transform.make_output_vec(), self.transform.make_scratch_vec());
        let centres = (0..audio.len() + FRAME / 2).step_by(HOP);
        for (centre, frame) in centres.zip(bands.chunks_mut(self.filters.len())) {
            for (offset, (sample, hann)) in samples.iter_mut().zip(&self.hann).enumerate() {
                // Before its start, the audio is mirrored.
                *sample = audio.get((centre + offset).abs_diff(FRAME / 2)).unwrap_or(&0.0) * hann;
            }
            self.transform
                .process_with_scratch(&mut samples, &mut spectrum, &mut scratch)
                .map_err(EngineError::failed)?;
            for (band, filter) in frame.iter_mut().zip(&self.filters) {
                let bins = spectrum[filter.first_bin..].iter().zip(&filter.weights);
                *band = bins.map(|(bin, weight)| bin.norm_sqr() * weight).sum::<f32>().log10();
            }
        }
        Ok(bands)
    }
}
