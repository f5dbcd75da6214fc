//! Slow replies, which make way for later requests and for timers, and are spoken after them.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use riposte_core::{AttemptId, Event, StockSentence};
use riposte_turn::Input;

use super::Conductor;
use crate::PipelineError;
use crate::answer::Answer;
use crate::job::Work;
use crate::reply::Reply;
use crate::speak::Order;
use crate::track::Track;

/// With more than this many waiting, the oldest is dropped.
const ROOM: usize = 4;
/// A reply that ends with a question leaves the floor to the user for this long.
const TIME_TO_ANSWER: Duration = Duration::from_secs(6);

impl Conductor<'_> {
    /// Lets its text go on being written.
    pub(super) fn shelve(&mut self, answer: Answer) {
        self.out.order(Order::Stop);
        answer.attempt.direction.shelved.store(true, Ordering::Release);
        self.shelf.push(answer);
        if self.shelf.len() > ROOM {
            self.drop_shelved(0);
        }
    }

    pub(super) fn clear_shelf(&mut self) {
        (0..self.shelf.len()).for_each(|_| self.drop_shelved(0));
    }

    fn drop_shelved(&mut self, index: usize) {
        let turn = self.shelf.remove(index).turn;
        self.out.emit(Event::interrupted(turn));
        self.out.emit(Event::reply_finished(turn, String::new(), 0));
    }

    /// What to tell the machine, so that a slow reply makes way for an announcement that
    /// `is_waiting`, or is taken up again once its text is whole.
    pub(super) fn rearrange(&mut self, is_waiting: bool) -> Option<Input> {
        if let Some(answer) = &self.answer {
            let is_in_the_way =
                is_waiting && self.turn.is_none() && answer.silent && answer.is_slow();
            return is_in_the_way.then_some(Input::Finished { attempt: answer.attempt.id });
        }
        let index = self.shelf.iter().position(|answer| answer.attempt.track.complete)?;
        let attempt = &self.shelf[index].attempt;
        if attempt.track.chunks().next().is_none() {
            self.drop_shelved(index);
            return None;
        }
        let awaits_answer = self.last_answer.as_ref().is_some_and(|(last, ended)| {
            ended.elapsed() < TIME_TO_ANSWER && last.heard().ends_with(['?', '？'])
        });
        (!awaits_answer).then_some(Input::Revive { attempt: attempt.id })
    }

    pub(super) fn revive(&mut self, id: AttemptId) -> Result<(), PipelineError> {
        let shelved = self.shelf.extract_if(.., |answer| answer.attempt.id == id).next();
        let Some(Answer { turn, mut attempt, .. }) = shelved else { return Ok(()) };
        let text = attempt.track.chunks().collect::<Vec<_>>().join(" ");
        (attempt.track, attempt.direction) =
            (Track::new(self.out.engines.sample_rate()), Arc::default());
        let reply = Reply::of_text(&attempt, Some(StockSentence::Introduction), text);
        if !self.out.submit(Work::Reply(Box::new(reply)), &attempt.cancel)? {
            attempt.track.complete = true;
            self.inputs.push_back(Input::Finished { attempt: attempt.id });
        }
        self.answer = Some(Answer::new(turn, attempt));
        Ok(())
    }
}
