//! The turn-taking state machine: `(time, input) -> actions, next deadline`.
//!
//! Its state is the user's open turn (`turn`), the reply that has the floor (`reply`), either,
//! neither or both, and whether the assistant is awake. `voices` decides what new speech is.

mod reply;
mod turn;
mod voices;

use std::time::{Duration, Instant};

use riposte_core::AttemptId;

use crate::attention::Attention;
use crate::patience::Patience;
use crate::{Action, Input, Mode, Settings};
use reply::Reply;
use turn::Turn;
use voices::Start;

/// Decides whose speech is a turn, when it is over, and when a reply is played, paused or dropped.
#[derive(Debug)]
pub struct Machine {
    settings: Settings,
    patience: Patience,
    attention: Attention,
    turn: Option<Turn>,
    reply: Option<Reply>,
    /// Whether anybody is speaking, and when and how slowly the latest speech ended.
    speaking: bool,
    last_pause: Option<Instant>,
    fade: Duration,
    /// Speech that can neither join a turn nor interrupt, and so will be the next turn.
    waiting: Option<Start>,
    /// The latest talk did not start with a wake phrase, so the rest of it is not checked.
    overhearing: bool,
    /// The reply that has no audio yet, and when to say that it is coming.
    awaited: Option<(AttemptId, Instant)>,
    has_replied: bool,
    forget_at: Option<Instant>,
    turns: u64,
    attempts: u64,
    actions: Vec<Action>,
}

/// What a deadline is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Timer {
    Turn,
    Working,
    Sleep,
    Forget,
}

impl Machine {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            patience: Patience::new(settings.min_silence, settings.max_silence),
            attention: Attention::new(settings.mode, settings.listen_window),
            turn: None,
            reply: None,
            speaking: false,
            last_pause: None,
            fade: Duration::ZERO,
            waiting: None,
            overhearing: false,
            awaited: None,
            has_replied: false,
            forget_at: None,
            turns: 0,
            attempts: 0,
            actions: Vec::new(),
        }
    }

    /// Changes the settings of an idle machine. Turns and attempts go on counting up.
    pub fn retune(&mut self, settings: Settings) {
        let Self { turns, attempts, has_replied, .. } = *self;
        *self = Self { turns, attempts, has_replied, ..Self::new(settings) };
    }

    /// Takes one input and returns what to do, in order. Results of stale attempts change nothing.
    pub fn handle(&mut self, now: Instant, input: Input) -> Vec<Action> {
        match input {
            Input::Speech { since } => self.on_speech(now, since),
            Input::Pause { since, fade } => self.on_pause(since, fade),
            Input::Stir => self.on_stir(now),
            Input::Louder { since } => self.on_louder(now, since),
            Input::Woke => self.on_woke(now),
            Input::Unaddressed { until } => self.on_unaddressed(now, until),
            Input::Announce => self.announce(now),
            Input::Revive { attempt } => self.revive(now, attempt),
            Input::Stop => self.on_stop(now),
            Input::Press => self.on_press(now),
            Input::Release => self.on_release(now),
            Input::Requesting => self.admit(now),
            Input::Finished { attempt } => self.on_finished(now, attempt),
            Input::Words { attempt, .. }
            | Input::NoWords { attempt }
            | Input::Dismissal { attempt }
            | Input::Ready { attempt }
            | Input::Slow { attempt, .. }
            | Input::Failed { attempt } => self.on_result(now, attempt, input),
            Input::Tick => {}
        }
        while let Some((_, timer)) = self.next_timer().filter(|&(at, _)| at <= now) {
            match timer {
                Timer::Turn => self.advance_turn(now),
                Timer::Working => {
                    self.awaited = None;
                    self.actions.push(Action::Working);
                }
                Timer::Sleep => {
                    self.attention.sleep();
                    self.actions.push(Action::Sleep);
                }
                Timer::Forget => {
                    self.forget_at = None;
                    self.actions.push(Action::Forget);
                }
            }
        }
        std::mem::take(&mut self.actions)
    }

    /// When the machine next needs an [`Input::Tick`].
    pub fn deadline(&self) -> Option<Instant> {
        self.next_timer().map(|(at, _)| at)
    }

    /// Whether no turn is open or waiting, and no reply has the floor.
    pub fn is_idle(&self) -> bool {
        self.turn.is_none() && self.reply.is_none()
    }

    /// Whether speech needs no wake phrase or button just now.
    pub fn is_awake(&self) -> bool {
        self.attention.is_awake()
    }

    fn next_timer(&self) -> Option<(Instant, Timer)> {
        let held = self.attention.is_held();
        let working = self.awaited.filter(|_| !held).map(|(_, at)| (at, Timer::Working));
        if let Some(turn) = &self.turn {
            return turn
                .deadline(held)
                .map(|at| (at, Timer::Turn))
                .into_iter()
                .chain(working)
                .min();
        }
        // Whoever woke it by voice may interrupt by voice. A button's user has the button.
        let may_sleep = self.reply.is_none() || self.settings.mode == Mode::PushToTalk;
        let sleep = self.attention.deadline().filter(|_| may_sleep).map(|at| (at, Timer::Sleep));
        let forget = self.forget_at.filter(|_| self.reply.is_none()).map(|at| (at, Timer::Forget));
        sleep.into_iter().chain(forget).chain(working).min()
    }
}
