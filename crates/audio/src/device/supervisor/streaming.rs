//! A stream that the supervisor has opened.

use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use super::DriverThreads;
use super::watchdog::{StreamError, Watchdog};
use crate::device::stream::{Running, Stream};

/// How often the system is asked whether another device has taken this one's place.
const SURVEY_INTERVAL: Duration = Duration::from_secs(2);

/// A stream that is closed on another thread when it is dropped.
pub(super) struct OwnedStream {
    pub stream: Stream,
    handle: Option<Box<dyn Send>>,
    threads: DriverThreads,
}

impl OwnedStream {
    pub fn new(Running { stream, handle }: Running, threads: DriverThreads) -> Self {
        Self { stream, handle: Some(handle), threads }
    }
}

impl Drop for OwnedStream {
    fn drop(&mut self) {
        self.stream.status.abandon();
        let handle = self.handle.take();
        self.threads.start(move || drop(handle));
    }
}

pub(super) struct Streaming {
    held: OwnedStream,
    pub since: Instant,
    watchdog: Watchdog,
    surveyed: Instant,
    survey: Option<Receiver<bool>>,
    superseded: bool,
}

impl Streaming {
    pub fn new(held: OwnedStream, now: Instant, judges_pace: bool) -> Self {
        let watchdog = Watchdog::new(&held.stream.status, now, judges_pace);
        Self { held, since: now, watchdog, surveyed: now, survey: None, superseded: false }
    }

    pub fn stream(&self) -> &Stream {
        &self.held.stream
    }

    pub fn check(&mut self, now: Instant) -> Result<(), StreamError> {
        self.watchdog.check(&self.held.stream.status, now)
    }

    /// What the latest survey found. Starts the next when it is due.
    pub fn is_superseded(&mut self, now: Instant) -> bool {
        match self.survey.as_ref().map(Receiver::try_recv) {
            Some(Err(TryRecvError::Empty)) => {}
            Some(found) => {
                self.superseded = found == Ok(true);
                self.survey = None;
            }
            None if now - self.surveyed >= SURVEY_INTERVAL => {
                let is_superseded = self.held.stream.is_superseded.clone();
                self.survey = Some(self.held.threads.start(move || is_superseded()));
                self.surveyed = now;
            }
            None => {}
        }
        self.superseded
    }
}
