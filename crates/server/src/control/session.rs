//! One connection to the control socket: each line is a command, answered before the next is read.

use std::io;
use std::sync::{Arc, TryLockError};
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Interest};
use tokio::net::UnixStream;

use super::errand::Errand;
use super::{MAX_CONNECTIONS, MAX_SUBSCRIBERS, Office};
use crate::command::{MAX_COMMAND_BYTES, VERSION};
use crate::http::Site;
use crate::{Command, Desk, Reason, Refused, Role};

const STARTING: &str = "the daemon is still loading its models: try again shortly";

struct Session {
    stream: BufReader<UnixStream>,
    office: Arc<Office>,
}

/// Why a command gets no ordinary answer.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(transparent)]
    Refused(#[from] Refused),
    /// The connection ends with this.
    #[error(transparent)]
    Fatal(Refused),
    #[error(transparent)]
    Gone(#[from] io::Error),
}

pub(super) async fn serve(stream: UnixStream, office: Arc<Office>) {
    let mut session = Session { stream: BufReader::new(stream), office };
    if let Err(Fault::Fatal(refused)) = session.converse().await {
        drop(session.answer(json!(refused)).await);
    }
}

impl Session {
    async fn converse(&mut self) -> Result<(), Fault> {
        let office = self.office.clone();
        if ![0, office.owner].contains(&self.stream.get_ref().peer_cred()?.uid()) {
            return Err(Fault::Fatal(Reason::Forbidden.because("the daemon is another user's")));
        }
        let _place = office.connections.try_acquire().map_err(|_| {
            Fault::Fatal(Reason::Busy.because(format!("{MAX_CONNECTIONS} connections are open")))
        })?;
        while let Some(line) = self.read_line().await? {
            match self.carry_out(&line).await {
                Err(Fault::Refused(refused)) => self.answer(json!(refused)).await?,
                other => self.answer(other?).await?,
            }
        }
        Ok(())
    }

    async fn read_line(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        loop {
            let (mut line, most) = (Vec::new(), MAX_COMMAND_BYTES as u64 + 1);
            match (&mut self.stream).take(most).read_until(b'\n', &mut line).await? {
                0 => return Ok(None),
                length if length > MAX_COMMAND_BYTES => {
                    let problem = format!("a command may have {MAX_COMMAND_BYTES} bytes at most");
                    return Err(Fault::Fatal(Reason::Invalid.because(problem)));
                }
                _ if line.trim_ascii().is_empty() => {}
                _ => return Ok(Some(line)),
            }
        }
    }

    async fn carry_out(&mut self, line: &[u8]) -> Result<Value, Fault> {
        match Command::parse(line)? {
            Command::Status => Ok(self.status()),
            Command::Tokens => Ok(self.site()?.tokens()),
            Command::Renew { roles } => Ok(self.site()?.renew(&roles)?),
            Command::Reload => Ok(json!({"type": "reloaded", "restart": self.reload().await?})),
            Command::Events => self.follow().await,
            command => {
                let desk = self.desk()?;
                let events = desk.feed.subscribe();
                let Some(receipt) = desk.obey(&command, crate::Role::Owner)? else {
                    return Ok(json!({"type": "ok"}));
                };
                let errand = Errand::new(receipt, events)?;
                self.answer(json!({"type": "queued"})).await?;
                tokio::select! {
                    outcome = errand.outcome(&desk) => Ok(outcome?),
                    gone = self.hang_up() => Err(gone.into()),
                }
            }
        }
    }

    fn status(&self) -> Value {
        let mut status = json!({"type": "status", "state": "starting"});
        let mut problems = vec![STARTING.to_owned()];
        if let Ok(desk) = self.desk() {
            (status, problems) = (desk.status(Role::Owner), desk.problems());
            status["languages"] = desk.parts.board.languages().into();
            status["wake_phrases"] = desk.parts.daemon.manner().wake_phrases.into();
            status["uptime_s"] = desk.opened.elapsed().as_secs().into();
        }
        status["pid"] = std::process::id().into();
        status["release"] = env!("CARGO_PKG_VERSION").into();
        status["listen"] = json!(self.office.site.as_ref().map(|site| site.address));
        status["healthy"] = problems.is_empty().into();
        status["problems"] = problems.into();
        status
    }

    async fn follow(&mut self) -> Result<Value, Fault> {
        let (office, mut events) = (self.office.clone(), self.desk()?.feed.subscribe());
        let _place = office.subscribers.try_acquire().map_err(|_| {
            Reason::Busy.because(format!("{MAX_SUBSCRIBERS} programs are already reading events"))
        })?;
        self.answer(json!({"type": "ok"})).await?;
        loop {
            let item = tokio::select! {
                item = events.next() => item.map_err(Fault::Fatal)?,
                gone = self.hang_up() => return Err(gone.into()),
            };
            self.write(&item.json).await?;
        }
    }

    /// On a thread of its own, as it takes seconds.
    async fn reload(&self) -> Result<Vec<String>, Fault> {
        let (office, desk) = (self.office.clone(), self.desk()?);
        let reload = move || match office.reloading.try_lock() {
            Err(TryLockError::WouldBlock) => Err(Reason::Busy.because("a reload is under way")),
            _turn => desk.reload(),
        };
        let crashed = |_| Reason::Failed.because("the reload crashed; this is a bug in Riposte");
        Ok(tokio::task::spawn_blocking(reload).await.map_err(crashed)??)
    }

    /// Ends once nobody can read an answer. The end of the input is no sign of that: a script may
    /// close its half and go on reading.
    async fn hang_up(&self) -> io::Error {
        loop {
            tokio::time::sleep(Duration::from_millis(500)).await;
            let readiness = self.stream.get_ref().ready(Interest::WRITABLE).now_or_never();
            if readiness.is_some_and(|ready| ready.map_or(true, |ready| ready.is_write_closed())) {
                return io::ErrorKind::BrokenPipe.into();
            }
        }
    }

    fn desk(&self) -> Result<Arc<Desk>, Refused> {
        self.office.desk.get().cloned().ok_or_else(|| Reason::Starting.because(STARTING))
    }

    fn site(&self) -> Result<&Site, Refused> {
        self.office.site.as_deref().ok_or_else(|| {
            Reason::Failed.because("this daemon serves no HTTP: set server.listen, and restart it")
        })
    }

    async fn answer(&mut self, mut answer: Value) -> io::Result<()> {
        answer["version"] = VERSION.into();
        self.write(&answer).await
    }

    async fn write(&mut self, message: &Value) -> io::Result<()> {
        self.stream.write_all(format!("{message}\n").as_bytes()).await
    }
}
