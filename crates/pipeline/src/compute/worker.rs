//! The compute thread's loop, and one step of each kind of job.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use riposte_core::{
    Cancel, ConversationId, EngineError, Hearing, ReplyId, Responder, Synthesizer, Transcriber,
};

use super::responders::Responders;
use super::{Engines, Interrupts, Message, Shared, Stages, order};
use crate::faults::{Fault, Guard};
use crate::job::{Job, Report, Ticket, Work};

/// The conductor turns a transcript into a reply's job well within this, and no client's step may
/// slip in between.
const HAND_OVER: Duration = Duration::from_millis(5);
/// The device's own user is taken to be speaking for this long after each pass over their words.
const STILL_SPEAKING: Duration = Duration::from_millis(400);
/// A client that has this many results unread gets no more work done, and is looked at this often.
const UNREAD: usize = 32;
const SLOW_READER: Duration = Duration::from_millis(20);

pub(super) struct Worker {
    transcriber: Box<dyn Transcriber>,
    responders: Responders,
    synthesizer: Box<dyn Synthesizer>,
    shared: Arc<Shared>,
    faults: Sender<Fault>,
    jobs: Vec<Job>,
    /// When a pass over the words of the device's own user last ended.
    local_heard: Option<Instant>,
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.shared.has_ended.store(true, Ordering::SeqCst);
        _ = self.shared.check();
    }
}

impl Worker {
    pub(super) fn new(stages: Stages, shared: Arc<Shared>, faults: Sender<Fault>) -> Self {
        let Stages { transcriber, responder, synthesizer } = stages;
        let (responders, jobs) = (Responders::new(responder), Vec::new());
        Self { transcriber, responders, synthesizer, shared, faults, jobs, local_heard: None }
    }

    pub(super) fn run(mut self, tidy_up: fn()) {
        let inbox = self.shared.inbox.clone();
        let (mut woken_by, mut is_stopping) = (None, false);
        loop {
            let interrupts = self.arm();
            for message in woken_by.take().into_iter().chain(inbox.try_iter()) {
                match message {
                    Message::Job(job) => self.jobs.push(*job),
                    Message::Replace(stages, _done) => self.replace(stages),
                    Message::Stop => is_stopping = true,
                }
            }
            let now = Instant::now();
            self.prune(now);
            if is_stopping {
                // A skill takes effect only when its reply is committed.
                self.jobs.retain(|job| job.work.is_bookkeeping());
                self.jobs.iter_mut().for_each(|job| job.ticket = None);
                return (0..self.jobs.len()).for_each(|_| self.advance(0, now, &interrupts));
            }
            let is_queued = self.jobs.iter().any(|job| job.work.is_bookkeeping());
            self.responders.sweep(|| is_queued || !inbox.is_empty());
            let is_ready = |job: &Job| self.rests_until(job, now) <= Some(now);
            if let Some(index) = order::next(&self.jobs, now, is_ready) {
                self.advance(index, now, &interrupts);
                continue;
            }
            // A client may have caught up with its reading since then.
            let wakes = self.jobs.iter().map(|job| self.rests_until(job, now).unwrap_or(now));
            woken_by = match wakes.min() {
                Some(until) => inbox.recv_deadline(until).ok(),
                None => inbox.recv_timeout(Engines::IDLE).ok().or_else(|| {
                    self.transcriber.shrink();
                    tidy_up();
                    inbox.recv().ok()
                }),
            };
        }
    }

    /// Flags that only jobs not yet taken from the queue can set.
    fn arm(&self) -> Interrupts {
        let mut interrupts = self.shared.interrupts.lock().unwrap_or_else(PoisonError::into_inner);
        if interrupts.for_anyone.is_cancelled() {
            *interrupts = Interrupts::default();
        }
        interrupts.clone()
    }

    /// Drops the jobs that are not wanted, and refuses those that have waited too long.
    fn prune(&mut self, now: Instant) {
        let (tally, mut longest) = (&self.shared.tally, Duration::ZERO);
        self.jobs.retain(|job| {
            let waiting = job.ticket.as_ref().filter(|ticket| ticket.place.is_some());
            let wait = waiting.map(|ticket| (ticket.wait(now), ticket.patience));
            match wait {
                _ if job.cancel.is_cancelled() => return false,
                Some((wait, patience)) if wait > patience => {
                    job.report(Report::Refused(tally.stale(wait)));
                    return false;
                }
                Some((wait, _)) => longest = longest.max(wait),
                None => {}
            }
            true
        });
        tally.set_longest_wait(longest);
    }

    fn replace(&mut self, Stages { transcriber, responder, synthesizer }: Stages) {
        self.shared.cancels_promptly.store(transcriber.cancels_promptly(), Ordering::Relaxed);
        (self.transcriber, self.synthesizer) = (transcriber, synthesizer);
        self.responders.replace(responder);
    }

