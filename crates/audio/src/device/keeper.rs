//! Keeping a device open: watching its stream, and replacing it when it fails.
//!
//! The keeper never waits for a driver, and takes the time as an argument.

mod errands;
mod notes;
mod streaming;
mod watch;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant, SystemTime};

pub(super) use errands::Errands;
pub(super) use notes::Note;

use super::link::{Link, Live, Shared};
use super::stream::{Running, Stream};
use super::{Direction, Health};
use crate::AudioError;
use notes::Notes;
use streaming::{Held, Streaming};
use watch::Fault;

pub(super) const TICK: Duration = Duration::from_millis(100);
/// The waits between attempts double up to this, which bounds how long a device's return goes unseen.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// A stream that lasts this long ends the run of failures.
const PROVEN: Duration = Duration::from_secs(10);
/// An attempt to open is given up after this long.
const OPEN_TIMEOUT: Duration = Duration::from_secs(8);
/// How long opening waits for the last stream to close, as some devices take one at a time.
const HANDOVER: Duration = Duration::from_millis(250);
/// With this many threads stuck in a driver, no more are sent after them.
const MOST_ERRANDS: usize = 16;
/// A longer step of the wall clock means a suspend, which [`Instant`] leaves out.
const ASLEEP: Duration = Duration::from_secs(5);

pub(super) type Opened<Half> = Result<(Half, Running), AudioError>;
/// Opens the device. It may block.
pub(super) type Open<Half> = Arc<dyn Fn(&Health) -> Opened<Half> + Send + Sync>;

enum State<Half> {
    Unwanted,
    Waiting { until: Instant },
    Opening { since: Instant, result: Receiver<Result<(Half, Held), AudioError>> },
    Streaming(Box<Streaming>),
}

/// Why the last stream was replaced.
enum Parting {
    Superseded,
    Failed { fault: Fault, rate: u32 },
}

pub(super) struct Keeper<Half> {
    direction: Direction,
    open: Open<Half>,
    shared: Arc<Shared<Half>>,
    state: State<Half>,
    wish: u64,
    failures: u32,
    parting: Option<Parting>,
    stepped: SystemTime,
    notes: Notes,
}

