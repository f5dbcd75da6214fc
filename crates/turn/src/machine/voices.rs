//! What new speech is: more of the open turn, an interruption, a new turn, or nothing to do with us.

use std::time::{Duration, Instant};

use super::Machine;
use crate::{Mode, Outcome};

/// Speech after a shorter pause than this goes on a sentence, so no wake phrase starts it.
const BETWEEN_SENTENCES: Duration = Duration::from_millis(300);
/// A voice is noticed to be louder at its first stressed syllable, up to this far into it.
const BEFORE_STRESS: Duration = Duration::from_millis(350);

/// Where a turn's speech begins, and where the speech before it ended.
#[derive(Clone, Copy, Debug)]
pub(super) struct Start {
    pub(super) since: Instant,
    pub(super) after: Option<Instant>,
}

impl Machine {
    pub(super) fn on_speech(&mut self, now: Instant, since: Instant) {
        self.speaking = true;
        let start = Start { since, after: self.last_pause };
        let goes_on = self.last_pause.is_some_and(|paused| since < paused + BETWEEN_SENTENCES);
        self.overhearing &= goes_on && !self.is_awake();
        match &self.turn {
            Some(turn) if turn.is_sealed(now) => self.defer(start),
            Some(_) => {
                if !goes_on && !self.is_awake() {
                    // The verdict on the open turn is late. If it is no, this needs its own.
                    self.defer(start);
                }
                self.resume(now, since);
            }
            None if self.overhearing => {}
            None if self.reply.is_none() || self.may_interrupt(since) => self.open(now, start),
            None => self.defer(start),
        }
    }

    pub(super) fn on_pause(&mut self, since: Instant, fade: Duration) {
        (self.speaking, self.last_pause, self.fade) = (false, Some(since), fade);
        self.pause(since);
    }

    /// A television never pauses for its viewer, so a nearer voice counts as a start of speech.
    pub(super) fn on_louder(&mut self, now: Instant, since: Instant) {
        let is_new = self.turn.as_ref().is_none_or(|turn| turn.opened + BEFORE_STRESS < since);
        if !self.is_awake() && self.speaking && is_new {
            self.waiting = None;
            self.close(now, Outcome::Unaddressed);
            self.open(now, Start { since, after: Some(since - BEFORE_STRESS) });
        }
    }

    pub(super) fn on_woke(&mut self, now: Instant) {
        if let Some(turn) = &mut self.turn {
            turn.summoned = true;
            self.waiting = self.waiting.filter(|_| turn.is_sealed(now));
            self.attention.wake(now);
        }
    }

    pub(super) fn on_unaddressed(&mut self, now: Instant, until: Instant) {
        let (Some(turn), Mode::Wake { span, .. }) = (&mut self.turn, self.settings.mode) else {
            return;
        };
        if until >= turn.opened + span || self.waiting.is_some() {
            self.overhearing = true;
            self.close(now, Outcome::Unaddressed);
        } else if turn.paused() == Some(until) {
            // This may be the pause in "hey, Jarvis".
            turn.give_up(until + BETWEEN_SENTENCES, Outcome::Unaddressed);
        }
    }

    pub(super) fn on_stop(&mut self, now: Instant) {
        self.waiting = None;
        self.end_reply(now);
        self.close(now, Outcome::Unaddressed);
        self.attention.release(now);
        self.attention.dismiss(now);
    }

    pub(super) fn on_press(&mut self, now: Instant) {
        self.waiting = None;
        if !self.is_awake() {
            self.close(now, Outcome::Unaddressed);
        }
        self.end_reply(now);
        self.attention.press(now);
        match &mut self.turn {
            Some(turn) => turn.seals = turn.opened + self.settings.max_turn,
            None if self.speaking => self.open(now, Start { since: now, after: self.last_pause }),
            None => {}
        }
    }

    pub(super) fn on_release(&mut self, now: Instant) {
        if self.attention.release(now)
            && let Some(turn) = &mut self.turn
        {
            turn.seals = now;
        }
    }

    /// Keeps speech for the next turn.
    pub(super) fn defer(&mut self, start: Start) {
        if self.settings.mode != Mode::PushToTalk || self.attention.is_held() {
            self.waiting.get_or_insert(start);
        }
    }

    /// Opens a turn for any speech that has been waiting, once the floor is free.
    pub(super) fn take_waiting(&mut self, now: Instant) {
        if self.is_idle()
            && let Some(start) = self.waiting.take()
        {
            self.open(now, start);
        }
    }
}
