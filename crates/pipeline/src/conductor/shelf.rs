//! A deep answer that makes way for later requests, and is spoken after them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use riposte_core::{Event, Stock};
use riposte_turn::Input;

use super::Conductor;
use crate::PipelineError;
use crate::answer::Answer;
use crate::job::Work;
use crate::reply::Reply;
use crate::speak::Order;
use crate::track::Track;

impl Conductor<'_> {
    /// Lets its text go on being written, in place of any other that is waiting.
    pub(super) fn shelve(&mut self, answer: Answer) {
        self.clear_shelf();
        self.out.order(Order::Stop);
        answer.attempt.direction.shelved.store(true, Ordering::Release);
        self.shelved = Some(answer);
    }

    pub(super) fn clear_shelf(&mut self) {
        if let Some(Answer { turn, .. }) = self.shelved.take() {
            self.out.emit(Event::interrupted(turn));
            self.out.emit(Event::reply_finished(turn, String::new(), 0));
        }
    }

    /// What to offer the machine, once the text is whole.
    pub(super) fn revival(&mut self) -> Option<Input> {
        let attempt = &self.shelved.as_ref()?.attempt;
        if attempt.track.complete && attempt.track.chunks().next().is_none() {
            self.clear_shelf();
            return None;
        }
        attempt.track.complete.then_some(Input::Revive { attempt: attempt.id })
    }

    pub(super) fn revive(&mut self) -> Result<(), PipelineError> {
        let Some(Answer { turn, mut attempt, .. }) = self.shelved.take() else { return Ok(()) };
        let text = attempt.track.chunks().collect::<Vec<_>>().join(" ");
        (attempt.track, attempt.direction) =
            (Track::new(self.out.engines.sample_rate()), Arc::default());
        let reply = Reply::of_text(&attempt, Some(Stock::Introduction), text);
        if !self.out.submit(Work::Reply(Box::new(reply)), &attempt.cancel)? {
            attempt.track.complete = true;
            self.inputs.push_back(Input::Finished { attempt: attempt.id });
        }
        self.answer = Some(Answer::new(turn, attempt));
        Ok(())
    }
}
