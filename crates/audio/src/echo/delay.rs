//! Finds the echo's delay to the sample, by cross-correlation with the phase transform.

use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::{EARLIEST, LATEST, power};
use crate::track::Track;

/// Samples of the microphone that are matched: 512 ms.
const HEARD: usize = 8_192;
const DELAYS: usize = (EARLIEST + LATEST) as usize;
const SIZE: usize = (HEARD + DELAYS).next_power_of_two();
/// Samples faded at each end, since the cut ends would match each other.
const FADE: usize = 256;
/// A peak counts when it is this many times the correlation's RMS. Two unrelated voices can pass 8.
const PROMINENCE: f32 = 11.0;
/// A guess prefers a path with this fraction of the best fit, up to 80 ms earlier.
const AS_WELL: f32 = 0.85;
const MOST_EARLIER: usize = 1_280;

pub(super) struct DelayFinder {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    samples: Vec<f32>,
    bins: [Vec<Complex32>; 2],
}

impl DelayFinder {
    pub fn new() -> Self {
        let mut planner = RealFftPlanner::new();
        let forward = planner.plan_fft_forward(SIZE);
        let inverse = planner.plan_fft_inverse(SIZE);
        let bins = [forward.make_output_vec(), forward.make_output_vec()];
        Self { forward, inverse, samples: vec![0.0; SIZE], bins }
    }

    /// What to add to a position in `heard` to reach the sound in `played` that it echoes. The
    /// search is around the `reported` lead, and keeps the `current` one if that still fits.
    pub fn find(
        &mut self,
        heard: &Track,
        played: &Track,
        reported: i64,
        current: Option<i64>,
    ) -> Option<i64> {
        let strongest = self.likeliest(heard, played, reported)?;
        let fits = &self.samples[..DELAYS];
        let fit = |lead: i64| fits.get(usize::try_from(lead - reported + LATEST).ok()?).copied();
        let best = fit(strongest)?;
        if best <= PROMINENCE * power(fits).sqrt() {
            return None;
        }
        // A live room has many paths of about the same strength, and hopping would undo the filter.
        current.filter(|&lead| fit(lead).is_some_and(|fit| fit > best / 2.0)).or(Some(strongest))
    }

    /// A guess at where the echo begins, however weak the match. A filter can model what comes
    /// after that, so of two paths that fit about as well it is the earlier.
    pub fn guess(&mut self, heard: &Track, played: &Track, reported: i64) -> Option<i64> {
        let strongest = self.likeliest(heard, played, reported)?;
        let fits = &self.samples[(strongest - reported + LATEST) as usize..DELAYS];
        let earlier = fits.iter().take(MOST_EARLIER).rposition(|&fit| fit >= AS_WELL * fits[0])?;
        Some(strongest + earlier as i64)
    }

    /// The lead that fits best. Leaves the fit of each in `samples`.
    fn likeliest(&mut self, heard: &Track, played: &Track, reported: i64) -> Option<i64> {
        let from = heard.end() - HEARD as i64;
        let least = reported - LATEST;
        let parts = [(heard, from, HEARD), (played, from + least, HEARD + DELAYS)];
        for ((track, from, length), bins) in parts.into_iter().zip(&mut self.bins) {
            self.samples.fill(0.0);
            track.read(from, &mut self.samples[..length]);
            for n in 0..FADE {
                self.samples[n] *= n as f32 / FADE as f32;
                self.samples[length - 1 - n] *= n as f32 / FADE as f32;
            }
            self.forward.process(&mut self.samples, bins).ok()?;
        }
        let [cross, played] = &mut self.bins;
        for (cross, played) in cross.iter_mut().zip(played) {
            let product = cross.conj() * *played;
            *cross = product / (product.norm_sqr().sqrt() + 1e-12);
        }
        self.inverse.process(cross, &mut self.samples).ok()?;

        let fits = &mut self.samples[..DELAYS];
        for fit in fits.iter_mut() {
            *fit = fit.abs();
        }
        let (index, _) = fits.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
        Some(least + index as i64)
    }
}
