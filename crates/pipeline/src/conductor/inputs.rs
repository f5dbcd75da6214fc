//! Turns messages from the other threads into inputs for the machine. Stale ones are dropped by id.

use std::time::{Duration, Instant};

use riposte_core::{AttemptId, EngineError, Event, Transcript, TurnId};
use riposte_turn::{Edge, Input};

use super::{Conductor, Turn};
use crate::attempt::{Attempt, Mark};
use crate::job::{Part, PassId, Report, Work};
use crate::listen::Frame;
use crate::speak::{Order, Played};
use crate::{Notice, PipelineError};

/// Input kept while nobody speaks: the pre-roll, and the time it takes to notice speech.
const IDLE_TAPE: Duration = Duration::from_secs(1);

impl Conductor<'_> {
    pub(super) fn on_frame(&mut self, mut frame: Box<Frame>) {
        frame.reading = self.echo.screen(frame.reading, self.segmenter.floor());
        if self.echo.is_drowned_out() {
            frame.samples.fill(0.0);
        }
        let reading = frame.reading;
        self.tape.push(frame);
        if self.machine.is_idle() {
            self.tape.erase_before(reading.until - IDLE_TAPE);
        }
        let edge = self.segmenter.push(reading);
        self.on_edge(edge);
    }

    pub(super) fn on_input_stopped(&mut self) {
        let edge = self.segmenter.end();
        self.on_edge(edge);
    }

    fn on_edge(&mut self, edge: Option<Edge>) {
        let Some(edge) = edge else { return };
        self.inputs.push_back(match edge {
            Edge::Speech { since } => Input::Speech { since },
            Edge::Pause { since } => Input::Pause { since },
        });
    }

    pub(super) fn on_report(&mut self, report: Report) -> Result<(), PipelineError> {
        match report {
            Report::Heard { pass, began, result } => self.on_heard(pass, began, result)?,
            Report::Reply { attempt, at, part } => self.on_reply_part(attempt, at, part),
        }
        Ok(())
    }

    fn on_heard(
        &mut self,
        id: PassId,
        began: Instant,
        result: Result<Transcript, EngineError>,
    ) -> Result<(), PipelineError> {
        let Some(turn) = &mut self.turn else { return Ok(()) };
        let Some(hearing) = turn.hearing.take_if(|hearing| hearing.id == id) else { return Ok(()) };
        let attempt = turn.attempt.as_mut().filter(|attempt| Some(attempt.id) == hearing.attempt);
        match (result, &attempt) {
            (Ok(transcript), _) => turn.dictation.end_pass(&hearing.pass, transcript),
            (Err(error), Some(attempt)) => {
                self.out.emit(Event::error(turn.id, format!("speech to text failed: {error}")));
                // With no message, the reply is the fallback.
                self.inputs.push_back(Input::Words {
                    attempt: attempt.id,
                    unfinished: 0.0,
                    grew: false,
                });
                return Ok(());
            }
            (Err(error), None) => {
                tracing::debug!("a partial transcript failed: {error}");
                return Ok(());
            }
        }
        let mut words = turn.dictation.words();
        if turn.spoken_over.as_ref().is_some_and(|reply| riposte_turn::repeats(&words, reply)) {
            words.clear();
        }
        if let Some(attempt) = attempt {
            attempt.mark(Mark::SttBegan, began);
            attempt.mark(Mark::SttEnded, Instant::now());
            let letters = words.chars().filter(|c| c.is_alphanumeric()).count();
            let grew = letters > std::mem::replace(&mut turn.letters, letters);
            self.inputs.push_back(match words.is_empty() {
                true => Input::NoWords { attempt: attempt.id },
                false => Input::Words {
                    attempt: attempt.id,
                    unfinished: turn.dictation.unfinished(),
                    grew,
                },
            });
            attempt.message = words;
        } else if !words.is_empty() {
            let stable = riposte_text::stable_prefix(&turn.partial, &words);
            if self.settings.anticipate && !stable.is_empty() {
                self.out
                    .submit(Work::Anticipate { words: stable.to_owned() }, &self.working_ahead)?;
            }
            if words != turn.partial {
                self.out.emit(Event::partial(turn.id, words.clone()));
            }
            turn.partial = words;
        }
        Ok(())
    }

    fn on_reply_part(&mut self, id: AttemptId, at: Instant, part: Part) {
        let Some((turn, attempt)) = current(&mut self.turn, id) else { return };
        let released = attempt.reached(Mark::Released);
        match part {
            Part::Began => attempt.mark(Mark::LlmBegan, at),
            Part::FirstToken => attempt.mark(Mark::FirstToken, at),
            Part::Text(text) => {
                attempt.mark(Mark::FirstChunk, at);
                if attempt.audible {
                    self.out.emit(Event::reply_text(turn, text.clone()));
                }
                attempt.chunks.push(text);
            }
            Part::Audio(audio) if released => self.out.order(Order::More(audio)),
            Part::Audio(audio) => {
                attempt.mark(Mark::FirstAudio, at);
                attempt.held.extend(audio);
                self.inputs.push_back(Input::Ready { attempt: id });
            }
            Part::Trouble(cause) => {
                self.out.emit(Event::error(turn, format!("the reply failed: {cause}")))
            }
            Part::End if released => self.out.order(Order::Complete),
            Part::End if attempt.held.is_empty() => {
                self.inputs.push_back(Input::Failed { attempt: id })
            }
            Part::End => attempt.complete = true,
        }
    }

    pub(super) fn on_played(&mut self, played: Played) -> Result<(), PipelineError> {
        match played {
            Played::Started { attempt, at } => {
                self.echo.reply_started(at);
                let Some((turn, attempt)) = current(&mut self.turn, attempt) else { return Ok(()) };
                attempt.audible = true;
                self.out.notify(Notice::Event(at, Event::reply_started(turn, attempt.latency(at))));
                for text in &attempt.chunks {
                    self.out.emit(Event::reply_text(turn, text.clone()));
                }
            }
            Played::Finished { attempt, at, underruns } => {
                self.echo.reply_ended(at);
                let Some((turn, attempt)) = current(&mut self.turn, attempt) else { return Ok(()) };
                self.last_reply = attempt.chunks.join(" ");
                self.out.notify(Notice::Event(
                    at,
                    Event::reply_finished(turn, self.last_reply.clone(), underruns),
                ));
                self.inputs.push_back(Input::Finished { attempt: attempt.id });
            }
            Played::Failed(error) => return Err(error.into()),
        }
        Ok(())
    }
}

/// The attempt with this id and its turn, unless it is stale.
fn current(turn: &mut Option<Turn>, id: AttemptId) -> Option<(TurnId, &mut Attempt)> {
    let turn = turn.as_mut()?;
    Some((turn.id, turn.attempt.as_mut().filter(|attempt| attempt.id == id)?))
}