impl<Half: Send + 'static> Keeper<Half> {
    /// Also returns the user's end, and a bell that rings when a step is due before the next tick.
    pub fn new(
        direction: Direction,
        open: Open<Half>,
        now: Instant,
    ) -> (Self, Link<Half>, Receiver<()>) {
        let (errands, bell) = Errands::new();
        let shared = Shared::new(errands);
        let keeper = Self {
            direction,
            open,
            shared: shared.clone(),
            state: State::Waiting { until: now },
            wish: 0,
            failures: 0,
            parting: None,
            stepped: SystemTime::now(),
            notes: Notes::default(),
        };
        (keeper, Link::new(shared), bell)
    }

    /// Makes the first attempt on this thread, and returns its failure instead of logging it.
    pub fn open_now(&mut self) -> Result<(), AudioError> {
        let (half, running) = (self.open)(&self.shared.health)?;
        self.install(half, Held::new(running, self.shared.errands.clone()), Instant::now());
        Ok(())
    }

    /// Goes on as a thread, until the link is dropped.
    pub fn run(mut self, bell: Receiver<()>) {
        self.shared.errands.clone().start(move || {
            while !self.shared.slot().ended {
                for note in self.step(Instant::now(), SystemTime::now()) {
                    match note {
                        Note::Warning(message) => tracing::warn!("{message}"),
                        Note::News(message) => tracing::info!("{message}"),
                    }
                }
                match self.state {
                    State::Unwanted => drop(bell.recv()),
                    _ => drop(bell.recv_timeout(TICK)),
                }
            }
        });
    }

    /// Does what is due, and returns what should be logged.
    pub fn step(&mut self, now: Instant, wall: SystemTime) -> Vec<Note> {
        let stepped = std::mem::replace(&mut self.stepped, wall);
        self.obey(now);
        if let Err(fault) = self.inspect(now, wall > stepped + ASLEEP) {
            self.lose(fault, now);
        }
        self.follow_default(now);
        self.attempt(now);
        self.notes.take()
    }

    fn obey(&mut self, now: Instant) {
        let slot = self.shared.slot();
        let (wish, wanted) = (slot.wish, slot.wanted);
        drop(slot);
        if std::mem::replace(&mut self.wish, wish) != wish {
            self.state = if wanted { State::Waiting { until: now } } else { State::Unwanted };
            self.failures = 0;
            self.shared.health.set_flowing(true);
        }
    }

    fn inspect(&mut self, now: Instant, slept: bool) -> Result<(), Fault> {
        let State::Streaming(streaming) = &mut self.state else { return Ok(()) };
        if slept {
            return Err(Fault::Slept);
        }
        streaming.check(now)?;
        let Stream { signs, name, .. } = streaming.stream();
        if signs.frames() > 0 {
            self.shared.health.set_flowing(true);
            self.notes.withdraw(|| format!("the {} {name} is working", self.direction));
        }
        if now - streaming.since >= PROVEN {
            self.failures = 0;
        }
        Ok(())
    }

    fn lose(&mut self, fault: Fault, now: Instant) {
        let State::Streaming(streaming) = &self.state else { return };
        let (Stream { signs, name, .. }, direction) = (streaming.stream(), self.direction);
        if fault != Fault::Slept {
            let message = format!(
                "the {direction} {name} stopped ({fault}) and is being reopened; if it stays \
                 away, check its cable and the sound server"
            );
            self.notes.warn(now, message);
        }
        self.parting = Some(Parting::Failed { fault, rate: signs.rate });
        self.shared.slot().expected = self.failures == 0;
        self.back_off(now);
    }

    fn back_off(&mut self, now: Instant) {
        let wait = TICK * ((1 << self.failures.min(8)) - 1);
        self.state = State::Waiting { until: now + wait.min(LONGEST_WAIT) };
        self.failures = self.failures.saturating_add(1);
        self.shared.health.set_flowing(false);
    }

    fn follow_default(&mut self, now: Instant) {
        let State::Streaming(streaming) = &mut self.state else { return };
        if !streaming.is_superseded(now) {
            return;
        }
        let mut slot = self.shared.slot();
        if !slot.in_use {
            // Under the lock, so that no reply begins on a stream that is about to close.
            streaming.stream().signs.abandon();
            slot.expected = true;
            drop(slot);
            (self.state, self.parting) = (State::Waiting { until: now }, Some(Parting::Superseded));
        }
    }

    fn attempt(&mut self, now: Instant) {
        let unanswered = AudioError::Unanswered(self.direction);
        let outcome = match &self.state {
            State::Waiting { until } if now >= *until => {
                if self.shared.errands.running() < MOST_ERRANDS {
                    self.state = State::Opening { since: now, result: self.start_opening() };
                    return;
                }
                Err(unanswered)
            }
            State::Opening { since, result } => match result.try_recv() {
                Err(TryRecvError::Empty) if now - *since < OPEN_TIMEOUT => return,
                result => result.unwrap_or(Err(unanswered)),
            },
            _ => return,
        };
        match outcome {
            Ok((half, held)) => self.install(half, held, now),
            Err(error) => {
                self.notes.warn(now, format!("{error}; Riposte keeps trying"));
                self.back_off(now);
                self.publish(None);
            }
        }
    }

    fn start_opening(&self) -> Receiver<Result<(Half, Held), AudioError>> {
        let Shared { errands, health, .. } = &*self.shared;
        let (open, others, health) = (self.open.clone(), errands.clone(), health.clone());
        errands.start(move || {
            // The keeper and this thread are the two that stay.
            others.wait_for(2, HANDOVER);
            open(&health).map(|(half, running)| (half, Held::new(running, others)))
        })
    }

    fn install(&mut self, half: Half, held: Held, now: Instant) {
        let Stream { signs, name, is_converted, .. } = &held.stream;
        let mut judges_pace = !is_converted;
        if let Some(parting) = self.parting.take() {
            self.shared.health.count_reopening();
            match parting {
                Parting::Superseded => {
                    self.notes.tell(format!("the {} is now {name}", self.direction));
                }
                // A driver that goes on misstating its rate is better than none.
                Parting::Failed { fault: Fault::Rate, rate } => judges_pace &= rate != signs.rate,
                Parting::Failed { .. } => {}
            }
        }
        self.publish(Some(Live { half, signs: signs.clone() }));
        self.state = State::Streaming(Box::new(Streaming::new(held, now, judges_pace)));
    }

    /// Gives the user the outcome of an attempt, unless they have changed their mind since.
    fn publish(&self, mut fresh: Option<Live<Half>>) {
        let mut slot = self.shared.slot();
        if slot.wish == self.wish {
            std::mem::swap(&mut slot.fresh, &mut fresh);
            slot.expected = false;
            self.shared.attempted.notify_all();
        }
    }
}

#[cfg(test)]
mod tests;
