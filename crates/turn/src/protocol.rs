//! What goes into the turn-taking machine, and what comes out.

use std::time::{Duration, Instant};

use riposte_core::{AttemptId, ActionKind, TurnId};

/// How turns are taken.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub mode: Mode,
    /// The silence that ends a turn which is plainly finished.
    pub min_silence: Duration,
    /// The same for the first turn, since an echo canceller that does not know the room yet would
    /// lose the words of somebody whom the first reply cut off.
    pub first_silence: Duration,
    /// The silence that ends any turn.
    pub max_silence: Duration,
    /// No reply starts sooner than this after the last word.
    pub min_gap: Duration,
    /// A turn is closed at this age, even if the voice goes on.
    pub max_turn: Duration,
    /// Words that start this soon after a reply did mean that the user had not finished. Later,
    /// they have heard it, and are more likely to be changing the subject.
    pub resume_window: Duration,
    /// A reply that has no audio this long after the last word, and is due, is said to be coming.
    pub working_after: Option<Duration>,
    /// Whether later speech interrupts a reply, or waits for its end.
    pub barge_in: bool,
    /// Whether to start work at the first short pause, at the risk of throwing it away.
    pub speculate: bool,
    /// How often to transcribe while the user speaks, if at all.
    pub preview_every: Option<Duration>,
    /// How long a request is awaited after a wake phrase alone, or a tap on the button.
    pub listen_window: Duration,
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

/// Something the machine is told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// Somebody has been speaking since this moment.
    Speech { since: Instant },
    /// There has been quiet since this moment. The `fade` before it counts as silence too.
    Pause { since: Instant, fade: Duration },
    /// Somebody may be starting to speak.
    Stir,
    /// A nearer voice began at this moment, over talk that was going on.
    Louder { since: Instant },
    /// The open turn starts with a wake phrase.
    Woke,
    /// The open turn needs a wake phrase, and has none in its speech up to this moment.
    Unaddressed { until: Instant },
    /// The open turn is still being spoken, and is surely a request.
    Requesting,
    /// The turn has words, which read as unfinished with this probability. They `grew` if there
    /// are more than at the last such report.
    Words { attempt: AttemptId, unfinished: f32, grew: bool },
    /// The turn has no words so far, or none that ask for anything.
    NoWords { attempt: AttemptId },
    /// The turn's words ask for silence.
    Dismissal { attempt: AttemptId },
    /// The reply's first audio exists, and is being held.
    Ready { attempt: AttemptId },
    /// The reply will be a while, so it takes the floor in silence. With a `deed`, it does so only
    /// once no more speech can join its turn.
    Slow { attempt: AttemptId, deed: Option<ActionKind> },
    /// The reply's last sample has been played.
    Finished { attempt: AttemptId },
    /// The attempt will never have any audio.
    Failed { attempt: AttemptId },
    /// There is something to say unasked. This is ignored unless the machine is idle.
    Announce,
    /// A slow reply that gave up the floor has its words now. The same goes for this.
    Revive { attempt: AttemptId },
    /// Somebody wants silence: the reply and the open turn are dropped.
    Stop,
    /// The talk button went down.
    Press,
    /// The talk button came up.
    Release,
    /// Time has passed.
    Tick,
}

/// Something the machine wants done. At most one turn is open, and one reply has the floor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Open a turn with the speech that started at `since`. What came before `after` is not its.
    Open { since: Instant, after: Option<Instant> },
    /// The open turn is meant for the assistant. Until now, nothing of it may be shown.
    Admit { turn: TurnId },
    /// Transcribe the open turn so far, if the engine is free.
    Preview,
    /// Transcribe the open turn, whose speech ended at `until`.
    Transcribe { attempt: AttemptId, until: Instant },
    /// Prepare the reply and hold it. It will be due after this much silence.
    Respond { attempt: AttemptId, silence: Duration },
    /// The user went on at `since`. Drop the attempt under way.
    Resume { paused: Instant, since: Instant },
    /// The open turn is over, and its reply takes the floor.
    Play { attempt: AttemptId },
    /// The open turn is over, and gets no reply.
    Close { outcome: Outcome },
    /// The announcement takes the floor, as the reply of a turn of its own.
    Announce { turn: TurnId, attempt: AttemptId },
    /// The slow reply takes the floor again.
    Revive { attempt: AttemptId },
    /// Say that the reply is coming.
    Working,
    /// Somebody may be speaking over the reply: pause it.
    Hush,
    /// They were not: go on with it.
    Continue,
    /// The reply came too soon. Drop it; the open turn is the rest of the one that it answered.
    Rejoin,
    /// The reply is over, whether played to its end or not.
    Yield,
    /// Speech needs the wake phrase or the button again.
    Sleep,
    /// Drop the history.
    Forget,
}

/// Why a turn gets no reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Wordless,
    /// It was not meant for the assistant.
    Unaddressed,
    /// It was a wake phrase alone, so the request is still to come.
    Summoned,
    Dismissed,
    Failed,
}
