//! Internal to Riposte: what the daemon and its whisper.cpp helper say to each other.
//!
//! whisper.cpp and llama.cpp bundle different versions of ggml, which cannot share an executable.
//! So this library must never name `whisper_rs`: only the binary beside it links that.
//!
//! The helper runs the network and nothing more. It answers each [`Request`] on its standard input
//! with one [`Reply`] on its standard output, and exits as soon as its input closes. On the wire
//! everything is a little-endian 32-bit word or a counted list.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The helper's file name.
pub const HELPER: &str = "riposte-whisper";

/// The helper's only argument. It changes with the protocol, so a stale helper refuses to start.
pub const PROTOCOL: &str = "--protocol=1";

/// The longest list in bytes: twice 30 s of samples.
const MAX_LIST: usize = 4 << 20;

/// From the daemon to the helper.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Loads a model file. Comes first.
    Load { model: PathBuf, threads: u32, gpu: bool },
    /// Encodes up to 30 s of 16 kHz audio in a window of `positions`, at 50 a second.
    Encode { positions: u32, audio: Vec<f32> },
    /// Decodes `tokens` after the first `past` ones, and asks for the logits that follow the last.
    Decode { past: u32, tokens: Vec<i32> },
}

/// From the helper to the daemon.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// The request succeeded. Holds the logits for [`Request::Decode`], and is otherwise empty.
    Done(Vec<f32>),
    /// The request failed for this reason.
    Failed(String),
}

impl Request {
    /// Sends this request.
    pub fn write(&self, to: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Load { model, threads, gpu } => {
                send(to, &[0, *threads, u32::from(*gpu)], model.as_os_str().as_bytes())
            }
            Self::Encode { positions, audio } => {
                send(to, &[1, *positions], &pack(audio, f32::to_le_bytes))
            }
            Self::Decode { past, tokens } => send(to, &[2, *past], &pack(tokens, i32::to_le_bytes)),
        }
    }

    /// Waits for the next request.
    pub fn read(from: &mut impl Read) -> io::Result<Self> {
        Ok(match word(from)? {
            0 => Self::Load {
                threads: word(from)?,
                gpu: word(from)? != 0,
                model: OsStr::from_bytes(&list(from)?).into(),
            },
            1 => Self::Encode {
                positions: word(from)?,
                audio: unpack(&list(from)?, f32::from_le_bytes),
            },
            2 => {
                Self::Decode { past: word(from)?, tokens: unpack(&list(from)?, i32::from_le_bytes) }
            }
            _ => return Err(io::ErrorKind::InvalidData.into()),
        })
    }
}

impl Reply {
    /// Sends this reply.
    pub fn write(&self, to: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Done(logits) => send(to, &[0], &pack(logits, f32::to_le_bytes)),
            Self::Failed(reason) => send(to, &[1], reason.as_bytes()),
        }
    }

    /// Waits for the next reply.
    pub fn read(from: &mut impl Read) -> io::Result<Self> {
        match word(from)? {
            0 => Ok(Self::Done(unpack(&list(from)?, f32::from_le_bytes))),
            1 => Ok(Self::Failed(String::from_utf8_lossy(&list(from)?).into_owned())),
            _ => Err(io::ErrorKind::InvalidData.into()),
        }
    }
}

fn send(to: &mut impl Write, words: &[u32], list: &[u8]) -> io::Result<()> {
    to.write_all(&pack(&[words, &[list.len() as u32]].concat(), u32::to_le_bytes))?;
    to.write_all(list)?;
    to.flush()
}

fn word(from: &mut impl Read) -> io::Result<u32> {
    let mut bytes = [0; 4];
    from.read_exact(&mut bytes)?;
    Ok(u32::from_le_bytes(bytes))
}

fn list(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let length = word(from)? as usize;
    if length > MAX_LIST {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; length];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn pack<T: Copy>(values: &[T], bytes_of: impl Fn(T) -> [u8; 4]) -> Vec<u8> {
    values.iter().flat_map(|&value| bytes_of(value)).collect()
}

fn unpack<T>(bytes: &[u8], value_of: impl Fn([u8; 4]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(|&word| value_of(word)).collect()
}
