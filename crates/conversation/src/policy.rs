//! The values in which one endpoint's conversation differs from another's.

use std::time::Duration;

/// The default is an open microphone out of earshot of its speaker, with no cues.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    pub mode: Mode,
    pub barge_in: BargeIn,
    pub delivery: Delivery,
    pub echo: Echo,
    /// Whether a finished turn is answered without [`crate::Input::Respond`].
    pub auto_respond: bool,
    /// The voice detector's score that starts speech in a quiet room.
    pub threshold: f32,
    /// The silence that ends a turn which is plainly finished.
    pub min_silence: Duration,
    /// The silence that ends any turn.
    pub max_silence: Duration,
    /// Dictated words are acted on only after this much silence, or `max_silence` if that is more.
    pub dictation_silence: Duration,
    /// No reply starts sooner than this after the last word.
    pub min_gap: Duration,
    /// A turn is closed at this age, even if the voice goes on.
    pub max_turn: Duration,
    /// Words that start this soon after a reply mean that the user had not finished. Later, they
    /// have heard it, and are more likely to be changing the subject.
    pub resume_window: Duration,
    /// Whether to start work at the first short pause, at the risk of throwing it away.
    pub speculate: bool,
    /// How often to transcribe while the user speaks, if at all.
    pub partial_every: Option<Duration>,
    /// Whether words that have stopped changing are read into the language model early.
    pub anticipate: bool,
    /// A reply that is due, and has no audio this long after the last word, is said to be coming.
    pub working_after: Option<Duration>,
    /// How long a request is awaited after a wake phrase alone, or a tap on the button.
    pub listen_window: Duration,
    /// Whether a soft sound says that a request is awaited.
    pub listening_cue: bool,
    /// After a wake phrase, speech this many dB quieter than it is somebody else's.
    pub faint_below: f32,
    /// The history is dropped this long after the last reply.
    pub forget_after: Option<Duration>,
}

/// Which speech is meant for the assistant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// All of it.
    Open,
    /// What starts with a wake phrase, which fits in `span`, or within `follow_up` of a reply.
    Wake { span: Duration, follow_up: Duration },
    /// What is said with the button down, or after a tap on it.
    PushToTalk,
}

/// What speech does to a reply that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BargeIn {
    /// Pauses it, and the words decide whether it goes on.
    Pause,
    /// Waits unheard for its end, unless it starts within the resume window.
    Wait,
    /// Cancels it. One that has acted is held instead, so that it finishes and says what it did.
    Cancel,
    /// Becomes a turn at once, which is answered after it.
    Queue,
}

/// Where replies go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// To a speaker, which reports what it has played. A turn stays open until its reply can start.
    Speaker,
    /// To a client, as they are made, and what is sent counts as heard. A turn ends by silence
    /// alone, so that a recording has the same turns however fast the engines are.
    Client,
}

/// How much of a reply comes back through the microphone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Echo {
    /// None can, as with files.
    Impossible,
    /// Little should, but words that repeat the reply are not believed.
    Cancelled,
    /// So much that the microphone is ignored during replies.
    HalfDuplex,
}

impl Policy {
    /// The same pace for a network client, which sees to wake phrases, echo and cues itself.
    pub fn for_client(self) -> Self {
        Self {
            mode: Mode::Open,
            barge_in: BargeIn::Cancel,
            delivery: Delivery::Client,
            echo: Echo::Impossible,
            working_after: None,
            listening_cue: false,
            forget_after: None,
            // A client that asks for shorter turns has not asked for half a note.
            dictation_silence: self.max_silence,
            ..self
        }
    }

    /// With one fixed silence that ends every turn.
    pub fn with_silence(self, silence: Duration) -> Self {
        Self { min_silence: silence, max_silence: silence, ..self }
    }

    /// Whether any sound is a turn at once, though a reply may be under way.
    pub(crate) fn admits_any_speech(&self) -> bool {
        matches!(self.barge_in, BargeIn::Cancel | BargeIn::Queue)
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            mode: Mode::Open,
            barge_in: BargeIn::Pause,
            delivery: Delivery::Speaker,
            echo: Echo::Impossible,
            auto_respond: true,
            threshold: 0.5,
            min_silence: Duration::from_millis(360),
            max_silence: Duration::from_millis(1400),
            dictation_silence: Duration::ZERO,
            min_gap: Duration::ZERO,
            max_turn: Duration::from_secs(30),
            resume_window: Duration::from_millis(500),
            speculate: true,
            partial_every: Some(Duration::from_millis(250)),
            anticipate: true,
            working_after: None,
            listen_window: Duration::from_secs(8),
            listening_cue: false,
            faint_below: 9.0,
            forget_after: None,
        }
    }
}
