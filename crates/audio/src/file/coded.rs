//! Compressed audio, and containers other than WAV, through Symphonia.

use std::io::ErrorKind;
use std::time::Duration;

use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_MP3, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia::core::errors::Error;
use symphonia::core::formats::well_known::{FORMAT_ID_ISOMP4, FORMAT_ID_MKV, FORMAT_ID_OGG};
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;

use super::{DecodeError, Decoder, LONGEST, Layout, mp4};

/// A recording of a broadcast has a bad packet now and then. This many in a row are not audio.
const MOST_BAD_PACKETS: usize = 10;
/// In seconds. A longer skip at the start is somebody's edit, and not an encoder's delay.
const LONGEST_DELAY: f64 = 1.0;

pub(super) struct Coded {
    format: Box<dyn FormatReader>,
    track: AudioTrack,
    /// In seconds: the tracks before this one, and what is still to be dropped from its start.
    earlier: f64,
    delay: f64,
    has_decoded: bool,
    has_skipped: bool,
}

impl Coded {
    /// `delays` are those of [`mp4::delays`].
    pub fn open(source: Box<dyn MediaSource>, delays: &[(u32, u64)]) -> Result<Self, DecodeError> {
        let stream = MediaSourceStream::new(source, Default::default());
        let format = symphonia::default::get_probe().probe(
            &Default::default(),
            stream,
            Default::default(),
            Default::default(),
        )?;
        let track = AudioTrack::first_of(&*format)?;
        let delay = delays.iter().find(|(id, _)| *id == track.id);
        let delay = delay.map(|&(_, ticks)| ticks as f64 * track.tick);
        let delay = delay.filter(|&delay| delay <= LONGEST_DELAY).unwrap_or(0.0);
        Ok(Self { format, track, earlier: 0.0, delay, has_decoded: false, has_skipped: false })
    }

    fn position(&self) -> Duration {
        let seconds = self.earlier + self.track.seconds() - self.delay;
        Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)
    }

    fn next_packet(&mut self) -> Result<Option<Packet>, DecodeError> {
        let format = self.format.format_info().format;
        let is_cut = loop {
            match self.format.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track.id => {
                    // Matroska need not give a packet's length.
                    if format == FORMAT_ID_MKV {
                        self.track.ticks = packet.pts.get().max(0) as u64;
                    }
                    self.track.ticks = self.track.ticks.saturating_add(packet.dur.get());
                    return Ok(Some(packet));
                }
                Ok(Some(_)) => {}
                // Ogg files can be joined end to end.
                Err(Error::ResetRequired) => {
                    self.earlier += self.track.seconds();
                    self.track = AudioTrack::first_of(&*self.format)?;
                }
                Ok(None) => break false,
                // Only these mark their end. Other files of unknown length just stop.
                Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                    break format == FORMAT_ID_OGG || format == FORMAT_ID_ISOMP4;
                }
                // An MP4 whose index points past its end.
                Err(Error::DecodeError(cause)) if cause.contains("no atom pending") => break true,
                Err(error) => return Err(error.into()),
            }
        };
        if is_cut || self.track.seconds() < self.track.promised {
            Err(DecodeError::Truncated(self.position()))
        } else {
            Ok(None)
        }
    }
}

impl Decoder for Coded {
    fn decode(&mut self, samples: &mut Vec<f32>) -> Result<Option<Layout>, DecodeError> {
        let mut bad_packets = Vec::new();
        while let Some(packet) = self.next_packet()? {
            let audio = match self.track.decoder.decode(&packet) {
                Ok(audio) => audio,
                Err(error) if bad_packets.len() < MOST_BAD_PACKETS => {
                    bad_packets.push(DecodeError::Damaged(error.to_string()));
                    continue;
                }
                Err(error) => return Err(DecodeError::Damaged(error.to_string())),
            };
            let rate = audio.spec().rate();
            let channels = audio.spec().channels().count().max(1);
            samples.resize(audio.samples_interleaved(), 0.0);
            audio.copy_to_slice_interleaved(&mut *samples);
            let dropped =
                (samples.len() / channels).min((self.delay * f64::from(rate)).round() as _);
            samples.drain(..dropped * channels);
            self.delay -= dropped as f64 / f64::from(rate.max(1));
            if !bad_packets.is_empty() && !std::mem::replace(&mut self.has_skipped, true) {
                let second = self.position().as_secs();
                tracing::warn!("damaged audio is being skipped, first at {second} s into the file");
            }
            self.has_decoded = true;
            return Ok(Some(Layout { rate, channels }));
        }
        bad_packets.pop().filter(|_| !self.has_decoded).map_or(Ok(None), Err)
    }

