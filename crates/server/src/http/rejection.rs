//! A request that is turned away before any work is done for it.

use std::time::Duration;

use axum::http::header::{CONNECTION, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rejection {
    pub(super) status: StatusCode,
    pub(super) code: &'static str,
    message: &'static str,
    retry_after: Option<Duration>,
}

impl Rejection {
    pub(super) const STARTING: Self = Self {
        status: StatusCode::SERVICE_UNAVAILABLE,
        code: "starting",
        message: "the daemon is still loading its models: try again shortly",
        retry_after: Some(Duration::from_secs(2)),
    };
    pub(super) const TOO_MANY_CONNECTIONS: Self = Self {
        status: StatusCode::TOO_MANY_REQUESTS,
        code: "too_many_connections",
        message: "too many connections are open: close some, or raise server.max_connections",
        retry_after: Some(Duration::from_secs(5)),
    };
    pub(super) const RATE_LIMITED: Self = Self {
        status: StatusCode::TOO_MANY_REQUESTS,
        code: "rate_limit_exceeded",
        message: "too many requests: slow down, or raise server.max_requests_per_s",
        retry_after: Some(Duration::from_secs(1)),
    };
    pub(super) const TOO_LARGE: Self = Self {
        status: StatusCode::PAYLOAD_TOO_LARGE,
        code: "file_too_large",
        message: "the request is too large: a file may have 25 MiB, so compress or split it",
        retry_after: None,
    };

    pub(super) fn new(status: StatusCode, code: &'static str, message: &'static str) -> Self {
        Self { status, code, message, retry_after: None }
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        let mut response = riposte_realtime::error_response(self.status, self.code, self.message);
        let headers = response.headers_mut();
        headers.insert(CONNECTION, HeaderValue::from_static("close"));
        if let Some(wait) = self.retry_after {
            headers.insert(RETRY_AFTER, wait.as_secs().into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
