//! Writing mono 16-bit WAV files.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use crate::resample::check_rate;
use crate::{AudioError, sanitized};

/// The format counts bytes, header included, in 32 bits.
const MOST_SAMPLES: usize = (u32::MAX as usize - 64) / 2;

/// Saves `samples` at `rate` hertz. The name must end in `.wav`.
pub fn write_wav(path: &Path, samples: &[f32], rate: u32) -> Result<(), AudioError> {
    let mut file = WavFile::create(path, rate)?;
    file.append(samples)?;
    file.close()
}

pub(crate) struct WavFile {
    path: PathBuf,
    writer: hound::WavWriter<BufWriter<File>>,
}

impl WavFile {
    pub fn create(path: &Path, rate: u32) -> Result<Self, AudioError> {
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wav")) {
            return Err(AudioError::NotWav(path.into()));
        }
        check_rate(rate)?;
        let sample_format = hound::SampleFormat::Int;
        let spec =
            hound::WavSpec { channels: 1, sample_rate: rate, bits_per_sample: 16, sample_format };
        let writer = hound::WavWriter::create(path, spec).map_err(|error| failed(path, error))?;
        Ok(Self { path: path.into(), writer })
    }

    pub fn append(&mut self, samples: &[f32]) -> Result<(), AudioError> {
        if self.writer.len() as usize + samples.len() > MOST_SAMPLES {
            return Err(failed(&self.path, "a WAV file holds at most 4 GB, so split the input"));
        }
        let mut integers =
            samples.iter().map(|&sample| (sanitized(sample) * 32_768.0).round() as i16);
        integers
            .try_for_each(|sample| self.writer.write_sample(sample))
            .map_err(|error| failed(&self.path, error))
    }

    pub fn close(self) -> Result<(), AudioError> {
        self.writer.finalize().map_err(|error| failed(&self.path, error))
    }
}

fn failed(path: &Path, cause: impl ToString) -> AudioError {
    AudioError::Write { path: path.into(), cause: cause.to_string() }
}
