//! The compute thread. Two engines running at once on a few cores slow each other by more than
//! taking turns does, so one thread runs them all, a short step at a time, most urgent first.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TrySendError};
use riposte_core::{
    ConversationId, EngineError, Hearing, ReplyId, Responder, Synthesizer, Transcriber,
};

use crate::PipelineError;
use crate::job::{Job, Report, Work};

/// Jobs not yet seen by the compute thread. A conversation has a handful at most; when the queue is
/// full the sender's turn fails, and no conductor ever blocks.
const JOB_QUEUE: usize = 256;

/// A reply with less audio than this in hand comes before anybody's first sound.
const LOW_WATER: Duration = Duration::from_millis(1000);

/// The models, shared by every conversation.
pub struct Engines {
    jobs: Option<Sender<Job>>,
    thread: Option<JoinHandle<()>>,
    conversations: AtomicU64,
    sample_rate: u32,
    pub(crate) cancels_promptly: bool,
}

impl Engines {
    /// Moves the engines to a thread of their own, which ends when this is dropped.
    pub fn start(
        transcriber: Box<dyn Transcriber>,
        responder: Box<dyn Responder>,
        synthesizer: Box<dyn Synthesizer>,
    ) -> Result<Self, PipelineError> {
        let (sample_rate, cancels_promptly) =
            (synthesizer.sample_rate(), transcriber.cancels_promptly());
        let (jobs, queue) = crossbeam_channel::bounded(JOB_QUEUE);
        let worker = Worker { transcriber, responder, synthesizer };
        let thread =
            std::thread::Builder::new().name("compute".into()).spawn(move || worker.run(&queue))?;
        let conversations = AtomicU64::new(0);
        Ok(Self {
            jobs: Some(jobs),
            thread: Some(thread),
            conversations,
            sample_rate,
            cancels_promptly,
        })
    }

    /// The rate of the replies, in hertz.
    pub fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    pub(crate) fn new_conversation(&self) -> ConversationId {
        ConversationId(self.conversations.fetch_add(1, Ordering::Relaxed))
    }

    /// Queues a job. `Ok(false)` means that the queue is full.
    pub(crate) fn submit(&self, job: Job) -> Result<bool, PipelineError> {
        match self.jobs.as_ref().ok_or(PipelineError::Crashed("compute"))?.try_send(job) {
            Ok(()) => Ok(true),
            Err(TrySendError::Full(_)) => Ok(false),
            Err(TrySendError::Disconnected(_)) => Err(PipelineError::Crashed("compute")),
        }
    }

    pub(crate) fn have_crashed(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for Engines {
    fn drop(&mut self) {
        self.jobs = None;
        // A panic there has been printed, and reported to each conversation.
        drop(self.thread.take().map(JoinHandle::join));
    }
}

/// Most urgent first. Equals are served in order of arrival.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// Costs nothing, and later work depends on it.
    Bookkeeping,
    RunningDry,
    FirstSound,
    /// It may show that a reply is being interrupted, and so need not be finished.
    Partial,
    WellAhead,
    /// It takes seconds anyway, and must not keep the user from being heard.
    Thinking,
    Optional,
}

fn urgency(job: &Job) -> Urgency {
    match &job.work {
        Work::Commit { .. } | Work::Dismiss | Work::Forget => Urgency::Bookkeeping,
        Work::Hear { partial: false, .. } => Urgency::FirstSound,
        Work::Reply(reply) => match reply.in_hand() {
            _ if reply.is_thinking() => Urgency::Thinking,
            None => Urgency::FirstSound,
            Some(in_hand) if in_hand < LOW_WATER => Urgency::RunningDry,
            Some(_) => Urgency::WellAhead,
        },
        Work::Hear { partial: true, .. } => Urgency::Partial,
        Work::Anticipate { .. } | Work::Tidy => Urgency::Optional,
    }
}

/// When a job that waits for something else is worth another step.
fn rests_until(job: &Job) -> Option<Instant> {
    match &job.work {
        Work::Reply(reply) => reply.rests_until(),
        _ => None,
    }
}

struct Worker {
    transcriber: Box<dyn Transcriber>,
    responder: Box<dyn Responder>,
    synthesizer: Box<dyn Synthesizer>,
}

impl Worker {
    fn run(mut self, queue: &Receiver<Job>) {
        let mut jobs: Vec<Job> = Vec::new();
        loop {
            jobs.extend(queue.try_iter());
            jobs.retain(|job| !job.cancel.is_cancelled());
            let now = Instant::now();
            let ready = (0..jobs.len()).filter(|&index| rests_until(&jobs[index]) <= Some(now));
            if let Some(index) = ready.min_by_key(|&index| urgency(&jobs[index])) {
                if self.step(&mut jobs[index]).is_break() {
                    jobs.remove(index);
                }
                continue;
            }
            let job = match jobs.iter().filter_map(rests_until).min() {
                Some(until) => queue.recv_deadline(until),
                None => queue.recv().map_err(RecvTimeoutError::from),
            };
            match job {
                Ok(job) => jobs.push(job),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Does one step of a job, and breaks when the job is done.
    fn step(&mut self, job: &mut Job) -> std::ops::ControlFlow<()> {
        let Job { conversation, cancel, reports, work } = job;
        // Sending fails only when the conversation is over, and then nobody needs the result.
        let report = |report| drop(reports.send(report));
        match work {
            Work::Reply(reply) => {
                let attempt = reply.attempt;
                let send = |part| report(Report::Reply { attempt, at: Instant::now(), part });
                return reply.step(
                    ReplyId { conversation: *conversation, attempt },
                    &mut *self.responder,
                    &mut *self.synthesizer,
                    cancel,
                    &send,
                );
            }
            Work::Hear { pass, audio, draft, partial, wake, voiced } => {
                let began = Instant::now();
                let hearing = Hearing {
                    audio,
                    draft: draft.as_ref(),
                    partial: *partial,
                    wake: *wake,
                    voiced: *voiced,
                };
                report(Report::Heard {
                    pass: *pass,
                    began,
                    result: self.transcriber.transcribe(hearing, cancel),
                });
            }
            Work::Anticipate { words } => {
                log_failure(self.responder.anticipate(*conversation, words, cancel))
            }
            Work::Tidy => log_failure(self.responder.tidy(*conversation, cancel)),
            Work::Commit { attempt, heard, whole } => self.responder.commit(
                ReplyId { conversation: *conversation, attempt: *attempt },
                heard,
                *whole,
            ),
            Work::Dismiss => self.responder.dismiss(*conversation),
            Work::Forget => self.responder.forget(*conversation),
        }
        std::ops::ControlFlow::Break(())
    }
}

/// Optional work that fails only makes the next turn slower.
fn log_failure(result: Result<(), EngineError>) {
    if let Err(EngineError::Failed(cause)) = result {
        tracing::warn!("the language model could not work ahead: {cause}");
    }
}
