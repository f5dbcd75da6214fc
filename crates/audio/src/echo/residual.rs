//! Predicts, band by band, the echo that the filter leaves, and notices sound beyond it.

use super::filter::LENGTH;
use super::spectrum::{BANDS, Bands, Spectrum};
use super::{Block, Verdict, follow};

/// The prediction is a weighted sum of the band's played power averaged at these rates (over 16,
/// 64 and 256 ms), which can fit any room's decay, and of all played power, for distortion.
const RATES: [f32; 3] = [1.0 / 4.0, 1.0 / 16.0, 1.0 / 64.0];
const TERMS: usize = RATES.len() + 1;
/// Each term's weight for a room whose gain is 1, before anything has been learnt.
const FIRST_WEIGHTS: [f32; TERMS] = [0.75, 0.75, 0.15, 0.0015];
/// No weight falls below this fraction of the band's largest, from where it could not come back.
const LEAST_SHARE: f32 = 1e-4;
const LEAST_WEIGHT: f32 = 1e-8;

/// The residual may be this many times its prediction, and noise this many times its floor.
const MARGIN: f32 = 10.0;
const NOISE_MARGIN: f32 = 5.0;
/// However well the filter has done, a new sound may leave this much of its echo in its own band
/// (-15 dB), and this much in every other (-30 dB).
const LEAST_LEFT: f32 = 0.03;
const LEAST_SPREAD: f32 = 0.001;
/// A voice is present when this fraction of the power is beyond both.
const VOICE_SHARE: f32 = 0.3;
/// How fast the weights follow the residual, in nepers for an error of 100%.
const LEARNING: f32 = 0.025;
/// The largest error learnt from at once, as it may be the soft start of a word.
const LARGEST_ERROR: f32 = 4.0;

pub(super) struct Residual {
    /// What was played, newest first.
    recent: [Bands; LENGTH],
    spectrum: Spectrum,
    terms: [[f32; TERMS]; BANDS],
    weights: [[f32; TERMS]; BANDS],
}

impl Residual {
    pub fn new() -> Self {
        Self {
            recent: [[0.0; BANDS]; LENGTH],
            spectrum: Spectrum::new(),
            terms: [[0.0; TERMS]; BANDS],
            weights: [FIRST_WEIGHTS; BANDS],
        }
    }

    /// Expects the whole echo again, in a room whose power gain is `gain`.
    pub fn forget(&mut self, gain: f32) {
        self.weights = [FIRST_WEIGHTS.map(|weight| weight * gain); BANDS];
    }

    /// Takes the block that the filter was given, and the bands of what it `left`, in a room whose
    /// power gain is `gain`.
    pub fn judge(&mut self, reference: &Block, left: &Bands, noise: Bands, gain: f32) -> Verdict {
        self.recent.rotate_right(1);
        self.recent[0] = self.spectrum.push(reference);
        // A wrong tap anywhere in the filter leaves an echo, so a sound counts until it has passed them all.
        let played: Bands = std::array::from_fn(|band| {
            self.recent.iter().fold(0.0, |most, bands| bands[band].max(most))
        });
        let all_played = played.iter().sum();
        for (terms, played) in self.terms.iter_mut().zip(played) {
            for (term, rate) in terms.iter_mut().zip(RATES) {
                follow(term, played, rate);
            }
            follow(&mut terms[TERMS - 1], all_played, RATES[0]);
        }
        let predicted = self.predicted();
        let bounds: Bands = std::array::from_fn(|band| {
            MARGIN * predicted[band]
                + gain * (LEAST_LEFT * played[band] + LEAST_SPREAD * all_played)
        });
        let beyond = (0..BANDS)
            .map(|band| (left[band] - bounds[band] - NOISE_MARGIN * noise[band]).max(0.0));
        Verdict {
            echo: bounds.iter().sum(),
            voice: beyond.sum::<f32>() > VOICE_SHARE * left.iter().sum::<f32>(),
        }
    }

    /// Learns from a block with no voice in it.
    pub fn learn(&mut self, left: &Bands, noise: Bands, filter_is_trusted: bool) {
        let predicted = self.predicted();
        if !filter_is_trusted {
            // The filter may be worse than it was, and the prediction must be ready for that.
            let expected = MARGIN * predicted.iter().sum::<f32>();
            let noise = NOISE_MARGIN * noise.iter().sum::<f32>();
            if expected > noise && left.iter().sum::<f32>() > expected + noise {
                for weight in self.weights.as_flattened_mut().iter_mut() {
                    *weight *= 2.0;
                }
            }
        }
        for (band, (weights, terms)) in self.weights.iter_mut().zip(&self.terms).enumerate() {
            // A step down the gradient of the Itakura-Saito divergence, in the weights' logarithms.
            let expected = predicted[band] + 2.0 * noise[band];
            let error = (left[band] / expected - 1.0).min(LARGEST_ERROR);
            let least = weights.iter().fold(LEAST_WEIGHT, |least, w| least.max(w * LEAST_SHARE));
            for (weight, term) in weights.iter_mut().zip(terms) {
                let share = *weight * term / expected;
                *weight = (*weight * (1.0 + LEARNING * share * error)).max(least);
            }
        }
    }

    fn predicted(&self) -> Bands {
        std::array::from_fn(|band| super::dot(&self.weights[band], &self.terms[band]))
    }
}
