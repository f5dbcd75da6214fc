//! The way to a session's client.

use serde_json::{Value, json};
use tokio::sync::mpsc::Sender;

use crate::error::ApiError;
use crate::protocol::new_id;

/// Sending waits while the queue is full, until the socket's task gives up on the client.
pub(crate) struct Outbox(pub Sender<String>);

impl Outbox {
    pub fn send(&self, kind: &str, fields: Value) {
        _ = self.0.blocking_send(event(kind, fields));
    }

    /// `cause` is the id of the client's event, if one led to it.
    pub fn error(&self, error: &ApiError, cause: Option<&str>) {
        _ = self.0.blocking_send(error_event(error, cause));
    }

    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }
}

pub(crate) fn error_event(error: &ApiError, cause: Option<&str>) -> String {
    let mut error = error.to_json();
    error["event_id"] = json!(cause);
    event("error", json!({"error": error}))
}

fn event(kind: &str, mut fields: Value) -> String {
    fields["type"] = json!(kind);
    fields["event_id"] = json!(new_id("event"));
    fields.to_string()
}
