//! The traits behind which the models sit.
//!
//! Transcribing, responding and synthesising all run on one compute thread, so each call should be
//! a short step. An engine may use every core during a call and must leave none spinning after it.

use std::sync::Arc;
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

/// What stays the same for a [`RecognitionStream`].
#[derive(Clone, Copy, Debug, Default)]
pub struct StreamOptions<'a> {
    /// The code of the language spoken, in place of the configured one, or [`Self::DETECT`].
    pub language: Option<&'a str>,
    /// Text that the speech follows or resembles, which guides spelling and style.
    pub prompt: Option<&'a str>,
    /// [`Transcript::words`] is to be filled, which takes longer.
    pub wants_times: bool,
    /// It is a network client's, so it must cost the device's own user nothing that is cached.
    pub is_remote: bool,
}

impl StreamOptions<'_> {
    /// As a language, has it detected among all that the engine knows, whatever is configured.
    pub const DETECT: &'static str = "auto";
}

/// A turn's audio so far.
#[derive(Clone, Copy, Debug)]
pub struct Speech<'a> {
    /// Mono at [`crate::LISTEN_RATE`], of any length, with a little quiet around the speech.
    pub audio: &'a [f32],
    /// The speaker is still talking, so a doubtful result is not worth a slow retry.
    pub is_partial: bool,
    /// The voice detector's score for each [`FRAME`] of the audio, or none if they are unknown.
    pub voice_scores: &'a [f32],
}

impl<'a> Speech<'a> {
    /// Speech that has ended.
    pub fn whole(audio: &'a [f32]) -> Self {
        Self { audio, is_partial: false, voice_scores: &[] }
    }

    /// Speech that is still going on.
    pub fn partial(audio: &'a [f32]) -> Self {
        Self { audio, is_partial: true, voice_scores: &[] }
    }
}

/// What a [`RecognitionStream`] heard.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Transcript {
    /// Trimmed and on one line. Empty if the engine judged that there was no speech.
    pub text: String,
    /// The code of its language, such as `en`, or empty if that is unknown.
    pub language: String,
    /// The mean natural-log probability of its tokens, or zero if that is unknown.
    pub mean_logprob: f32,
    /// The probability that there was no speech, from engines whose score can be trusted.
    pub no_speech: Option<f32>,
    /// By the engine's own measure, the words may well be misheard.
    pub is_unsure: bool,
    /// The engine's own probability that the speaker has more to say, or zero if it has none.
    pub unfinished: f32,
    /// The text word by word, if [`StreamOptions::wants_times`] and the engine can tell.
    pub words: Vec<Word>,
}

/// A word of a [`Transcript`], and when it was said.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// With its punctuation, and the space before it if it has one.
    pub text: String,
    /// From the start of the audio. A word starts no sooner than the one before ends.
    pub start: Duration,
    pub end: Duration,
    /// The mean probability of its tokens.
    pub probability: f32,
    /// The code of its language, if that is not the transcript's.
    pub language: Option<String>,
}

/// Speech to text.
pub trait Recognizer: Send {
    /// Starts on one turn. Several streams may be open at once. Does no heavy work.
    fn open(&mut self, options: StreamOptions<'_>) -> Box<dyn RecognitionStream>;

    /// Whether a call stops within a few tens of milliseconds of being cancelled. Only such an
    /// engine is given work that may be thrown away.
    fn cancels_promptly(&self) -> bool;

    /// Gives up the memory that its longest audio needed, as no call is expected soon.
    fn shrink(&mut self) {}
}

/// Recognises one turn. Each call's audio goes on from the last's, so a stream may keep whatever
/// spares it work.
pub trait RecognitionStream: Send {
    /// All the words so far, less a wake phrase that has been spotted. Takes bounded time.
    fn transcribe(
        &mut self,
        speech: Speech<'_>,
        cancel: &Cancel,
    ) -> Result<Transcript, EngineError>;

    /// A spotter belongs to a stream so that the two can share their work on the same audio.
    fn wake_spotter(&mut self) -> Option<&mut dyn WakeSpotter> {
        None
    }
}

/// Looks for a wake phrase at the start of a turn.
pub trait WakeSpotter {
    /// The phrase, as it was configured. Once one has been found, that verdict stands.
    fn spot(&mut self, speech: Speech<'_>, cancel: &Cancel) -> Result<Option<String>, EngineError>;
}

/// A turn whose speaker has paused.
#[derive(Clone, Debug)]
pub struct PausedTurn {
    /// All its words.
    pub text: String,
    /// Its latest audio, at [`crate::LISTEN_RATE`], and what the recogniser made of that.
    pub audio: Arc<[f32]>,
    pub transcript: Transcript,
}

/// Predicts whether a pause is the end of a turn. The reply is prepared without waiting for it.
pub trait TurnDetector: Send {
    /// The probability that the speaker has more to say.
    fn unfinished(&mut self, turn: &PausedTurn, cancel: &Cancel) -> Result<f32, EngineError>;
}

/// How a chunk of text is to be spoken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prosody<'a> {
    /// The code of its language, or empty for the voice's usual one.
    pub language: &'a str,
    /// The name of a voice to prefer. One that is empty or unknown chooses nothing.
    pub voice: &'a str,
    /// How many times faster than usual.
    pub speed: f32,
    /// With no random variation, which makes it repeatable and easier to transcribe.
    pub is_steady: bool,
    /// No language model wrote it, so it is likely to be said again and its audio is worth keeping.
    pub is_fixed: bool,
}

impl Default for Prosody<'_> {
    fn default() -> Self {
        Self { language: "", voice: "", speed: 1.0, is_steady: false, is_fixed: false }
    }
}

/// Text to speech.
pub trait Synthesizer: Send {
    /// The rate of its mono audio, in hertz.
    fn sample_rate(&self) -> u32;

    /// Starts on one chunk of text: a few words, a clause or a sentence. Chunks played back to back
    /// sound like one text, each followed by the pause that its punctuation asks for.
    fn speak(
        &mut self,
        text: &str,
        prosody: Prosody<'_>,
        cancel: &Cancel,
    ) -> Result<Box<dyn Utterance>, EngineError>;

    /// All the audio of `text`.
    fn synthesize(&mut self, text: &str, prosody: Prosody<'_>) -> Result<Vec<f32>, EngineError> {
        let cancel = Cancel::new();
        let mut utterance = self.speak(text, prosody, &cancel)?;
        let mut audio = Vec::new();
        while let Some(piece) = utterance.next(&cancel)? {
            audio.extend(piece);
        }
        Ok(audio)
    }
}

/// A chunk of text on its way to becoming sound.
pub trait Utterance: Send {
    /// The next few hundred milliseconds of audio, or `None` at the end.
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError>;
}

/// Audio that is ready is an utterance of one piece.
impl Utterance for Option<Vec<f32>> {
    fn next(&mut self, _: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        Ok(self.take())
    }
}
