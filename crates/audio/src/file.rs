//! Reading audio files as mono at the listening rate.

mod riff;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use riposte_core::LISTEN_RATE;
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_MP3, CODEC_ID_OPUS};
use symphonia::core::errors::Error;
use symphonia::core::formats::well_known::FORMAT_ID_OGG;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSourceStream, ReadOnlySource, SeekBuffered};

use crate::clock::span;
use crate::resample::{Resampler, check_rate};
use crate::{AudioError, sanitized};

/// A WAV, FLAC, MP3 or Ogg Vorbis file, decoded a packet at a time. Its channels are averaged.
pub struct AudioFile {
    path: PathBuf,
    format: Box<dyn FormatReader>,
    track: Track,
    duration: Option<Duration>,
    /// Absent once the file has ended.
    resampler: Option<Resampler>,
    interleaved: Vec<f32>,
    /// Decoded and not yet read.
    mono: Vec<f32>,
}

impl AudioFile {
    /// Opens `path` by its content, whatever its name, and checks that its first audio decodes.
    pub fn open(path: &Path) -> Result<Self, AudioError> {
        let format = symphonia::default::get_probe()
            .probe(&Default::default(), stream_of(path)?, Default::default(), Default::default())
            .map_err(|error| explain(path, error, Duration::ZERO))?;
        let track = Track::first_of(&*format, path)?;
        let mut file = Self {
            path: path.into(),
            duration: track.stated_frames.map(|frames| span(frames, track.rate)),
            resampler: Some(Resampler::new(track.rate, LISTEN_RATE)?),
            format,
            track,
            interleaved: Vec::new(),
            mono: Vec::new(),
        };
        if file.decode()? { Ok(file) } else { Err(AudioError::Empty(path.into())) }
    }

    /// The length that the file states, if it states one.
    pub fn duration(&self) -> Option<Duration> {
        self.duration
    }

    /// Appends the next few milliseconds to `into`, as mono at 16 kHz, and says whether more follow.
    /// A file that breaks part way fails only once the audio before the break has been read.
    pub fn read(&mut self, into: &mut Vec<f32>) -> Result<bool, AudioError> {
        let Some(mut resampler) = self.resampler.take() else { return Ok(false) };
        if self.mono.is_empty() && !self.decode()? {
            resampler.finish(into)?;
            return Ok(false);
        }
        if resampler.input_rate() != self.track.rate {
            std::mem::replace(&mut resampler, Resampler::new(self.track.rate, LISTEN_RATE)?)
                .finish(into)?;
        }
        resampler.push(&self.mono, into)?;
        self.mono.clear();
        self.resampler = Some(resampler);
        Ok(true)
    }

    /// Fills `mono` from the next packet that has audio, or returns false at the end.
    fn decode(&mut self) -> Result<bool, AudioError> {
        while self.mono.is_empty() {
            let position = span(self.track.frames, self.track.rate);
            let packet = match self.format.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track.id => packet,
                Ok(Some(_)) => continue,
                // Ogg files can be joined end to end.
                Err(Error::ResetRequired) => {
                    self.track = Track::first_of(&*self.format, &self.path)?;
                    continue;
                }
                Ok(None) => return self.ended(position),
                // Only Ogg marks its end. Other files of unknown length just stop.
                Err(Error::IoError(error))
                    if error.kind() == io::ErrorKind::UnexpectedEof
                        && self.format.format_info().format != FORMAT_ID_OGG =>
                {
                    return self.ended(position);
                }
                Err(error) => return Err(explain(&self.path, error, position)),
            };
            let audio = self
                .track
                .decoder
                .decode(&packet)
                .map_err(|error| explain(&self.path, error, position))?;
            let channels = audio.spec().channels().count().max(1);
            self.interleaved.resize(audio.samples_interleaved(), 0.0);
            audio.copy_to_slice_interleaved(&mut self.interleaved);
            let mean =
                |frame: &[f32]| frame.iter().copied().map(sanitized).sum::<f32>() / channels as f32;
            self.mono.extend(self.interleaved.chunks_exact(channels).map(mean));
            self.track.frames += self.mono.len() as u64;
        }
        Ok(true)
    }

    fn ended(&self, position: Duration) -> Result<bool, AudioError> {
        if self.track.frames < self.track.promised_frames {
            return Err(AudioError::Truncated {
                path: self.path.clone(),
                seconds: position.as_secs_f64(),
            });
        }
        Ok(false)
    }
}

