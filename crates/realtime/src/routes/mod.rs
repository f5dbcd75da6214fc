//! The HTTP side of each API.

mod models;
mod socket;
mod speech;
mod transcriptions;

use axum::Router;
use axum::extract::{DefaultBodyLimit, FromRequestParts};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, Uri};
use axum::routing::{any, get, post};
use riposte_pipeline::{Caller, ClientSession, Clients};

use crate::error::ApiError;
use crate::limits::{TEXT_BYTES, UPLOAD_BYTES};

/// Everything under `/v1`. The [`Caller`] is read from the request's extensions.
pub fn routes(clients: Clients) -> Router {
    // The form's other fields come on top of the file.
    let upload_limit = DefaultBodyLimit::max(UPLOAD_BYTES + TEXT_BYTES);
    Router::new()
        .route("/v1/realtime", get(socket::connect))
        .route("/v1/audio/transcriptions", post(transcriptions::create).layer(upload_limit))
        .route("/v1/audio/speech", post(speech::create).layer(DefaultBodyLimit::max(TEXT_BYTES)))
        .route("/v1/models", get(models::list))
        .route("/v1/models/{*id}", get(models::retrieve))
        .method_not_allowed_fallback(not_served)
        .route("/v1/{*rest}", any(not_served))
        .with_state(clients)
}

async fn not_served(method: Method, uri: Uri) -> ApiError {
    let message = format!(
        "Riposte serves GET /v1/realtime (a WebSocket), POST /v1/audio/transcriptions, \
         POST /v1/audio/speech and GET /v1/models, but not {method} {}",
        uri.path()
    );
    ApiError::new(StatusCode::NOT_FOUND, "unknown_url", message)
}

/// Who is asking, and the engines that they may use.
struct Client {
    clients: Clients,
    caller: Caller,
}

impl FromRequestParts<Clients> for Client {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(
        parts: &mut Parts,
        clients: &Clients,
    ) -> Result<Self, Self::Rejection> {
        let caller = parts.extensions.get().copied().unwrap_or(Caller::ANONYMOUS);
        Ok(Self { clients: clients.clone(), caller })
    }
}

impl Client {
    fn open_session(&self) -> Result<ClientSession, ApiError> {
        Ok(ClientSession::open(&self.clients, self.caller)?)
    }
}

/// Waiting for the engines is done on a plain thread. There are no more of them than sessions.
fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), ApiError> {
    let spawned = std::thread::Builder::new().name(name.into()).spawn(work);
    spawned.map(drop).map_err(|cause| ApiError::internal(format!("cannot start a thread: {cause}")))
}
