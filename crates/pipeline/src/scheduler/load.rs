//! How busy the engines are, and when they turn a client away.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use riposte_conversation::JobError;

/// A queue that stays over its limit is warned of this often.
const WARN_EVERY: Duration = Duration::from_secs(10);

/// How much the clients may ask for between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Sessions open at once in each [`CallerPool`].
    pub clients: usize,
    /// Requests that wait for their first result.
    pub depth: usize,
    /// How long one of them may wait for the cores.
    pub wait: Duration,
}

/// Each kind of caller is counted apart, so that none can keep another out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallerPool {
    Anonymous,
    ClientToken,
    /// The owner's and the kiosk's tokens.
    PageToken,
    Wyoming,
}

/// The queue as it stands, and its totals since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    pub clients: usize,
    /// Clients' requests that have no result yet, and the longest that one has waited.
    pub depth: usize,
    pub wait: Duration,
    /// Those that got a result, and how long they had waited in all.
    pub served: u64,
    pub waited: Duration,
    /// Those turned away at once, and after waiting too long.
    pub refused: u64,
    pub stale: u64,
    /// How many times a stage has been loaded afresh after a failure.
    pub restarts: u64,
    /// How many attempts at that have failed since the last that worked.
    pub failed_restarts: u64,
    /// How long the engines have been in their present step. Minutes mean a hang.
    pub step: Duration,
}

#[derive(Default)]
pub(crate) struct LoadCounters {
    pub(crate) clients: [Arc<AtomicUsize>; CallerPool::Wyoming as usize + 1],
    pub(crate) depth: Arc<AtomicUsize>,
    longest_wait: Micros,
    served: AtomicU64,
    waited: Micros,
    refused: AtomicU64,
    stale: AtomicU64,
    restarts: AtomicU64,
    failed_restarts: AtomicU64,
    step_began: Mutex<Option<Instant>>,
    warned: Mutex<Option<Instant>>,
}

#[derive(Default)]
struct Micros(AtomicU64);

impl Micros {
    fn get(&self) -> Duration {
        Duration::from_micros(self.0.load(Relaxed))
    }

    fn set(&self, duration: Duration) {
        self.0.store(duration.as_micros() as u64, Relaxed);
    }
}

impl LoadCounters {
    pub(crate) fn load(&self) -> Load {
        let began = *self.step_began.lock().unwrap_or_else(PoisonError::into_inner);
        Load {
            clients: self.clients.iter().map(|pool| pool.load(Relaxed)).sum(),
            depth: self.depth.load(Relaxed),
            wait: self.longest_wait.get(),
            served: self.served.load(Relaxed),
            waited: self.waited.get(),
            refused: self.refused.load(Relaxed),
            stale: self.stale.load(Relaxed),
            restarts: self.restarts.load(Relaxed),
            failed_restarts: self.failed_restarts.load(Relaxed),
            step: began.map_or(Duration::ZERO, |began| began.elapsed()),
        }
    }

    pub(crate) fn restarted(&self, worked: bool) {
        if worked {
            self.restarts.fetch_add(1, Relaxed);
            self.failed_restarts.store(0, Relaxed);
        } else {
            self.failed_restarts.fetch_add(1, Relaxed);
        }
    }

    pub(crate) fn set_step(&self, began: Option<Instant>) {
        *self.step_began.lock().unwrap_or_else(PoisonError::into_inner) = began;
    }

    pub(crate) fn set_longest_wait(&self, wait: Duration) {
        self.longest_wait.set(wait);
    }

    /// Called only on the compute thread.
    pub(crate) fn served(&self, waited: Duration) {
        self.served.fetch_add(1, Relaxed);
        self.waited.set(self.waited.get() + waited);
    }

    pub(crate) fn refused(&self, error: JobError) -> JobError {
        self.refused.fetch_add(1, Relaxed);
        self.warn(error)
    }

    pub(crate) fn stale(&self, wait: Duration) -> JobError {
        self.stale.fetch_add(1, Relaxed);
        self.warn(JobError::Stale(wait))
    }

    fn warn(&self, error: JobError) -> JobError {
        if let Ok(mut warned) = self.warned.try_lock()
            && warned.is_none_or(|at| at.elapsed() > WARN_EVERY)
        {
            *warned = Some(Instant::now());
            tracing::warn!("the queue is past its limit, so a client was told: {error}");
        }
        error
    }
}

/// One of a limited number of places, which is given back at the latest when this is dropped.
pub(crate) struct Reservation {
    taken: Arc<AtomicUsize>,
    is_held: AtomicBool,
}

impl Reservation {
    pub(crate) fn take(taken: &Arc<AtomicUsize>, limit: usize) -> Option<Self> {
        taken.fetch_update(Relaxed, Relaxed, |taken| (taken < limit).then_some(taken + 1)).ok()?;
        Some(Self { taken: taken.clone(), is_held: true.into() })
    }

    pub(crate) fn release(&self) {
        if self.is_held.swap(false, Relaxed) {
            self.taken.fetch_sub(1, Relaxed);
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.release();
    }
}
