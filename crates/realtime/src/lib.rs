//! Internal to Riposte: the OpenAI Realtime and audio APIs. No stability promise.
//!
//! `routes` speaks HTTP, `protocol` reads and checks what clients send, and `session` holds one
//! Realtime conversation.

mod container;
mod fault;
mod format;
mod g711;
mod history;
mod limits;
mod protocol;
mod routes;
mod session;
mod timeline;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

pub use routes::routes;

/// A refusal in the shape that OpenAI's clients understand.
pub fn error_response(status: StatusCode, code: &str, message: &str) -> Response {
    fault::Fault::new(status, code, message).into_response()
}
