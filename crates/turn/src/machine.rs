//! The turn-taking state machine: `(time, input) -> actions, next deadline`.

use std::time::{Duration, Instant};

use riposte_core::{AttemptId, TurnId};

use crate::patience::Patience;
use crate::{Action, Input, Outcome, Settings};

/// Without speculation, work starts only once a pause has outlasted the gaps between words.
const SURE_PAUSE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug)]
enum State {
    Idle,
    /// The user has the floor.
    Speaking {
        next_preview: Option<Instant>,
    },
    /// The user is quiet and nothing is audible yet, so more speech joins the turn.
    Paused {
        since: Instant,
        work: Work,
    },
    /// The assistant has the floor.
    Replying {
        attempt: AttemptId,
        paused: Instant,
        began: Instant,
    },
}

/// How far the answer to a paused turn has got.
#[derive(Clone, Copy, Debug)]
enum Work {
    Deferred {
        start: Instant,
    },
    Transcribing {
        attempt: AttemptId,
    },
    /// Nothing to answer, unless the user is only slow to start.
    Wordless {
        give_up: Instant,
    },
    Preparing {
        attempt: AttemptId,
        due: Instant,
    },
    Held {
        attempt: AttemptId,
        due: Instant,
    },
}

/// Decides when a turn is over, and when its reply is prepared, played or dropped.
#[derive(Debug)]
pub struct Machine {
    settings: Settings,
    patience: Patience,
    state: State,
    /// When the open turn's speech began.
    opened: Option<Instant>,
    /// When the latest speech ended; `None` during speech.
    quiet_since: Option<Instant>,
    /// The start of speech that could not join the open turn, and so will be the next one.
    waiting: Option<Instant>,
    turns: u64,
    attempts: u64,
    actions: Vec<Action>,
}

