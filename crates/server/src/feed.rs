//! Hands the conversation's events to every subscriber, without waiting for any.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use riposte_core::{Event, TurnId};
use serde_json::{Value, json};
use tokio::sync::broadcast;

use crate::{CommandError, ErrorCode};

/// A subscriber that is this many events behind is disconnected.
pub(crate) const BACKLOG: usize = 1024;
const KEPT_REPLIES: usize = 100;
/// A deep answer can come after those of later turns.
const KEPT_TYPED_TURNS: usize = 32;

pub(crate) struct Published {
    pub(crate) event: Event,
    pub(crate) json: Value,
}

pub(crate) struct EventFeed {
    sender: broadcast::Sender<Arc<Published>>,
    recent: Mutex<Recent>,
}

#[derive(Default)]
struct Recent {
    typed: VecDeque<TurnId>,
    replies: VecDeque<Value>,
}

impl Default for EventFeed {
    fn default() -> Self {
        Self { sender: broadcast::Sender::new(BACKLOG), recent: Mutex::default() }
    }
}

impl EventFeed {
    pub(crate) fn publish(&self, time_ms: u64, event: &Event) {
        let mut recent = self.recent();
        let mut json = json!(event);
        json["time_ms"] = time_ms.into();
        match event {
            Event::Typed { turn, .. } => keep(&mut recent.typed, *turn, KEPT_TYPED_TURNS),
            Event::ReplyStarted { turn, .. } => {
                if recent.typed.contains(turn) {
                    json["typed"] = true.into();
                }
                keep(&mut recent.replies, json.clone(), KEPT_REPLIES);
            }
            Event::CutOff { turn, .. } => {
                if let Some(reply) =
                    recent.replies.iter_mut().rfind(|reply| reply["turn"] == turn.0)
                {
                    reply["cut_off"] = true.into();
                }
            }
            _ => {}
        }
        drop(self.sender.send(Arc::new(Published { event: event.clone(), json })));
    }

    pub(crate) fn was_typed(&self, turn: TurnId) -> bool {
        self.recent().typed.contains(&turn)
    }

    pub(crate) fn subscribe(&self) -> Subscription {
        Subscription(self.sender.subscribe())
    }

    /// The latest `reply_started` events, oldest first, and everything that comes after them.
    pub(crate) fn catch_up(&self) -> (Vec<Value>, Subscription) {
        let recent = self.recent();
        (recent.replies.iter().cloned().collect(), self.subscribe())
    }

    fn recent(&self) -> MutexGuard<'_, Recent> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn keep<T>(latest: &mut VecDeque<T>, item: T, most: usize) {
    if latest.len() == most {
        latest.pop_front();
    }
    latest.push_back(item);
}

pub(crate) struct Subscription(broadcast::Receiver<Arc<Published>>);

impl Subscription {
    /// Loses nothing if it is cancelled.
    pub(crate) async fn next(&mut self) -> Result<Arc<Published>, CommandError> {
        self.0.recv().await.map_err(|_| {
            ErrorCode::Failed.because(format!(
                "this reader fell {BACKLOG} events behind, and is disconnected: read them sooner"
            ))
        })
    }
}
