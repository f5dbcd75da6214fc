//! Why an engine could not be loaded.

use std::io;
use std::path::PathBuf;

use riposte_core::EngineError;
use riposte_native::ggml::GgmlError;

/// Each message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum SttError {
    #[error(
        "cannot read the Whisper model {path}: {cause}; check the path, or fetch a model with \
         `riposte models pull`"
    )]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error(
        "{path} is {found}, not a Whisper model in whisper.cpp's ggml format; fetch one with \
         `riposte models pull`, or convert safetensors with `riposte models import`"
    )]
    WrongKind { path: PathBuf, found: &'static str },
    #[error(
        "the Whisper model {path} is damaged: {fault}; delete it and fetch it again with \
         `riposte models pull`"
    )]
    Damaged { path: PathBuf, fault: String },
    #[error("this Whisper model knows no language {code:?}; set `language` to one of: {known}")]
    UnknownLanguage { code: String, known: String },
    #[error(
        "this Whisper model knows only English, not {code:?}; choose a model without `.en` in its \
         name, or set `language` to \"en\""
    )]
    EnglishOnly { code: String },
    #[error("the vocabulary hint is over {limit} tokens long; shorten it to about 100 words")]
    HintTooLong { limit: usize },
    #[error("a language file's `short_commands` are over {limit} tokens long; remove some")]
    TooManyCommands { limit: usize },
    #[error("there are over {limit} wake phrases; remove some from `wake.phrase`")]
    TooManyWakePhrases { limit: usize },
    #[error("wake phrase {number} has no letters; write `wake.phrase` in words, as it is said")]
    WakePhraseWithoutLetters { number: usize },
    #[error(
        "wake phrase {number} is too long; shorten `wake.phrase` to at most {words} words and \
         {characters} characters"
    )]
    WakePhraseTooLong { number: usize, words: usize, characters: usize },
    #[error("the wake sensitivity is out of range; set `wake.sensitivity` between 0 and 1")]
    WakeSensitivity,
    #[error(
        "the program riposte-whisper is neither beside riposte nor on the PATH; install it too \
         (from source: `cargo build --release --workspace`)"
    )]
    HelperMissing,
    #[error(
        "the whisper.cpp helper {path} did not start: {cause}; reinstall it along with riposte"
    )]
    Helper { path: PathBuf, cause: String },
    #[error("cannot run the Whisper model: {0}")]
    Compute(#[from] EngineError),
}

impl From<GgmlError> for SttError {
    fn from(error: GgmlError) -> Self {
        Self::Compute(error.into())
    }
}
