//! Uncompressed samples of any width, in either byte order, in any number of channels.

use std::io::{Chain, Cursor, Read};
use std::time::Duration;

use super::{DecodeError, Decoder, Layout};
use crate::clock::span;

/// Bytes read to see where in 4 bytes a file keeps its 24 bits: 20 s of 48 kHz stereo.
const SURVEYED: u64 = 8 << 20;
const BLOCKS_A_SECOND: usize = 50;
/// In bytes, unless one frame is larger.
const LARGEST_BLOCK: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub is_float: bool,
    pub is_big_endian: bool,
    /// In bytes.
    pub width: usize,
    pub used_bits: u64,
}

impl Encoding {
    /// A sample's bytes at the top of a word, which is where a sample of fewer bits belongs too.
    fn word(&self, bytes: &[u8]) -> u64 {
        let push = |word: u64, &byte: &u8| word >> 8 | u64::from(byte) << 56;
        if self.is_big_endian { bytes.iter().rfold(0, push) } else { bytes.iter().fold(0, push) }
    }

    /// Whether every sample's top byte is no more than padding, or its sign.
    fn is_padded(&self, samples: &[u8]) -> bool {
        let fits = |word: u64| word >> 56 == 0 || word >> 55 == 0x1FF;
        samples.chunks_exact(self.width).all(|bytes| fits(self.word(bytes)))
    }

    fn sample(&self, word: u64) -> f32 {
        let integer = |word: u64| word as i64 as f32 / -(i64::MIN as f32);
        match (self.is_float, self.width) {
            (true, 4) => f32::from_bits((word >> 32) as u32),
            (true, _) => f64::from_bits(word) as f32,
            // Only bytes are unsigned.
            (false, 1) => integer(word ^ (1 << 63)),
            (false, _) => integer(word),
        }
    }
}

pub(super) struct Linear<R> {
    audio: Chain<Cursor<Vec<u8>>, R>,
    layout: Layout,
    encoding: Encoding,
    /// ALSA's recorders put 24 bits at the bottom of 4 bytes, and say no different.
    is_low_aligned: bool,
    /// In bytes: where the audio starts in the file, how long it should be, and how much is read.
    start: u64,
    length: Option<u64>,
    taken: u64,
    block: Vec<u8>,
}

impl<R: Read> Linear<R> {
    pub fn new(
        mut audio: R,
        layout: Layout,
        encoding: Encoding,
        start: u64,
        length: Option<u64>,
    ) -> Result<Self, DecodeError> {
        let Encoding { is_float, width, used_bits, .. } = encoding;
        if !matches!((is_float, width), (true, 4 | 8) | (false, 1..=8)) {
            return Err(DecodeError::Unsupported(format!(
                "WAV with samples of {} bits",
                8 * width
            )));
        }
        let mut opening = Vec::new();
        let is_doubtful = !is_float && (width, used_bits) == (4, 24);
        if is_doubtful {
            audio.by_ref().take(SURVEYED).read_to_end(&mut opening)?;
        }
        let is_low_aligned = is_doubtful && encoding.is_padded(&opening);
        let audio = Cursor::new(opening).chain(audio);
        let block = Vec::new();
        Ok(Self { audio, layout, encoding, is_low_aligned, start, length, taken: 0, block })
    }

    fn frame(&self) -> usize {
        self.layout.channels * self.encoding.width
    }

    /// The length of the audio, if `bytes` are all that there is of it.
    fn ending_after(&self, bytes: u64) -> Result<Duration, DecodeError> {
        let frames = |bytes: u64| bytes / self.frame() as u64;
        let duration = span(frames(bytes), self.layout.rate);
        if self.length.is_some_and(|length| frames(bytes) < frames(length)) {
            return Err(DecodeError::Truncated(duration));
        }
        if bytes > 0 && frames(bytes) == 0 {
            let channels = self.layout.channels;
            let cause =
                format!("it is too short for the {channels} channels that its header gives");
            return Err(DecodeError::Damaged(cause));
        }
        Ok(duration)
    }
}

impl<R: Read + Send> Decoder for Linear<R> {
    fn decode(&mut self, samples: &mut Vec<f32>) -> Result<Option<Layout>, DecodeError> {
        let frame = self.frame();
        let encoding = self.encoding;
        let frames = (self.layout.rate as usize / BLOCKS_A_SECOND).min(LARGEST_BLOCK / frame + 1);
        self.block.clear();
        let mut block = self.audio.by_ref().take((frames * frame) as u64);
        self.taken += block.read_to_end(&mut self.block)? as u64;
        if self.block.is_empty() {
            return self.ending_after(self.taken).map(|_| None);
        }
        // It may only have begun very quietly.
        self.is_low_aligned = self.is_low_aligned && encoding.is_padded(&self.block);
        let shift = if self.is_low_aligned { 8 } else { 0 };
        let words = self.block.chunks_exact(encoding.width).map(|bytes| encoding.word(bytes));
        samples.clear();
        samples.extend(words.map(|word| encoding.sample(word << shift)));
        Ok(Some(self.layout))
    }

    fn measure(self: Box<Self>, size: u64) -> Result<Duration, DecodeError> {
        self.ending_after(size.saturating_sub(self.start).min(self.length.unwrap_or(u64::MAX)))
    }
}
