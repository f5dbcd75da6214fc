//! Internal to Riposte: the OpenAI Realtime and audio APIs. No stability promise.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use riposte_pipeline::Switchboard;
use serde_json::json;

/// Everything under `/v1`. The caller's `Standing` is read from the request's extensions.
pub fn routes(board: Switchboard) -> Router {
    Router::new().with_state(board)
}

/// A refusal in the shape that OpenAI's clients understand.
pub fn error_response(status: StatusCode, code: &str, message: &str) -> Response {
    let kind = if status.is_server_error() { "server_error" } else { "invalid_request_error" };
    let error = json!({"message": message, "type": kind, "param": null, "code": code});
    (status, Json(json!({ "error": error }))).into_response()
}
