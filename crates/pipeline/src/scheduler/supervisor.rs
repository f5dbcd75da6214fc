//! Keeps a stage's panic from ending the compute thread, and says when to load the stages afresh.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use riposte_core::EngineError;

use super::load::LoadCounters;

/// One failure may be the request's fault. This many within a minute are the stage's.
const FAILURES: usize = 3;
const FAILURE_MEMORY: Duration = Duration::from_secs(60);
/// The wait between restarts doubles from the first to the second, and starts again after a calm.
const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const CALM: Duration = Duration::from_secs(1800);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Incident {
    Panic,
    /// For the device's own user. A client could cause these at will.
    Failure,
}

/// Makes calls into the stages for one job.
#[derive(Clone, Copy)]
pub(crate) struct PanicGuard<'a> {
    /// When it is full, a restart is due anyway.
    pub(crate) incidents: &'a Sender<Incident>,
    pub(crate) is_local: bool,
}

impl PanicGuard<'_> {
    /// A stage that has panicked may be in any state, and serves on only until it is replaced.
    pub(crate) fn call<T>(
        self,
        stage: impl FnOnce() -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let Ok(result) = catch_unwind(AssertUnwindSafe(stage)) else {
            _ = self.incidents.try_send(Incident::Panic);
            return Err(crashed());
        };
        if self.is_local && matches!(result, Err(EngineError::Failed(_))) {
            _ = self.incidents.try_send(Incident::Failure);
        }
        result
    }
}

fn crashed() -> EngineError {
    EngineError::failed("a stage crashed; this is a bug in Riposte")
}

/// Watches what goes wrong on the compute thread.
pub struct Supervisor {
    pub(crate) reported: Receiver<Incident>,
    pub(crate) counters: Arc<LoadCounters>,
}

impl Supervisor {
    /// Calls `restart` whenever the stages need it, until the engines stop.
    pub fn run<E: std::fmt::Display>(self, mut restart: impl FnMut() -> Result<(), E>) {
        let mut backoff = Backoff::default();
        loop {
            let incident = match backoff.due {
                Some(due) => self.reported.recv_deadline(due),
                None => self.reported.recv().map_err(RecvTimeoutError::from),
            };
            match incident {
                Ok(incident) => backoff.note(Instant::now(), incident),
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    tracing::warn!(
                        "a stage keeps failing or has crashed: loading the engines afresh"
                    );
                    let outcome = restart().inspect_err(|error| {
                        tracing::error!("the engines could not be loaded afresh: {error}");
                    });
                    self.counters.restarted(outcome.is_ok());
                    // Those were the old stages'.
                    while self.reported.try_recv().is_ok() {}
                    backoff.restarted(Instant::now(), outcome.is_ok());
                }
            }
        }
    }
}

/// When to restart.
#[derive(Default)]
struct Backoff {
    failures: Vec<Instant>,
    due: Option<Instant>,
    /// The last restart, and how long the next must wait after it.
    last: Option<(Instant, Duration)>,
}

impl Backoff {
    fn note(&mut self, now: Instant, incident: Incident) {
        self.failures.retain(|&at| now < at + FAILURE_MEMORY);
        self.failures.truncate(FAILURES);
        self.failures.insert(0, now);
        if incident == Incident::Panic || self.failures.len() >= FAILURES {
            self.due.get_or_insert(self.last.map_or(now, |(at, wait)| now.max(at + wait)));
        }
    }

    fn restarted(&mut self, now: Instant, worked: bool) {
        let recent = self.last.filter(|&(at, _)| now < at + CALM);
        let wait = recent.map_or(FIRST_WAIT, |(_, wait)| LONGEST_WAIT.min(wait * 2));
        self.failures.clear();
        self.last = Some((now, wait));
        self.due = (!worked).then_some(now + wait);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds at which it restarts, given an incident at each of `times` in milliseconds.
    fn restarts(
        incident: Incident,
        worked: bool,
        times: impl IntoIterator<Item = u64>,
    ) -> Vec<u64> {
        let (start, mut backoff, mut restarts) = (Instant::now(), Backoff::default(), Vec::new());
        for now in times.into_iter().map(|ms| start + Duration::from_millis(ms)) {
            backoff.note(now, incident);
            assert!(backoff.failures.len() <= FAILURES + 1);
            if backoff.due.is_some_and(|due| due <= now) {
                restarts.push((now - start).as_secs());
                backoff.restarted(now, worked);
            }
        }
        restarts
    }

    #[test]
    fn a_stage_that_always_fails_is_restarted_ever_more_seldom() {
        for worked in [true, false] {
            assert_eq!(restarts(Incident::Panic, worked, 0..60_000), [0, 2, 6, 14, 30]);
        }
    }

    #[test]
    fn failed_restarts_are_counted_until_one_works() {
        let counters = LoadCounters::default();
        let counts = [false, false, true, false].map(|worked| {
            counters.restarted(worked);
            (counters.load().restarts, counters.load().failed_restarts)
        });
        assert_eq!(counts, [(0, 1), (0, 2), (1, 0), (1, 1)]);
    }

    #[test]
    fn a_panic_restarts_at_once_and_a_failure_only_if_it_recurs() {
        assert_eq!(restarts(Incident::Panic, true, [5000, 4_000_000]), [5, 4000]);
        assert_eq!(
            restarts(Incident::Failure, true, [0, 50_000, 100_000, 150_000, 155_000]),
            [155]
        );
    }
}
