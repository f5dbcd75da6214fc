//! The last few seconds of a 16 kHz stream, addressed by position since its start.

use std::f32::consts::PI;

/// Samples kept: 8 s, more than the input ring can fall behind. A power of two.
const KEPT: i64 = 1 << 17;
/// Samples on each side that a read between two samples draws on.
const REACH: usize = 16;

/// Reads outside what is kept give silence.
pub(crate) struct Track {
    samples: Vec<f32>,
    end: i64,
}

impl Track {
    pub fn new() -> Self {
        Self { samples: vec![0.0; KEPT as usize], end: 0 }
    }

    /// The position after the last sample.
    pub fn end(&self) -> i64 {
        self.end
    }

    pub fn push(&mut self, samples: &[f32]) {
        for &sample in samples {
            self.samples[(self.end & (KEPT - 1)) as usize] = sample;
            self.end += 1;
        }
    }

    pub fn push_silence(&mut self, count: i64) {
        self.end += (count - KEPT).max(0);
        for _ in 0..count.min(KEPT) {
            self.push(&[0.0]);
        }
    }

    pub fn read(&self, from: i64, into: &mut [f32]) {
        for (position, sample) in (from..).zip(into) {
            let kept = (self.end - KEPT..self.end).contains(&position);
            *sample = if kept { self.samples[(position & (KEPT - 1)) as usize] } else { 0.0 };
        }
    }

    /// Reads from a position between two samples, through a Hann-windowed sinc.
    pub fn read_between(&self, from: f64, into: &mut [f32]) {
        const STEP: usize = 64;
        let fraction = (from - from.floor()) as f32;
        let kernel: [f32; 2 * REACH] = std::array::from_fn(|tap| {
            let angle = PI * (tap as f32 - (REACH - 1) as f32 - fraction);
            let sinc = if angle.abs() < 1e-4 { 1.0 } else { angle.sin() / angle };
            sinc * 0.5 * (1.0 + (angle / REACH as f32).cos())
        });
        let first = from.floor() as i64 - (REACH as i64 - 1);
        let mut around = [0.0; STEP + 2 * REACH];
        for (position, chunk) in (first..).step_by(STEP).zip(into.chunks_mut(STEP)) {
            self.read(position, &mut around);
            chunk.fill(0.0);
            for (tap, weight) in kernel.iter().enumerate() {
                for (sum, near) in chunk.iter_mut().zip(&around[tap..]) {
                    *sum += weight * near;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signals::tone;

    #[test]
    fn reads_between_samples_follow_the_wave_and_reads_outside_are_silent() {
        let mut track = Track::new();
        let mut read = [1.0; 100];
        track.push_silence(3 * KEPT);
        track.push(&tone(400, 16_000));
        track.read_between((3 * KEPT) as f64 + 100.25, &mut read);
        let expected = tone(1_600, 64_000).into_iter().skip(401).step_by(4);
        assert!(read.iter().zip(expected).all(|(read, expected)| (read - expected).abs() < 1e-3));
        for outside in [2 * KEPT, 4 * KEPT] {
            track.read(outside, &mut read);
            assert_eq!(read, [0.0; 100]);
        }
    }
}
