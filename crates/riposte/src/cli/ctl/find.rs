//! Finds the daemon's socket, even while the config file is broken.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use riposte_server::ControlClient;

use crate::cli::args::Cli;
use crate::cli::with_flags;
use crate::{Config, paths};

#[derive(Debug, thiserror::Error)]
#[error(
    "no daemon is listening at {}: start one with `riposte run`, or pass the --config that it has",
    .0.display()
)]
pub(super) struct NotRunningError(PathBuf);

pub(super) fn connect(cli: &Cli) -> Result<ControlClient> {
    let mut socket = with_flags(Config::default(), cli)?.keys.server.socket;
    if socket.is_none() {
        socket = Config::load_socket(cli.config.as_deref())?.keys.server.socket;
    }
    let sockets = match socket {
        Some(socket) => vec![socket],
        None => paths::likely_control_sockets()?,
    };
    for socket in &sockets {
        match ControlClient::connect(socket) {
            Ok(client) => return Ok(client),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::ConnectionRefused => {}
                ErrorKind::PermissionDenied => {
                    let socket = socket.display();
                    return Err(anyhow!("{socket} is another user's: run this as that user"));
                }
                _ => return Err(anyhow!("cannot connect to {}: {error}", socket.display())),
            },
        }
    }
    Err(NotRunningError(sockets.into_iter().next().unwrap_or_default()).into())
}
