//! The conductor thread: tells the turn-taking machine what happens, and does what it decides.
//! Messages about work that has been dropped are recognised by their ids, and ignored.

mod floor;
mod frames;
mod shelf;
mod turn;
mod unasked;
mod words;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, never, select_biased};
use riposte_core::{Cancel, ConversationId, Event, ReplyOptions};
use riposte_turn::{Action, EchoGuard, Foreground, Input, Machine, Segmenter};

use crate::answer::Answer;
use crate::intercom::Command;
use crate::job::{Brief, Job, Report, Work};
use crate::listen::Heard;
use crate::speak::{Order, Played};
use crate::tape::Tape;
use crate::{Announcements, Engines, Intercom, Notice, PipelineError, Settings};
use turn::Turn;
use unasked::Unasked;

/// The longest the conductor sleeps before it looks at the stop flag.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);
/// A turn spoken over a reply may wait for that reply, so the tape outlasts a turn by this much.
const LONGEST_REPLY: Duration = Duration::from_secs(120);

pub(crate) struct Inboxes {
    pub(crate) frames: Receiver<Heard>,
    pub(crate) reports: Receiver<Report>,
    pub(crate) played: Receiver<Played>,
    pub(crate) button: Receiver<Input>,
    pub(crate) announcements: Announcements,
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
        self.engines.compute().submit(Job { conversation, cancel, reports, ticket: None, work })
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
    /// The settings to change to when no turn is under way.
    retuned: Option<Box<Settings>>,
    out: Outboxes<'a>,
    intercom: &'a Intercom,
    commands: Receiver<Command>,
    /// Of the latest frame, while they come.
    level: Option<f32>,
    echo: EchoGuard,
    foreground: Foreground,
    segmenter: Segmenter,
    machine: Machine,
    /// What the machine has yet to be told.
    inputs: VecDeque<Input>,
    tape: Tape,
    turn: Option<Turn>,
    /// The reply that has the floor, and the one before, with when that fell silent.
    answer: Option<Answer>,
    last_answer: Option<(Answer, Instant)>,
    unasked: Option<Unasked>,
    /// Slow replies that gave up the floor before their first sound, oldest first.
    shelf: Vec<Answer>,
    passes: u64,
    /// Cancels the language model's optional work when a reply is needed.
    working_ahead: Cancel,
}

impl<'a> Conductor<'a> {
    pub(crate) fn new(
        engines: &'a Engines,
        intercom: &'a Intercom,
        settings: &Settings,
        reports: Sender<Report>,
        orders: Sender<Order>,
        notices: Sender<Notice>,
    ) -> Self {
        let settings = settings.for_engines(engines.compute());
        Self {
            out: Outboxes {
                conversation: engines.compute().new_conversation(),
                engines,
                reports,
                orders,
                notices,
            },
            retuned: None,
            intercom,
            commands: intercom.commands(),
            level: None,
            echo: EchoGuard::new(settings.echo),
            foreground: Foreground::new(settings.faint_below),
            segmenter: Segmenter::new(settings.threshold),
            machine: Machine::new(settings.turn),
            inputs: VecDeque::new(),
            tape: Tape::new(settings.turn.max_turn + LONGEST_REPLY),
            turn: None,
            answer: None,
            last_answer: None,
            unasked: None,
            shelf: Vec::new(),
            passes: 0,
            working_ahead: Cancel::new(),
            settings,
        }
    }

    pub(crate) fn run(mut self, inboxes: Inboxes, stop: &Cancel) -> Result<(), PipelineError> {
        self.out.submit(Work::Tidy(self.brief()), &self.working_ahead)?;
        // Whoever hears that it is ready may ask how it stands, before its first step.
        self.publish_status();
        self.out.emit(Event::Ready);
        let result = self.conduct(inboxes, stop);
        self.working_ahead.cancel();
        self.intercom.drop_errands();
        (self.turn, self.answer, self.shelf) = (None, None, Vec::new());
        result.and(self.out.submit(Work::Forget, &Cancel::new()).map(drop))
    }

