//! Follows a text from the queue to the end of what is said for it.

use std::time::Duration;

use riposte_core::{Event, TurnId};
use riposte_pipeline::Receipt;
use serde_json::{Value, json};

use crate::feed::Subscription;
use crate::{CommandError, ErrorCode, ServerState};

/// A receipt cannot wake a task, so it is looked at this often.
const POLL_EVERY: Duration = Duration::from_millis(100);

pub(super) struct PendingReply {
    receipt: Receipt,
    events: Subscription,
    turn: Option<TurnId>,
}

impl PendingReply {
    /// `events` is from before the text was given. Fails if it was refused at once.
    pub(super) fn new(receipt: Receipt, events: Subscription) -> Result<Self, CommandError> {
        let mut reply = Self { receipt, events, turn: None };
        reply.read_receipt().map(|()| reply)
    }

    /// The message that says how it ended.
    pub(super) async fn outcome(mut self, state: &ServerState) -> Result<Value, CommandError> {
        let mut interrupted = false;
        let mut error = None;
        let mut sources = Vec::new();
        loop {
            let item =
                tokio::time::timeout(POLL_EVERY, self.events.next()).await.ok().transpose()?;
            // It comes before any event of its turn.
            self.read_receipt()?;
            let is_ours = |json: &Value| self.turn.is_some_and(|turn| json["turn"] == turn.0);
            let Some(item) = item.filter(|item| is_ours(&item.json)) else { continue };
            match &item.event {
                Event::Interrupted { .. } => interrupted = true,
                Event::Error { message, .. } => error = Some(message.clone()),
                Event::ReplyStarted { sources: found, .. } => sources.clone_from(found),
                Event::Ignored { .. } | Event::CutOff { .. } => return Err(unanswered(error)),
                Event::ReplyFinished { text, .. } => {
                    return Ok(json!({
                        "type": "done",
                        "text": text,
                        "sources": sources,
                        "interrupted": interrupted,
                        "error": error.or_else(|| state.unheard()),
                    }));
                }
                _ => {}
            }
        }
    }

    fn read_receipt(&mut self) -> Result<(), CommandError> {
        if let Ok(receipt) = self.receipt.try_recv() {
            self.turn = Some(receipt?);
        }
        Ok(())
    }
}

fn unanswered(error: Option<String>) -> CommandError {
    match error {
        Some(message) => ErrorCode::Failed.because(message),
        None => ErrorCode::Stopped.because("it was stopped before anything was said"),
    }
}
