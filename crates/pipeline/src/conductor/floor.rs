//! The reply: collects it as it is made, plays and pauses it, and records what was heard of it.

use std::sync::atomic::Ordering;
use std::time::Instant;

use riposte_core::{AttemptId, Event, Lane};
use riposte_turn::Input;

use super::Conductor;
use super::turn::Turn;
use crate::answer::Answer;
use crate::job::{Part, Work};
use crate::speak::{Order, Played};
use crate::{Notice, PipelineError, cue};

impl Conductor<'_> {
    pub(super) fn on_reply_part(&mut self, id: AttemptId, at: Instant, part: Part) {
        let answer =
            self.answer.iter_mut().chain(&mut self.shelf).find(|answer| answer.attempt.id == id);
        let (turn, attempt, audible) = match (answer, &mut self.turn) {
            (Some(answer), _) => (answer.turn, &mut answer.attempt, answer.audible),
            (_, Some(Turn { id: Some(turn), attempt: Some(attempt), .. })) if attempt.id == id => {
                (*turn, attempt, false)
            }
            _ => return,
        };
        attempt.note(&part, at);
        match part {
            Part::Routed(route) if route.lane == Lane::Deep => {
                self.inputs.push_back(Input::Slow { attempt: id, deed: None });
            }
            Part::Acting(deed) => {
                self.inputs.push_back(Input::Slow { attempt: id, deed: Some(deed) });
            }
            Part::Called { tool, ok } => self.out.emit(Event::tool_called(turn, tool, ok)),
            Part::Began | Part::Routed(_) | Part::Call(_) | Part::FirstToken => {}
            Part::Text(text) => {
                if audible {
                    self.out.emit(Event::reply_text(turn, text.clone()));
                }
                attempt.track.push_text(text);
            }
            Part::Audio(audio) => {
                if attempt.track.length().is_zero() {
                    self.inputs.push_back(Input::Ready { attempt: id });
                }
                attempt.track.push_audio(&audio);
                self.pass_on(id, Order::More(audio));
            }
            Part::Trouble(cause) => {
                self.out.emit(Event::error(turn, format!("the reply failed: {cause}")))
            }
            Part::End if attempt.has_failed && attempt.track.length().is_zero() => {
                let sound = cue::failed(self.out.engines.sample_rate());
                self.on_reply_part(id, at, Part::Audio(sound));
                self.on_reply_part(id, at, Part::End);
            }
            Part::End => {
                attempt.track.complete = true;
                if attempt.track.length().is_zero() {
                    self.inputs
                        .extend([Input::Failed { attempt: id }, Input::Finished { attempt: id }]);
                }
                self.pass_on(id, Order::Complete);
            }
        }
    }

    /// Tells the speaker of the latest part of a reply, if that is to be heard now.
    fn pass_on(&mut self, id: AttemptId, order: Order) {
        let playing = |answer: &&mut Answer| answer.attempt.id == id && answer.hushed.is_none();
        match self.answer.as_mut().filter(playing) {
            Some(answer) if answer.silent => answer.play().for_each(|order| self.out.order(order)),
            Some(_) => self.out.order(order),
            None => {}
        }
    }

    pub(super) fn play(&mut self) {
        let Some(Turn { id: Some(id), attempt: Some(attempt), .. }) = self.turn.take() else {
            return;
        };
        attempt.direction.permitted.store(attempt.acts, Ordering::Release);
        let answer = self.answer.insert(Answer::new(id, attempt));
        answer.play().for_each(|order| self.out.order(order));
        if !answer.attempt.request.message.is_empty() {
            self.out.emit(Event::transcript(id, answer.attempt.request.message.clone()));
        }
        if answer.is_over() {
            self.inputs.push_back(Input::Finished { attempt: answer.attempt.id });
        }
    }

    pub(super) fn say_working(&mut self) {
        let (turn, attempt) = match (&self.answer, &self.turn) {
            (Some(answer), _) => (answer.turn, &answer.attempt),
            (_, Some(Turn { id: Some(turn), attempt: Some(attempt), .. })) => (*turn, attempt),
            _ => return,
        };
        self.out.order(Order::Cue(cue::working));
        self.out.emit(Event::working(turn, attempt.speech_ended.elapsed().as_millis() as u64));
    }

    pub(super) fn on_played(&mut self, played: Played) -> Result<(), PipelineError> {
        let current = |id| self.answer.as_ref().is_some_and(|answer| answer.attempt.id == id);
        match played {
            Played::Started { attempt, at } => {
                let is_current = current(attempt);
                self.echo.reply_started();
                let Some(answer) = self.answer.as_mut().filter(|_| is_current) else {
                    return Ok(());
                };
                if !std::mem::replace(&mut answer.audible, true) {
                    let (latency, route) = (answer.attempt.latency(at), &answer.attempt.route);
                    let started = Event::routed_reply_started(answer.turn, latency, route);
                    self.out.notify(Notice::Event(at, started));
                    for text in answer.attempt.track.chunks() {
                        self.out.emit(Event::reply_text(answer.turn, text.to_owned()));
                    }
                }
            }
            Played::Finished { attempt, at, underruns, stopped } => {
                let is_current = current(attempt);
                self.echo.reply_fell_silent(at);
                let Some(answer) = self.answer.as_mut().filter(|_| is_current) else {
                    return Ok(());
                };
                answer.underruns += underruns;
                if !stopped {
                    answer.finished = Some(at);
                    self.inputs.push_back(Input::Finished { attempt });
                }
            }
            Played::Failed(error) => return Err(error.into()),
        }
        Ok(())
    }

    pub(super) fn hush(&mut self) {
        let Some(answer) = &mut self.answer else { return };
        self.out.order(Order::Stop);
        answer.hushed = Some(Instant::now());
        if !answer.is_over() && !answer.silent {
            self.out.emit(Event::reply_paused(answer.turn));
        }
    }

    pub(super) fn go_on(&mut self) {
        let Some(answer) = &mut self.answer else { return };
        if answer.is_over() {
            self.inputs.push_back(Input::Finished { attempt: answer.attempt.id });
        } else {
            if !answer.silent {
                self.out.emit(Event::reply_resumed(answer.turn));
            }
            answer.play().for_each(|order| self.out.order(order));
        }
    }

    pub(super) fn rejoin(&mut self) {
        let (Some(answer), Some(turn)) = (self.answer.take(), &mut self.turn) else { return };
        self.out.order(Order::Stop);
        let resumed = answer.hushed.unwrap_or_else(Instant::now);
        self.out.notify(Notice::Pause(answer.attempt.pause(Some(resumed))));
        self.out.emit(Event::cut_off(answer.turn));
        turn.id = Some(answer.turn);
        turn.over_reply = false;
        let earlier = &answer.attempt.request.message;
        turn.dictation.follow_on(earlier);
        turn.letters += earlier.chars().filter(|c| c.is_alphanumeric()).count();
        if let Some(attempt) = &mut turn.attempt {
            attempt.request.message = turn.dictation.words();
        }
    }

    pub(super) fn yield_floor(&mut self) -> Result<(), PipelineError> {
        let Some(answer) = self.answer.take() else { return Ok(()) };
        if answer.is_slow() {
            self.shelve(answer);
            return Ok(());
        }
        if answer.finished.is_none() {
            self.out.order(Order::Stop);
        }
        if !answer.is_over() {
            self.out.emit(Event::interrupted(answer.turn));
        }
        let (ended, heard) = (answer.finished.unwrap_or_else(Instant::now), answer.heard());
        let finished = Event::reply_finished(answer.turn, heard.clone(), answer.underruns);
        self.out.notify(Notice::Event(ended, finished));
        if !answer.attempt.request.message.is_empty() {
            self.out.notify(Notice::Pause(answer.attempt.pause(None)));
            self.amend_history(Work::Commit {
                attempt: answer.attempt.id,
                heard,
                whole: answer.is_over(),
            })?;
        }
        // Only now, as a cancelled reply may be let go of.
        answer.attempt.cancel.cancel();
        self.last_answer = Some((answer, ended));
        Ok(())
    }
}
