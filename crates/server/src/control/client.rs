//! The other end of the control socket.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::command::VERSION;
use crate::{Command, CommandError};

/// Every command but a reload gets its first answer at once.
const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error(transparent)]
    Refused(#[from] CommandError),
    #[error("the daemon stopped before it had answered")]
    Closed,
    #[error("the daemon has not answered in {} s: it may be suspended or hung", TIMEOUT.as_secs())]
    Silent,
    #[error("cannot talk to the daemon: {0}")]
    Broken(io::Error),
}

impl From<io::Error> for ClientError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => Self::Silent,
            ErrorKind::ConnectionReset => Self::Closed,
            _ => Self::Broken(error),
        }
    }
}

pub struct ControlClient(BufReader<UnixStream>);

impl ControlClient {
    pub fn connect(socket: &Path) -> io::Result<Self> {
        riposte_os::socket::connect(socket).map(|stream| Self(BufReader::new(stream)))
    }

    /// Gives the first answer.
    pub fn send(&mut self, command: &Command) -> Result<Value, ClientError> {
        command.check()?;
        let mut request = json!(command);
        request["version"] = VERSION.into();
        // If the daemon has hung up, what it wrote first says why.
        drop(self.0.get_mut().write_all(format!("{request}\n").as_bytes()));
        self.read((*command != Command::Reload).then_some(TIMEOUT))
    }

    /// Waits, however long it takes, for the next event or for the end of a text.
    pub fn receive(&mut self) -> Result<Value, ClientError> {
        self.read(None)
    }

    fn read(&mut self, timeout: Option<Duration>) -> Result<Value, ClientError> {
        self.0.get_ref().set_read_timeout(timeout)?;
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        if !line.ends_with('\n') {
            return Err(ClientError::Closed);
        }
        let answer: Value = serde_json::from_str(&line).map_err(io::Error::from)?;
        if answer["type"] == "refused" {
            return Err(CommandError::deserialize(answer).map_err(io::Error::from)?.into());
        }
        Ok(answer)
    }
}
