//! The reply: collects it as it is made, plays and pauses it, and records what was heard of it.

use std::time::Instant;

use riposte_core::{AttemptId, Event, TurnId};
use riposte_turn::Input;

use super::Conductor;
use super::turn::Turn;
use crate::answer::Answer;
use crate::attempt::{Attempt, Mark};
use crate::job::{Part, Work};
use crate::reply::Reply;
use crate::speak::{Order, Played};
use crate::{Notice, PipelineError};

impl Conductor<'_> {
    pub(super) fn on_reply_part(&mut self, id: AttemptId, at: Instant, part: Part) {
        let (turn, attempt, audible, playing) = match (&mut self.answer, &mut self.turn) {
            (Some(answer), _) if answer.attempt.id == id => {
                (answer.turn, &mut answer.attempt, answer.audible, answer.hushed.is_none())
            }
            (_, Some(Turn { id: Some(turn), attempt: Some(attempt), .. })) if attempt.id == id => {
                (*turn, attempt, false, false)
            }
            _ => return,
        };
        match part {
            Part::Began => attempt.mark(Mark::LlmBegan, at),
            Part::FirstToken => attempt.mark(Mark::FirstToken, at),
            Part::Text(text) => {
                attempt.mark(Mark::FirstChunk, at);
                if audible {
                    self.out.emit(Event::reply_text(turn, text.clone()));
                }
                attempt.track.push_text(text);
            }
            Part::Audio(audio) => {
                attempt.mark(Mark::FirstAudio, at);
                attempt.track.push_audio(&audio);
                match playing {
                    true => self.out.order(Order::More(audio)),
                    false => self.inputs.push_back(Input::Ready { attempt: id }),
                }
            }
            Part::Trouble(cause) => {
                self.out.emit(Event::error(turn, format!("the reply failed: {cause}")))
            }
            Part::End => {
                attempt.track.complete = true;
                if playing {
                    self.out.order(Order::Complete);
                } else if attempt.track.length().is_zero() {
                    self.inputs.push_back(Input::Failed { attempt: id });
                }
            }
        }
    }

    pub(super) fn play(&mut self) {
        let Some(Turn { id: Some(id), attempt: Some(attempt), .. }) = self.turn.take() else {
            return;
        };
        let answer = self.answer.insert(Answer::new(id, attempt));
        answer.play().for_each(|order| self.out.order(order));
        if !answer.attempt.message.is_empty() {
            self.out.emit(Event::transcript(id, answer.attempt.message.clone()));
        }
    }

    /// Plays a chime, and the announcement as it is synthesised.
    pub(super) fn announce(&mut self, turn: TurnId, id: AttemptId) -> Result<(), PipelineError> {
        let (rate, text) = (self.out.engines.sample_rate(), self.announcement.take());
        let mut attempt = Attempt::new(id, Instant::now(), rate);
        attempt.track.push_audio(&crate::cue::chime(rate));
        let reply = Reply::of_text(id, &text.unwrap_or_default(), attempt.playhead.clone());
        attempt.track.complete = !self.out.submit(Work::Reply(Box::new(reply)), &attempt.cancel)?;
        let answer = self.answer.insert(Answer::new(turn, attempt));
        // It has no reply gap to report.
        answer.audible = true;
        self.out.emit(Event::announcement(turn));
        answer.play().for_each(|order| self.out.order(order));
        Ok(())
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
                    let started = Event::reply_started(answer.turn, answer.attempt.latency(at));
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
        if !answer.is_over() {
            self.out.emit(Event::reply_paused(answer.turn));
        }
    }

    pub(super) fn go_on(&mut self) {
        let Some(answer) = &mut self.answer else { return };
        if answer.is_over() {
            self.inputs.push_back(Input::Finished { attempt: answer.attempt.id });
        } else {
            answer.play().for_each(|order| self.out.order(order));
            self.out.emit(Event::reply_resumed(answer.turn));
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
        turn.dictation.follow_on(&answer.attempt.message);
        turn.letters += answer.attempt.message.chars().filter(|c| c.is_alphanumeric()).count();
        if let Some(attempt) = &mut turn.attempt {
            attempt.message = turn.dictation.words();
        }
    }

    pub(super) fn yield_floor(&mut self) -> Result<(), PipelineError> {
        let Some(answer) = self.answer.take() else { return Ok(()) };
        answer.attempt.cancel.cancel();
        if answer.finished.is_none() {
            self.out.order(Order::Stop);
        }
        if !answer.is_over() {
            self.out.emit(Event::interrupted(answer.turn));
        }
        let (ended, heard) = (answer.finished.unwrap_or_else(Instant::now), answer.heard());
        let finished = Event::reply_finished(answer.turn, heard.clone(), answer.underruns);
        self.out.notify(Notice::Event(ended, finished));
        let message = answer.attempt.message.clone();
        if !message.is_empty() {
            self.out.notify(Notice::Pause(answer.attempt.pause(None)));
            self.amend_history(Work::Commit { message, reply: heard })?;
        }
        self.last_answer = Some((answer, ended));
        Ok(())
    }
}
