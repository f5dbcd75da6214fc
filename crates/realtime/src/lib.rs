//! Internal to Riposte: the OpenAI Realtime and audio APIs. No stability promise.
//!
//! `routes` speaks HTTP, `protocol` reads and checks what clients send, and `session` holds one
//! Realtime conversation.

mod container;
mod error;
mod format;
mod history;
mod limits;
mod outbox;
mod protocol;
mod routes;
mod session;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

pub use routes::routes;

/// A refusal in the shape that OpenAI's clients understand.
pub fn error_response(status: StatusCode, code: &str, message: &str) -> Response {
    error::ApiError::new(status, code, message).into_response()
}
