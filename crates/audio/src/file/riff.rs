//! WAV headers. Recorders write many that strict readers refuse though their audio is sound: wrong
//! outer lengths, placeholder lengths, RF64, big-endian, odd bit depths and short format chunks.

use std::io::{self, Cursor, Read};

use symphonia::core::io::ReadOnlySource;

use super::linear::{Encoding, Linear};
use super::{Coded, DecodeError, Decoder, Layout, usable};

/// Programs that write WAV to a pipe cannot know its length, and claim about 2 or 4 GB.
const PLACEHOLDER: u64 = 0x7FFF_0000;
/// More of a chunk than any format description needs.
const MOST_KEPT: u64 = 1_024;
const MOST_CHUNKS: usize = 1_000;
/// More than any microphone array has.
const MOST_CHANNELS: u64 = 1_024;
const PCM: u64 = 1;
const MS_ADPCM: u64 = 2;
const FLOAT: u64 = 3;
const A_LAW: u64 = 6;
const MU_LAW: u64 = 7;
const IMA_ADPCM: u64 = 0x11;
const MP3: u64 = 0x55;
const EXTENSIBLE: u64 = 0xFFFE;

/// All that comes before the audio.
#[derive(Default)]
struct Header {
    is_big_endian: bool,
    format: Vec<u8>,
    /// Where the audio starts, and its length if that is known, in bytes.
    start: u64,
    length: Option<u64>,
}

impl Header {
    fn read(file: &mut impl Read) -> Result<Self, DecodeError> {
        let signature: [u8; 12] = bytes(file)?;
        let is_big_endian = signature.starts_with(b"RIFX");
        let mut header = Self { is_big_endian, start: 12, ..Self::default() };
        for _ in 0..MOST_CHUNKS {
            let name = bytes::<4>(file)?;
            let length = header.number(&bytes::<4>(file)?);
            header.start += 8;
            if &name == b"data" {
                // A recorder that is killed leaves the zero that it meant to fill in.
                let stated = header.length.or((length < PLACEHOLDER).then_some(length));
                header.length = stated.filter(|&length| length > 0 && length < u64::MAX);
                return Ok(header);
            }
            let mut chunk = file.take(length.next_multiple_of(2));
            let mut body = Vec::new();
            header.start += chunk.limit();
            chunk.by_ref().take(MOST_KEPT).read_to_end(&mut body)?;
            io::copy(&mut chunk, &mut io::sink())?;
            match &name {
                b"fmt " => header.format = body,
                b"ds64" => header.length = body.get(8..16).map(|length| header.number(length)),
                _ => {}
            }
        }
        Err(DecodeError::Damaged("no audio follows its header".into()))
    }

    fn number(&self, bytes: &[u8]) -> u64 {
        let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if self.is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
    }

    fn field(&self, at: usize, length: usize) -> Result<u64, DecodeError> {
        let missing = || DecodeError::Damaged("its header does not give its format".into());
        self.format.get(at..at + length).map(|bytes| self.number(bytes)).ok_or_else(missing)
    }

    /// The same header, with nothing that the decoder of compressed audio would refuse.
    fn plain(&self, tag: u64) -> Result<Vec<u8>, DecodeError> {
        let mut format = (tag as u16).to_le_bytes().to_vec();
        for (at, length) in [(2, 2), (4, 4), (8, 4), (12, 2), (14, 2)] {
            format.extend(&self.field(at, length)?.to_le_bytes()[..length]);
        }
        // These have no extension, and writers disagree on how to say so.
        format.extend(if matches!(tag, A_LAW | MU_LAW) { &[0, 0][..] } else { &self.format[16..] });
        // The decoder takes the greatest length to mean "until the end".
        let length = self.length.and_then(|length| u32::try_from(length).ok()).unwrap_or(u32::MAX);
        let parts = [
            b"RIFF\xFF\xFF\xFF\xFFWAVEfmt ".as_slice(),
            &(format.len() as u32).to_le_bytes(),
            &format,
            b"data",
            &length.to_le_bytes(),
        ];
        Ok(parts.concat())
    }
}

pub(super) fn decoder(
    mut file: impl Read + Send + Sync + 'static,
) -> Result<Box<dyn Decoder>, DecodeError> {
    let header = Header::read(&mut file)?;
    let audio = file.take(header.length.unwrap_or(u64::MAX));
    let mut tag = header.field(0, 2)?;
    let bits = header.field(14, 2)?;
    let mut used_bits = bits;
    if tag == EXTENSIBLE {
        // The real tag opens a GUID. Some big-endian writers swap only its first two bytes.
        let guid = header.field(24, 4)?;
        tag = (guid | guid >> 16) & 0xFFFF;
        used_bits = header.field(18, 2)?;
    }
    let channels = header.field(2, 2)?;
    if !(1..=MOST_CHANNELS).contains(&channels) {
        return Err(DecodeError::Damaged(format!("its header gives {channels} channels")));
    }
    let prefix = match tag {
        PCM | FLOAT => {
            let frame = header.field(12, 2)?;
            let layout =
                Layout { rate: usable(header.field(4, 4)? as u32)?, channels: channels as usize };
            let encoding = Encoding {
                is_float: tag == FLOAT,
                is_big_endian: header.is_big_endian,
                width: bits.div_ceil(8).max(frame / channels) as usize,
                used_bits,
            };
            return Ok(Box::new(Linear::new(
                audio,
                layout,
                encoding,
                header.start,
                header.length,
            )?));
        }
        A_LAW | MU_LAW => header.plain(tag)?,
        MS_ADPCM | IMA_ADPCM if !header.is_big_endian => header.plain(tag)?,
        MP3 => Vec::new(),
        _ => return Err(DecodeError::Unsupported(format!("WAV compressed with codec {tag:#06x}"))),
    };
    let source = ReadOnlySource::new(Cursor::new(prefix).chain(audio));
    Ok(Box::new(Coded::open(Box::new(source), &[])?))
}

fn bytes<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}