    /// When a job that waits for something else is worth another step.
    fn rests_until(&self, job: &Job, now: Instant) -> Option<Instant> {
        let own = match &job.work {
            Work::Reply(reply) => reply.rests_until(),
            _ => None,
        };
        let Some(ticket) = &job.ticket else { return own };
        let yields = match job.work {
            Work::Hear { partial: true, .. } | Work::Anticipate { .. } | Work::Tidy(_) => true,
            _ => ticket.interrupted && !ticket.is_overdue(now),
        };
        let for_local = if yields { STILL_SPEAKING } else { HAND_OVER };
        let for_reader = (job.reports.len() >= UNREAD).then(|| now + SLOW_READER);
        own.max(self.local_heard.map(|heard| heard + for_local)).max(for_reader)
    }

    fn advance(&mut self, index: usize, began: Instant, interrupts: &Interrupts) {
        let job = &mut self.jobs[index];
        if let Some(ticket) = &mut job.ticket {
            (ticket.waited, ticket.ready_since) = (ticket.wait(began), began);
        }
        self.shared.tally.set_step(Some(began));
        let guard = Guard { faults: &self.faults, is_local: job.ticket.is_none() };
        let responder = self.responders.serving(job);
        let (transcriber, synthesizer) = (&mut *self.transcriber, &mut *self.synthesizer);
        let flow = step(transcriber, responder, synthesizer, job, interrupts, guard);
        self.shared.tally.set_step(None);
        let now = Instant::now();
        let (rests_until, has_begun) = match &job.work {
            Work::Reply(reply) => (reply.rests_until(), reply.has_begun()),
            _ => (None, false),
        };
        match &mut job.ticket {
            Some(ticket) => {
                ticket.ready_since = rests_until.unwrap_or(now);
                ticket.worked += now - began;
                if ticket.place.take_if(|_| has_begun || flow.is_break()).is_some() {
                    self.shared.tally.served(ticket.waited);
                }
            }
            None if matches!(job.work, Work::Hear { .. }) => self.local_heard = Some(now),
            None => {}
        }
        if flow.is_break() {
            self.jobs.remove(index);
        }
    }
}

/// Does one step of a job, and breaks when the job is done.
fn step(
    transcriber: &mut dyn Transcriber,
    responder: &mut dyn Responder,
    synthesizer: &mut dyn Synthesizer,
    job: &mut Job,
    interrupts: &Interrupts,
    guard: Guard<'_>,
) -> ControlFlow<()> {
    let (conversation, began) = (job.conversation, Instant::now());
    let Job { cancel, reports, ticket, work, .. } = job;
    let bell = ticket.as_ref().map(|ticket| ticket.bell.clone());
    let report = |report: Report| report.send(reports, bell.as_ref());
    match work {
        Work::Reply(reply) => {
            let attempt = reply.attempt;
            let send = |part| report(Report::Reply { attempt, at: Instant::now(), part });
            let id = ReplyId { conversation, attempt };
            return reply.step(id, responder, synthesizer, cancel, guard, &send);
        }
        Work::Hear { pass, audio, draft, partial, wake, voiced, language } => {
            let hearing = Hearing {
                audio,
                draft: draft.as_ref(),
                partial: *partial,
                wake: *wake,
                voiced: *voiced,
                language: language.as_deref(),
                client: ticket.is_some(),
            };
            let gives_way = |ticket: &&mut Ticket| {
                transcriber.cancels_promptly() && (*partial || !ticket.is_overdue(began))
            };
            let ticket = ticket.as_mut().filter(gives_way);
            let stop = match ticket {
                Some(_) if *partial => &interrupts.for_anyone,
                Some(_) => &interrupts.for_local,
                None => &*cancel,
            };
            match (guard.call(|| transcriber.transcribe(hearing, stop)), ticket) {
                (Err(EngineError::Cancelled), Some(ticket)) if !*partial => {
                    ticket.interrupted = true;
                    return ControlFlow::Continue(());
                }
                (result, _) => report(Report::Heard { pass: *pass, began, result }),
            }
        }
        other => {
            let done = guard.call(|| keep_history(other, conversation, responder, cancel));
            if let Err(EngineError::Failed(cause)) = done {
                tracing::warn!("the language model could not keep up with the history: {cause}");
            }
        }
    }
    ControlFlow::Break(())
}

/// Does a job that has no result.
fn keep_history(
    work: &Work,
    conversation: ConversationId,
    responder: &mut dyn Responder,
    cancel: &Cancel,
) -> Result<(), EngineError> {
    match work {
        Work::Anticipate { words, brief } => {
            brief.give(conversation, responder);
            responder.anticipate(conversation, words, cancel)?;
        }
        Work::Tidy(brief) => {
            brief.give(conversation, responder);
            responder.tidy(conversation, cancel)?;
        }
        Work::Commit { attempt, heard, whole } => {
            responder.commit(ReplyId { conversation, attempt: *attempt }, heard, *whole);
        }
        Work::Dismiss => responder.dismiss(conversation),
        Work::Forget => responder.forget(conversation),
        Work::Hear { .. } | Work::Reply(_) => {}
    }
    Ok(())
}
