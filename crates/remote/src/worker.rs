//! The threads that talk to the server: retries within a turn, and probes between turns.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use riposte_core::{Cancel, ToolCall};

use crate::answer::Outcome;
use crate::client::{Client, Remainder};
use crate::fault::Fault;
use crate::health::Health;
use crate::request::{Dialect, Request};
use crate::ticket::Ticket;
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
    pub ticket: Arc<Ticket>,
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
            closing: Cancel::new(),
            open,
        });
        for _ in 0..WORKERS {
            let (shared, queue) = (shared.clone(), queue.clone());
            thread::Builder::new()
                .name("remote".into())
                .spawn(move || queue.iter().for_each(|job| shared.serve(job)))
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
enum Miss {
    /// It is unwanted, or its turn never came. That says nothing new about the server.
    Dropped,
    Fault(Fault),
}

impl Shared {
    fn serve(&self, mut job: Job) {
        let server = self.client.server();
        match self.answer(&mut job) {
            Ok((call, remainder)) => {
                if lock(&self.health).succeed() {
                    tracing::info!("the server at {server} is answering again");
                }
                job.ticket.finish(Ok(call));
                remainder.drain();
            }
            Err(Miss::Dropped) => job.ticket.finish(Err(Fault::Silent)),
            Err(Miss::Fault(fault)) => {
                let mut health = lock(&self.health);
                let is_news = health.is_news(fault);
                let must_probe = fault.is_outage() && !std::mem::replace(&mut health.is_down, true);
                drop(health);
                if is_news {
                    tracing::warn!("the local model stands in for the server at {server}: {fault}");
                }
                job.ticket.finish(Err(fault));
                if must_probe {
                    drop(job);
                    self.probe_until_up();
                }
            }
        }
    }

    /// Each way round the loop uses something up: tries, history, a dialect or the thinking.
    fn answer(&self, job: &mut Job) -> Result<(Option<ToolCall>, Remainder), Miss> {
        let Job { request, ticket, begun } = job;
        let timeout = self.client.options.timeout;
        let mut dialect = *lock(&self.dialect);
        let mut deadline = ticket.deadline();
        loop {
            self.await_turn(ticket, deadline)?;
            let fault = match self.client.ask(request, dialect, ticket, *begun) {
                Ok((outcome, remainder)) => {
                    *lock(&self.dialect) = dialect;
                    match outcome {
                        Outcome::Text => return Ok((None, remainder)),
                        Outcome::Call(call) => return Ok((Some(call), remainder)),
                        Outcome::Unconcluded(reasoning) => request.conclude(&reasoning),
                    }
                    deadline = Instant::now() + timeout;
                    continue;
                }
                Err(Fault::Silent) if !ticket.is_wanted() => return Err(Miss::Dropped),
                Err(fault) => fault,
            };
            let is_worth_retrying = match fault {
                Fault::Context => !std::mem::take(&mut request.exchanges).is_empty(),
                Fault::Refused(400 | 422) => dialect.plainer().map(|next| dialect = next).is_some(),
                _ if fault.is_outage() => {
                    let mut health = lock(&self.health);
                    health.fail(fault, Instant::now())
                        && self.is_in_time(health.not_before, deadline)
                }
                _ => false,
            };
            if !is_worth_retrying || !ticket.retract() {
                return Err(Miss::Fault(fault));
            }
        }
    }

    /// A request with under a quarter of the time-out left would only delay the local model.
    fn is_in_time(&self, start: Instant, deadline: Instant) -> bool {
        start + self.client.options.timeout / 4 <= deadline
    }

    /// Sits out the backoff, which may stem from an attempt that was cancelled since.
    fn await_turn(&self, ticket: &Ticket, deadline: Instant) -> Result<(), Miss> {
        ticket.set_deadline(deadline);
        loop {
            let now = Instant::now();
            let Health { not_before, is_down, .. } = *lock(&self.health);
            if is_down || !ticket.is_wanted() || !self.is_in_time(not_before.max(now), deadline) {
                return Err(Miss::Dropped);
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
            let ticket = Arc::new(Ticket::new(self.closing.clone(), deadline));
            let dialect = *lock(&self.dialect);
            let outage = match self.client.ask(&Request::probe(), dialect, &ticket, begun) {
                Err(fault) if fault.is_outage() => Some(fault),
                _ => (begun.elapsed() > timeout).then_some(Fault::Silent),
            };
            let mut health = lock(&self.health);
            let Some(fault) = outage else {
                health.is_down = false;
                return;
            };
            health.fail(fault, Instant::now());
        }
    }
}

/// These locks are never held over I/O, and guard nothing that a panic could leave half-made.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
