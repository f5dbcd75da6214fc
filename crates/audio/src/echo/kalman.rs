//! A partitioned frequency-domain Kalman filter, which can learn an echo from under a voice.
//!
//! It learns from each frequency in proportion to how little else is there, and knows how much it
//! has yet to learn. Its frames are too long, and it follows changes too slowly, to replace AEC3.

use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::spectrum::{Bands, EDGES};
use super::{dot, follow};

/// Samples in a step: 16 ms.
pub(super) const STEP: usize = 256;
/// The length of echo that is modelled, in steps: 192 ms.
const PARTITIONS: usize = 12;
const BINS: usize = STEP + 1;
/// Each partition is expected to hold this fraction of the power of the one before.
const DECAY: f32 = 0.75;
/// The error in each of three neighbouring bins counts this much as voice and noise.
const NEAR: f32 = 0.7;
/// Half of what theory takes off the variance, as it ignores that neighbouring bins overlap.
const SHRINK: f32 = 0.25;
/// The doubt added each step to a weight at 8 kHz, where drifting clocks matter most.
const DRIFT: f32 = 0.1;
/// The prediction is checked over about 48 ms.
const SMOOTHING: f32 = 1.0 / 3.0;

type Bins = [Complex32; BINS];
const NO_BINS: Bins = [Complex32::ZERO; BINS];

/// What one step made of the microphone.
pub(super) struct Estimate {
    pub cleaned: [f32; STEP],
    /// The power of the microphone less the whole predicted echo.
    pub left_power: Bands,
    pub played_power: Bands,
    pub echo_power: Bands,
    /// The power of the echo that the filter expects to have missed.
    pub missed_power: Bands,
}

pub(super) struct Kalman {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    /// The spectra of what was played, newest first.
    played: Vec<Bins>,
    weights: Vec<Bins>,
    variances: Vec<[f32; BINS]>,
    /// The mean energy of the predicted echo, and how much of it the microphone has had.
    predicted: f32,
    confirmed: f32,
}

impl Kalman {
    pub fn new() -> Self {
        let mut planner = RealFftPlanner::new();
        Self {
            forward: planner.plan_fft_forward(2 * STEP),
            inverse: planner.plan_fft_inverse(2 * STEP),
            played: vec![NO_BINS; PARTITIONS],
            weights: vec![NO_BINS; PARTITIONS],
            variances: vec![[0.0; BINS]; PARTITIONS],
            predicted: 0.0,
            confirmed: 0.0,
        }
    }

    /// Goes back to the start of the sound, keeping its weights. It doubts them as much as it would
    /// doubt no weights at all in a room with these power `gains`.
    pub fn rewind(&mut self, gains: Bands) {
        self.played.fill(NO_BINS);
        self.predicted = 0.0;
        self.confirmed = 0.0;
        let mut share = 1.0 - DECAY;
        for variances in &mut self.variances {
            *variances = std::array::from_fn(|bin| {
                share * gains[EDGES[1..].partition_point(|edge| 2 * edge <= bin)]
            });
            share *= DECAY;
        }
    }

    /// Takes a step of the microphone, and the two steps played up to just ahead of its echo.
    pub fn step(&mut self, heard: &[f32; STEP], played: [f32; 2 * STEP]) -> Estimate {
        self.played.rotate_right(1);
        self.played[0] = self.transform(played);
        let mut echo = NO_BINS;
        let mut missed = [0.0; BINS];
        for part in 0..PARTITIONS {
            for bin in 0..BINS {
                echo[bin] += self.weights[part][bin] * self.played[part][bin];
                missed[bin] += self.variances[part][bin] * self.played[part][bin].norm_sqr();
            }
        }
        // Only the second half of a circular convolution is valid.
        let mut echo = self.restore(echo);
        echo[..STEP].fill(0.0);
        let left: [f32; STEP] = std::array::from_fn(|n| heard[n] - echo[STEP + n]);
        let mut padded = [0.0; 2 * STEP];
        padded[STEP..].copy_from_slice(&left);
        let error = self.transform(padded);
        self.learn(&error, &missed);
        let cleaned = self.subtract(heard, &echo[STEP..]);
        let echo = self.transform(echo);
        Estimate {
            cleaned,
            left_power: bands(|bin| error[bin].norm_sqr()),
            played_power: bands(|bin| self.played[0][bin].norm_sqr() / 2.0),
            echo_power: bands(|bin| echo[bin].norm_sqr()),
            missed_power: bands(|bin| missed[bin] / 2.0),
        }
    }

    /// Takes away as much of the predicted `echo` as has really been heard of late. With
    /// headphones the prediction is only chance, and subtracting it would add the reply's sound.
    fn subtract(&mut self, heard: &[f32; STEP], echo: &[f32]) -> [f32; STEP] {
        follow(&mut self.confirmed, dot(heard, echo), SMOOTHING);
        follow(&mut self.predicted, dot(echo, echo), SMOOTHING);
        let share = (self.confirmed / self.predicted).clamp(0.0, 1.0);
        std::array::from_fn(|n| heard[n] - share * echo[n])
    }

    fn learn(&mut self, error: &Bins, missed: &[f32; BINS]) {
        // The error stands in for the power of the voice and the noise, which is not known.
        let total: [f32; BINS] = std::array::from_fn(|bin| {
            let near = error[bin.saturating_sub(1)..BINS.min(bin + 2)].iter();
            missed[bin] + NEAR * near.map(Complex32::norm_sqr).sum::<f32>() + 1e-10
        });
        for part in 0..PARTITIONS {
            let mut change = NO_BINS;
            for bin in 0..BINS {
                let played = self.played[part][bin];
                let rate = self.variances[part][bin] / total[bin];
                change[bin] = rate * played.conj() * error[bin];
                let variance = &mut self.variances[part][bin];
                *variance *= 1.0 - SHRINK * rate * played.norm_sqr();
                let height = bin as f32 / STEP as f32;
                *variance += DRIFT * height * self.weights[part][bin].norm_sqr();
            }
            // A partition has only `STEP` taps.
            let mut taps = self.restore(change);
            taps[STEP..].fill(0.0);
            let change = self.transform(taps);
            for (weight, change) in self.weights[part].iter_mut().zip(change) {
                *weight += change;
            }
        }
    }

    fn transform(&self, mut samples: [f32; 2 * STEP]) -> Bins {
        let mut bins = NO_BINS;
        self.forward.process(&mut samples, &mut bins).expect("the lengths match");
        bins
    }

    fn restore(&self, mut bins: Bins) -> [f32; 2 * STEP] {
        let mut samples = [0.0; 2 * STEP];
        bins[0].im = 0.0;
        bins[STEP].im = 0.0;
        self.inverse.process(&mut bins, &mut samples).expect("the lengths match");
        samples.map(|sample| sample / (2 * STEP) as f32)
    }
}

/// The bands of one zero-padded step, whose bins are half as wide as `Spectrum`'s.
fn bands(power: impl Fn(usize) -> f32) -> Bands {
    std::array::from_fn(|band| {
        let bins = 2 * EDGES[band]..BINS.min(2 * EDGES[band + 1]);
        bins.map(&power).sum::<f32>() / (STEP * STEP) as f32
    })
}
