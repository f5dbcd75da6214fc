//! From any number of channels to one.

use crate::sanitized;

/// Averages the channels. If they cancel, as when one is wired in reverse, it takes the loudest.
#[derive(Default)]
pub(super) struct Mixer {
    /// Each channel's so far, and that of their sum.
    energies: Vec<f64>,
    sum_energy: f64,
}

impl Mixer {
    pub fn mix(&mut self, interleaved: &mut [f32], channels: usize, into: &mut Vec<f32>) {
        if self.energies.len() != channels {
            *self = Self { energies: vec![0.0; channels], sum_energy: 0.0 };
        }
        for frame in interleaved.chunks_exact_mut(channels) {
            for (sample, energy) in frame.iter_mut().zip(&mut self.energies) {
                *sample = sanitized(*sample);
                *energy += f64::from(*sample).powi(2);
            }
            self.sum_energy += f64::from(frame.iter().sum::<f32>()).powi(2);
        }
        let loudest = self.energies.iter().enumerate().rev().max_by(|a, b| a.1.total_cmp(b.1));
        let frames = interleaved.chunks_exact(channels);
        match loudest.filter(|&(_, &energy)| self.sum_energy < energy / 2.0) {
            Some((channel, _)) => into.extend(frames.map(|frame| frame[channel])),
            None => into.extend(frames.map(|frame| frame.iter().sum::<f32>() / channels as f32)),
        }
    }
}