    fn conduct(&mut self, inboxes: Inboxes, stop: &Cancel) -> Result<(), PipelineError> {
        let Inboxes { mut frames, reports, played, button, announcements } = inboxes;
        let (mut input_open, commands) = (true, self.commands.clone());
        while !stop.is_cancelled()
            && (input_open || !self.machine.is_idle() || !self.shelf.is_empty())
        {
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
                    Heard::Muted(muted) => {
                        self.on_input_stopped();
                        self.out.emit(if muted { Event::Muted } else { Event::Unmuted });
                    }
                    Heard::Ended => {
                        self.on_input_stopped();
                        (frames, input_open) = (never(), false);
                    }
                    Heard::Failed(error) => return Err(error),
                },
                recv(button) -> movement => movement.into_iter().for_each(|movement| self.on_button(movement)),
                recv(commands) -> command => command.into_iter().try_for_each(|command| self.on_command(command))?,
                recv(reports) -> report => self.on_report(report.map_err(|_| PipelineError::Crashed("compute"))?)?,
                default(until_deadline.map_or(LONGEST_SLEEP, |wait| wait.min(LONGEST_SLEEP))) => {}
            }
            if self.inputs.is_empty() {
                let input = self.look_around(&announcements);
                self.inputs.push_back(input);
            }
            while let Some(input) = self.inputs.pop_front() {
                self.tell_machine(input)?;
            }
            self.publish_status();
        }
        Ok(())
    }

    fn tell_machine(&mut self, input: Input) -> Result<(), PipelineError> {
        let actions = self.machine.handle(Instant::now(), input);
        actions.into_iter().try_for_each(|action| self.act(action))
    }

    fn brief(&self) -> Brief {
        let terms = ReplyOptions { language: self.intercom.language(), ..ReplyOptions::default() };
        Brief { terms: Arc::new(terms), history: None }
    }

    fn on_button(&mut self, movement: Input) {
        if movement == Input::Press {
            self.out.emit(Event::woke(None));
            self.out.notify(Notice::Dismissed);
            self.out.order(Order::Prepare);
            self.foreground.forget_caller();
        }
        self.inputs.push_back(movement);
    }

    fn on_report(&mut self, report: Report) -> Result<(), PipelineError> {
        match report {
            Report::Heard { pass, began, result } => self.on_heard(pass, began, result)?,
            Report::Reply { attempt, at, part } => self.on_reply_part(attempt, at, part),
            Report::Refused(_) => {}
        }
        Ok(())
    }

    fn act(&mut self, action: Action) -> Result<(), PipelineError> {
        tracing::trace!(?action);
        match action {
            Action::Open { since, after } => self.open(since, after),
            Action::Admit { turn } => self.admit(turn),
            Action::Preview => self.preview()?,
            Action::Transcribe { attempt, until } => self.transcribe(attempt, until)?,
            Action::Respond { silence, .. } => self.respond(silence)?,
            Action::Resume { paused, since } => self.resume(paused, since),
            Action::Play { .. } => self.play(),
            Action::Close { outcome } => self.close(outcome)?,
            Action::Announce { turn, attempt } => self.take_floor(turn, attempt)?,
            Action::Revive { attempt } => self.revive(attempt)?,
            Action::Working => self.say_working(),
            Action::Hush => self.hush(),
            Action::Continue => self.go_on(),
            Action::Rejoin => self.rejoin(),
            Action::Yield => self.yield_floor()?,
            Action::Sleep => {
                self.foreground.forget_caller();
                self.out.emit(Event::Slept);
            }
            Action::Forget => self.forget()?,
        }
        Ok(())
    }

    fn forget(&mut self) -> Result<(), PipelineError> {
        self.last_answer = None;
        self.amend_history(Work::Forget)
    }

    /// Changes the history, and has the language model read it again while there is time.
    fn amend_history(&mut self, change: Work) -> Result<(), PipelineError> {
        if !self.out.submit(change, &Cancel::new())? {
            tracing::warn!(
                "the history is out of date because the engines have too much work queued"
            );
        }
        self.out.submit(Work::Tidy(self.brief()), &self.working_ahead).map(drop)
    }
}
