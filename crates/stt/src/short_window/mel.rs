//! Whisper's log-mel spectrogram, laid out for its convolutions.

use std::f32::consts::TAU;
use std::ops::Range;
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
/// 10 dB: how much louder than standard the end of a clip may be, to keep the gain of its start.
const HEADROOM: f32 = 1.0;

/// How band powers are scaled, in powers of ten.
#[derive(Clone, Copy)]
pub(super) struct Level {
    gain: f32,
    floor: f32,
}

impl Level {
    pub fn as_recorded(spectrogram: &Spectrogram) -> Self {
        Self { gain: 0.0, floor: QUIETEST.max(spectrogram.loudest - RANGE) }
    }

    /// The value that silence takes depends on the loudest band. This fixes both, so that a
    /// request's silence is the very same as the kept padding's.
    pub fn standard(spectrogram: &Spectrogram) -> Self {
        let gain = (STANDARD_LOUDEST - spectrogram.loudest).min(MAX_GAIN);
        Self { gain, floor: STANDARD_LOUDEST - RANGE }
    }

    /// Whether a standard level that was set by earlier audio will do for `spectrogram` too.
    pub fn suits(self, spectrogram: &Spectrogram) -> bool {
        spectrogram.loudest + self.gain <= STANDARD_LOUDEST + HEADROOM
    }
}

/// The frames that some positions read.
pub(super) struct Spectrogram {
    positions: Range<usize>,
    mels: usize,
    /// The base-10 logarithm of each band's power, a frame at a time.
    bands: Vec<f32>,
    loudest: f32,
}

impl Spectrogram {
    /// The encoder's input: three patches for each position.
    ///
    /// Position `p` of the second convolution reads outputs `2p - 1` to `2p + 1` of the first, and
    /// each of those reads three frames. Written out like this, both are plain matrix products.
    pub fn patches(&self, Level { gain, floor }: Level) -> Vec<f32> {
        let Self { mels, ref positions, .. } = *self;
        let at_start = positions.start == 0;
        // The convolution's own padding is frames of zeros, at each end of the window.
        let mut bands = vec![0.0; if at_start { 2 * mels } else { 0 }];
        bands.extend(self.bands.iter().map(|band| ((band + gain).max(floor) + 4.0) / 4.0));
        bands.resize(bands.len() + mels, 0.0);

        let mut patches = vec![0.0; 3 * positions.len() * patch_length(mels)];
        // The window's first patch stays zero, bias and all, as the second convolution's padding.
        let numbered = patches.chunks_mut(patch_length(mels)).enumerate();
        for (index, patch) in numbered.skip(at_start.into()) {
            let first = 2 * (index / 3) + index % 3;
            patch[..3 * mels].copy_from_slice(&bands[first * mels..][..3 * mels]);
            patch[3 * mels] = 1.0;
        }
        patches
    }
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

    /// What the last `positions` of a window read of `audio` followed by silence, which costs nothing.
    pub fn spectrogram(
        &self,
        audio: &[f32],
        positions: Range<usize>,
    ) -> Result<Spectrogram, EngineError> {
        let mels = self.filters.len();
        let frames = (2 * positions.start).saturating_sub(2)..2 * positions.end;
        let mut bands = vec![f32::NEG_INFINITY; frames.len() * mels];
        let mut samples = [0.0; FRAME];
        let (mut spectrum, mut scratch) =
            (self.transform.make_output_vec(), self.transform.make_scratch_vec());
        let centres = (frames.start * HOP..audio.len() + FRAME / 2).step_by(HOP);
        for (centre, frame) in centres.zip(bands.chunks_mut(mels)) {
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
        let loudest = bands.iter().copied().fold(QUIETEST, f32::max);
        Ok(Spectrogram { positions, mels, bands, loudest })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_patches_of_a_tail_are_those_of_the_whole() {
        let mel = Mel::new(&(0..4 * 201).map(|index| (index % 7) as f32).collect::<Vec<_>>());
        let audio = riposte_testkit::pink_noise(0.5, -20.0);
        let whole = mel.spectrogram(&audio, 0..32).unwrap();
        let level = Level::standard(&whole);
        for start in [1, 12, 28] {
            let tail = mel.spectrogram(&audio, start..32).unwrap();
            assert!(level.suits(&tail));
            assert_eq!(tail.patches(level), whole.patches(level)[3 * start * patch_length(4)..]);
        }
        let shout: Vec<_> = audio.iter().map(|sample| sample * 4.0).collect();
        assert!(!level.suits(&mel.spectrogram(&shout, 0..32).unwrap()));
    }
}
