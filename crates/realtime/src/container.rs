//! The file formats in which speech is streamed, all mono.

use rusty_mp3::{Mp3Encoder, Mp3EncoderConfig};

use crate::error::ApiError;
use crate::format::{Format, PCM_RATE};

const MP3_KBPS: u32 = 96;
/// At 24 kHz rusty_mp3 1.0.5 writes some frames that ffmpeg reports as overread, and from 32 kHz it
/// holds every frame back until the end.
const MP3_RATE: u32 = 22_050;

pub(crate) enum Container {
    Pcm,
    Wav { has_begun: bool },
    Mp3 { encoder: Box<Mp3Encoder>, has_begun: bool },
}

impl Container {
    pub fn named(name: &str) -> Result<Self, ApiError> {
        match name {
            "pcm" => Ok(Self::Pcm),
            "wav" => Ok(Self::Wav { has_begun: false }),
            "mp3" => {
                let config = Mp3EncoderConfig { bitrate_kbps: MP3_KBPS, vbr_quality: None };
                Ok(Self::Mp3 { encoder: Box::new(Mp3Encoder::new(config)), has_begun: false })
            }
            _ => Err(ApiError::unsupported(
                "response_format",
                format!("use mp3, wav or pcm, not {name}"),
            )),
        }
    }

    pub fn content_type(&self) -> &'static str {
        match self {
            Self::Pcm => "audio/pcm",
            Self::Wav { .. } => "audio/wav",
            Self::Mp3 { .. } => "audio/mpeg",
        }
    }

    pub fn rate(&self) -> u32 {
        if matches!(self, Self::Mp3 { .. }) { MP3_RATE } else { PCM_RATE }
    }

    /// The bytes that these samples complete.
    pub fn push(&mut self, samples: &[f32]) -> Result<Vec<u8>, ApiError> {
        Ok(match self {
            Self::Wav { has_begun: has_begun @ false } => {
                *has_begun = true;
                [wav_header(), Format::Pcm.encode(samples)].concat()
            }
            Self::Pcm | Self::Wav { .. } => Format::Pcm.encode(samples),
            Self::Mp3 { encoder, has_begun } => {
                encoder.push_pcm_f32(samples, 1, MP3_RATE).map_err(ApiError::internal)?;
                frames(encoder, has_begun)
            }
        })
    }

    pub fn finish(self) -> Vec<u8> {
        let Self::Mp3 { mut encoder, mut has_begun } = self else { return Vec::new() };
        encoder.finish();
        frames(&mut encoder, &mut has_begun)
    }
}

/// Leaves out the first, a tag that states the length, which is not known when it would be sent.
fn frames(encoder: &mut Mp3Encoder, has_begun: &mut bool) -> Vec<u8> {
    let frames = std::iter::from_fn(|| encoder.next_packet().ok());
    frames.filter(|_| std::mem::replace(has_begun, true)).flatten().collect()
}

/// Its sizes are the largest, which by custom means that the audio runs to the end of the file.
fn wav_header() -> Vec<u8> {
    let (unknown, integers, channels, bytes) = (u32::MAX.to_le_bytes(), 1u16, 1u16, 2u16);
    let format = [
        &integers.to_le_bytes()[..],
        &channels.to_le_bytes(),
        &PCM_RATE.to_le_bytes(),
        &(PCM_RATE * u32::from(bytes)).to_le_bytes(),
        &bytes.to_le_bytes(),
        &(bytes * 8).to_le_bytes(),
    ]
    .concat();
    let size = (format.len() as u32).to_le_bytes();
    [&b"RIFF"[..], &unknown, b"WAVEfmt ", &size, &format, b"data", &unknown].concat()
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use riposte_audio::AudioFile;

    use super::*;

    #[test]
    fn a_streamed_tone_decodes_to_the_same_length_pitch_and_level() {
        for name in ["wav", "mp3"] {
            let mut container = Container::named(name).unwrap();
            let step = std::f32::consts::TAU * 440.0 / container.rate() as f32;
            let tone: Vec<f32> =
                (0..container.rate()).map(|at| 0.5 * (at as f32 * step).sin()).collect();
            let mut file = tempfile::NamedTempFile::new().unwrap();
            for piece in tone.chunks(500) {
                file.write_all(&container.push(piece).unwrap()).unwrap();
            }
            let tail = container.finish();
            assert!(tail.len() < 2000, "{name} was not streamed");
            file.write_all(&tail).unwrap();
            let (mut file, mut back) = (AudioFile::open(file.path()).unwrap(), Vec::new());
            while file.read(&mut back).unwrap() {}
            assert!((16_000..17_600).contains(&back.len()), "{name}: {}", back.len());
            let half_a_second = &back[4000..12_000];
            let cycles = half_a_second.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0);
            assert!(cycles.count().abs_diff(220) <= 1, "{name}");
            let power = half_a_second.iter().map(|sample| sample * sample).sum::<f32>() / 8000.0;
            assert!((power - 0.125).abs() < 0.005, "{name}: {power}");
        }
    }
}
