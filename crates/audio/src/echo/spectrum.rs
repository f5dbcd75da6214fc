//! The power of the last 16 ms in each of a few bands.

use std::f32::consts::PI;
use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{RealFftPlanner, RealToComplex};

use super::{BLOCK, Block};

pub(super) const WINDOW: usize = 256;
/// In bins of 62.5 Hz. Rumble, in the first two, says nothing about a voice.
pub(super) const EDGES: [usize; BANDS + 1] = [2, 5, 8, 11, 15, 20, 26, 34, 44, 58, 76, 100, 129];
pub(super) const BANDS: usize = 12;

/// Powers that add up to the mean square of the signal.
pub(super) type Bands = [f32; BANDS];

pub(super) struct Spectrum {
    fft: Arc<dyn RealToComplex<f32>>,
    taper: [f32; WINDOW],
    recent: [f32; WINDOW],
    bins: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl Spectrum {
    pub fn new() -> Self {
        let fft = RealFftPlanner::new().plan_fft_forward(WINDOW);
        let scale = 2.0 / WINDOW as f32;
        Self {
            taper: std::array::from_fn(|n| scale * (PI * (n as f32 + 0.5) / WINDOW as f32).sin()),
            recent: [0.0; WINDOW],
            bins: fft.make_output_vec(),
            scratch: fft.make_scratch_vec(),
            fft,
        }
    }

    pub fn push(&mut self, block: &Block) -> Bands {
        self.recent.copy_within(BLOCK.., 0);
        self.recent[WINDOW - BLOCK..].copy_from_slice(block);
        let mut tapered: [f32; WINDOW] = std::array::from_fn(|n| self.recent[n] * self.taper[n]);
        self.fft
            .process_with_scratch(&mut tapered, &mut self.bins, &mut self.scratch)
            .expect("the buffers were made for this transform");
        std::array::from_fn(|band| {
            self.bins[EDGES[band]..EDGES[band + 1]].iter().map(Complex32::norm_sqr).sum()
        })
    }
}
