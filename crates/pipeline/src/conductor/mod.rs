//! The conductor thread: tells the turn-taking machine what happens, and does what it decides.

mod actions;
mod inputs;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, never, select_biased};
use riposte_core::{AttemptId, Cancel, ConversationId, Event, TurnId};
use riposte_turn::{EchoGuard, Input, Machine, Segmenter};

use crate::attempt::Attempt;
use crate::dictation::{Dictation, Pass};
use crate::job::{Job, PassId, Report, Work};
use crate::listen::Heard;
use crate::speak::{Order, Played};
use crate::tape::Tape;
use crate::{Engines, Notice, PipelineError, Settings};

/// The longest the conductor sleeps before it looks at the stop flag.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);
/// A turn spoken over a reply waits for that reply, so the tape outlasts a turn by this much.
const LONGEST_REPLY: Duration = Duration::from_secs(120);

pub(crate) struct Inboxes {
    pub(crate) frames: Receiver<Heard>,
    pub(crate) reports: Receiver<Report>,
    pub(crate) played: Receiver<Played>,
}

/// The turn that is open.
struct Turn {
    id: TurnId,
    opened: Instant,
    dictation: Dictation,
    /// The reply over which it began, which its words must not merely repeat.
    spoken_over: Option<String>,
    /// Its latest partial transcript.
    partial: String,
    /// The length of its words at the last pause.
    letters: usize,
    hearing: Option<Hearing>,
    attempt: Option<Attempt>,
}

/// A pass of speech to text under way. Dropping it cancels the pass.
struct Hearing {
    id: PassId,
    pass: Pass,
    /// The attempt that waits for it. It outlives one that is dropped, and serves as a partial.
    attempt: Option<AttemptId>,
    cancel: Cancel,
}

impl Drop for Hearing {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// Where the conductor's messages go.
struct Outboxes<'a> {
    conversation: ConversationId,
    engines: &'a Engines,
    reports: Sender<Report>,
    orders: Sender<Order>,
    notices: Sender<Notice>,
}

impl Outboxes<'_> {
    /// Whether the job was queued.
    fn submit(&self, work: Work, cancel: &Cancel) -> Result<bool, PipelineError> {
        let (conversation, cancel, reports) =
            (self.conversation, cancel.clone(), self.reports.clone());
        self.engines.submit(Job { conversation, cancel, reports, work })
    }

    fn order(&self, order: Order) {
        // A speaker that has gone says why on its own channel.
        drop(self.orders.send(order));
    }

    fn notify(&self, notice: Notice) {
        if self.notices.try_send(notice).is_err() {
            tracing::warn!("an event was dropped because its reader is not keeping up");
        }
    }

    fn emit(&self, event: Event) {
        self.notify(Notice::Event(Instant::now(), event));
    }
}

pub(crate) struct Conductor<'a> {
    settings: Settings,
    out: Outboxes<'a>,
    echo: EchoGuard,
    segmenter: Segmenter,
    machine: Machine,
    /// What the machine has yet to be told.
    inputs: VecDeque<Input>,
    tape: Tape,
    turn: Option<Turn>,
    /// When the previous turn's speech ended, and its reply.
    last_speech: Option<Instant>,
    last_reply: String,
    passes: u64,
    /// Cancels the language model's optional work when a reply is needed.
    working_ahead: Cancel,
}

impl<'a> Conductor<'a> {
    pub(crate) fn new(
        engines: &'a Engines,
        mut settings: Settings,
        reports: Sender<Report>,
        orders: Sender<Order>,
        notices: Sender<Notice>,
    ) -> Self {
        if !engines.cancels_promptly {
            settings.turn.speculate = false;
            settings.turn.preview_every = None;
        }
        Self {
            out: Outboxes {
                conversation: engines.new_conversation(),
                engines,
                reports,
                orders,
                notices,
            },
            echo: EchoGuard::new(settings.may_echo),
            segmenter: Segmenter::new(settings.threshold),
            machine: Machine::new(settings.turn),
            inputs: VecDeque::new(),
            tape: Tape::new(settings.turn.max_turn + LONGEST_REPLY),
            turn: None,
            last_speech: None,
            last_reply: String::new(),
            passes: 0,
            working_ahead: Cancel::new(),
            settings,
        }
    }

    pub(crate) fn run(mut self, inboxes: Inboxes, stop: &Cancel) -> Result<(), PipelineError> {
        self.out.submit(Work::Tidy, &self.working_ahead)?;
        self.out.emit(Event::Ready);
        let result = self.conduct(inboxes, stop);
        self.working_ahead.cancel();
        self.turn = None;
        result.and(self.out.submit(Work::Forget, &Cancel::new()).map(drop))
    }

    fn conduct(&mut self, inboxes: Inboxes, stop: &Cancel) -> Result<(), PipelineError> {
        let Inboxes { mut frames, reports, played } = inboxes;
        let mut input_open = true;
        while !stop.is_cancelled() && (input_open || !self.machine.is_idle()) {
            if self.out.engines.have_crashed() {
                return Err(PipelineError::Crashed("compute"));
            }
            let until_deadline =
                self.machine.deadline().map(|at| at.saturating_duration_since(Instant::now()));
            // Frames come before results, so that news of speech overtakes a reply about to be played.
            select_biased! {
                recv(played) -> played => self.on_played(played.map_err(|_| PipelineError::Crashed("speak"))?)?,
                recv(frames) -> heard => match heard.map_err(|_| PipelineError::Crashed("listen"))? {
                    Heard::Frame(frame) => self.on_frame(frame),
                    Heard::Stalled => self.on_input_stopped(),
                    Heard::Ended => {
                        self.on_input_stopped();
                        (frames, input_open) = (never(), false);
                    }
                    Heard::Failed(error) => return Err(error),
                },
                recv(reports) -> report => self.on_report(report.map_err(|_| PipelineError::Crashed("compute"))?)?,
                default(until_deadline.map_or(LONGEST_SLEEP, |wait| wait.min(LONGEST_SLEEP))) => {}
            }
            if self.inputs.is_empty() {
                self.inputs.push_back(Input::Tick);
            }
            while let Some(input) = self.inputs.pop_front() {
                for action in self.machine.handle(Instant::now(), input) {
                    self.act(action)?;
                }
            }
        }
        Ok(())
    }
}
