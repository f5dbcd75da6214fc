//! A stream in the keeper's care.

use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use super::Errands;
use super::watch::{Fault, Watch};
use crate::device::stream::{Running, Stream};

/// How often the system is asked whether another device has taken this one's place.
const SURVEY_INTERVAL: Duration = Duration::from_secs(2);

/// A stream that is closed on another thread when it is dropped.
pub(super) struct Held {
    pub stream: Stream,
    handle: Option<Box<dyn Send>>,
    errands: Errands,
}

impl Held {
    pub fn new(Running { stream, handle }: Running, errands: Errands) -> Self {
        Self { stream, handle: Some(handle), errands }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.stream.signs.abandon();
        let handle = self.handle.take();
        self.errands.start(move || drop(handle));
    }
}

pub(super) struct Streaming {
    held: Held,
    pub since: Instant,
    watch: Watch,
    surveyed: Instant,
    survey: Option<Receiver<bool>>,
    superseded: bool,
}

impl Streaming {
    pub fn new(held: Held, now: Instant, judges_pace: bool) -> Self {
        let watch = Watch::new(&held.stream.signs, now, judges_pace);
        Self { held, since: now, watch, surveyed: now, survey: None, superseded: false }
    }

    pub fn stream(&self) -> &Stream {
        &self.held.stream
    }

    pub fn check(&mut self, now: Instant) -> Result<(), Fault> {
        self.watch.check(&self.held.stream.signs, now)
    }

    /// What the latest survey found. Starts the next when it is due.
    pub fn is_superseded(&mut self, now: Instant) -> bool {
        match self.survey.as_ref().map(Receiver::try_recv) {
            Some(Err(TryRecvError::Empty)) => {}
            Some(found) => (self.superseded, self.survey) = (found == Ok(true), None),
            None if now - self.surveyed >= SURVEY_INTERVAL => {
                let is_superseded = self.held.stream.is_superseded.clone();
                self.survey = Some(self.held.errands.start(move || is_superseded()));
                self.surveyed = now;
            }
            None => {}
        }
        self.superseded
    }
}
