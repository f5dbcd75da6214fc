//! The numbers and strings that a GGUF header is made of. No length in it is trusted.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek};

/// Several times the header of a model with 250,000 words. It bounds what a damaged one allocates.
const MAX_HEADER_BYTES: u64 = 64 << 20;

/// Fails with `UnexpectedEof` if the file is cut short, and `InvalidData` if it is corrupt.
pub struct GgufReader<'a>(io::Take<BufReader<&'a File>>);

impl<'a> GgufReader<'a> {
    /// The two types of value that are not scalars.
    pub const STRING: u64 = 8;
    pub const ARRAY: u64 = 9;

    pub fn new(file: &'a File) -> Self {
        Self(BufReader::new(file).take(MAX_HEADER_BYTES))
    }

    /// In bytes from the start of the file.
    pub fn position(&mut self) -> io::Result<u64> {
        self.0.get_mut().stream_position()
    }

    pub fn bytes(&mut self, count: u64) -> io::Result<Vec<u8>> {
        if count > self.0.limit() {
            return Err(ErrorKind::InvalidData.into());
        }
        let mut bytes = vec![0; count as usize];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// An unsigned number of `width` bytes, up to 8.
    pub fn number(&mut self, width: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact(&mut bytes[..width])?;
        Ok(u64::from_le_bytes(bytes))
    }

    pub fn string(&mut self) -> io::Result<Vec<u8>> {
        let length = self.number(8)?;
        self.bytes(length)
    }

    /// The bits of a scalar of type `kind`.
    pub fn scalar(&mut self, kind: u64) -> io::Result<u64> {
        self.number(width(kind)?)
    }

    /// The bytes of `count` scalars of type `kind`.
    pub fn scalars(&mut self, kind: u64, count: u64) -> io::Result<Vec<u8>> {
        self.bytes(count.saturating_mul(width(kind)? as u64))
    }
}

/// The size in bytes of one of GGUF's scalar types.
fn width(scalar: u64) -> io::Result<usize> {
    match scalar {
        0 | 1 | 7 => Ok(1),
        2 | 3 => Ok(2),
        4..=6 => Ok(4),
        10..=12 => Ok(8),
        _ => Err(ErrorKind::InvalidData.into()),
    }
}
