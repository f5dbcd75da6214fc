//! Finds the turns in a client's audio, by the same rules as in the microphone's. Time here is the
//! audio's own, so a recording that is sent at once has the same turns as one sent live.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, TryRecvError};
use riposte_core::{AttemptId, Cancel, FRAME, LISTEN_RATE, VoiceDetector, WakeCheck, duration_of};
use riposte_text::stable_prefix;
use riposte_turn::{Action, Edge, Input, Machine, Mode, Segmenter};

use super::line::{Entry, Wire};
use super::recording::hearing_failed;
use super::words::Spoken;
use super::{Words, detector_failed};
use crate::Refusal;
use crate::attempt::Mark;
use crate::dictation::{Dictation, Pass};
use crate::job::{PassId, Report, Work};
use crate::listen::Frame;
use crate::tape::{IDLE_TAPE, Tape};

/// Where a client wants other than the configured turn-taking.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listening {
    /// The detector's score that starts speech in a quiet room.
    pub threshold: Option<f32>,
    /// The silence that ends a turn which is plainly finished, and that which ends any.
    pub silence: Option<(Duration, Duration)>,
    /// Whisper's code for the language spoken.
    pub language: Option<String>,
    /// No reply will be asked for, so the language model need not read along.
    pub words_only: bool,
}

/// Times count from the first sample pushed.
#[derive(Clone, Debug)]
pub enum Noticed {
    Started {
        at: Duration,
    },
    /// The speaker has paused. These words are the whole turn unless `Resumed` comes next, so
    /// starting their reply now hides its cost behind the silence.
    Guess(Words),
    Resumed,
    /// The words are those of a `Guess` just before, or empty after a noise.
    Ended {
        at: Duration,
        words: Result<Words, Refusal>,
    },
}

pub struct Ears {
    wire: Wire,
    language: Option<String>,
    anticipate: bool,
    min_silence: Duration,
    detector: Box<dyn VoiceDetector>,
    segmenter: Segmenter,
    machine: Machine,
    tape: Tape,
    unheard: VecDeque<f32>,
    /// The time of the first sample, and of the last that has been looked at.
    origin: Instant,
    now: Instant,
    /// When the latest audio really came.
    pushed: Instant,
    turn: Option<Turn>,
    inputs: VecDeque<Input>,
    noticed: VecDeque<Noticed>,
}

struct Turn {
    dictation: Dictation,
    partial: String,
    letters: usize,
    /// When its speech last ended, and the words up to there.
    until: Instant,
    words: Result<Words, Refusal>,
    /// The pass to start once the audio in hand has been looked at, which may make it needless.
    wanted: Option<Option<AttemptId>>,
    hearing: Option<Hearing>,
    /// The reports of a cancelled pass that may still have a place in the queue. The next waits
    /// for it, or a recording sent faster than the engines work would fill the queue by itself.
    superseded: Option<Receiver<Report>>,
    /// Cancels its jobs when it is over.
    cancel: Cancel,
}

