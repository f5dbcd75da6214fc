//! The reply that has the floor, and speech over it.

use std::time::Instant;

use riposte_core::{AttemptId, TurnId};

use super::Machine;
use crate::Action;

/// After this many pauses for nothing, a reply plays on until words are recognised over it.
/// Otherwise a noisy room, or an echo that is not cancelled, would never let it end.
const FALSE_ALARMS: u32 = 3;

#[derive(Debug)]
pub(super) struct Reply {
    attempt: AttemptId,
    /// When the speech that it answers began and ended.
    opened: Instant,
    paused: Instant,
    /// Words that start before this are the rest of that speech.
    rejoin_until: Option<Instant>,
    hushed: bool,
    false_alarms: u32,
}

impl Machine {
    /// Ends the open turn, whose speech ended when it `paused`, and plays its reply.
    pub(super) fn play(&mut self, now: Instant, attempt: AttemptId, paused: Instant) {
        let Some(turn) = self.turn.take() else { return };
        let resume_window = self.settings.resume_window;
        let rejoin_until = Some(now + resume_window)
            .filter(|_| !turn.is_sealed(now) && !turn.acts && !resume_window.is_zero());
        let (opened, paused) = (turn.opened, paused - self.fade);
        self.reply =
            Some(Reply { attempt, opened, paused, rejoin_until, hushed: false, false_alarms: 0 });
        self.attention.dismiss(now);
        self.actions.push(Action::Play { attempt });
    }

    pub(super) fn announce(&mut self, now: Instant) {
        if self.is_idle() {
            (self.turns, self.attempts) = (self.turns + 1, self.attempts + 1);
            let (turn, attempt) = (TurnId(self.turns), AttemptId(self.attempts));
            self.speak_unasked(now, attempt);
            self.actions.push(Action::Announce { turn, attempt });
        }
    }

    pub(super) fn revive(&mut self, now: Instant, attempt: AttemptId) {
        if self.is_idle() {
            self.speak_unasked(now, attempt);
            self.actions.push(Action::Revive { attempt });
        }
    }

    fn speak_unasked(&mut self, now: Instant, attempt: AttemptId) {
        let (opened, paused, rejoin_until) = (now, now, None);
        // Asleep, most speech is not meant for it, and must not silence an alarm.
        let false_alarms = if self.is_awake() { 0 } else { FALSE_ALARMS };
        self.reply =
            Some(Reply { attempt, opened, paused, rejoin_until, hushed: false, false_alarms });
    }

    /// Whether speech that starts `since` is listened to while the reply has the floor.
    pub(super) fn may_interrupt(&self, since: Instant) -> bool {
        self.waiting.is_none() && (self.settings.barge_in || self.is_too_soon(since))
    }

    pub(super) fn hush(&mut self) {
        if let Some(reply) = self.reply.as_mut().filter(|reply| reply.false_alarms < FALSE_ALARMS) {
            reply.hushed = true;
            self.actions.push(Action::Hush);
        }
    }

    pub(super) fn go_on(&mut self) {
        if let Some(reply) = self.reply.as_mut().filter(|reply| reply.hushed) {
            (reply.hushed, reply.false_alarms) = (false, reply.false_alarms + 1);
            self.actions.push(Action::Continue);
        }
    }

    /// If the open turn is the rest of the one being answered, drops the reply and joins the two.
    pub(super) fn rejoin(&mut self, now: Instant) -> bool {
        let too_soon =
            self.turn.as_ref().is_some_and(|turn| !turn.summoned && self.is_too_soon(turn.opened));
        let (Some(turn), Some(reply)) = (&mut self.turn, self.reply.take_if(|_| too_soon)) else {
            return false;
        };
        self.patience.note_pause(now, turn.opened.saturating_duration_since(reply.paused));
        (turn.opened, turn.seals) = (reply.opened, reply.opened + self.settings.max_turn);
        self.actions.push(Action::Rejoin);
        true
    }

    pub(super) fn on_finished(&mut self, now: Instant, attempt: AttemptId) {
        if self.reply.as_ref().is_some_and(|reply| reply.attempt == attempt) {
            self.end_reply(now);
            self.take_waiting(now);
        }
    }

    pub(super) fn end_reply(&mut self, now: Instant) {
        if self.reply.take().is_some() {
            (self.has_replied, self.awaited) = (true, None);
            self.attention.reply_ended(now);
            self.forget_at = self.settings.forget_after.map(|after| now + after);
            self.actions.push(Action::Yield);
        }
    }

    fn is_too_soon(&self, since: Instant) -> bool {
        self.reply.as_ref().and_then(|reply| reply.rejoin_until).is_some_and(|until| since < until)
    }
}
