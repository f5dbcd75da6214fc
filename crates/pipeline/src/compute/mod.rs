//! The compute thread. Two engines running at once on a few cores slow each other by more than
//! taking turns does, so one thread runs them all, a short step at a time, most urgent first.

mod order;
mod responders;
mod worker;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use riposte_core::{Cancel, ConversationId, Responder, Synthesizer, Transcriber};

use crate::faults::Fault;
use crate::job::{Job, Work};
use crate::load::Tally;
use crate::{Faults, PipelineError};
use worker::Worker;

/// Jobs not yet seen by the compute thread. A conversation has a handful at most; when the queue is
/// full the sender's turn fails, and no conductor ever blocks.
const JOB_QUEUE: usize = 2048;
/// Clients can start no work beyond this, so they never fill the queue for the device's own user.
const CLIENTS_SHARE: usize = 512;
const FAULT_QUEUE: usize = 16;

/// The three engines.
pub struct Stages {
    pub transcriber: Box<dyn Transcriber>,
    pub responder: Box<dyn Responder>,
    pub synthesizer: Box<dyn Synthesizer>,
}

enum Message {
    Job(Box<Job>),
    /// The sender is dropped once they are in use.
    Replace(Stages, Sender<()>),
    Stop,
}

/// The compute thread, which ends when this is dropped.
pub struct Engines {
    compute: Compute,
    thread: Option<JoinHandle<()>>,
    faults: Receiver<Fault>,
}

/// The way to the compute thread. Clones share it.
#[derive(Clone)]
pub struct Compute {
    messages: Sender<Message>,
    shared: Arc<Shared>,
}

struct Shared {
    inbox: Receiver<Message>,
    has_ended: AtomicBool,
    conversations: AtomicU64,
    sample_rate: u32,
    cancels_promptly: AtomicBool,
    interrupts: Mutex<Interrupts>,
    tally: Arc<Tally>,
}

impl Shared {
    /// Once the thread has ended, drops whatever is queued, so that nobody waits for it.
    fn check(&self) -> Result<(), PipelineError> {
        if !self.has_ended.load(Ordering::SeqCst) {
            return Ok(());
        }
        self.inbox.try_iter().for_each(drop);
        Err(PipelineError::Crashed("compute"))
    }
}

/// What stops a client's pass of speech to text, the only step that can be long.
#[derive(Clone, Default)]
struct Interrupts {
    for_local: Cancel,
    for_anyone: Cancel,
}

impl Engines {
    /// Longer than the pause between turns, so that a conversation does not pay for tidying up.
    pub const IDLE: Duration = Duration::from_secs(10);

    /// The thread calls `tidy_up` whenever it has had nothing to do for [`Self::IDLE`].
    pub fn start(stages: Stages, tidy_up: fn()) -> Result<Self, PipelineError> {
        let (messages, inbox) = crossbeam_channel::bounded(JOB_QUEUE);
        let shared = Arc::new(Shared {
            inbox,
            has_ended: false.into(),
            conversations: AtomicU64::new(0),
            sample_rate: stages.synthesizer.sample_rate(),
            cancels_promptly: stages.transcriber.cancels_promptly().into(),
            interrupts: Mutex::default(),
            tally: Arc::default(),
        });
        let (report, faults) = crossbeam_channel::bounded(FAULT_QUEUE);
        let worker = Worker::new(stages, shared.clone(), report);
        let thread = std::thread::Builder::new()
            .name("compute".into())
            .spawn(move || worker.run(tidy_up))?;
        Ok(Self { compute: Compute { messages, shared }, thread: Some(thread), faults })
    }

    /// For one thread to watch.
    pub fn faults(&self) -> Faults {
        Faults { reported: self.faults.clone(), tally: self.compute.tally().clone() }
    }

    pub fn compute(&self) -> &Compute {
        &self.compute
    }

    /// The rate of the replies, in hertz.
    pub fn sample_rate(&self) -> u32 {
        self.compute.sample_rate()
    }

    pub(crate) fn have_crashed(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for Engines {
    fn drop(&mut self) {
        // A panic there has been printed, and reported to each conversation.
        drop(self.compute.messages.send(Message::Stop));
        drop(self.thread.take().map(JoinHandle::join));
    }
}

impl Compute {
    /// The rate of the replies, in hertz.
    pub fn sample_rate(&self) -> u32 {
        self.shared.sample_rate
    }

    /// Puts other engines to work, and waits for that. Their voice must have the same rate. Replies
    /// under way are finished by the old responder, and the histories that it kept are lost.
    pub fn replace(&self, stages: Stages) -> Result<(), PipelineError> {
        let (done, replaced) = crossbeam_channel::bounded(0);
        drop(self.messages.send(Message::Replace(stages, done)));
        self.shared.check()?;
        _ = replaced.recv();
        self.shared.check()
    }

    pub(crate) fn tally(&self) -> &Arc<Tally> {
        &self.shared.tally
    }

    pub(crate) fn cancels_promptly(&self) -> bool {
        self.shared.cancels_promptly.load(Ordering::Relaxed)
    }

    pub(crate) fn new_conversation(&self) -> ConversationId {
        ConversationId(self.shared.conversations.fetch_add(1, Ordering::Relaxed))
    }

    /// Queues a job. `Ok(false)` means that the queue is full.
    pub(crate) fn submit(&self, job: Job) -> Result<bool, PipelineError> {
        let (is_local, is_needed) = (job.ticket.is_none(), job.work.is_needed());
        let frees_memory = matches!(job.work, Work::Forget);
        if !is_local && !frees_memory && self.messages.len() >= CLIENTS_SHARE {
            return Ok(false);
        }
        let is_urgent = is_local && matches!(job.work, Work::Hear { .. } | Work::Reply(_));
        let is_queued = self.messages.try_send(Message::Job(Box::new(job))).is_ok();
        self.shared.check()?;
        // If the worker holds the lock, it is about to look at the queue anyway.
        if let Ok(interrupts) = self.shared.interrupts.try_lock() {
            if is_urgent {
                interrupts.for_local.cancel();
            }
            if is_urgent || is_needed {
                interrupts.for_anyone.cancel();
            }
        }
        Ok(is_queued)
    }
}
