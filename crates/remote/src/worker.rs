//! The threads that talk to the server: retries within a turn, and probes between turns.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use riposte_core::{Cancel, Step};

use crate::client::{Client, UnreadBody};
use crate::completion::Ending;
use crate::health::Health;
use crate::in_flight::InFlight;
use crate::request::{Dialect, Request};
use crate::server_error::ServerError;
use crate::transport::POLL;
use crate::{Options, RemoteError};

/// Both slots of four conversations. Each worker holds one connection at most.
const WORKERS: usize = 8;
/// Requests that wait for a worker. When it is full, the local model answers.
const QUEUE: usize = 64;
/// Ollama loads a model on demand, so a probe waits far longer than a turn could.
const PROBE_PATIENCE: Duration = Duration::from_secs(120);

pub struct Job {
    pub request: Request,
    pub in_flight: Arc<InFlight>,
    pub begun: Instant,
}

/// Dropping this ends the threads, without waiting for them.
pub struct Workers {
    shared: Arc<Shared>,
    jobs: Sender<Job>,
    _open: Sender<Infallible>,
}

struct Shared {
    client: Client,
    health: Mutex<Health>,
    /// The fullest that the server has answered to.
    dialect: Mutex<Dialect>,
    /// Its model has put words before a call.
    writes_preambles: AtomicBool,
    /// Stops a probe that is under way.
    closing: Cancel,
    /// Disconnects, to wake the worker that sleeps between probes.
    open: Receiver<Infallible>,
}

impl Workers {
    /// The threads start here, since later they would inherit the compute thread's core and priority.
    pub fn start(options: Options) -> Result<Self, RemoteError> {
        let (jobs, queue) = bounded::<Job>(QUEUE);
        let (_open, open) = bounded(0);
        let shared = Arc::new(Shared {
            client: Client::new(options, WORKERS)?,
            health: Mutex::new(Health::new(Instant::now())),
            dialect: Mutex::default(),
            writes_preambles: AtomicBool::new(false),
            closing: Cancel::new(),
            open,
        });
        for _ in 0..WORKERS {
            let shared = shared.clone();
            let queue = queue.clone();
            thread::Builder::new()
                .name("remote".into())
                .spawn(move || {
                    for job in queue {
                        shared.serve(job);
                    }
                })
                .map_err(RemoteError::Thread)?;
        }
        Ok(Self { shared, jobs, _open })
    }

    pub fn options(&self) -> &Options {
        &self.shared.client.options
    }

    pub fn is_down(&self) -> bool {
        lock(&self.shared.health).is_down
    }

    /// False if there is no room for it.
    pub fn submit(&self, job: Job) -> bool {
        self.jobs.try_send(job).is_ok()
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.shared.closing.cancel();
    }
}

/// Why a job has no answer.
enum JobError {
    /// It is unwanted, or its turn never came. That says nothing new about the server.
    Dropped,
    Server(ServerError),
}

impl Shared {
    fn serve(&self, mut job: Job) {
        let server = self.client.server();
        match self.answer(&mut job) {
            Ok((step, unread)) => {
                if lock(&self.health).succeed() {
                    tracing::info!("the server at {server} is answering again");
                }
                job.in_flight.finish(Ok(step));
                unread.drain();
            }
            Err(JobError::Dropped) => job.in_flight.finish(Err(ServerError::Silent)),
            Err(JobError::Server(error)) => {
                let mut health = lock(&self.health);
                let is_unreported = health.is_unreported(error);
                let must_probe = error.is_outage() && !std::mem::replace(&mut health.is_down, true);
                drop(health);
                if is_unreported {
                    tracing::warn!("the local model stands in for the server at {server}: {error}");
                }
                job.in_flight.finish(Err(error));
                if must_probe {
                    drop(job);
                    self.probe_until_up();
                }
            }
        }
    }

    /// Each way round the loop uses something up: tries, history, a dialect, streaming or thinking.
    fn answer(&self, job: &mut Job) -> Result<(Step, UnreadBody), JobError> {
        let Job { request, in_flight, begun } = job;
        let timeout = self.client.options.timeout;
        let mut dialect = *lock(&self.dialect);
        let mut deadline = in_flight.deadline();
        loop {
            self.await_turn(in_flight, deadline)?;
            request.expects_preamble = self.writes_preambles.load(Ordering::Relaxed);
            let error = match self.client.ask(request, dialect, in_flight, *begun) {
                Ok((ending, unread)) => {
                    *lock(&self.dialect) = dialect;
                    match ending {
                        Ending::Whole => return Ok((Step::End, unread)),
                        Ending::Cut => return Ok((Step::Cut, unread)),
                        Ending::Call(call) => return Ok((Step::Call(call), unread)),
                        Ending::Unconcluded(reasoning) => request.conclude(&reasoning),
                    }
                    deadline = Instant::now() + timeout;
                    continue;
                }
                Err(ServerError::Silent) if !in_flight.is_wanted() => {
                    return Err(JobError::Dropped);
                }
                Err(error) => error,
            };
            let is_worth_retrying = match error {
                ServerError::Context => !std::mem::take(&mut request.exchanges).is_empty(),
                ServerError::Refused(400 | 422) => {
                    dialect = dialect.plainer().ok_or(JobError::Server(error))?;
                    true
                }
                ServerError::LateCall => {
                    self.writes_preambles.store(true, Ordering::Relaxed);
                    true
                }
                _ if error.is_outage() => {
                    let mut health = lock(&self.health);
                    health.fail(error, Instant::now())
                        && self.is_in_time(health.not_before, deadline)
                }
                _ => false,
            };
            if !is_worth_retrying || !in_flight.retract() {
                return Err(JobError::Server(error));
            }
        }
    }

    /// A request with under a quarter of the time-out left would only delay the local model.
    fn is_in_time(&self, start: Instant, deadline: Instant) -> bool {
        start + self.client.options.timeout / 4 <= deadline
    }

    /// Sits out the backoff, which may stem from an attempt that was cancelled since.
    fn await_turn(&self, in_flight: &InFlight, deadline: Instant) -> Result<(), JobError> {
        in_flight.set_deadline(deadline);
        loop {
            let now = Instant::now();
            let Health { not_before, is_down, .. } = *lock(&self.health);
            if is_down || !in_flight.is_wanted() || !self.is_in_time(not_before.max(now), deadline)
            {
                return Err(JobError::Dropped);
            } else if not_before <= now {
                return Ok(());
            }
            thread::sleep(POLL.min(not_before - now));
        }
    }

    /// Finds out when the server is back, so that no turn has to.
    fn probe_until_up(&self) {
        loop {
            let not_before = lock(&self.health).not_before;
            if self.open.recv_deadline(not_before) == Err(RecvTimeoutError::Disconnected) {
                return;
            } else if lock(&self.health).not_before > not_before {
                continue;
            }
            let begun = Instant::now();
            let timeout = self.client.options.timeout;
            let deadline = begun + timeout.max(PROBE_PATIENCE);
            let in_flight = Arc::new(InFlight::new(self.closing.clone(), deadline));
            let dialect = *lock(&self.dialect);
            let outage = match self.client.ask(&Request::probe(), dialect, &in_flight, begun) {
                Err(error) if error.is_outage() => Some(error),
                _ => (begun.elapsed() > timeout).then_some(ServerError::Silent),
            };
            let mut health = lock(&self.health);
            let Some(error) = outage else {
                health.is_down = false;
                return;
            };
            health.fail(error, Instant::now());
        }
    }
}

/// These locks are never held over I/O, and guard nothing that a panic could leave half-made.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
