//! Why a model could not be loaded.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use riposte_native::ggml::GgmlError;

/// A model that cannot be used. The message names the file, the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {path} as the {role}: {cause}")]
pub struct EmbedError {
    pub(crate) path: PathBuf,
    pub(crate) role: &'static str,
    pub(crate) cause: BertError,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BertError {
    #[error("{0}; check the path and its permissions")]
    Unreadable(io::Error),
    #[error("{0}; name one from `riposte models list`, or a GGUF file of a BERT model")]
    WrongKind(&'static str),
    #[error("its architecture is not T5; remove it, and run `riposte models pull`")]
    NotT5,
    #[error("it is damaged ({0}); pull, import or download it again")]
    Damaged(String),
    #[error(transparent)]
    Compute(#[from] GgmlError),
}

impl BertError {
    /// For a metadata key or a tensor.
    pub fn invalid(name: &str) -> Self {
        Self::Damaged(format!("{name} is missing or invalid"))
    }
}

impl From<io::Error> for BertError {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            ErrorKind::UnexpectedEof => Self::Damaged("it is cut short".into()),
            ErrorKind::InvalidData => Self::Damaged("its header is corrupt".into()),
            _ => Self::Unreadable(cause),
        }
    }
}