impl Machine {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            patience: Patience::new(settings.min_silence, settings.max_silence),
            state: State::Idle,
            opened: None,
            quiet_since: None,
            waiting: None,
            turns: 0,
            attempts: 0,
            actions: Vec::new(),
        }
    }

    /// Takes one input and returns what to do, in order. Results of stale attempts change nothing.
    pub fn handle(&mut self, now: Instant, input: Input) -> Vec<Action> {
        match input {
            Input::Speech { since } => self.on_speech(now, since),
            Input::Pause { since } => self.on_pause(since),
            Input::Tick => {}
            result => self.on_result(now, result),
        }
        while self.deadline().is_some_and(|deadline| deadline <= now) {
            self.on_deadline(now);
        }
        std::mem::take(&mut self.actions)
    }

    /// When the machine next needs an [`Input::Tick`].
    pub fn deadline(&self) -> Option<Instant> {
        match self.state {
            State::Speaking { next_preview } => next_preview.into_iter().chain(self.cap()).min(),
            State::Paused { work: Work::Deferred { start: at }, .. }
            | State::Paused { work: Work::Wordless { give_up: at }, .. }
            | State::Paused { work: Work::Held { due: at, .. }, .. } => Some(at),
            State::Idle | State::Paused { .. } | State::Replying { .. } => None,
        }
    }

    /// Whether no turn is open or waiting.
    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Idle)
    }

    fn on_speech(&mut self, now: Instant, since: Instant) {
        self.quiet_since = None;
        let may_join = !self.is_capped(now);
        match self.state {
            State::Idle => self.open(now, since),
            State::Speaking { .. } => {}
            State::Paused { since: paused, .. } if may_join => self.resume(now, paused, since),
            State::Replying { paused, began, .. }
                if may_join && since < began + self.settings.resume_window =>
            {
                self.resume(now, paused, since);
            }
            State::Paused { .. } | State::Replying { .. } => {
                self.waiting.get_or_insert(since);
            }
        }
    }

    fn on_pause(&mut self, since: Instant) {
        self.quiet_since = Some(since);
        if let State::Speaking { .. } = self.state {
            self.pause(since);
        }
    }

    fn on_result(&mut self, now: Instant, result: Input) {
        let (since, work) = match self.state {
            State::Paused { since, work } => (since, work),
            State::Replying { attempt, .. } if result == (Input::Finished { attempt }) => {
                return self.close(now, Outcome::Answered);
            }
            _ => return,
        };
        let work = match (work, result) {
            (
                Work::Transcribing { attempt: current },
                Input::Words { attempt, unfinished, grew },
            ) if attempt == current => {
                self.patience.settle(grew);
                let spoken = self
                    .opened
                    .map_or(Duration::ZERO, |opened| since.saturating_duration_since(opened));
                let silence =
                    self.patience.silence(now, unfinished, spoken).max(self.settings.min_gap);
                self.actions.push(Action::Respond { attempt, silence });
                // Speech can no longer join a capped turn, so there is nothing to wait for.
                Work::Preparing {
                    attempt,
                    due: if self.is_capped(now) { now } else { since + silence },
                }
            }
            (Work::Transcribing { attempt: current }, Input::NoWords { attempt })
                if attempt == current =>
            {
                Work::Wordless { give_up: since + self.settings.max_silence }
            }
            (Work::Preparing { attempt: current, due }, Input::Ready { attempt })
                if attempt == current =>
            {
                Work::Held { attempt, due }
            }
            (
                Work::Transcribing { attempt: current } | Work::Preparing { attempt: current, .. },
                Input::Failed { attempt },
            ) if attempt == current => {
                return self.close(now, Outcome::Failed);
            }
            _ => return,
        };
        self.state = State::Paused { since, work };
    }

    fn on_deadline(&mut self, now: Instant) {
        match self.state {
            State::Speaking { .. } if self.is_capped(now) => {
                self.waiting = Some(now);
                self.transcribe(now);
            }
            State::Speaking { .. } => {
                self.actions.push(Action::Preview);
                self.listen(now);
            }
            State::Paused { since, work: Work::Deferred { .. } } => self.transcribe(since),
            State::Paused { work: Work::Wordless { .. }, .. } => self.close(now, Outcome::Wordless),
            State::Paused { since, work: Work::Held { attempt, .. } } => {
                self.actions.push(Action::Play { attempt });
                self.state = State::Replying { attempt, paused: since, began: now };
            }
            State::Idle | State::Paused { .. } | State::Replying { .. } => {}
        }
    }

    fn open(&mut self, now: Instant, since: Instant) {
        self.turns += 1;
        self.opened = Some(since);
        self.actions.push(Action::Open { turn: TurnId(self.turns), since });
        match self.quiet_since {
            Some(quiet) => self.pause(quiet),
            None => self.listen(now),
        }
    }

    fn listen(&mut self, now: Instant) {
        let every = self.settings.preview_every.filter(|every| !every.is_zero());
        self.state = State::Speaking { next_preview: every.map(|every| now + every) };
    }

    fn pause(&mut self, since: Instant) {
        let wait = if self.settings.speculate {
            Duration::ZERO
        } else {
            SURE_PAUSE.max(self.settings.min_silence)
        };
        self.state = State::Paused { since, work: Work::Deferred { start: since + wait } };
    }

    fn resume(&mut self, now: Instant, paused: Instant, since: Instant) {
        if !matches!(self.state, State::Paused { work: Work::Wordless { .. }, .. }) {
            self.patience.note_pause(now, since.saturating_duration_since(paused));
        }
        self.actions.push(Action::Resume { paused, since });
        self.listen(now);
    }

    fn transcribe(&mut self, until: Instant) {
        self.attempts += 1;
        let attempt = AttemptId(self.attempts);
        self.actions.push(Action::Transcribe { attempt, until });
        self.state = State::Paused { since: until, work: Work::Transcribing { attempt } };
    }

    fn close(&mut self, now: Instant, outcome: Outcome) {
        self.actions.push(Action::Close { outcome });
        self.patience.settle(false);
        self.opened = None;
        self.state = State::Idle;
        if let Some(since) = self.waiting.take() {
            self.open(now, since);
        }
    }

    fn cap(&self) -> Option<Instant> {
        self.opened.map(|opened| opened + self.settings.max_turn)
    }

    fn is_capped(&self, now: Instant) -> bool {
        self.cap().is_some_and(|cap| cap <= now)
    }
}
