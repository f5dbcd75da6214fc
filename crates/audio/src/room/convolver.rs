//! Convolution with a long impulse response, a short block at a time.

use std::collections::VecDeque;
use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

pub(super) const BLOCK: usize = 128;
const SIZED: &str = "the buffers were made for this transform";

/// Overlap-save, with the response cut into blocks.
pub(super) struct Convolver {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    parts: Vec<Vec<Complex32>>,
    /// The spectra of recent input, newest first. `None` is silence.
    recent: VecDeque<Option<Vec<Complex32>>>,
    previous: [f32; BLOCK],
}

impl Convolver {
    pub fn new(response: &[f32]) -> Self {
        let mut planner = RealFftPlanner::new();
        let forward = planner.plan_fft_forward(2 * BLOCK);
        let parts = response.chunks(BLOCK).map(|part| spectrum(&*forward, part)).collect();
        let inverse = planner.plan_fft_inverse(2 * BLOCK);
        Self { forward, inverse, parts, recent: VecDeque::new(), previous: [0.0; BLOCK] }
    }

    pub fn push(&mut self, block: [f32; BLOCK]) -> [f32; BLOCK] {
        let both = [std::mem::replace(&mut self.previous, block), block];
        let sounds = both != [[0.0; BLOCK]; 2];
        self.recent.push_front(sounds.then(|| spectrum(&*self.forward, both.as_flattened())));
        self.recent.truncate(self.parts.len());
        let mut sum = self.inverse.make_input_vec();
        for (input, part) in self.recent.iter().zip(&self.parts) {
            let Some(input) = input else { continue };
            for ((sum, a), b) in sum.iter_mut().zip(input).zip(part) {
                *sum += a * b;
            }
        }
        sum[0].im = 0.0;
        sum[BLOCK].im = 0.0;
        let mut output = [0.0; 2 * BLOCK];
        self.inverse.process(&mut sum, &mut output).expect(SIZED);
        std::array::from_fn(|n| output[BLOCK + n] / (2 * BLOCK) as f32)
    }
}

fn spectrum(fft: &dyn RealToComplex<f32>, samples: &[f32]) -> Vec<Complex32> {
    let mut padded = [0.0; 2 * BLOCK];
    let mut bins = fft.make_output_vec();
    padded[..samples.len()].copy_from_slice(samples);
    fft.process(&mut padded, &mut bins).expect(SIZED);
    bins
}
