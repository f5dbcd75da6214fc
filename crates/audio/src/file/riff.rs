//! Tidying WAV headers. Recorders write many that the decoder refuses though their audio is sound:
//! wrong outer lengths, placeholder lengths, RF64, odd bit depths and short format chunks.

use std::io::{self, Cursor, Read};

/// Programs that write WAV to a pipe cannot know its length, and claim about 2 or 4 GB.
const PLACEHOLDER: u32 = 0x7FFF_0000;
/// The length that the decoder takes to mean "until the end".
const UNKNOWN: u32 = u32::MAX;
/// More of a chunk than any format description needs.
const MOST_KEPT: u64 = 1_024;
const PCM: u16 = 1;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;

/// Given `file` just past its 12-byte signature, the same audio under a plain header.
pub(super) fn tidied(mut file: impl Read) -> io::Result<impl Read> {
    let (mut format, mut rf64_length) = (Vec::new(), None);
    let stated = loop {
        let (name, length) = (four_bytes(&mut file)?, u32::from_le_bytes(four_bytes(&mut file)?));
        if &name == b"data" {
            break length;
        }
        let mut chunk = file.by_ref().take(u64::from(length).next_multiple_of(2));
        let mut body = Vec::new();
        chunk.by_ref().take(MOST_KEPT).read_to_end(&mut body)?;
        io::copy(&mut chunk, &mut io::sink())?;
        match &name {
            b"fmt " => format = tidied_format(body),
            b"ds64" => {
                rf64_length = body.as_chunks().0.get(1).map(|bytes| u64::from_le_bytes(*bytes))
            }
            _ => {}
        }
    };
    // A recorder that is killed leaves the zero that it meant to fill in.
    let length = rf64_length
        .or((stated < PLACEHOLDER).then_some(stated.into()))
        .filter(|&length| length > 0);
    let header = [
        b"RIFF".as_slice(),
        &UNKNOWN.to_le_bytes(),
        b"WAVEfmt ",
        &(format.len() as u32).to_le_bytes(),
        &format,
        b"data",
        &length.and_then(|length| u32::try_from(length).ok()).unwrap_or(UNKNOWN).to_le_bytes(),
    ];
    Ok(Cursor::new(header.concat()).chain(file.take(length.unwrap_or(u64::MAX))))
}

fn tidied_format(format: Vec<u8>) -> Vec<u8> {
    let Some(basics) = format.first_chunk::<16>() else { return format };
    let field = |at: usize| u16::from_le_bytes([basics[at], basics[at + 1]]);
    match field(0) {
        // Samples are aligned to the top of their container, so 12 bits read correctly as 16.
        PCM => [&basics[..14], &field(14).min(64).next_multiple_of(8).to_le_bytes()].concat(),
        // These have no extension, and writers disagree on how to say so.
        FLOAT | A_LAW | MU_LAW => [&basics[..], &[0, 0]].concat(),
        _ => format,
    }
}

fn four_bytes(file: &mut impl Read) -> io::Result<[u8; 4]> {
    let mut bytes = [0; 4];
    file.read_exact(&mut bytes).map(|()| bytes)
}
