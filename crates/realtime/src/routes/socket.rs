//! `/v1/realtime`: carries messages between a WebSocket and its session's thread.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::Query;
use axum::extract::rejection::QueryRejection;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{Instant, interval_at, timeout};

use super::models::OWN_NAME;
use super::{Client, spawn};
use crate::error::ApiError;
use crate::limits::{MESSAGE_BYTES, SILENT_PEER, SLOW_READER};
use crate::outbox::{Outbox, error_event};
use crate::protocol::{Config, Kind};
use crate::session::{Incoming, Session};

/// Events that wait for the socket. When it is full, the session waits.
const OUTBOX: usize = 64;
/// The least that a message counts for among those that wait, which bounds their number.
const LEAST_SHARE: usize = 4096;
const PING_EVERY: Duration = Duration::from_secs(20);
const FAREWELL: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
pub(super) struct Params {
    model: Option<String>,
    intent: Option<Kind>,
    call_id: Option<String>,
}

pub(super) async fn connect(
    client: Client,
    params: Result<Query<Params>, QueryRejection>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, ApiError> {
    let Query(params) =
        params.map_err(|cause| ApiError::request("invalid_value", cause.body_text()))?;
    let upgrade = upgrade.map_err(|cause| {
        ApiError::request("websocket_required", format!("connect with a WebSocket: {cause}"))
    })?;
    if params.call_id.is_some() {
        return Err(ApiError::unsupported("call_id", "there are no WebRTC or SIP calls to join"));
    }
    let model = params.model.unwrap_or_else(|| OWN_NAME.into());
    let config = Config::new(params.intent.unwrap_or_default(), model)?;
    let (outbox, outgoing) = mpsc::channel(OUTBOX);
    let (incoming, inbox) = crossbeam_channel::bounded(MESSAGE_BYTES / LEAST_SHARE);
    let session = Session::new(client.clients, client.caller, config, Outbox(outbox))?;
    spawn("realtime", move || session.run(&inbox))?;
    let upgrade = upgrade.max_message_size(MESSAGE_BYTES).max_frame_size(MESSAGE_BYTES);
    Ok(upgrade.protocols(["realtime"]).on_upgrade(|socket| carry(socket, incoming, outgoing)))
}

/// The session ends when its queues are dropped.
async fn carry(
    socket: WebSocket,
    incoming: crossbeam_channel::Sender<Incoming>,
    outgoing: mpsc::Receiver<String>,
) {
    let (mut sink, source) = socket.split();
    let error = tokio::select! {
        error = read(source, incoming) => error,
        () = write(&mut sink, outgoing) => None,
    };
    let farewell = async {
        if let Some(error) = &error {
            sink.send(Message::text(error_event(error, None))).await?;
        }
        let code = if error.is_some() { close_code::POLICY } else { close_code::NORMAL };
        // This fails if the client closed first, and then only our answer is left to flush.
        _ = sink.send(Message::Close(Some(CloseFrame { code, reason: "".into() }))).await;
        sink.close().await
    };
    _ = timeout(FAREWELL, farewell).await;
}

/// Stops reading while the session has a full queue, which holds the client back. Gives what the
/// client did wrong, if anything.
async fn read(
    mut source: SplitStream<WebSocket>,
    incoming: crossbeam_channel::Sender<Incoming>,
) -> Option<ApiError> {
    let room = Arc::new(Semaphore::new(MESSAGE_BYTES));
    loop {
        let text = match timeout(SILENT_PEER, source.next()).await {
            Ok(Some(Ok(Message::Text(text)))) => Some(text),
            Ok(Some(Ok(Message::Binary(_)))) => None,
            Ok(Some(Ok(Message::Ping(_) | Message::Pong(_)))) => continue,
            Ok(Some(Ok(Message::Close(_))) | None) => return None,
            Ok(Some(Err(cause))) => {
                let most = MESSAGE_BYTES >> 20;
                let message = format!("{cause}; send UTF-8 text messages of up to {most} MiB");
                return Some(ApiError::request("invalid_message", message));
            }
            Err(_) => {
                let message = format!("pings went unanswered for {} s", SILENT_PEER.as_secs());
                return Some(ApiError::request("connection_timeout", message));
            }
        };
        let size = text.as_ref().map_or(0, |text| text.len()).max(LEAST_SHARE);
        let share = room.clone().acquire_many_owned(size as u32).await.ok()?;
        // If the session is over, `write` still has its last words to send.
        _ = incoming.try_send((text, share));
    }
}

async fn write(sink: &mut SplitSink<WebSocket, Message>, mut outgoing: mpsc::Receiver<String>) {
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    loop {
        let message = tokio::select! {
            event = outgoing.recv() => match event {
                Some(event) => Message::text(event),
                None => return,
            },
            _ = pings.tick() => Message::Ping(Default::default()),
        };
        match timeout(SLOW_READER, sink.send(message)).await {
            Ok(Ok(())) => {}
            Ok(Err(_)) => return,
            Err(_) => return tracing::warn!("dropped a Realtime client that had stopped reading"),
        }
    }
}
