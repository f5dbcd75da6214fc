//! Little-endian PCM, to and from the engines' samples.

use riposte_audio::Resampler;
use riposte_core::LISTEN_RATE;
use serde::{Deserialize, Serialize};

use crate::error::ServiceError;

const MAX_SECONDS: u64 = 300;
const MAX_CHANNELS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Format {
    pub(crate) rate: u32,
    /// In bytes. One is unsigned, as in a WAV file.
    pub(crate) width: usize,
    pub(crate) channels: usize,
}

/// Turns one recording's chunks into mono at [`LISTEN_RATE`].
pub(crate) struct Decoder {
    format: Format,
    resampler: Resampler,
    /// A chunk may end within a frame.
    partial_frame: Vec<u8>,
    bytes_left: u64,
}

impl Decoder {
    pub(crate) fn new(format: Format) -> Result<Self, ServiceError> {
        if !(1..=4).contains(&format.width) || !(1..=MAX_CHANNELS).contains(&format.channels) {
            return Err(ServiceError::Invalid(format!(
                "audio must have a `width` of 1 to 4 bytes, and 1 to {MAX_CHANNELS} `channels`"
            )));
        }
        let frames = MAX_SECONDS * u64::from(format.rate);
        Ok(Self {
            format,
            resampler: Resampler::new(format.rate, LISTEN_RATE).map_err(ServiceError::invalid)?,
            partial_frame: Vec::new(),
            bytes_left: frames * (format.width * format.channels) as u64,
        })
    }

    pub(crate) fn push(&mut self, format: Format, bytes: &[u8]) -> Result<Vec<f32>, ServiceError> {
        if format != self.format {
            return Err(ServiceError::invalid(
                "all the chunks of one recording must have one format",
            ));
        }
        self.bytes_left = self.bytes_left.checked_sub(bytes.len() as u64).ok_or_else(|| {
            ServiceError::TooLong(format!(
                "the audio is over {MAX_SECONDS} s long: send it in parts"
            ))
        })?;
        self.partial_frame.extend_from_slice(bytes);
        let frames = self.partial_frame.chunks_exact(format.width * format.channels);
        let rest = frames.remainder().to_vec();
        let sum = |frame: &[u8]| frame.chunks(format.width).map(sample).sum::<f32>();
        let mono: Vec<f32> = frames.map(|frame| sum(frame) / format.channels as f32).collect();
        self.partial_frame = rest;
        let mut samples = Vec::new();
        self.resampler.push(&mono, &mut samples).map_err(ServiceError::invalid)?;
        Ok(samples)
    }

    /// What the resampler was holding back.
    pub(crate) fn finish(self) -> Result<Vec<f32>, ServiceError> {
        let mut samples = Vec::new();
        self.resampler.finish(&mut samples).map_err(ServiceError::invalid)?;
        Ok(samples)
    }
}

fn sample(bytes: &[u8]) -> f32 {
    let mut widened = [0; 4];
    widened[4 - bytes.len()..].copy_from_slice(bytes);
    if bytes.len() == 1 {
        widened[3] ^= 0x80;
    }
    i32::from_le_bytes(widened) as f32 / -(i32::MIN as f32)
}

/// Two bytes wide. What is too loud is clipped.
pub(crate) fn encode(samples: &[f32]) -> Vec<u8> {
    samples.iter().flat_map(|sample| ((sample * 32768.0).round() as i16).to_le_bytes()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(rate: u32, width: usize, channels: usize, bytes: &[u8], step: usize) -> Vec<f32> {
        let format = Format { rate, width, channels };
        let mut decoder = Decoder::new(format).unwrap();
        let mut samples: Vec<f32> =
            bytes.chunks(step).flat_map(|chunk| decoder.push(format, chunk).unwrap()).collect();
        samples.extend(decoder.finish().unwrap());
        samples
    }

    #[test]
    fn every_width_has_one_scale_and_channels_are_averaged() {
        assert_eq!(decode(16_000, 1, 1, &[0x80, 0xC0, 0], 9), [0.0, 0.5, -1.0]);
        assert_eq!(decode(16_000, 2, 1, &[0, 0x40, 0, 0x80], 1), [0.5, -1.0]);
        assert_eq!(decode(16_000, 3, 1, &[0, 0, 0x40, 0, 0, 0xC0], 4), [0.5, -0.5]);
        assert_eq!(decode(16_000, 4, 2, &[0, 0, 0, 0x40, 0, 0, 0, 0], 3), [0.25]);
    }

    #[test]
    fn any_split_gives_the_same_second_of_audio() {
        let mut random = fastrand::Rng::with_seed(1);
        for rate in [8_000, 22_050, 48_000] {
            let (width, channels) = (random.usize(1..=4), random.usize(1..=3));
            let bytes: Vec<u8> =
                (0..rate as usize * width * channels).map(|_| random.u8(..)).collect();
            let whole = decode(rate, width, channels, &bytes, bytes.len());
            assert_eq!(whole.len(), 16_000);
            assert_eq!(decode(rate, width, channels, &bytes, random.usize(1..5000)), whole);
        }
    }

    #[test]
    fn loud_samples_are_clipped() {
        assert_eq!(encode(&[0.5, 2.0, -2.0]), [0, 0x40, 0xFF, 0x7F, 0, 0x80]);
    }
}
