//! Hands the conversation's events to every subscriber, without waiting for any.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use riposte_core::{Event, TurnId};
use serde_json::{Value, json};
use tokio::sync::broadcast;

use crate::{Reason, Refused};

/// A subscriber that is this many events behind is disconnected.
pub(crate) const BACKLOG: usize = 1024;
const KEPT_REPLIES: usize = 100;
/// A deep answer can come after those of later turns.
const KEPT_TYPED_TURNS: usize = 32;

pub(crate) struct Item {
    pub(crate) event: Event,
    pub(crate) json: Value,
}

pub(crate) struct Feed {
    sender: broadcast::Sender<Arc<Item>>,
    past: Mutex<Past>,
}

#[derive(Default)]
struct Past {
    typed: VecDeque<TurnId>,
    replies: VecDeque<Value>,
}

impl Default for Feed {
    fn default() -> Self {
        Self { sender: broadcast::Sender::new(BACKLOG), past: Mutex::default() }
    }
}

impl Feed {
    pub(crate) fn publish(&self, time_ms: u64, event: &Event) {
        let (mut past, mut json) = (self.past(), json!(event));
        json["time_ms"] = time_ms.into();
        match event {
            Event::Typed { turn, .. } => keep(&mut past.typed, *turn, KEPT_TYPED_TURNS),
            Event::ReplyStarted { turn, .. } => {
                if past.typed.contains(turn) {
                    json["typed"] = true.into();
                }
                keep(&mut past.replies, json.clone(), KEPT_REPLIES);
            }
            Event::CutOff { turn, .. } => {
                if let Some(reply) = past.replies.iter_mut().rfind(|reply| reply["turn"] == turn.0)
                {
                    reply["cut_off"] = true.into();
                }
            }
            _ => {}
        }
        drop(self.sender.send(Arc::new(Item { event: event.clone(), json })));
    }

    pub(crate) fn was_typed(&self, turn: TurnId) -> bool {
        self.past().typed.contains(&turn)
    }

    pub(crate) fn subscribe(&self) -> Subscription {
        Subscription(self.sender.subscribe())
    }

    /// The latest `reply_started` events, oldest first, and everything that comes after them.
    pub(crate) fn catch_up(&self) -> (Vec<Value>, Subscription) {
        let past = self.past();
        (past.replies.iter().cloned().collect(), self.subscribe())
    }

    fn past(&self) -> MutexGuard<'_, Past> {
        self.past.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn keep<T>(latest: &mut VecDeque<T>, item: T, most: usize) {
    if latest.len() == most {
        latest.pop_front();
    }
    latest.push_back(item);
}

pub(crate) struct Subscription(broadcast::Receiver<Arc<Item>>);

impl Subscription {
    /// Loses nothing if it is cancelled.
    pub(crate) async fn next(&mut self) -> Result<Arc<Item>, Refused> {
        self.0.recv().await.map_err(|_| {
            Reason::Failed.because(format!(
                "this reader fell {BACKLOG} events behind, and is disconnected: read them sooner"
            ))
        })
    }
}
