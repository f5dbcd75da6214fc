//! Judges each transcript of the open turn: whose words they are, and what they ask for.

use std::time::{Duration, Instant};

use riposte_core::{AttemptId, EngineError, Event, Request, Transcript};
use riposte_text::{Gist, gist, stable_prefix};
use riposte_turn::{Input, Mode};

use super::Conductor;
use super::turn::{Hearing, Opening, Turn};
use crate::PipelineError;
use crate::answer::Answer;
use crate::attempt::Mark;
use crate::job::{PassId, Work};
use crate::speak::Order;

/// With an open microphone, a "stop" this soon after a reply was meant for it.
const LATE_STOP: Duration = Duration::from_secs(3);
/// Over a reply, a word or two with a lower mean log-probability are a misheard murmur or "stop".
const UNSURE: f32 = -0.7;

impl Conductor<'_> {
    pub(super) fn on_heard(
        &mut self,
        id: PassId,
        began: Instant,
        result: Result<Transcript, EngineError>,
    ) -> Result<(), PipelineError> {
        let Some(mut turn) = self.turn.take() else { return Ok(()) };
        let outcome = match turn.hearing.take_if(|hearing| hearing.id == id) {
            Some(hearing) => self.judge(&mut turn, &hearing, began, result),
            None => Ok(()),
        };
        self.turn = Some(turn);
        outcome
    }

    fn judge(
        &mut self,
        turn: &mut Turn,
        hearing: &Hearing,
        began: Instant,
        result: Result<Transcript, EngineError>,
    ) -> Result<(), PipelineError> {
        let live = turn.attempt.as_ref().map(|attempt| attempt.id);
        let attempt = live.filter(|_| live == hearing.attempt);
        let transcript = match result {
            Ok(transcript) => transcript,
            Err(error) => {
                self.on_failure(turn, attempt, &error);
                return Ok(());
            }
        };
        let until = hearing.pass.until;
        let said = self.latest_reply_words(until.saturating_duration_since(turn.since));
        if !self.is_addressed(turn, hearing, &transcript, &said) {
            self.inputs.push_back(Input::Unaddressed { until });
            return Ok(());
        }
        let unsure = transcript.mean_logprob < UNSURE;
        turn.dictation.end_pass(&hearing.pass, transcript);
        let mut words = turn.dictation.words();
        if self.echo.is_echo(&words, until, &said) {
            words.clear();
        }
        let Some(current) = turn.attempt.as_mut().filter(|_| attempt.is_some()) else {
            return self.on_partial(turn, words);
        };
        current.mark(Mark::SttBegan, began);
        current.mark(Mark::SttEnded, Instant::now());
        let attempt = current.id;
        let letters = words.chars().filter(|c| c.is_alphanumeric()).count();
        let grew = letters > std::mem::replace(&mut turn.letters, letters);
        // "Yeah" over a question is its answer.
        let may_murmur = turn.over_reply && turn.id.is_none() && !said.ends_with(['?', '？']);
        self.inputs.push_back(match gist(&words) {
            _ if words.is_empty() => Input::NoWords { attempt },
            Gist::Murmur if may_murmur => Input::NoWords { attempt },
            Gist::Request if may_murmur && unsure && self.is_stray(&words, turn.since) => {
                Input::NoWords { attempt }
            }
            Gist::Dismissal if turn.over_reply || self.may_dismiss(turn.since) => {
                Input::Dismissal { attempt }
            }
            _ => Input::Words { attempt, unfinished: turn.dictation.unfinished(), grew },
        });
        current.request = Request {
            message: words,
            language: turn.dictation.language().into(),
            is_from_visitor: false,
            is_unaddressed: false,
        };
        Ok(())
    }

    /// Takes note of any wake phrase, and says whether the turn has one if it needs one.
    fn is_addressed(
        &mut self,
        turn: &mut Turn,
        hearing: &Hearing,
        transcript: &Transcript,
        said: &str,
    ) -> bool {
        let (until, loudness) = (hearing.pass.until, hearing.pass.voicing.loudness);
        let (wake, said) = (transcript.wake.as_ref(), said.trim_end_matches(['?', '？']));
        match (wake.filter(|wake| !self.echo.is_echo(&wake.phrase, until, said)), turn.opening) {
            (_, Opening::WakePhrase) => {}
            (Some(wake), _) => {
                turn.opening = Opening::WakePhrase;
                self.foreground.called(loudness, turn.since);
                self.out.emit(Event::woke(Some(wake.phrase.clone())));
                self.out.order(Order::Prepare);
                self.inputs.push_back(Input::Woke);
            }
            // There are words here only just after an announcement.
            (None, _) if hearing.needs_phrase && gist(&transcript.text) == Gist::Dismissal => {}
            (None, _) if hearing.needs_phrase => {
                self.foreground.note_talk(loudness);
                return false;
            }
            (None, _) => {
                if let Mode::Wake { span, .. } = self.settings.turn.mode
                    && until >= turn.since + span
                {
                    turn.opening = Opening::NoWakePhrase;
                }
            }
        }
        true
    }

    fn on_partial(&mut self, turn: &mut Turn, words: String) -> Result<(), PipelineError> {
        let stable = stable_prefix(&turn.partial, &words);
        match turn.id {
            _ if words.is_empty() => return Ok(()),
            // One pass over a cough can give any word, but two seldom give the same.
            None if gist(stable) == Gist::Request => self.inputs.push_back(Input::Requesting),
            None => {}
            Some(id) => {
                if self.settings.anticipate && !stable.is_empty() {
                    let work = Work::Anticipate { words: stable.to_owned(), brief: self.brief() };
                    self.out.submit(work, &self.working_ahead)?;
                }
                if words != turn.partial {
                    self.out.emit(Event::partial(id, words.clone()));
                }
            }
        }
        turn.partial = words;
        Ok(())
    }

    fn on_failure(&mut self, turn: &Turn, attempt: Option<AttemptId>, error: &EngineError) {
        match (attempt, turn.id) {
            (Some(attempt), Some(id)) => {
                self.out.emit(Event::error(id, format!("speech to text failed: {error}")));
                // With no message, the reply is the fallback.
                self.inputs.push_back(Input::Words { attempt, unfinished: 0.0, grew: false });
            }
            (Some(attempt), None) => {
                tracing::error!("speech to text failed: {error}");
                self.inputs.push_back(Input::Failed { attempt });
            }
            (None, _) => tracing::debug!("a partial transcript failed: {error}"),
        }
    }

    /// What the assistant said just before and during `speech`.
    fn latest_reply_words(&self, speech: Duration) -> String {
        let last = self.last_answer.as_ref().map(|(answer, _)| answer);
        self.answer.as_ref().or(last).map(|answer| answer.latest_words(speech)).unwrap_or_default()
    }

    /// Whether `words` are too few to be a request, and too late to be the rest of one.
    fn is_stray(&self, words: &str, since: Instant) -> bool {
        let due = |Answer { attempt, .. }: &Answer| {
            attempt.speech_ended + attempt.silence.unwrap_or_default()
        };
        let due = self.answer.as_ref().map(due);
        words.is_ascii()
            && words.split_whitespace().count() <= 2
            && due.is_some_and(|due| since > due + self.settings.turn.resume_window)
    }

    /// Whether "never mind" has anything to refer to.
    fn may_dismiss(&self, since: Instant) -> bool {
        self.settings.turn.mode != Mode::Open
            || !self.shelf.is_empty()
            || self.last_answer.as_ref().is_some_and(|&(_, ended)| since < ended + LATE_STOP)
    }
}
