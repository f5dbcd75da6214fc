//! Keeps a device open: watches its stream, and replaces it when it fails.
//!
//! The supervisor never waits for a driver, and takes the time as an argument.

mod log;
mod streaming;
mod threads;
mod watchdog;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant, SystemTime};

pub(super) use log::LogEntry;
pub(super) use threads::DriverThreads;

use super::handle::{ActiveStream, DeviceHandle, Shared};
use super::stream::{Running, Stream};
use super::{Direction, Health};
use crate::AudioError;
use log::ThrottledLog;
use streaming::{OwnedStream, Streaming};
use watchdog::StreamError;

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
const MOST_THREADS: usize = 16;
/// A longer step of the wall clock means a suspend, which [`Instant`] leaves out.
const ASLEEP: Duration = Duration::from_secs(5);

pub(super) type Opened<Half> = Result<(Half, Running), AudioError>;
/// Opens the device. It may block.
pub(super) type Open<Half> = Arc<dyn Fn(&Health) -> Opened<Half> + Send + Sync>;

enum State<Half> {
    Unwanted,
    Waiting { until: Instant },
    Opening { since: Instant, result: Receiver<Result<(Half, OwnedStream), AudioError>> },
    Streaming(Box<Streaming>),
}

/// Why the last stream was replaced.
enum ReopenReason {
    Superseded,
    Failed { error: StreamError, rate: u32 },
}

pub(super) struct Supervisor<Half> {
    direction: Direction,
    open: Open<Half>,
    shared: Arc<Shared<Half>>,
    state: State<Half>,
    generation: u64,
    failures: u32,
    reopen_reason: Option<ReopenReason>,
    stepped: SystemTime,
    log: ThrottledLog,
}

impl<Half: Send + 'static> Supervisor<Half> {
    /// Also returns the handle, and a channel that wakes it when a step is due before the next tick.
    pub fn new(
        direction: Direction,
        open: Open<Half>,
        now: Instant,
    ) -> (Self, DeviceHandle<Half>, Receiver<()>) {
        let (threads, woken) = DriverThreads::new();
        let shared = Shared::new(threads);
        let supervisor = Self {
            direction,
            open,
            shared: shared.clone(),
            state: State::Waiting { until: now },
            generation: 0,
            failures: 0,
            reopen_reason: None,
            stepped: SystemTime::now(),
            log: ThrottledLog::default(),
        };
        (supervisor, DeviceHandle::new(shared), woken)
    }

    /// Makes the first attempt on this thread, and returns its failure instead of logging it.
    pub fn open_now(&mut self) -> Result<(), AudioError> {
        let (half, running) = (self.open)(&self.shared.health)?;
        self.install(half, OwnedStream::new(running, self.shared.threads.clone()), Instant::now());
        Ok(())
    }

    /// Goes on as a thread, until the handle is dropped.
    pub fn run(mut self, woken: Receiver<()>) {
        self.shared.threads.clone().start(move || {
            while !self.shared.slot().ended {
                for entry in self.step(Instant::now(), SystemTime::now()) {
                    match entry {
                        LogEntry::Warning(message) => tracing::warn!("{message}"),
                        LogEntry::Info(message) => tracing::info!("{message}"),
                    }
                }
                match self.state {
                    State::Unwanted => drop(woken.recv()),
                    _ => drop(woken.recv_timeout(TICK)),
                }
            }
        });
    }

    /// Does what is due, and returns what should be logged.
    pub fn step(&mut self, now: Instant, wall: SystemTime) -> Vec<LogEntry> {
        let stepped = std::mem::replace(&mut self.stepped, wall);
        self.apply_request(now);
        if let Err(error) = self.inspect(now, wall > stepped + ASLEEP) {
            self.lose(error, now);
        }
        self.follow_default(now);
        self.attempt(now);
        self.log.take()
    }

    fn apply_request(&mut self, now: Instant) {
        let slot = self.shared.slot();
        let generation = slot.generation;
        let wanted = slot.wanted;
        drop(slot);
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.state = if wanted { State::Waiting { until: now } } else { State::Unwanted };
            self.failures = 0;
            self.shared.health.set_flowing(true);
        }
    }

    fn inspect(&mut self, now: Instant, slept: bool) -> Result<(), StreamError> {
        let State::Streaming(streaming) = &mut self.state else { return Ok(()) };
        if slept {
            return Err(StreamError::Slept);
        }
        streaming.check(now)?;
        let Stream { status, name, .. } = streaming.stream();
        if status.frames() > 0 {
            self.shared.health.set_flowing(true);
            self.log.resolve(|| format!("the {} {name} is working", self.direction));
        }
        if now - streaming.since >= PROVEN {
            self.failures = 0;
        }
        Ok(())
    }

    fn lose(&mut self, error: StreamError, now: Instant) {
        let State::Streaming(streaming) = &self.state else { return };
        let Stream { status, name, .. } = streaming.stream();
        let direction = self.direction;
        if error != StreamError::Slept {
            let message = format!(
                "the {direction} {name} stopped ({error}) and is being reopened; if it stays \
                 away, check its cable and the sound server"
            );
            self.log.warn(now, message);
        }
        self.reopen_reason = Some(ReopenReason::Failed { error, rate: status.rate });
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
            streaming.stream().status.abandon();
            slot.expected = true;
            drop(slot);
            self.state = State::Waiting { until: now };
            self.reopen_reason = Some(ReopenReason::Superseded);
        }
    }

    fn attempt(&mut self, now: Instant) {
        let unanswered = AudioError::Unanswered(self.direction);
        let outcome = match &self.state {
            State::Waiting { until } if now >= *until => {
                if self.shared.threads.running() < MOST_THREADS {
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
                self.log.warn(now, format!("{error}; Riposte keeps trying"));
                self.back_off(now);
                self.publish(None);
            }
        }
    }

    fn start_opening(&self) -> Receiver<Result<(Half, OwnedStream), AudioError>> {
        let Shared { threads, health, .. } = &*self.shared;
        let open = self.open.clone();
        let others = threads.clone();
        let health = health.clone();
        threads.start(move || {
            // The supervisor and this thread are the two that stay.
            others.wait_for(2, HANDOVER);
            open(&health).map(|(half, running)| (half, OwnedStream::new(running, others)))
        })
    }

    fn install(&mut self, half: Half, held: OwnedStream, now: Instant) {
        let Stream { status, name, is_converted, .. } = &held.stream;
        let mut judges_pace = !is_converted;
        if let Some(reopen_reason) = self.reopen_reason.take() {
            self.shared.health.count_reopening();
            match reopen_reason {
                ReopenReason::Superseded => {
                    self.log.info(format!("the {} is now {name}", self.direction));
                }
                // A driver that goes on misstating its rate is better than none.
                ReopenReason::Failed { error: StreamError::Rate, rate } => {
                    judges_pace &= rate != status.rate
                }
                ReopenReason::Failed { .. } => {}
            }
        }
        self.publish(Some(ActiveStream { half, status: status.clone() }));
        self.state = State::Streaming(Box::new(Streaming::new(held, now, judges_pace)));
    }

    /// Gives the user the outcome of an attempt, unless they have changed their mind since.
    fn publish(&self, mut fresh: Option<ActiveStream<Half>>) {
        let mut slot = self.shared.slot();
        if slot.generation == self.generation {
            std::mem::swap(&mut slot.fresh, &mut fresh);
            slot.expected = false;
            self.shared.attempted.notify_all();
        }
    }
}

#[cfg(test)]
mod tests;
