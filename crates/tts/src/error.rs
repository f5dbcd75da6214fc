//! What can go wrong. No message holds the text being spoken.

use std::path::{Path, PathBuf};

use riposte_core::EngineError;
use riposte_native::onnx::OnnxError;

/// Why a voice could not be loaded or could not speak.
#[derive(Debug, thiserror::Error)]
pub enum TtsError {
    /// The model or its JSON is missing or damaged.
    #[error(
        "cannot use the voice file {}: {cause}. A Piper voice is a NAME.onnx with its \
         NAME.onnx.json beside it: fetch both again (`riposte models pull` for a listed voice)",
        path.display()
    )]
    Voice { path: PathBuf, cause: String },
    /// Kokoro's model, its tokenizer or one of its voices is missing or damaged.
    #[error(
        "cannot use the Kokoro file {}: {cause}. Fetch it again with `riposte models pull`, or \
         choose another from `riposte voices`",
        path.display()
    )]
    Kokoro { path: PathBuf, cause: String },
    /// The Kokoro voice is not an English one.
    #[error(
        "the Kokoro voice {0} is not English, and Kokoro speaks only English here: \
         `riposte voices LANGUAGE` lists voices for other languages"
    )]
    KokoroLanguage(String),
    /// The voice needs a phonemizer other than espeak-ng.
    #[error("the voice has phoneme type \"{0}\": choose a voice of type \"espeak\" or \"text\"")]
    PhonemeType(String),
    /// The voice does not have the speaker asked for.
    #[error("the voice has no speaker \"{asked}\": {choices}")]
    Speaker { asked: String, choices: String },
    /// The speed is out of range.
    #[error("the speaking speed is {0}: set it between 0.25 and 4")]
    Speed(f32),
    /// espeak-ng could not be run.
    #[error(
        "cannot run espeak-ng: {0}. Install it (`sudo apt install espeak-ng` or \
         `brew install espeak-ng`) and make sure that it is on PATH"
    )]
    EspeakMissing(std::io::Error),
    /// espeak-ng ran, but ended or hung.
    #[error(
        "espeak-ng gave no answer: {cause}. Check that `espeak-ng -q --ipa -v {language} 1` \
         works, and install a newer espeak-ng if it lacks that language"
    )]
    Espeak { language: String, cause: std::io::Error },
    /// Neither Piper nor espeak-ng has a voice for this language.
    #[error(
        "there is no voice for the language {0:?}, in Piper or in espeak-ng: add a Piper voice \
         for it to `tts.voices`, or name the languages to expect in `language` or `languages`"
    )]
    NoVoice(String),
    /// ONNX Runtime is not ready.
    #[error(transparent)]
    Runtime(OnnxError),
}

impl TtsError {
    pub(crate) fn voice(path: &Path, cause: impl std::fmt::Display) -> Self {
        let cause = cause.to_string().trim_end_matches(['.', '\n']).to_owned();
        Self::Voice { path: path.to_owned(), cause }
    }

    pub(crate) fn kokoro(path: &Path, cause: impl std::fmt::Display) -> Self {
        let cause = cause.to_string().trim_end_matches(['.', '\n']).to_owned();
        Self::Kokoro { path: path.to_owned(), cause }
    }
}

impl From<TtsError> for EngineError {
    fn from(error: TtsError) -> Self {
        Self::failed(error)
    }
}
