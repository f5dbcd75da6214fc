//! The responder in use, and those that it replaced while they had replies under way. Only the
//! responder that began a reply can go on with it, or commit it.

use riposte_core::{Cancel, ReplyId, Responder};

use super::task::{Task, Work};

pub(super) struct Responders {
    current: Generation,
    retired: Vec<Generation>,
}

struct Generation {
    responder: Box<dyn Responder>,
    /// Each is cancelled once it is over, after any commit has been queued.
    replies: Vec<(ReplyId, Cancel)>,
}

impl Responders {
    pub(super) fn new(responder: Box<dyn Responder>) -> Self {
        Self { current: Generation { responder, replies: Vec::new() }, retired: Vec::new() }
    }

    pub(super) fn replace(&mut self, responder: Box<dyn Responder>) {
        self.retired.push(std::mem::replace(&mut self.current, Self::new(responder).current));
    }

    /// The one that is to do a step of `task`.
    pub(super) fn serving(&mut self, task: &Task) -> &mut dyn Responder {
        let attempt = match &task.work {
            Work::Reply(reply) => reply.attempt,
            Work::Commit { attempt, .. } => *attempt,
            _ => return &mut *self.current.responder,
        };
        let id = ReplyId { conversation: task.conversation, attempt };
        let knows = |generation: &Generation| generation.replies.iter().any(|(own, _)| *own == id);
        let generation =
            self.retired.iter_mut().find(|old| knows(old)).unwrap_or(&mut self.current);
        if !knows(generation) && matches!(task.work, Work::Reply(_)) {
            generation.replies.push((id, task.cancel.clone()));
        }
        &mut *generation.responder
    }

    /// Lets go of the replies that are over, unless `may_commit` says, after they have been seen to
    /// be, that a commit may be waiting.
    pub(super) fn sweep(&mut self, may_commit: impl Fn() -> bool) {
        for generation in self.retired.iter_mut().chain([&mut self.current]) {
            generation.replies.retain(|(_, cancel)| !cancel.is_cancelled() || may_commit());
        }
        self.retired.retain(|generation| !generation.replies.is_empty());
    }
}