/// The audio track being decoded.
struct Track {
    id: u32,
    decoder: Box<dyn AudioDecoder>,
    rate: u32,
    stated_frames: Option<u64>,
    /// With fewer frames than this, the file was cut short.
    promised_frames: u64,
    frames: u64,
}

impl Track {
    fn first_of(format: &dyn FormatReader, path: &Path) -> Result<Self, AudioError> {
        let unsupported =
            |cause: &str| AudioError::Unsupported { path: path.into(), cause: cause.into() };
        let (track, codec) = format
            .default_track(TrackType::Audio)
            .and_then(|track| Some((track, track.codec_params.as_ref()?.audio()?)))
            .ok_or_else(|| unsupported("no audio track"))?;
        if codec.codec == CODEC_ID_OPUS {
            return Err(unsupported("Opus"));
        }
        let rate = codec.sample_rate.unwrap_or(0);
        check_rate(rate)
            .map_err(|_| unsupported(&format!("{rate} Hz is outside 1,000 to 384,000 Hz")))?;
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(codec, &Default::default())
            .map_err(|error| explain(path, error, Duration::ZERO))?;
        let stated_frames = track.num_frames;
        // An MP3's length is a guess from its bit rate, unless the encoder left its tag.
        let guessed = codec.codec == CODEC_ID_MP3 && track.delay.is_none();
        // Lossy codecs' lengths may count the padding that the decoder trims.
        let padding = u64::from(track.delay.unwrap_or(0)) + u64::from(track.padding.unwrap_or(0));
        let promised_frames =
            stated_frames.filter(|_| !guessed).unwrap_or(0).saturating_sub(padding);
        Ok(Self { id: track.id, decoder, rate, stated_frames, promised_frames, frames: 0 })
    }
}

/// The bytes to decode. Common formats that cannot be read are named here, as the probe would
/// only hunt through them for MP3 frames.
fn stream_of(path: &Path) -> Result<MediaSourceStream<'static>, AudioError> {
    let unreadable = |cause: io::Error| explain(path, cause.into(), Duration::ZERO);
    let mut stream =
        MediaSourceStream::new(Box::new(File::open(path).map_err(unreadable)?), Default::default());
    let mut signature = Vec::new();
    stream.by_ref().take(12).read_to_end(&mut signature).map_err(unreadable)?;
    let cause = match signature.as_chunks().0.iter().collect::<Vec<_>>()[..] {
        _ if signature.is_empty() => return Err(AudioError::Empty(path.into())),
        [b"RIFF" | b"RF64", _, b"WAVE"] => {
            let tidied = ReadOnlySource::new(riff::tidied(stream).map_err(unreadable)?);
            return Ok(MediaSourceStream::new(Box::new(tidied), Default::default()));
        }
        [b"RIFX", ..] => "big-endian WAV",
        [b"FORM", ..] => "AIFF",
        [_, b"ftyp", ..] => "MP4 or M4A",
        _ => {
            stream.seek_buffered_rev(signature.len());
            return Ok(stream);
        }
    };
    Err(AudioError::Unsupported { path: path.into(), cause: cause.into() })
}

fn explain(path: &Path, error: Error, position: Duration) -> AudioError {
    let path = path.into();
    match error {
        Error::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
            AudioError::Truncated { path, seconds: position.as_secs_f64() }
        }
        Error::IoError(cause) => AudioError::Read { path, cause },
        Error::Unsupported(cause) => AudioError::Unsupported { path, cause: cause.into() },
        Error::DecodeError(cause) if cause.contains("bits per sample") => {
            AudioError::Unsupported { path, cause: cause.into() }
        }
        other => AudioError::Damaged { path, cause: other.to_string() },
    }
}