struct Hearing {
    pass: Pass,
    /// The attempt that waits for it, if any.
    attempt: Option<AttemptId>,
    has_place: bool,
    /// By the real clock.
    speech_ended: Instant,
    queued: Instant,
    reports: Receiver<Report>,
    cancel: Cancel,
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Drop for Hearing {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

impl Ears {
    pub(super) fn new(wire: Wire, listening: Listening) -> Result<Self, Refusal> {
        let settings = wire.board.service().settings.clone();
        let usual = settings.for_engines(&wire.board.0.compute).turn;
        let (min_silence, max_silence) =
            listening.silence.unwrap_or((usual.min_silence, usual.max_silence));
        let turn = riposte_turn::Settings {
            mode: Mode::Open,
            min_silence,
            max_silence,
            first_silence: Duration::ZERO,
            resume_window: Duration::ZERO,
            working_after: None,
            forget_after: None,
            ..usual
        };
        // The pre-roll reaches back before the first sample.
        let origin = Instant::now() + IDLE_TAPE;
        Ok(Self {
            language: listening.language,
            anticipate: settings.anticipate && !listening.words_only,
            min_silence,
            detector: wire.board.detector()?,
            segmenter: Segmenter::new(listening.threshold.unwrap_or(settings.threshold)),
            machine: Machine::new(turn),
            tape: Tape::new(turn.max_turn + max_silence + IDLE_TAPE),
            unheard: VecDeque::new(),
            origin,
            now: origin,
            pushed: Instant::now(),
            turn: None,
            inputs: VecDeque::new(),
            noticed: VecDeque::new(),
            wire,
        })
    }

    /// Takes more mono audio at [`LISTEN_RATE`]. The caller keeps [`Ears::backlog`] bounded.
    pub fn push(&mut self, samples: &[f32]) {
        self.unheard.extend(samples);
        self.pushed = Instant::now();
    }

    /// The audio that has been pushed and not yet looked at.
    pub fn backlog(&self) -> Duration {
        duration_of(self.unheard.len(), LISTEN_RATE)
    }

    /// Whether a turn has started and not ended.
    pub fn is_hearing(&self) -> bool {
        self.turn.is_some()
    }

    /// The next thing noticed, without waiting for the engines. An error is the voice detector's.
    pub fn poll(&mut self) -> Result<Option<Noticed>, Refusal> {
        while self.noticed.is_empty() {
            if let Some(input) = self.inputs.pop_front().or_else(|| self.take_result()) {
                self.handle(self.now, input);
            } else if self.unheard.len() >= FRAME && !self.awaits_words() {
                self.take_frame()?;
            } else if !self.start_pass() && !self.tick() {
                break;
            }
        }
        Ok(self.noticed.pop_front())
    }

    /// Whether the turn could be over by now, depending on words that are not yet known.
    fn awaits_words(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| {
            let attempt = turn.wanted.or(turn.hearing.as_ref().map(|hearing| hearing.attempt));
            attempt.flatten().is_some() && self.now >= turn.until + self.min_silence
        })
    }

    /// Meets a deadline that falls in the last part of a frame. Gives whether there was one.
    fn tick(&mut self) -> bool {
        let now = self.now + self.backlog();
        let is_due =
            self.unheard.len() < FRAME && self.machine.deadline().is_some_and(|at| at <= now);
        if is_due {
            self.handle(now, Input::Tick);
        }
        is_due
    }

    fn take_frame(&mut self) -> Result<(), Refusal> {
        let samples = std::array::from_fn(|_| self.unheard.pop_front().unwrap_or_default());
        self.now += duration_of(FRAME, LISTEN_RATE);
        let frame =
            Frame::measure(samples, self.now, &mut *self.detector).map_err(detector_failed)?;
        let edge = self.segmenter.push(frame.reading);
        self.tape.push(frame);
        if self.machine.is_idle() {
            self.tape.erase_before(self.now - IDLE_TAPE);
        }
        self.inputs.push_back(match edge {
            Some(Edge::Speech { since }) => Input::Speech { since },
            Some(Edge::Pause { since }) => Input::Pause { since, fade: self.segmenter.fade() },
            None if self.segmenter.is_stirring() => Input::Stir,
            None => Input::Tick,
        });
        Ok(())
    }

    fn handle(&mut self, now: Instant, input: Input) {
        for action in self.machine.handle(now, input) {
            self.act(action);
        }
    }

    fn act(&mut self, action: Action) {
        match (action, &mut self.turn) {
            (Action::Open { since, after }, _) => {
                after.into_iter().for_each(|after| self.tape.erase_before(after));
                self.noticed.push_back(Noticed::Started { at: since - self.origin });
                self.turn = Some(Turn {
                    dictation: Dictation::new(since),
                    partial: String::new(),
                    letters: 0,
                    until: since,
                    words: Ok(Words::default()),
                    wanted: None,
                    hearing: None,
                    superseded: None,
                    cancel: Cancel::new(),
                });
            }
            (Action::Preview, Some(turn @ Turn { hearing: None, .. })) => turn.wanted = Some(None),
            (Action::Transcribe { attempt, until }, Some(turn)) => {
                (turn.until, turn.wanted) = (until, Some(Some(attempt)));
                if let Some(old) = turn.hearing.take().filter(|old| old.has_place) {
                    turn.superseded = Some(old.reports.clone());
                }
            }
            (Action::Respond { attempt, .. }, Some(Turn { words: Ok(words), .. })) => {
                self.noticed.push_back(Noticed::Guess(words.clone()));
                self.inputs.push_back(Input::Ready { attempt });
            }
            (Action::Resume { paused, since }, Some(turn)) => {
                turn.dictation.note_pause(paused, since);
                turn.wanted = None;
                turn.hearing.iter_mut().for_each(|hearing| hearing.attempt = None);
                let guess = std::mem::replace(&mut turn.words, Ok(Words::default()));
                if guess.is_ok_and(|guess| !guess.text.is_empty()) {
                    self.noticed.push_back(Noticed::Resumed);
                }
            }
            (Action::Play { attempt }, _) => {
                self.end_turn();
                self.inputs.push_back(Input::Finished { attempt });
            }
            (Action::Close { .. }, _) => self.end_turn(),
            _ => {}
        }
    }

    fn end_turn(&mut self) {
        if let Some(turn) = self.turn.take() {
            let (at, words) = (turn.until - self.origin, turn.words.clone());
            self.noticed.push_back(Noticed::Ended { at, words });
        }
    }

    /// Gives whether a pass was started.
    fn start_pass(&mut self) -> bool {
        let latest = self.now + self.backlog();
        let Some(turn) = &mut self.turn else { return false };
        turn.superseded.take_if(|reports| !matches!(reports.try_recv(), Err(TryRecvError::Empty)));
        let Some(attempt) = turn.wanted.take_if(|_| turn.superseded.is_none()) else {
            return false;
        };
        let until = if attempt.is_some() { turn.until } else { self.now };
        let (pass, audio, draft) = turn.dictation.begin_pass(&self.tape, until);
        let work = Work::Hear {
            pass: PassId(0),
            audio,
            draft,
            partial: attempt.is_none(),
            wake: WakeCheck::Skip,
            voiced: pass.voicing.sure,
            language: self.language.clone(),
        };
        let (entry, cancel) = (attempt.map_or(Entry::Aside, |_| Entry::New), Cancel::new());
        let (submitted, queued) = (self.wire.submit(work, entry, &cancel), Instant::now());
        // Audio that came in a burst was not spoken in the past.
        let speech_ended = self.pushed - (latest - until).min(self.min_silence);
        turn.hearing = Some(Hearing {
            reports: submitted.unwrap_or_else(refused),
            pass,
            attempt,
            has_place: attempt.is_some(),
            speech_ended,
            queued,
            cancel,
        });
        true
    }

    /// What to tell the machine of a pass that has ended.
    fn take_result(&mut self) -> Option<Input> {
        let turn = self.turn.as_mut()?;
        let result = match turn.hearing.as_ref()?.reports.try_recv() {
            Ok(Report::Heard { began, result, .. }) => {
                result.map(|heard| (began, heard)).map_err(|error| hearing_failed(&error))
            }
            Ok(Report::Refused(refusal)) => Err(refusal),
            Err(TryRecvError::Empty) => return None,
            Ok(Report::Reply { .. }) | Err(TryRecvError::Disconnected) => Err(Refusal::stopped()),
        };
        let hearing = turn.hearing.take()?;
        let began = result.map(|(began, transcript)| {
            turn.dictation.end_pass(&hearing.pass, transcript);
            began
        });
        let text = turn.dictation.words();
        let Some(attempt) = hearing.attempt else {
            let stable = stable_prefix(&turn.partial, &text);
            if self.anticipate && began.is_ok() && !stable.is_empty() {
                self.wire.tell(
                    Work::Anticipate { words: stable.to_owned(), brief: self.wire.brief().clone() },
                    &turn.cancel,
                );
            }
            turn.partial = text;
            return Some(Input::Tick);
        };
        std::mem::take(&mut turn.cancel).cancel();
        let letters = text.chars().filter(|c| c.is_alphanumeric()).count();
        let grew = letters > std::mem::replace(&mut turn.letters, letters);
        turn.words = began.map(|began| {
            let marks = [
                (Mark::SttQueued, hearing.queued),
                (Mark::SttBegan, began),
                (Mark::SttEnded, Instant::now()),
            ];
            let spoken = Some(Spoken { ended: hearing.speech_ended, marks });
            Words { text, language: turn.dictation.language().into(), spoken }
        });
        // After a refusal the speaker may go on, and the next pause tries again.
        Some(match &turn.words {
            Ok(words) if !words.text.is_empty() => {
                Input::Words { attempt, unfinished: turn.dictation.unfinished(), grew }
            }
            _ => Input::NoWords { attempt },
        })
    }
}

/// The reports of a job that was never queued.
fn refused(refusal: Refusal) -> Receiver<Report> {
    let (sender, reports) = crossbeam_channel::bounded(1);
    drop(sender.send(Report::Refused(refusal)));
    reports
}
