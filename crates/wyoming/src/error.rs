//! Why a connection ends.

use std::time::Duration;

use riposte_conversation::JobError;
use serde_json::json;

use crate::codec::{CodecError, Event};

/// Each message goes to the client and to the log, so none holds the client's words.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ServiceError {
    /// The client has left or stopped reading, or the service has stopped. Nobody is told.
    #[error("the connection is closed")]
    Closed,
    #[error(transparent)]
    Codec(#[from] CodecError),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    TooLong(String),
    #[error("no event came for {} s: connect again when there is a request", .0.as_secs())]
    Idle(Duration),
    #[error("{0} Wyoming connections are already open: try again shortly")]
    Crowded(usize),
    #[error(transparent)]
    Refused(#[from] JobError),
}

impl ServiceError {
    pub(crate) fn invalid(cause: impl ToString) -> Self {
        Self::Invalid(cause.to_string())
    }

    pub(crate) fn out_of_turn() -> Self {
        Self::invalid("an event came out of turn: start each request, and end it before the next")
    }

    pub(crate) fn event(&self) -> Event {
        let code = match self {
            Self::TooLong(_) | Self::Codec(CodecError::TooLong { .. }) => "too-long",
            Self::Codec(_) | Self::Invalid(_) => "invalid",
            Self::Idle(_) => "idle",
            Self::Crowded(_)
            | Self::Refused(JobError::TooManyClients(_) | JobError::QueueFull(_)) => "busy",
            Self::Refused(JobError::Stale(_)) => "stale",
            Self::Refused(JobError::Failed(_)) | Self::Closed => "failed",
        };
        Event::new("error", json!({ "text": self.to_string(), "code": code }))
    }
}
