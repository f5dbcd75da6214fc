//! Telling a file's kind by its first bytes. Common kinds that cannot be read are named here, as
//! the decoders would only hunt through them for MP3 frames.

use super::DecodeError;

/// How many bytes are looked at.
pub(super) const LENGTH: u64 = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Wav,
    Mp4,
    Other,
}

pub(super) fn kind_of(opening: &[u8]) -> Result<Kind, DecodeError> {
    let has = |at: usize, mark: &[u8]| opening.get(at..).is_some_and(|rest| rest.starts_with(mark));
    let starts = |marks: &[&str]| marks.iter().any(|mark| has(0, mark.as_bytes()));
    let unsupported = |name: &str| Err(DecodeError::Unsupported(name.into()));
    match opening {
        [] => Err(DecodeError::Empty),
        _ if starts(&["RIFF", "RIFX", "RF64", "BW64"]) => match opening.get(8..12) {
            None | Some(b"WAVE") => Ok(Kind::Wav),
            Some(b"WEBP") => Err(DecodeError::NotAudio("a picture")),
            Some(_) => unsupported("AVI or another RIFF file that is not WAV"),
        },
        _ if has(4, b"ftyp") => Ok(Kind::Mp4),
        _ if starts(&["#!AMR"]) => unsupported("AMR"),
        _ if starts(&["caff"]) => unsupported("CAF"),
        _ if starts(&["riff."]) => unsupported("Wave64"),
        _ if starts(&[".snd"]) => unsupported("AU"),
        _ if starts(&["wvpk"]) => unsupported("WavPack"),
        [0x30, 0x26, 0xB2, 0x75, ..] => unsupported("WMA"),
        _ if starts(&["%PDF"]) => Err(DecodeError::NotAudio("a PDF")),
        [b'P', b'K', 3, 4, ..] | [0x1F, 0x8B, ..] => Err(DecodeError::NotAudio("an archive")),
        [0x89, b'P', b'N', b'G', ..] | [0xFF, 0xD8, 0xFF, ..] => {
            Err(DecodeError::NotAudio("a picture"))
        }
        _ if is_text(opening) => Err(DecodeError::NotAudio("text")),
        _ => Ok(Kind::Other),
    }
}

/// The last character may have been cut.
fn is_text(opening: &[u8]) -> bool {
    let is_utf8 = std::str::from_utf8(opening).err().is_none_or(|cut| cut.error_len().is_none());
    is_utf8 && opening.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}

/// The least size in bytes that a Matroska or WebM file gives for itself. A live stream gives only
/// that of its header.
pub(super) fn matroska_size(opening: &[u8]) -> Option<u64> {
    let header_end = element_end(opening, 0, [0x1A, 0x45, 0xDF, 0xA3])?;
    element_end(opening, usize::try_from(header_end).ok()?, [0x18, 0x53, 0x80, 0x67])
        .or(Some(header_end))
}

/// Where the EBML element `id` ends, if it starts `at` and states its size (RFC 8794, section 6).
fn element_end(opening: &[u8], at: usize, id: [u8; 4]) -> Option<u64> {
    let rest = opening.get(at..)?.strip_prefix(&id)?;
    let width = rest.first().filter(|&&first| first != 0)?.leading_zeros() as usize + 1;
    let unknown = (1 << (7 * width)) - 1;
    let size = rest.get(..width)?.iter().fold(0, |size, &byte| size << 8 | u64::from(byte));
    (size & unknown != unknown).then_some((at + id.len() + width) as u64 + (size & unknown))
}
