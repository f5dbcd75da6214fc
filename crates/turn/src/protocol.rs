//! What goes into the turn-taking machine, and what comes out.

use std::time::{Duration, Instant};

use riposte_core::{AttemptId, TurnId};

/// How turns are taken.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The silence that ends a turn which is plainly finished.
    pub min_silence: Duration,
    /// The silence that ends any turn.
    pub max_silence: Duration,
    /// No reply starts sooner than this after the last word.
    pub min_gap: Duration,
    /// A turn is closed at this age, even if the voice goes on.
    pub max_turn: Duration,
    /// Speech that starts this soon after a reply did means that the user had not finished.
    pub resume_window: Duration,
    /// Whether to start work at the first short pause, at the risk of throwing it away.
    pub speculate: bool,
    /// How often to transcribe while the user speaks, if at all.
    pub preview_every: Option<Duration>,
}

/// Something the machine is told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// The user has been speaking since this moment.
    Speech { since: Instant },
    /// The user has been quiet since this moment.
    Pause { since: Instant },
    /// The turn has words, which read as unfinished with this probability. They `grew` if there
    /// are more than at the last such report.
    Words { attempt: AttemptId, unfinished: f32, grew: bool },
    /// The turn has no words so far.
    NoWords { attempt: AttemptId },
    /// The reply's first audio exists, and is being held.
    Ready { attempt: AttemptId },
    /// The reply's last sample has been played.
    Finished { attempt: AttemptId },
    /// The attempt will never have any audio.
    Failed { attempt: AttemptId },
    /// Time has passed.
    Tick,
}

/// Something the machine wants done.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// A turn begins with the speech that started at `since`.
    Open { turn: TurnId, since: Instant },
    /// Transcribe the open turn so far, if the engine is free.
    Preview,
    /// Transcribe the open turn, whose speech ended at `until`.
    Transcribe { attempt: AttemptId, until: Instant },
    /// Prepare the reply and hold it. It will be due after this much silence.
    Respond { attempt: AttemptId, silence: Duration },
    /// The user went on at `since`. Drop the attempt under way, and stop it if it is audible.
    Resume { paused: Instant, since: Instant },
    /// The turn is over: let the reply be heard.
    Play { attempt: AttemptId },
    /// The open turn is done with.
    Close { outcome: Outcome },
}

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Answered,
    Wordless,
    Failed,
}
