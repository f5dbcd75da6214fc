//! The traits behind which the models sit.
//!
//! Transcribing, responding and synthesising all run on one compute thread, so each call should be
//! a short step. An engine may use every core during a call and must leave none spinning after it.

use std::time::Duration;

use crate::{Cancel, FRAME};

/// Why an engine call gave no result. The engine stays usable after either kind.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    /// The call's [`Cancel`] flag was set.
    #[error("cancelled")]
    Cancelled,
    /// The call failed. The message names the cause and never holds the user's words.
    #[error("{0}")]
    Failed(String),
}

impl EngineError {
    /// Wraps any error's message, for use with `map_err`.
    pub fn failed(cause: impl std::fmt::Display) -> Self {
        Self::Failed(cause.to_string())
    }
}

/// Tells speech from everything else. Runs on the listening thread, on one core.
pub trait VoiceDetector: Send {
    /// The probability that the next frame of the stream is speech.
    fn score(&mut self, frame: &[f32; FRAME]) -> Result<f32, EngineError>;

    /// Forgets the stream so far.
    fn reset(&mut self);
}

/// Audio to transcribe.
#[derive(Clone, Copy, Debug)]
pub struct Hearing<'a> {
    /// Mono at [`crate::LISTEN_RATE`], of any length, with a little quiet around the speech.
    pub audio: &'a [f32],
    /// An earlier transcript of the start of this audio. It makes the call faster, and may
    /// change a doubtful word.
    pub draft: Option<&'a Transcript>,
    /// The speaker is still talking, so a doubtful result is not worth a slow retry.
    pub partial: bool,
    pub wake: WakeCheck,
    /// How much of the audio is surely a voice, or zero if that is unknown.
    pub voiced: Duration,
    /// Whisper's code for the language spoken, in place of the configured one.
    pub language: Option<&'a str>,
    /// It is a network client's, so what is kept of the local speaker's turn stays.
    pub client: bool,
}

/// Whether a pass looks for one of the engine's wake phrases at the start of the audio. If the
/// draft has a [`Transcript::wake`], that verdict stands and nothing is scored again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WakeCheck {
    #[default]
    Skip,
    /// A phrase is removed if there is one.
    Optional,
    /// Without a phrase the speech is not transcribed, and the result is empty.
    Required,
}

/// A wake phrase that opened the audio.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wake {
    /// As it was configured.
    pub phrase: String,
    /// The engine's own tokens for it, and for anything such as "hey" that came before.
    pub tokens: Vec<i32>,
}

impl<'a> Hearing<'a> {
    /// A finished stretch of speech with no draft.
    pub fn of(audio: &'a [f32]) -> Self {
        Self {
            audio,
            draft: None,
            partial: false,
            wake: WakeCheck::Skip,
            voiced: Duration::ZERO,
            language: None,
            client: false,
        }
    }
}

/// What a [`Transcriber`] heard.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// Trimmed and on one line. Empty if the engine judged that there was no speech.
    pub text: String,
    /// The engine's own tokens for `text`, which let it serve as a [`Hearing::draft`].
    pub tokens: Vec<i32>,
    /// Whisper's code for the language, such as `en`.
    pub language: String,
    /// The mean natural-log probability of the tokens.
    pub mean_logprob: f32,
    /// The probability that there was no speech, from engines whose score can be trusted.
    pub no_speech: Option<f32>,
    /// The probability, from the decoder's last steps, that the words end a sentence.
    pub ending: Option<f32>,
    /// The first pass looped or was improbable, so this result is from the full window.
    pub retried: bool,
    /// The wake phrase, which is left out of `text`.
    pub wake: Option<Wake>,
}

/// Speech to text.
pub trait Transcriber: Send {
    /// Transcribes the audio, in bounded time.
    fn transcribe(
        &mut self,
        hearing: Hearing<'_>,
        cancel: &Cancel,
    ) -> Result<Transcript, EngineError>;

    /// Whether a call stops within a few tens of milliseconds of being cancelled. Only such an
    /// engine is given work that may be thrown away.
    fn cancels_promptly(&self) -> bool;

    /// Gives up the memory that its longest audio needed, as no call is expected soon.
    fn shrink(&mut self) {}
}

/// Text to speech.
pub trait Synthesizer: Send {
    /// The rate of its mono audio, in hertz.
    fn sample_rate(&self) -> u32;

    /// Chooses the voice for the chunks that follow, by Whisper's code for their language.
    fn set_language(&mut self, _language: &str) {}

    /// Makes the chunks that follow this many times faster than usual, for a client. With `None`
    /// they are for the device's own speaker, at the volume and speed that its user has asked for.
    fn set_pace(&mut self, _pace: Option<f32>) {}

    /// Starts on one chunk of speakable text: a few words, a clause or a sentence. Chunks played
    /// back to back sound like one text, each followed by the pause that its punctuation asks for.
    fn speak(&mut self, text: &str, cancel: &Cancel) -> Result<Box<dyn Utterance>, EngineError>;
}

/// A chunk of text on its way to becoming sound.
pub trait Utterance: Send {
    /// The next few hundred milliseconds of audio, or `None` at the end.
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError>;
}
