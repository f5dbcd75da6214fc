//! What reaches the conductor other than by voice: timers, and the intercom's texts and commands.

use std::sync::atomic::Ordering;
use std::time::Instant;

use riposte_core::{AttemptId, Cancel, Event, TurnId};
use riposte_text::{Gist, gist};
use riposte_turn::{Echo, Foreground, Input, Segmenter};

use super::Conductor;
use crate::answer::Answer;
use crate::attempt::Attempt;
use crate::intercom::{Command, Errand};
use crate::job::Work;
use crate::reply::Reply;
use crate::speak::Order;
use crate::tape::Tape;
use crate::{Activity, Announcement, Announcements, Notice, PipelineError, Status, cue};

/// What the machine is being offered the floor for.
pub(super) enum Unasked {
    Ring(Announcement),
    Errand(Errand),
}

impl Conductor<'_> {
    /// What to tell the machine when nothing else has happened.
    pub(super) fn look_around(&mut self, rings: &Announcements) -> Input {
        let has_errand = self.intercom.has_errand(Instant::now());
        if self.machine.is_idle() {
            self.retune();
            let ring = rings.withdraw().map(Unasked::Ring);
            // A stop that is on its way was meant for what came before.
            let errand = || self.intercom.next_errand().map(Unasked::Errand);
            self.unasked = ring.or_else(|| self.commands.is_empty().then(errand).flatten());
            if self.unasked.is_some() {
                return Input::Announce;
            }
        }
        self.rearrange(rings.is_waiting() || has_errand).unwrap_or(Input::Tick)
    }

    pub(super) fn on_command(&mut self, command: Command) -> Result<(), PipelineError> {
        let forgets = match command {
            Command::Retune(settings) => {
                self.retuned = Some(settings);
                return Ok(());
            }
            Command::Stop => false,
            Command::Reset => true,
        };
        self.tell_machine(Input::Stop)?;
        self.dismiss()?;
        if forgets { self.forget() } else { Ok(()) }
    }

    /// Silences what has rung, and drops whatever was still to be answered.
    pub(super) fn dismiss(&mut self) -> Result<(), PipelineError> {
        self.out.notify(Notice::Dismissed);
        self.clear_shelf();
        self.out.submit(Work::Dismiss, &Cancel::new()).map(drop)
    }

    pub(super) fn take_floor(&mut self, turn: TurnId, id: AttemptId) -> Result<(), PipelineError> {
        let rate = self.out.engines.sample_rate();
        let mut attempt = Attempt::new(id, Instant::now(), rate);
        let (text, language, is_request) = match self.unasked.take() {
            Some(Unasked::Errand(Errand {
                text, is_request, is_from_visitor, receipt, ..
            })) => {
                attempt.request.is_from_visitor = is_from_visitor;
                _ = receipt.try_send(Ok(turn));
                let usual = || self.settings.language.clone();
                (text, self.intercom.language().unwrap_or_else(usual), is_request)
            }
            Some(Unasked::Ring(Announcement { text, language })) => (text, language, false),
            None => Default::default(),
        };
        let reply = if is_request {
            std::mem::take(&mut self.working_ahead).cancel();
            self.out.emit(Event::typed(turn, text.clone()));
            self.out.order(Order::Prepare);
            if gist(&text) != Gist::Dismissal {
                attempt.request.message = text;
            }
            attempt.direction.permitted.store(true, Ordering::Release);
            match attempt.request.message.is_empty() {
                true => Reply::of_text(&attempt, None, String::new()),
                false => Reply::new(&attempt, self.brief(), self.settings.first_words),
            }
        } else {
            self.out.emit(Event::announcement(turn));
            attempt.track.push_audio(&cue::chime(rate));
            attempt.route.language = language;
            Reply::of_text(&attempt, None, text)
        };
        attempt.track.complete = !self.out.submit(Work::Reply(Box::new(reply)), &attempt.cancel)?;
        let answer = self.answer.insert(Answer::new(turn, attempt));
        // An announcement has no reply gap to report.
        answer.audible = !is_request;
        answer.play().for_each(|order| self.out.order(order));
        if answer.silent && answer.is_over() {
            self.inputs.push_back(Input::Finished { attempt: id });
        }
        Ok(())
    }

    pub(super) fn publish_status(&self) {
        let is_heard = self.turn.as_ref().is_some_and(|turn| turn.id.is_some());
        let is_answered = self.turn.as_ref().and_then(|turn| turn.attempt.as_ref()?.silence);
        let activity = match &self.answer {
            Some(answer) if answer.audible => Activity::Speaking,
            Some(_) => Activity::Thinking,
            None if is_heard && is_answered.is_some() => Activity::Thinking,
            None if is_heard => Activity::Hearing,
            None if !self.shelf.is_empty() => Activity::Thinking,
            None if self.machine.is_awake() => Activity::Listening,
            None => Activity::Asleep,
        };
        self.intercom.publish(Status { activity, level: self.level, alive: Some(Instant::now()) });
    }

    fn retune(&mut self) {
        let Some(settings) = self.retuned.take() else { return };
        let is_apart = self.settings.echo == Echo::Impossible;
        let settings = if is_apart { settings.out_of_earshot() } else { *settings };
        self.settings = settings.for_engines(self.out.engines.compute());
        self.machine.retune(self.settings.turn);
        self.foreground = Foreground::new(self.settings.faint_below);
        self.segmenter = Segmenter::new(self.settings.threshold);
        self.tape = Tape::new(self.settings.turn.max_turn + super::LONGEST_REPLY);
        drop(self.out.submit(Work::Tidy(self.brief()), &self.working_ahead));
    }
}
