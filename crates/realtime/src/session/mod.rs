//! One Realtime connection, on a thread of its own.
//!
//! Events take effect in the order in which they were sent: one that follows audio waits until that
//! audio has been looked at. So a client that sends in bursts gets what a live one would.

mod hearing;
mod items;
mod microphone;
mod outbox;
mod output;
mod responding;
mod response;

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, TryRecvError};
use riposte_pipeline::{Line, Stream, Switchboard};
use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;

use crate::fault::Fault;
use crate::history::History;
use crate::limits::SESSION;
use crate::protocol::{Command, Config, Event, SessionPatch, new_id};
use hearing::Turn;
use microphone::Microphone;
pub(crate) use outbox::{Outbox, error_event};
use response::Response;

/// Engines that have stopped ring no bell, so the thread looks for itself this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);
/// Pieces of audio that are taken in before they are looked at, and before replies are passed on.
const BATCH: usize = 256;

/// A message from the socket, with its share of the queue. It has no text if it was binary.
pub(crate) type Incoming = (Option<axum::extract::ws::Utf8Bytes>, OwnedSemaphorePermit);

pub(crate) struct Session {
    board: Switchboard,
    out: Outbox,
    config: Config,
    conversation_id: String,
    history: History,
    microphone: Microphone,
    turn: Option<Turn>,
    /// The reply to the open turn, should it end where it has paused.
    guess: Option<Stream>,
    /// At most one of them is in the conversation.
    responses: Vec<Response>,
    /// A turn has yet to be answered, as another response or more speech got in the way.
    owes_response: bool,
    /// Why the user's last audio has no words.
    unheard: Option<Fault>,
    /// When the last reply will have been played, if nothing has happened since.
    idle_since: Option<Instant>,
    /// The language model has been given the conversation as it stands.
    is_prepared: bool,
    /// Last, so that the engines forget the conversation after its work has been cancelled.
    line: Line,
}

impl Session {
    pub fn new(board: Switchboard, line: Line, config: Config, out: Outbox) -> Result<Self, Fault> {
        Ok(Self {
            microphone: Microphone::new(&config)?,
            board,
            out,
            config,
            conversation_id: new_id("conv"),
            history: History::default(),
            turn: None,
            guess: None,
            responses: Vec::new(),
            owes_response: false,
            unheard: None,
            idle_since: None,
            is_prepared: false,
            line,
        })
    }

    /// Returns when the client has gone, or the session has expired.
    pub fn run(mut self, inbox: &Receiver<Incoming>) {
        self.out.send("session.created", json!({"session": self.config.to_json()}));
        let (expiry, mut next) = (Instant::now() + SESSION, None);
        while !self.out.is_closed() {
            if Instant::now() >= expiry {
                let message = format!("a session lasts {} s: open another", SESSION.as_secs());
                return self.out.error(&Fault::request("session_expired", message), None);
            }
            if self.read(inbox, &mut next).is_err() {
                return;
            }
            if next.is_none() && inbox.is_empty() {
                self.meet_deadlines();
            }
            self.listen();
            self.respond();
            if !next.as_ref().is_some_and(|event| self.is_ready_for(event)) {
                self.prepare();
                self.wait(next.is_none().then_some(inbox));
            }
        }
    }

    /// Handles the events that can be handled now, and leaves the one that must wait in `next`.
    fn read(
        &mut self,
        inbox: &Receiver<Incoming>,
        next: &mut Option<Event>,
    ) -> Result<(), TryRecvError> {
        for _ in 0..BATCH {
            if next.is_none() {
                *next = Some(match inbox.try_recv() {
                    Ok((Some(text), _share)) => Event::read(&text),
                    Ok((None, _share)) => Event::refused(Fault::request(
                        "invalid_event",
                        "send events as JSON in text messages, with audio in base64",
                    )),
                    Err(TryRecvError::Empty) => break,
                    Err(gone) => return Err(gone),
                });
            }
            let Some(Event { id, command }) = next.take_if(|event| self.is_ready_for(event)) else {
                break;
            };
            if let Err(fault) = command.and_then(|command| self.handle(command, id.as_deref())) {
                self.out.error(&fault, id.as_deref());
            }
        }
        Ok(())
    }

    fn is_ready_for(&self, event: &Event) -> bool {
        match event.command {
            Ok(Command::Append { .. }) => self.microphone.has_room(),
            _ => self.microphone.is_caught_up(),
        }
    }

    fn handle(&mut self, command: Command, event_id: Option<&str>) -> Result<(), Fault> {
        if !matches!(command, Command::Append { .. } | Command::Retrieve { .. }) {
            (self.guess, self.is_prepared) = (None, false);
        }
        match command {
            Command::Update { session } => self.update(*session),
            Command::Append { audio } => self.microphone.append(&audio, &self.config, &self.line),
            Command::Commit {} => self.commit(event_id),
            Command::Clear {} => {
                self.microphone.clear();
                self.turn = None;
                self.out.send("input_audio_buffer.cleared", json!({}));
                Ok(())
            }
            Command::Create { item, previous_item_id } => {
                self.create(item, previous_item_id.as_deref(), event_id)
            }
            Command::Retrieve { item_id } => self.retrieve(&item_id),
            Command::Delete { item_id } => self.delete(&item_id),
            Command::Truncate { item_id, content_index, audio_end_ms } => {
                self.truncate(&item_id, content_index, audio_end_ms)
            }
            Command::Respond { response } => {
                self.create_response(*response.unwrap_or_default(), event_id)
            }
            Command::Cancel { response_id } => self.cancel_response(response_id.as_deref()),
        }
    }

    fn update(&mut self, patch: SessionPatch) -> Result<(), Fault> {
        self.config = self.config.patched(patch).map_err(|fault| fault.within("session"))?;
        self.out.send("session.updated", json!({"session": self.config.to_json()}));
        // Other changes wait for the end of the turn. With no detection it is the client's to end.
        if self.turn.is_none() {
            self.microphone.retune(&self.config);
        } else if self.config.turns.is_none() {
            self.microphone.close_turn();
        }
        Ok(())
    }

    fn idles_at(&self) -> Option<Instant> {
        Some(self.idle_since? + self.config.turns.as_ref()?.idle_timeout()?)
    }

    fn meet_deadlines(&mut self) {
        let is_due = |deadline: Option<Instant>| deadline.is_some_and(|at| at <= Instant::now());
        if is_due(self.microphone.stalls_at()) {
            self.microphone.close_turn();
        }
        if is_due(self.idles_at()) {
            self.time_out();
        }
    }

    fn wait(&self, inbox: Option<&Receiver<Incoming>>) {
        let deadlines = [self.microphone.stalls_at(), self.idles_at()].into_iter().flatten();
        let deadlines = deadlines.filter(|_| inbox.is_some());
        let deadline = deadlines.fold(Instant::now() + LONGEST_SLEEP, Instant::min);
        let own_lines = self.responses.iter().filter_map(|response| response.own_line.as_ref());
        let bells: Vec<_> = own_lines.chain([&self.line]).map(Line::bell).collect();
        let mut select = Select::new();
        bells.iter().for_each(|bell| _ = select.recv(bell));
        inbox.into_iter().for_each(|inbox| _ = select.recv(inbox));
        _ = select.ready_deadline(deadline);
        bells.iter().for_each(|bell| _ = bell.try_recv());
    }
}
