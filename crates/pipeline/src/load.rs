//! How busy the engines are, and when they turn a client away.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A queue that stays over its limit is warned of this often.
const WARN_EVERY: Duration = Duration::from_secs(10);

/// How much the clients may ask for between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Lines open at once.
    pub clients: usize,
    /// Requests that wait for their first result.
    pub depth: usize,
    /// How long one of them may wait for the cores.
    pub wait: Duration,
}

/// Why a client's request gets no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("all {0} places for clients are taken: try again shortly, or raise queue.max_clients")]
    Clients(usize),
    #[error("{0} requests are already waiting: try again shortly, or raise queue.max_depth")]
    Depth(usize),
    #[error(
        "the request waited {} ms and would be answered too late: try again shortly, or raise \
         queue.max_wait_ms",
        .0.as_millis()
    )]
    Stale(Duration),
    /// A stage failed, or the engines have stopped.
    #[error("{0}")]
    Failed(String),
}

impl Refusal {
    /// When to ask again, if it was only that the engines were busy.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Clients(_) => Some(Duration::from_secs(5)),
            Self::Depth(_) | Self::Stale(_) => Some(Duration::from_secs(2)),
            Self::Failed(_) => None,
        }
    }

    pub(crate) fn stopped() -> Self {
        Self::Failed("the engines have stopped".into())
    }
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

pub(crate) struct Tally {
    pub(crate) clients: Arc<AtomicUsize>,
    pub(crate) depth: Arc<AtomicUsize>,
    longest_wait: Micros,
    served: AtomicU64,
    waited: Micros,
    refused: AtomicU64,
    stale: AtomicU64,
    restarts: AtomicU64,
    failed_restarts: AtomicU64,
    origin: Instant,
    /// From `origin` to the start of the present step, or zero between steps.
    step_began: Micros,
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

impl Default for Tally {
    fn default() -> Self {
        Self {
            clients: Arc::default(),
            depth: Arc::default(),
            longest_wait: Micros::default(),
            served: AtomicU64::default(),
            waited: Micros::default(),
            refused: AtomicU64::default(),
            stale: AtomicU64::default(),
            restarts: AtomicU64::default(),
            failed_restarts: AtomicU64::default(),
            origin: Instant::now(),
            step_began: Micros::default(),
            warned: Mutex::default(),
        }
    }
}

impl Tally {
    pub(crate) fn load(&self) -> Load {
        let began = Some(self.step_began.get()).filter(|began| !began.is_zero());
        Load {
            clients: self.clients.load(Relaxed),
            depth: self.depth.load(Relaxed),
            wait: self.longest_wait.get(),
            served: self.served.load(Relaxed),
            waited: self.waited.get(),
            refused: self.refused.load(Relaxed),
            stale: self.stale.load(Relaxed),
            restarts: self.restarts.load(Relaxed),
            failed_restarts: self.failed_restarts.load(Relaxed),
            step: began.map_or(Duration::ZERO, |began| (self.origin + began).elapsed()),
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
        self.step_began.set(began.map_or(Duration::ZERO, |began| began - self.origin));
    }

    pub(crate) fn set_longest_wait(&self, wait: Duration) {
        self.longest_wait.set(wait);
    }

    /// Called only on the compute thread.
    pub(crate) fn served(&self, waited: Duration) {
        self.served.fetch_add(1, Relaxed);
        self.waited.set(self.waited.get() + waited);
    }

    pub(crate) fn refused(&self, refusal: Refusal) -> Refusal {
        self.refused.fetch_add(1, Relaxed);
        self.warn(refusal)
    }

    pub(crate) fn stale(&self, wait: Duration) -> Refusal {
        self.stale.fetch_add(1, Relaxed);
        self.warn(Refusal::Stale(wait))
    }

    fn warn(&self, refusal: Refusal) -> Refusal {
        if let Ok(mut warned) = self.warned.try_lock()
            && warned.is_none_or(|at| at.elapsed() > WARN_EVERY)
        {
            *warned = Some(Instant::now());
            tracing::warn!("the queue is past its limit, so a client was told: {refusal}");
        }
        refusal
    }
}

/// One of a limited number of places, which is given back when this is dropped.
pub(crate) struct Place(Arc<AtomicUsize>);

impl Place {
    pub(crate) fn among(taken: &Arc<AtomicUsize>, limit: usize) -> Option<Self> {
        let more = |taken| (taken < limit).then_some(taken + 1);
        taken.fetch_update(Relaxed, Relaxed, more).ok().map(|_| Self(taken.clone()))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
