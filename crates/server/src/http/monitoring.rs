//! `/healthz` and `/metrics`.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use super::connections::Connections;
use crate::ServerState;
use crate::metrics::{self, Counters};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(super) fn routes(
    state: Arc<ServerState>,
    connections: Connections,
    rejections: Counters,
) -> Router {
    let watched = state.clone();
    let health = async move || {
        let problems = watched.problems();
        let status =
            if problems.is_empty() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
        (status, Json(json!({"healthy": problems.is_empty(), "problems": problems})))
    };
    let figures = async move || {
        ([(CONTENT_TYPE, OPEN_METRICS)], metrics::render(&state, connections.count(), &rejections))
    };
    Router::new().route("/healthz", get(health)).route("/metrics", get(figures))
}
