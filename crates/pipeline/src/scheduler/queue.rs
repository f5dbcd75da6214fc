//! The way to the compute thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crossbeam_channel::{Receiver, Sender};
use riposte_conversation::{JobError, Policy};
use riposte_core::{Cancel, ConversationId, Recognizer, Responder, Synthesizer, TurnDetector};

use super::load::LoadCounters;
use super::task::{Task, Work};
use crate::error::PipelineError;

/// With this many tasks unseen, clients can start no more. The queue has no other bound, as the
/// device has a handful at most, and bookkeeping only follows work that was let in.
const CLIENTS_SHARE: usize = 512;

pub struct Engines {
    pub recognizer: Box<dyn Recognizer>,
    pub turn_detector: Box<dyn TurnDetector>,
    pub responder: Box<dyn Responder>,
    pub synthesizer: Box<dyn Synthesizer>,
}

pub(super) enum Message {
    Task(Box<Task>),
    /// The sender is dropped once they are in use.
    Replace(Engines, Sender<()>),
    Stop,
}

/// What stops a client's pass of speech to text, the only step that can be long.
#[derive(Clone, Default)]
pub(super) struct Interrupts {
    pub for_device: Cancel,
    pub for_anyone: Cancel,
}

/// Clones share the thread.
#[derive(Clone)]
pub struct Scheduler(pub(super) Arc<Shared>);

pub(super) struct Shared {
    sender: Sender<Message>,
    pub inbox: Receiver<Message>,
    has_ended: AtomicBool,
    conversations: AtomicU64,
    sample_rate: u32,
    pub cancels_promptly: AtomicBool,
    interrupts: Mutex<Interrupts>,
    pub counters: Arc<LoadCounters>,
}

impl Scheduler {
    pub(super) fn new(engines: &Engines) -> Self {
        let (sender, inbox) = crossbeam_channel::unbounded();
        Self(Arc::new(Shared {
            sender,
            inbox,
            has_ended: false.into(),
            conversations: AtomicU64::new(0),
            sample_rate: engines.synthesizer.sample_rate(),
            cancels_promptly: engines.recognizer.cancels_promptly().into(),
            interrupts: Mutex::default(),
            counters: Arc::default(),
        }))
    }

    /// The rate of all speech that is made, in hertz. It never changes.
    pub fn sample_rate(&self) -> u32 {
        self.0.sample_rate
    }

    /// Puts other engines to work, and waits for that. Their voice must have the same rate. Replies
    /// under way are finished by the old responder, and the histories that it kept are lost.
    pub fn replace(&self, engines: Engines) -> Result<(), PipelineError> {
        let (done, replaced) = crossbeam_channel::bounded(0);
        self.send(Message::Replace(engines, done));
        _ = replaced.recv();
        self.check()
    }

    pub(crate) fn check(&self) -> Result<(), PipelineError> {
        if self.0.has_ended.load(Ordering::SeqCst) {
            return Err(PipelineError::Crashed("compute"));
        }
        Ok(())
    }

    pub(crate) fn counters(&self) -> &LoadCounters {
        &self.0.counters
    }

    /// A recogniser that cannot be stopped is given no work that may be thrown away.
    pub(crate) fn fit(&self, policy: Policy) -> Policy {
        if self.0.cancels_promptly.load(Ordering::Relaxed) {
            return policy;
        }
        Policy { speculate: false, partial_every: None, ..policy }
    }

    pub(crate) fn new_conversation(&self) -> ConversationId {
        ConversationId(self.0.conversations.fetch_add(1, Ordering::Relaxed))
    }

    /// Never waits. A refusal comes as the task's result.
    pub(crate) fn submit(&self, mut task: Task) {
        let is_local = task.client.is_none();
        if !is_local && !task.work.is_bookkeeping() && self.0.inbox.len() >= CLIENTS_SHARE {
            return task.fail(self.counters().refused(JobError::QueueFull(CLIENTS_SHARE)));
        }
        let is_urgent = is_local && matches!(task.work, Work::Recognize { .. } | Work::Reply(_));
        let is_awaited = !task.work.is_optional() && !task.work.is_bookkeeping();
        self.send(Message::Task(Box::new(task)));
        // If the worker holds the lock, it is about to look at the queue anyway.
        if let Ok(interrupts) = self.0.interrupts.try_lock() {
            if is_urgent {
                interrupts.for_device.cancel();
            }
            if is_urgent || is_awaited {
                interrupts.for_anyone.cancel();
            }
        }
    }

    pub(super) fn send(&self, message: Message) {
        // The receiver lives as long as the sender.
        drop(self.0.sender.send(message));
        if self.check().is_err() {
            self.close();
        }
    }

    /// Drops whatever is queued, now and later, so that nobody waits for it.
    pub(super) fn close(&self) {
        self.0.has_ended.store(true, Ordering::SeqCst);
        while self.0.inbox.try_recv().is_ok() {}
    }

    /// Flags that only tasks not yet taken from the queue can set.
    pub(super) fn arm_interrupts(&self) -> Interrupts {
        let mut interrupts = self.0.interrupts.lock().unwrap_or_else(PoisonError::into_inner);
        if interrupts.for_anyone.is_cancelled() {
            *interrupts = Interrupts::default();
        }
        interrupts.clone()
    }
}
