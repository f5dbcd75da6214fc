//! Carries out what the machine decides.

use std::time::{Duration, Instant};

use riposte_core::{AttemptId, Cancel, Event, TurnId};
use riposte_turn::{Action, Input, Outcome};

use super::{Conductor, Hearing, Turn};
use crate::attempt::{Attempt, Mark};
use crate::dictation::Dictation;
use crate::job::{PassId, Work};
use crate::reply::Reply;
use crate::speak::Order;
use crate::{Notice, PipelineError};

impl Conductor<'_> {
    pub(super) fn act(&mut self, action: Action) -> Result<(), PipelineError> {
        tracing::trace!(?action);
        match action {
            Action::Open { turn, since } => self.open(turn, since),
            Action::Preview if self.turn.as_ref().is_some_and(|turn| turn.hearing.is_some()) => {}
            Action::Preview => self.hear(Instant::now(), None)?,
            Action::Transcribe { attempt, until } => self.transcribe(attempt, until)?,
            Action::Respond { silence, .. } => self.respond(silence)?,
            Action::Resume { paused, since } => self.resume(paused, since),
            Action::Play { .. } => self.play(),
            Action::Close { outcome } => self.close(outcome)?,
        }
        Ok(())
    }

    fn open(&mut self, id: TurnId, since: Instant) {
        self.out.notify(Notice::Event(since, Event::speech_started(id)));
        // The pre-roll must not repeat the last turn's end, unless the cap cut a word in two there.
        if let Some(ended) = self.last_speech.filter(|&ended| ended < since) {
            self.tape.erase_before(ended);
        }
        self.turn = Some(Turn {
            id,
            opened: Instant::now(),
            dictation: Dictation::new(since),
            spoken_over: self.echo.could_start_as_echo(since).then(|| self.last_reply.clone()),
            partial: String::new(),
            letters: 0,
            hearing: None,
            attempt: None,
        });
    }

    fn transcribe(&mut self, id: AttemptId, until: Instant) -> Result<(), PipelineError> {
        let Some(turn) = &mut self.turn else { return Ok(()) };
        std::mem::take(&mut self.working_ahead).cancel();
        let attempt = turn.attempt.insert(Attempt::new(id, until));
        attempt.mark(Mark::Open, turn.opened);
        attempt.mark(Mark::SttQueued, Instant::now());
        self.hear(until, Some(id))
    }

    /// Starts a pass of speech to text, in place of any under way.
    fn hear(&mut self, until: Instant, attempt: Option<AttemptId>) -> Result<(), PipelineError> {
        let Some(turn) = &mut self.turn else { return Ok(()) };
        turn.hearing = None;
        self.passes += 1;
        let (id, cancel) = (PassId(self.passes), Cancel::new());
        let (pass, audio, draft) = turn.dictation.begin_pass(&self.tape, until);
        if self
            .out
            .submit(Work::Hear { pass: id, audio, draft, partial: attempt.is_none() }, &cancel)?
        {
            turn.hearing = Some(Hearing { id, pass, attempt, cancel });
        } else if let Some(attempt) = attempt {
            self.refuse(attempt);
        }
        Ok(())
    }

    fn respond(&mut self, silence: Duration) -> Result<(), PipelineError> {
        let Some(attempt) = self.turn.as_mut().and_then(|turn| turn.attempt.as_mut()) else {
            return Ok(());
        };
        attempt.silence = Some(silence);
        let reply = Reply::new(
            attempt.id,
            attempt.message.clone(),
            &self.settings.reply,
            attempt.playhead.clone(),
        );
        if !self.out.submit(Work::Reply(Box::new(reply)), &attempt.cancel)? {
            let attempt = attempt.id;
            self.refuse(attempt);
        }
        Ok(())
    }

    fn refuse(&mut self, attempt: AttemptId) {
        if let Some(turn) = &self.turn {
            self.out.emit(Event::error(turn.id, "the engines have too much work queued".into()));
        }
        self.inputs.push_back(Input::Failed { attempt });
    }

    fn resume(&mut self, paused: Instant, since: Instant) {
        let Some(turn) = &mut self.turn else { return };
        turn.dictation.note_pause(paused, since);
        let Some(attempt) = turn.attempt.take() else { return };
        self.out.notify(Notice::Pause(attempt.pause(Some(Instant::now()))));
        if attempt.reached(Mark::Released) {
            self.out.order(Order::Stop);
            self.out.emit(Event::cut_off(turn.id));
        }
    }

    fn play(&mut self) {
        let Some(Turn { id, attempt: Some(attempt), .. }) = &mut self.turn else { return };
        attempt.mark(Mark::Released, Instant::now());
        let (audio, playhead) = (std::mem::take(&mut attempt.held), attempt.playhead.clone());
        self.out.order(Order::Play { attempt: attempt.id, audio, playhead });
        if attempt.complete {
            self.out.order(Order::Complete);
        }
        if !attempt.message.is_empty() {
            self.out.emit(Event::transcript(*id, attempt.message.clone()));
        }
        self.echo.note_turn(attempt.speech_ended);
    }

    fn close(&mut self, outcome: Outcome) -> Result<(), PipelineError> {
        let Some(Turn { id, attempt: Some(attempt), .. }) = self.turn.take() else { return Ok(()) };
        self.last_speech = Some(attempt.speech_ended);
        match outcome {
            Outcome::Answered if attempt.message.is_empty() => {}
            Outcome::Answered => {
                self.out.notify(Notice::Pause(attempt.pause(None)));
                let commit = Work::Commit {
                    message: attempt.message.clone(),
                    reply: self.last_reply.clone(),
                };
                if !self.out.submit(commit, &Cancel::new())? {
                    tracing::warn!(
                        "a turn was left out of the history because the engines have too much work queued"
                    );
                }
                self.out.submit(Work::Tidy, &self.working_ahead)?;
            }
            Outcome::Wordless => {
                self.echo.note_turn(attempt.speech_ended);
                self.out.emit(Event::ignored(id));
            }
            Outcome::Failed => tracing::debug!(turn = id.0, "no reply could be made"),
        }
        Ok(())
    }
}
