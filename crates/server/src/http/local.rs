//! `/local`: the WebSocket through which the page follows and works the device's own conversation.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use riposte_pipeline::Receipt;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{MissedTickBehavior, interval};

use super::rate::Pace;
use crate::command::MAX_COMMAND_BYTES;
use crate::{Command, Desk, Reason, Refused, Role};

const STATUS_EVERY: Duration = Duration::from_millis(100);
/// A browser answers pings by itself. One that has not is gone, perhaps with the button down.
const PING_EVERY: Duration = Duration::from_secs(5);
const MAX_UNANSWERED_PINGS: u32 = 4;
const COMMANDS_PER_SECOND: u32 = 10;

/// How the operator wants the kiosk to look.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Look {
    pub title: String,
    pub greeting: Option<String>,
    pub accent: Option<String>,
    pub background: Option<String>,
}

pub(super) fn routes(desk: Arc<Desk>, look: Look) -> Router {
    type Upgrade = Result<WebSocketUpgrade, WebSocketUpgradeRejection>;
    let open = move |Extension(role): Extension<Role>, upgrade: Upgrade| {
        let (page, look) = (Page::new(desk.clone(), role), look.clone());
        std::future::ready(match upgrade {
            Ok(upgrade) => page.accept(upgrade, look),
            // Browsers hide why a WebSocket failed, so the page tries its token this way.
            Err(_) => StatusCode::NO_CONTENT.into_response(),
        })
    };
    Router::new().route("/local", get(open))
}

struct Page {
    desk: Arc<Desk>,
    role: Role,
    pace: Pace,
    is_pressing: bool,
    /// Of its texts that still wait for their turn.
    receipts: Vec<Receipt>,
}

impl Page {
    fn new(desk: Arc<Desk>, role: Role) -> Self {
        let pace = Pace::new(Instant::now());
        Self { desk, role, pace, is_pressing: false, receipts: Vec::new() }
    }

    fn accept(self, upgrade: WebSocketUpgrade, look: Look) -> Response {
        upgrade
            .protocols(["riposte"])
            .read_buffer_size(4096)
            .max_frame_size(MAX_COMMAND_BYTES)
            .max_message_size(MAX_COMMAND_BYTES)
            .on_upgrade(async move |mut socket| {
                if let Ok(Some(refused)) = self.serve(&mut socket, &look).await {
                    drop(send(&mut socket, &json!(refused)).await);
                }
                drop(socket.send(Message::Close(None)).await);
            })
    }

    /// Gives the reason if it is the daemon that ends the connection.
    async fn serve(
        mut self,
        socket: &mut WebSocket,
        look: &Look,
    ) -> Result<Option<Refused>, axum::Error> {
        let (turns, mut events) = self.desk.feed.catch_up();
        let mut offer = self.offer();
        send(socket, &self.hello(look, turns)).await?;
        let [mut statuses, mut pings] = [STATUS_EVERY, PING_EVERY].map(interval);
        statuses.set_missed_tick_behavior(MissedTickBehavior::Delay);
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        pings.reset();
        let mut unanswered_pings = 0;
        loop {
            tokio::select! {
                item = events.next() => match item {
                    Ok(item) => send(socket, &item.json).await?,
                    Err(refused) => return Ok(Some(refused)),
                },
                _ = statuses.tick() => {
                    for refused in self.declined() {
                        send(socket, &json!(refused)).await?;
                    }
                    if std::mem::replace(&mut offer, self.offer()) != offer {
                        send(socket, &self.hello(look, self.desk.feed.catch_up().0)).await?;
                    }
                    send(socket, &self.desk.status(self.role)).await?;
                }
                _ = pings.tick() => {
                    if unanswered_pings == MAX_UNANSWERED_PINGS {
                        return Ok(Some(Reason::Failed.because("pings have gone unanswered")));
                    }
                    unanswered_pings += 1;
                    socket.send(Message::Ping(Default::default())).await?;
                }
                message = socket.recv() => match message {
                    None | Some(Ok(Message::Close(_))) => return Ok(None),
                    Some(Err(error)) => return Ok(Some(Reason::Invalid.because(error))),
                    Some(Ok(Message::Ping(_) | Message::Pong(_))) => unanswered_pings = 0,
                    Some(Ok(message)) => {
                        if let Err(refused) = self.carry_out(&message.into_data()) {
                            send(socket, &json!(refused)).await?;
                        }
                    }
                },
            }
        }
    }

    /// The languages and wake phrases. A reload that changes them is followed by another `hello`.
    fn offer(&self) -> (Vec<String>, Vec<String>) {
        (self.desk.parts.board.languages(), self.desk.parts.daemon.manner().wake_phrases)
    }

    fn hello(&self, look: &Look, turns: Vec<Value>) -> Value {
        let (mut hello, (languages, wake_phrases)) = (json!(look), self.offer());
        hello["type"] = "hello".into();
        hello["role"] = json!(self.role);
        hello["languages"] = languages.into();
        hello["language"] = self.desk.language().into();
        hello["wake_phrases"] = wake_phrases.into();
        if self.role == Role::Owner {
            hello["turns"] = turns.into();
        }
        hello
    }

    fn carry_out(&mut self, json: &[u8]) -> Result<(), Refused> {
        let command = Command::parse(json)?;
        if command == Command::Release {
            self.let_go();
            return Ok(());
        }
        if self.role != Role::Owner && !command.is_talk() {
            return Err(Reason::Forbidden.because("the kiosk's token allows only talking"));
        }
        if !self.pace.allows(COMMANDS_PER_SECOND, Instant::now()) {
            return Err(Reason::Busy.because("too many commands: slow down"));
        }
        self.receipts.extend(self.desk.obey(&command, self.role)?);
        self.is_pressing |= command == Command::Press;
        Ok(())
    }

    fn declined(&mut self) -> Vec<Refused> {
        let mut declined = Vec::new();
        self.receipts.retain(|receipt| match receipt.try_recv() {
            Ok(outcome) => {
                declined.extend(outcome.err().map(Refused::from));
                false
            }
            Err(error) => error.is_empty(),
        });
        declined
    }

    /// A page can end only its own press.
    fn let_go(&mut self) {
        if std::mem::take(&mut self.is_pressing) {
            self.desk.parts.controls.release();
        }
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.let_go();
    }
}

async fn send(socket: &mut WebSocket, message: &Value) -> Result<(), axum::Error> {
    socket.send(Message::text(message.to_string())).await
}
