//! What is wrong with a file, before its name is put to it.

use std::io;
use std::path::Path;
use std::time::Duration;

use symphonia::core::errors::Error;

use crate::AudioError;

pub(super) enum DecodeError {
    Unreadable(io::Error),
    Empty,
    /// After this much audio.
    Truncated(Duration),
    Damaged(String),
    Unsupported(String),
    /// It is this instead.
    NotAudio(&'static str),
    /// In bytes.
    TooLarge(u64),
    TooLong,
}

impl DecodeError {
    pub fn of(self, path: &Path) -> AudioError {
        let path = path.into();
        match self {
            Self::Unreadable(cause) => AudioError::Read { path, cause },
            Self::Empty => AudioError::Empty(path),
            Self::Truncated(at) => AudioError::Truncated { path, seconds: at.as_secs_f64() },
            Self::Damaged(cause) => AudioError::Damaged { path, cause },
            Self::Unsupported(cause) => AudioError::Unsupported { path, cause },
            Self::NotAudio(kind) => AudioError::NotAudio { path, kind },
            Self::TooLarge(bytes) => {
                let size = bytes as f64 / f64::from(1 << 30);
                let limit = super::LARGEST >> 30;
                let excess = format!("{size:.1} GiB, and the limit is {limit} GiB");
                AudioError::TooLarge { path, excess }
            }
            Self::TooLong => {
                let excess =
                    format!("over the limit of {} hours", super::LONGEST.as_secs() / 3_600);
                AudioError::TooLarge { path, excess }
            }
        }
    }
}

impl From<io::Error> for DecodeError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated(Duration::ZERO),
            _ => Self::Unreadable(error),
        }
    }
}

impl From<Error> for DecodeError {
    fn from(error: Error) -> Self {
        match error {
            Error::IoError(error) => error.into(),
            // The index is written last, so it is what a cut file lacks.
            Error::Unsupported(cause) if cause.contains("missing moov") => {
                Self::Truncated(Duration::ZERO)
            }
            Error::Unsupported(cause) if cause.contains("no suitable format") => {
                Self::Unsupported("not a kind of audio that Riposte knows".into())
            }
            Error::Unsupported(cause) => Self::Unsupported(cause.into()),
            other => Self::Damaged(other.to_string()),
        }
    }
}
