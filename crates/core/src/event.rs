//! What a conversation tells the outside world.

use serde::Serialize;

use crate::{Latency, TurnId};

/// Something that happened in a conversation. As JSON, the variant's name is the `type`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The assistant has started listening.
    Ready,
    /// A voice opened a turn.
    #[non_exhaustive]
    SpeechStarted { turn: TurnId },
    /// The words so far, which may still change.
    #[non_exhaustive]
    Partial { turn: TurnId, text: String },
    /// The turn is over, and these are its words.
    #[non_exhaustive]
    Transcript { turn: TurnId, text: String },
    /// The turn held no words, so it gets no reply.
    #[non_exhaustive]
    Ignored { turn: TurnId },
    /// The reply is audible.
    #[non_exhaustive]
    ReplyStarted { turn: TurnId, latency: Latency },
    /// The next chunk of the reply, as it is queued for the speaker.
    #[non_exhaustive]
    ReplyText { turn: TurnId, text: String },
    /// The user had not finished, so the reply was stopped. The turn goes on, and a later
    /// transcript replaces the earlier one.
    #[non_exhaustive]
    CutOff { turn: TurnId },
    /// The reply's last sample has been played.
    #[non_exhaustive]
    ReplyFinished { turn: TurnId, text: String, underruns: u32 },
    /// A stage failed. The conversation goes on.
    #[non_exhaustive]
    Error { turn: TurnId, message: String },
}

/// Constructors, since other crates cannot write out variants that may gain fields.
#[doc(hidden)]
impl Event {
    pub fn speech_started(turn: TurnId) -> Self {
        Self::SpeechStarted { turn }
    }

    pub fn partial(turn: TurnId, text: String) -> Self {
        Self::Partial { turn, text }
    }

    pub fn transcript(turn: TurnId, text: String) -> Self {
        Self::Transcript { turn, text }
    }

    pub fn ignored(turn: TurnId) -> Self {
        Self::Ignored { turn }
    }

    pub fn reply_started(turn: TurnId, latency: Latency) -> Self {
        Self::ReplyStarted { turn, latency }
    }

    pub fn reply_text(turn: TurnId, text: String) -> Self {
        Self::ReplyText { turn, text }
    }

    pub fn cut_off(turn: TurnId) -> Self {
        Self::CutOff { turn }
    }

    pub fn reply_finished(turn: TurnId, text: String, underruns: u32) -> Self {
        Self::ReplyFinished { turn, text, underruns }
    }

    pub fn error(turn: TurnId, message: String) -> Self {
        Self::Error { turn, message }
    }
}
