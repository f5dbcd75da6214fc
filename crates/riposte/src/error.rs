//! The library's one error type.

use std::fmt::Display;

/// What went wrong. Each message names the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is unknown, of the wrong type or out of range, or its file cannot be read.
    #[error("{0}")]
    Config(String),
    /// A model, or a library or program that it needs, cannot be fetched or loaded.
    #[error("{0}")]
    Model(String),
    /// A sound device or audio file cannot be used.
    #[error("{0}")]
    Audio(String),
    /// A loaded stage failed in a way that ends the conversation.
    #[error("{0}")]
    Engine(String),
}

impl Error {
    pub(crate) fn config(cause: impl Display) -> Self {
        Self::Config(cause.to_string())
    }

    pub(crate) fn model(cause: impl Display) -> Self {
        Self::Model(cause.to_string())
    }

    pub(crate) fn audio(cause: impl Display) -> Self {
        Self::Audio(cause.to_string())
    }

    pub(crate) fn engine(cause: impl Display) -> Self {
        Self::Engine(cause.to_string())
    }
}

impl From<riposte_os::paths::NoHomeError> for Error {
    fn from(error: riposte_os::paths::NoHomeError) -> Self {
        Self::Config(error.to_string())
    }
}
