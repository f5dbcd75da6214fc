//! The open turn: has it transcribed, and its reply prepared.

use std::time::{Duration, Instant};

use riposte_core::{AttemptId, Cancel, Event, TurnId, WakeCheck};
use riposte_turn::{Input, Mode, Outcome};

use super::Conductor;
use crate::attempt::{Attempt, Mark};
use crate::dictation::{Dictation, POST_ROLL, PRE_ROLL, Pass};
use crate::job::{PassId, Work};
use crate::reply::Reply;
use crate::speak::Order;
use crate::{Notice, PipelineError, cue};

/// Longer than the quiet between two rings of a timer.
const AFTER_ANNOUNCEMENT: Duration = Duration::from_secs(6);

pub(super) struct Turn {
    /// Given once it is known to be meant for the assistant. Until then, it causes no event.
    pub(super) id: Option<TurnId>,
    /// When its speech began, and when it could first be worked on.
    pub(super) since: Instant,
    opened: Instant,
    pub(super) over_reply: bool,
    /// Something has just rung, so a bare "stop" needs no wake phrase.
    after_announcement: bool,
    pub(super) opening: Opening,
    pub(super) dictation: Dictation,
    /// Its latest partial transcript.
    pub(super) partial: String,
    /// The length of its words at the last pause.
    pub(super) letters: usize,
    pub(super) hearing: Option<Hearing>,
    pub(super) attempt: Option<Attempt>,
}

/// What a turn starts with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opening {
    Unknown,
    WakePhrase,
    NoWakePhrase,
}

/// A pass of speech to text under way. Dropping it cancels the pass.
pub(super) struct Hearing {
    pub(super) id: PassId,
    pub(super) pass: Pass,
    /// Without a wake phrase, the speech is not meant for the assistant.
    pub(super) needs_phrase: bool,
    /// The attempt that waits for it. It outlives one that is dropped, and serves as a partial.
    pub(super) attempt: Option<AttemptId>,
    cancel: Cancel,
}

impl Drop for Hearing {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Conductor<'_> {
    pub(super) fn open(&mut self, since: Instant, after: Option<Instant>) {
        if let Some(after) = after {
            self.tape.erase_before(after);
        }
        let last =
            self.last_answer.as_ref().filter(|(_, ended)| since < *ended + AFTER_ANNOUNCEMENT);
        let latest = self.answer.as_ref().or(last.map(|(answer, _)| answer));
        let after_announcement =
            latest.is_some_and(|answer| answer.attempt.request.message.is_empty());
        let wakes = matches!(self.settings.turn.mode, Mode::Wake { .. });
        // Speech that starts together with a reply is noticed late, once it stands out from the echo.
        let asked = self.answer.as_ref().map(|answer| answer.attempt.speech_ended);
        let first_sound = asked
            .filter(|&asked| since < asked + self.settings.turn.max_silence)
            .map_or(since, |asked| since.min(asked + PRE_ROLL + POST_ROLL));
        self.turn = Some(Turn {
            id: None,
            since,
            opened: Instant::now(),
            over_reply: self.answer.is_some(),
            after_announcement,
            opening: if wakes { Opening::Unknown } else { Opening::NoWakePhrase },
            dictation: Dictation::new(first_sound),
            partial: String::new(),
            letters: 0,
            hearing: None,
            attempt: None,
        });
    }

    pub(super) fn admit(&mut self, id: TurnId) {
        let Some(turn) = &mut self.turn else { return };
        turn.id = Some(id);
        self.out.notify(Notice::Event(turn.since, Event::speech_started(id)));
        self.out.order(Order::Prepare);
    }

    pub(super) fn preview(&mut self) -> Result<(), PipelineError> {
        let is_free = self.turn.as_ref().is_some_and(|turn| turn.hearing.is_none());
        if is_free { self.hear(Instant::now(), None) } else { Ok(()) }
    }

    pub(super) fn transcribe(
        &mut self,
        id: AttemptId,
        until: Instant,
    ) -> Result<(), PipelineError> {
        let Some(turn) = &mut self.turn else { return Ok(()) };
        std::mem::take(&mut self.working_ahead).cancel();
        let attempt = turn.attempt.insert(Attempt::new(id, until, self.out.engines.sample_rate()));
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
        let is_stranger =
            !self.machine.is_awake() || self.foreground.is_faint(pass.voicing.loudness);
        let needs_phrase = is_stranger && turn.id.is_none() && turn.opening != Opening::WakePhrase;
        let wake = match turn.opening {
            _ if needs_phrase && turn.after_announcement => WakeCheck::Optional,
            _ if needs_phrase => WakeCheck::Required,
            Opening::Unknown | Opening::WakePhrase if turn.dictation.is_whole() => {
                WakeCheck::Optional
            }
            _ => WakeCheck::Skip,
        };
        let (partial, voiced) = (attempt.is_none(), pass.voicing.sure);
        let language = self.intercom.language();
        let work = Work::Hear { pass: id, audio, draft, partial, wake, voiced, language };
        if self.out.submit(work, &cancel)? {
            turn.hearing = Some(Hearing { id, pass, needs_phrase, attempt, cancel });
        } else if let Some(attempt) = attempt {
            self.refuse(attempt);
        }
        Ok(())
    }

    pub(super) fn respond(&mut self, silence: Duration) -> Result<(), PipelineError> {
        let brief = self.brief();
        let Some(attempt) = self.turn.as_mut().and_then(|turn| turn.attempt.as_mut()) else {
            return Ok(());
        };
        attempt.silence = Some(silence);
        let (id, reply) = (attempt.id, Reply::new(attempt, brief, self.settings.first_words));
        if !self.out.submit(Work::Reply(Box::new(reply)), &attempt.cancel)? {
            self.refuse(id);
        }
        Ok(())
    }

    fn refuse(&mut self, attempt: AttemptId) {
        if let Some(Turn { id: Some(id), .. }) = self.turn {
            self.out.emit(Event::error(id, "the engines have too much work queued".into()));
        }
        self.inputs.push_back(Input::Failed { attempt });
    }

    pub(super) fn resume(&mut self, paused: Instant, since: Instant) {
        let Some(turn) = &mut self.turn else { return };
        turn.dictation.note_pause(paused, since);
        if let Some(attempt) = turn.attempt.take().filter(|_| turn.id.is_some()) {
            self.out.notify(Notice::Pause(attempt.pause(Some(Instant::now()))));
        }
    }

    pub(super) fn close(&mut self, outcome: Outcome) -> Result<(), PipelineError> {
        let Some(turn) = self.turn.take() else { return Ok(()) };
        match (outcome, turn.id) {
            (Outcome::Summoned, _) if self.settings.cue => {
                self.out.order(Order::Cue(cue::listening))
            }
            (Outcome::Dismissed, Some(id)) => {
                self.out.emit(Event::transcript(id, turn.dictation.words()));
                self.dismiss()?;
            }
            _ => {}
        }
        if let Some(id) = turn.id.filter(|_| outcome != Outcome::Failed) {
            self.out.emit(Event::ignored(id));
        }
        Ok(())
    }
}
