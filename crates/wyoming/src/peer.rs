//! One client's socket. A second thread reads it, so that its own can also wait for the engines.

use std::io::{self, BufReader, Write};
use std::net::{IpAddr, Shutdown, TcpStream};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select, Sender, TryRecvError, bounded};
use riposte_conversation::JobResult;
use serde_json::json;

use crate::codec::{CodecError, Event};
use crate::error::ServiceError;
use crate::info::info;
use crate::request::Message;
use crate::shared::Shared;

/// Events read and not yet taken. When it is full the client waits.
const EVENT_QUEUE: usize = 4;
/// Nothing wakes the thread when the service stops, or the engines have room for more text.
const LOOK_AGAIN: Duration = Duration::from_millis(100);
/// Closing with input unread resets the connection, which can lose the error just sent.
const LINGER: Duration = Duration::from_secs(2);

pub(crate) struct Peer<'a> {
    pub(crate) shared: &'a Shared,
    pub(crate) address: IpAddr,
    socket: &'a TcpStream,
    events: Receiver<Result<Event, CodecError>>,
    /// When an event last passed either way.
    active: Instant,
}

impl<'a> Peer<'a> {
    pub(crate) fn new(shared: &'a Shared, socket: &'a TcpStream) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        socket.set_write_timeout(Some(shared.options.idle))?;
        let (address, reading) = (socket.peer_addr()?.ip(), socket.try_clone()?);
        let (sender, events) = bounded(EVENT_QUEUE);
        std::thread::Builder::new()
            .name("wyoming-read".into())
            .spawn(move || read(reading, &sender))?;
        Ok(Self { shared, address, socket, events, active: Instant::now() })
    }

    pub(crate) fn send(&mut self, event: &Event) -> Result<(), ServiceError> {
        self.socket.write_all(&event.to_bytes()).map_err(|_| ServiceError::Closed)?;
        self.active = Instant::now();
        Ok(())
    }

    /// Waits for the client, and for the engines' `results` too if there are any. `None` is no
    /// request yet.
    pub(crate) fn request(
        &mut self,
        results: Option<&Receiver<JobResult>>,
    ) -> Result<Option<Message>, ServiceError> {
        let idle = self.shared.options.idle;
        let left = idle.saturating_sub(self.active.elapsed());
        let mut select = Select::new();
        select.recv(&self.events);
        if let Some(results) = results {
            select.recv(results);
        }
        _ = select.ready_timeout(if results.is_some() { LOOK_AGAIN } else { left });
        let event = match self.events.try_recv() {
            Ok(event) => event?,
            Err(TryRecvError::Disconnected) => return Err(ServiceError::Closed),
            Err(TryRecvError::Empty) if left.is_zero() => return Err(ServiceError::Idle(idle)),
            Err(TryRecvError::Empty) => return Ok(None),
        };
        self.active = Instant::now();
        let answer = match Message::of(event)? {
            Some(Message::Describe) => info(self.shared),
            Some(Message::Ping(text)) => Event::new("pong", json!({ "text": text })),
            request => return Ok(request),
        };
        self.send(&answer).map(|()| None)
    }

    /// Waits for the engines alone. The client's next request stays in its queue.
    pub(crate) fn await_engines(
        &mut self,
        results: &Receiver<JobResult>,
    ) -> Result<(), ServiceError> {
        let mut select = Select::new();
        select.recv(results);
        _ = select.ready_timeout(LOOK_AGAIN);
        self.active = Instant::now();
        if self.shared.stop.is_cancelled() { Err(ServiceError::Closed) } else { Ok(()) }
    }

    /// Older releases of Home Assistant ignore `error`, and wait on until the connection ends.
    pub(crate) fn close(mut self, error: &ServiceError) {
        if !matches!(error, ServiceError::Closed) && self.send(&error.event()).is_ok() {
            _ = self.socket.shutdown(Shutdown::Write);
            let until = Instant::now() + LINGER;
            while Instant::now() < until && self.events.recv_deadline(until).is_ok() {}
        }
    }
}

impl Drop for Peer<'_> {
    fn drop(&mut self) {
        _ = self.socket.shutdown(Shutdown::Both);
    }
}

fn read(socket: TcpStream, events: &Sender<Result<Event, CodecError>>) {
    let mut socket = BufReader::new(socket);
    while let Some(event) = Event::read(&mut socket).transpose() {
        let is_lost = event.is_err();
        if events.send(event).is_err() {
            return;
        }
        if is_lost {
            // What follows is never searched for an event: it could be a web page's body.
            _ = io::copy(&mut socket, &mut io::sink());
            return;
        }
    }
}