    fn measure(mut self: Box<Self>, _size: u64) -> Result<Duration, DecodeError> {
        if self.track.promised > LONGEST.as_secs_f64() {
            return Err(DecodeError::TooLong);
        }
        while self.position() <= LONGEST && self.next_packet()?.is_some() {}
        Ok(self.position())
    }
}

/// The audio track being decoded.
struct AudioTrack {
    id: u32,
    decoder: Box<dyn AudioDecoder>,
    /// Its unit of time in seconds, and how many of them its packets have come to.
    tick: f64,
    ticks: u64,
    /// With fewer seconds than this, the file was cut short.
    promised: f64,
}

impl AudioTrack {
    fn first_of(format: &dyn FormatReader) -> Result<Self, DecodeError> {
        let found = format.default_track(TrackType::Audio);
        let Some((track, codec)) =
            found.and_then(|track| Some((track, track.codec_params.as_ref()?.audio()?)))
        else {
            let is_video = |track: &symphonia::core::formats::Track| {
                track.codec_params.as_ref().is_some_and(|codec| codec.is_video())
            };
            return Err(if format.tracks().iter().all(is_video) {
                DecodeError::NotAudio("a video with no sound")
            } else {
                DecodeError::Unsupported("no audio track in a known codec".into())
            });
        };
        let decoder = decoder_for(codec)?;
        let frame = 1.0 / f64::from(codec.sample_rate.unwrap_or(0).max(1));
        let tick = track
            .time_base
            .map_or(frame, |base| f64::from(base.numer.get()) / f64::from(base.denom.get()));
        // The length of a bare stream is a guess from its bit rate, unless the encoder left its tag.
        let is_guessed = format.format_info().format != FORMAT_ID_ISOMP4
            && [CODEC_ID_MP3, CODEC_ID_AAC].contains(&codec.codec)
            && track.delay.is_none();
        // Lossy codecs' lengths may count the padding that the decoder trims.
        let padding = u64::from(track.delay.unwrap_or(0)) + u64::from(track.padding.unwrap_or(0));
        let frames = track.num_frames.filter(|_| !is_guessed).unwrap_or(0);
        let promised = frames.saturating_sub(padding + 1) as f64 * frame;
        Ok(Self { id: track.id, decoder, tick, ticks: 0, promised })
    }

    fn seconds(&self) -> f64 {
        self.ticks as f64 * self.tick
    }
}

fn decoder_for(codec: &AudioCodecParameters) -> Result<Box<dyn AudioDecoder>, DecodeError> {
    let mut codec = codec.clone();
    if codec.codec == CODEC_ID_AAC {
        let core = codec.extra_data.as_deref().and_then(mp4::aac_core);
        codec.extra_data = core.or(codec.extra_data.take());
    }
    let made = symphonia::default::get_codecs().make_audio_decoder(&codec, &Default::default());
    made.map_err(|error| match error {
        Error::Unsupported(_) if codec.codec == CODEC_ID_OPUS => {
            DecodeError::Unsupported("Opus".into())
        }
        Error::Unsupported(_) if codec.codec == CODEC_ID_AAC => {
            DecodeError::Unsupported("AAC in more than two channels, or of a rare kind".into())
        }
        Error::Unsupported(_) => DecodeError::Unsupported("a codec such as AC-3 or AMR".into()),
        other => other.into(),
    })
}
