//! Mono rate conversion whose output lines up with its input.

use std::ops::RangeInclusive;

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Async, FixedAsync, Resampler as _, SincInterpolationParameters, WindowFunction};

use crate::AudioError;

const RATES: RangeInclusive<u32> = 1_000..=384_000;
/// Filter length in samples of the lower rate. At 16 kHz it is flat to 7 kHz and looks 3 ms ahead.
const TAPS: f64 = 96.0;
/// Filters kept per input sample; cubic interpolation fills in between them.
const PHASES: usize = 32;
/// Input samples per step, and so the most that wait for the next push.
const CHUNK: usize = 32;

/// Converts a whole clip from `from` to `to` hertz, with no delay and to the nearest sample in length.
pub fn resample(samples: &[f32], from: u32, to: u32) -> Result<Vec<f32>, AudioError> {
    let mut resampler = Resampler::new(from, to)?;
    let mut output = Vec::new();
    resampler.push(samples, &mut output)?;
    resampler.finish(&mut output)?;
    Ok(output)
}

pub fn check_rate(rate: u32) -> Result<(), AudioError> {
    if RATES.contains(&rate) { Ok(()) } else { Err(AudioError::Rate(rate)) }
}

/// Converts a stream. Output sample `n` belongs to time `n / to`, to within half a sample.
pub struct Resampler {
    from: u32,
    ratio: f64,
    /// Absent when the rates are equal.
    filter: Option<Async<f32>>,
    waiting: Vec<f32>,
    scratch: Vec<f32>,
    /// Output samples of the filter's delay that are still to be dropped.
    delay: usize,
    consumed: u64,
    produced: u64,
}

impl Resampler {
    pub fn new(from: u32, to: u32) -> Result<Self, AudioError> {
        check_rate(from)?;
        check_rate(to)?;
        let ratio = f64::from(to) / f64::from(from);
        let taps = ((TAPS / ratio.min(1.0)) as usize).next_multiple_of(8);
        let mut parameters = SincInterpolationParameters::new(taps, WindowFunction::Blackman);
        parameters.oversampling_factor = PHASES;
        let filter = (from != to)
            .then(|| Async::new_sinc(ratio, 1.0, &parameters, CHUNK, 1, FixedAsync::Input));
        let filter = filter.transpose().map_err(failed)?;
        // rubato's `output_delay` leaves out the phase offset and the step taken before the first sample.
        let delay = ((taps as f64 / 2.0 - 1.0 / PHASES as f64) * ratio - 1.0).round() as usize;
        let scratch = vec![0.0; filter.as_ref().map_or(0, |filter| filter.output_frames_max())];
        Ok(Self {
            from,
            ratio,
            filter,
            waiting: Vec::with_capacity(CHUNK),
            scratch,
            delay,
            consumed: 0,
            produced: 0,
        })
    }

    pub fn input_rate(&self) -> u32 {
        self.from
    }

    /// Output samples so far.
    pub fn produced(&self) -> u64 {
        self.produced
    }

    /// Appends to `into` all the output that `samples` complete.
    pub fn push(&mut self, mut samples: &[f32], into: &mut Vec<f32>) -> Result<(), AudioError> {
        self.consumed += samples.len() as u64;
        let Some(filter) = &mut self.filter else {
            self.produced = self.consumed;
            into.extend_from_slice(samples);
            return Ok(());
        };
        while let Some((head, rest)) = samples.split_at_checked(CHUNK - self.waiting.len()) {
            self.waiting.extend_from_slice(head);
            samples = rest;
            let room = self.scratch.len();
            let input = InterleavedSlice::new(&self.waiting[..], 1, CHUNK).map_err(failed)?;
            let mut output =
                InterleavedSlice::new_mut(&mut self.scratch[..], 1, room).map_err(failed)?;
            let (_, made) =
                filter.process_into_buffer(&input, &mut output, None).map_err(failed)?;
            self.waiting.clear();
            let dropped = made.min(self.delay);
            self.delay -= dropped;
            self.produced += (made - dropped) as u64;
            into.extend_from_slice(&self.scratch[dropped..made]);
        }
        self.waiting.extend_from_slice(samples);
        Ok(())
    }

    /// Appends the end of the stream, which the filter was holding back.
    pub fn finish(mut self, into: &mut Vec<f32>) -> Result<(), AudioError> {
        let length = (self.consumed as f64 * self.ratio).round() as u64;
        while self.produced < length {
            self.push(&[0.0; CHUNK], into)?;
        }
        into.truncate(into.len() - (self.produced - length) as usize);
        Ok(())
    }
}

fn failed(error: impl std::fmt::Display) -> AudioError {
    AudioError::Resample(error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signals::{peak, tone};

    #[test]
    fn output_has_the_exact_length_and_no_delay() {
        for from in [8_000, 11_025, 16_000, 22_050, 44_100, 48_000, 192_000] {
            for to in [8_000, 16_000, 48_000, 192_000] {
                let output = resample(&tone(from as usize / 5, from), from, to).unwrap();
                assert_eq!(output.len(), to as usize / 5);
                let errors: Vec<f32> =
                    output.iter().zip(tone(output.len(), to)).map(|(a, b)| a - b).collect();
                let half_a_sample = 0.25 * std::f32::consts::TAU * 440.0 / to as f32;
                let worst = peak(&errors[output.len() / 4..output.len() * 3 / 4]);
                assert!(worst < half_a_sample + 1e-3, "{from} to {to}: {worst}");
            }
        }
    }

    #[test]
    fn the_speech_band_passes_and_what_would_alias_does_not() {
        let gain = |hertz: f64| {
            let step = std::f64::consts::TAU * hertz / 48_000.0;
            let input: Vec<f32> =
                (0..9600).map(|index| (f64::from(index) * step).sin() as f32).collect();
            peak(&resample(&input, 48_000, 16_000).unwrap()[800..2400])
        };
        assert!(gain(7_000.0) > 0.97, "{}", gain(7_000.0));
        assert!(gain(8_500.0) < 0.001, "{}", gain(8_500.0));
    }

    #[test]
    fn block_sizes_do_not_change_the_output() {
        let input = tone(5_000, 22_050);
        let mut resampler = Resampler::new(22_050, 48_000).unwrap();
        let mut output = Vec::new();
        for block in input.chunks(7) {
            resampler.push(block, &mut output).unwrap();
        }
        resampler.finish(&mut output).unwrap();
        assert_eq!(output, resample(&input, 22_050, 48_000).unwrap());
    }

    #[test]
    fn tiny_clips_convert_and_absurd_rates_are_refused() {
        assert!(resample(&[], 44_100, 16_000).unwrap().is_empty());
        assert_eq!(resample(&[0.5], 1_000, 384_000).unwrap().len(), 384);
        assert_eq!(resample(&[0.5; 384], 384_000, 1_000).unwrap().len(), 1);
        assert!(matches!(resample(&[0.5], 0, 16_000), Err(AudioError::Rate(0))));
    }
}
