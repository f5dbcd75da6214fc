//! The user's open turn, from its first sound to the release of its reply.

use std::time::{Duration, Instant};

use riposte_core::{AttemptId, ActionKind, TurnId};

use super::Machine;
use super::voices::Start;
use crate::{Action, Input, Mode, Outcome};

/// Without speculation, work starts only once a pause has outlasted the gaps between words.
const SURE_PAUSE: Duration = Duration::from_millis(300);
/// The silence after a cough over a reply, a "stop" or a wake phrase that shows it was all.
const NOTHING_MORE: Duration = Duration::from_millis(450);
/// A sign of speech holds a reply back until the next frame has been seen, but only a few times.
const NEXT_FRAME: Duration = Duration::from_millis(45);
const LONGEST_HOLD: Duration = Duration::from_millis(100);
/// How soon a check for the wake phrase is asked for again, in case the engine was busy.
const WAKE_RETRY: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub(super) struct Turn {
    pub(super) opened: Instant,
    /// From this moment no more speech joins it: it is too long, or the button was let go.
    pub(super) seals: Instant,
    /// It starts with a wake phrase.
    pub(super) summoned: bool,
    /// Its reply will do what cannot be undone.
    pub(super) acts: bool,
    admitted: bool,
    /// When there was last a sign of more speech.
    stirred: Option<Instant>,
    phase: Phase,
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    Speaking { next_preview: Option<Instant> },
    Paused { since: Instant, work: Work },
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
    /// Nothing to answer, unless the user goes on in time.
    GivingUp {
        at: Instant,
        outcome: Outcome,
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

impl Turn {
    pub(super) fn is_sealed(&self, now: Instant) -> bool {
        self.seals <= now
    }

    pub(super) fn paused(&self) -> Option<Instant> {
        match self.phase {
            Phase::Speaking { .. } => None,
            Phase::Paused { since, .. } => Some(since),
        }
    }

    pub(super) fn give_up(&mut self, at: Instant, outcome: Outcome) {
        self.set_work(Work::GivingUp { at, outcome });
    }

    /// While the button is `held`, no silence is long enough.
    pub(super) fn deadline(&self, held: bool) -> Option<Instant> {
        let at = match self.phase {
            Phase::Speaking { next_preview } => next_preview,
            Phase::Paused { work: Work::Deferred { start }, .. } => Some(start),
            Phase::Paused {
                work: Work::GivingUp { at, .. } | Work::Held { due: at, .. }, ..
            } => {
                let wait = |stirred: Instant| (stirred + NEXT_FRAME).clamp(at, at + LONGEST_HOLD);
                (!held).then(|| self.stirred.map_or(at, wait))
            }
            Phase::Paused { work: Work::Transcribing { .. } | Work::Preparing { .. }, .. } => {
                return None;
            }
        };
        Some(at.map_or(self.seals, |at| at.min(self.seals)))
    }

    fn set_work(&mut self, next: Work) {
        if let Phase::Paused { work, .. } = &mut self.phase {
            *work = next;
        }
    }
}

impl Machine {
    pub(super) fn open(&mut self, now: Instant, Start { since, after }: Start) {
        let mode = self.settings.mode;
        if mode == Mode::PushToTalk && !self.is_awake() {
            return;
        }
        (self.overhearing, self.awaited) = (false, None);
        self.hush();
        self.actions.push(Action::Open { since, after });
        self.turn = Some(Turn {
            opened: since,
            seals: since + self.settings.max_turn,
            summoned: false,
            acts: false,
            admitted: false,
            stirred: None,
            phase: Phase::Speaking { next_preview: None },
        });
        // Otherwise only its words can tell.
        if self.reply.is_none() && !matches!(mode, Mode::Wake { .. }) {
            self.admit(now);
        }
        match self.last_pause.filter(|_| !self.speaking) {
            Some(quiet) => self.pause(quiet),
            None => self.listen(now, Duration::ZERO),
        }
    }

    /// The open turn is a request, so it takes the floor from any reply.
    pub(super) fn admit(&mut self, now: Instant) {
        let is_new = |turn: &mut Turn| !std::mem::replace(&mut turn.admitted, true);
        if self.turn.as_mut().is_some_and(is_new) && !self.rejoin(now) {
            self.end_reply(now);
            self.turns += 1;
            self.actions.push(Action::Admit { turn: TurnId(self.turns) });
        }
    }

    pub(super) fn pause(&mut self, since: Instant) {
        let wait = match self.settings.speculate {
            true => Duration::ZERO,
            false => SURE_PAUSE.max(self.settings.min_silence),
        };
        if let Some(turn) = self.turn.as_mut().filter(|turn| turn.paused().is_none()) {
            turn.phase = Phase::Paused { since, work: Work::Deferred { start: since + wait } };
        }
    }

    pub(super) fn on_stir(&mut self, now: Instant) {
        if let Some(turn) = &mut self.turn {
            turn.stirred = Some(now);
        }
    }

    pub(super) fn resume(&mut self, now: Instant, since: Instant) {
        let Some(Turn { phase: Phase::Paused { since: paused, work }, .. }) = self.turn else {
            return;
        };
        if !matches!(work, Work::GivingUp { .. }) {
            self.patience.note_pause(now, since.saturating_duration_since(paused) + self.fade);
        }
        self.awaited = None;
        self.actions.push(Action::Resume { paused, since });
        self.listen(now, Duration::ZERO);
    }

    pub(super) fn on_result(&mut self, now: Instant, attempt: AttemptId, result: Input) {
        if matches!(result, Input::Ready { .. } | Input::Failed { .. }) {
            self.awaited.take_if(|(awaited, _)| *awaited == attempt);
        }
        let Some(Turn { phase: Phase::Paused { since, work }, admitted, summoned, .. }) = self.turn
        else {
            return;
        };
        let give_up = |wait, outcome| Work::GivingUp { at: since + wait, outcome };
        let work = match (work, result) {
            (Work::Transcribing { attempt: live } | Work::Preparing { attempt: live, .. }, _)
                if live != attempt =>
            {
                return;
            }
            (Work::Transcribing { .. }, Input::Words { unfinished, grew, .. }) => {
                self.admit(now);
                self.patience.settle(grew);
                let silence = self.silence(now, since, unfinished);
                self.actions.push(Action::Respond { attempt, silence });
                let working = |after: Duration| (attempt, since + after.max(silence));
                self.awaited = self.settings.working_after.map(working);
                Work::Preparing { attempt, due: since + silence }
            }
            (Work::Transcribing { .. }, Input::Dismissal { .. }) => {
                self.end_reply(now);
                self.admit(now);
                give_up(NOTHING_MORE, Outcome::Dismissed)
            }
            (Work::Transcribing { .. }, Input::NoWords { .. }) => match (summoned, admitted) {
                (true, _) => give_up(NOTHING_MORE, Outcome::Summoned),
                (false, true) => give_up(self.settings.max_silence, Outcome::Wordless),
                (false, false) => give_up(NOTHING_MORE, Outcome::Wordless),
            },
            (Work::Preparing { due, .. }, Input::Ready { .. }) => Work::Held { attempt, due },
            (Work::Preparing { due, .. }, Input::Slow { deed, .. }) => {
                let longest = (since + self.settings.max_silence).max(due);
                let due = match deed {
                    None => due,
                    // Another reply would be stopped if the user went on as soon as this.
                    Some(ActionKind::Plain) => longest.min(due + self.settings.resume_window),
                    Some(ActionKind::Dictated) => longest,
                };
                Work::Held { attempt, due }
            }
            (Work::Transcribing { .. } | Work::Preparing { .. }, Input::Failed { .. }) => {
                return self.close(now, Outcome::Failed);
            }
            _ => return,
        };
        if let Some(turn) = &mut self.turn {
            turn.set_work(work);
            turn.acts = matches!(result, Input::Slow { deed: Some(_), .. });
        }
    }

    /// Does what the turn's deadline was for.
    pub(super) fn advance_turn(&mut self, now: Instant) {
        let Some(turn) = &self.turn else { return };
        match turn.phase {
            Phase::Speaking { .. } if turn.is_sealed(now) => {
                // The pre-roll repeats the word that this cuts in two.
                self.defer(Start { since: now, after: None });
                self.transcribe(now);
            }
            Phase::Speaking { .. } => {
                self.actions.push(Action::Preview);
                self.listen(now, WAKE_RETRY);
            }
            Phase::Paused { since, work } => match work {
                Work::Deferred { .. } => self.transcribe(since),
                Work::GivingUp { outcome, .. } => self.close(now, outcome),
                Work::Held { attempt, .. } => self.play(now, attempt, since),
                Work::Transcribing { .. } | Work::Preparing { .. } => {}
            },
        }
    }

    /// Ends the open turn, if there is one, with no reply.
    pub(super) fn close(&mut self, now: Instant, outcome: Outcome) {
        if self.turn.take().is_none() {
            return;
        }
        self.awaited = None;
        match outcome {
            Outcome::Summoned => {
                self.end_reply(now);
                self.attention.wake(now);
            }
            Outcome::Dismissed if self.settings.mode == Mode::PushToTalk => {
                self.attention.dismiss(now)
            }
            Outcome::Dismissed | Outcome::Wordless | Outcome::Unaddressed | Outcome::Failed => {}
        }
        self.actions.push(Action::Close { outcome });
        self.patience.settle(false);
        self.go_on();
        self.take_waiting(now);
    }

    /// Goes on listening. A check for the wake phrase that is overdue comes after `retry`.
    fn listen(&mut self, now: Instant, retry: Duration) {
        let Some(turn) = &mut self.turn else { return };
        let every = self.settings.preview_every.filter(|every| !every.is_zero());
        let next_preview = match self.settings.mode {
            // Any sooner, and the start of a longer word could pass for the phrase.
            Mode::Wake { span, .. } if !turn.admitted && !turn.summoned => {
                Some((turn.opened + span).max(now + retry))
            }
            _ => every.map(|every| now + every),
        };
        turn.phase = Phase::Speaking { next_preview };
    }

    fn transcribe(&mut self, until: Instant) {
        let Some(turn) = &mut self.turn else { return };
        self.attempts += 1;
        let attempt = AttemptId(self.attempts);
        turn.phase = Phase::Paused { since: until, work: Work::Transcribing { attempt } };
        self.actions.push(Action::Transcribe { attempt, until });
    }

    fn silence(&self, now: Instant, paused: Instant, unfinished: f32) -> Duration {
        let opened = self.turn.as_ref().map_or(paused, |turn| turn.opened);
        let spoken = paused.saturating_duration_since(opened);
        let first = if self.has_replied { Duration::ZERO } else { self.settings.first_silence };
        let silence = self.patience.silence(now, unfinished, spoken).max(first);
        silence.saturating_sub(self.fade).max(self.settings.min_gap)
    }
}
