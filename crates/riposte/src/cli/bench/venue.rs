//! The real HTTP server, on a spare loopback port, for a benchmark's clients.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use anyhow::{Context, Result};
use riposte_server::{Daemon, Desk, Http, Manner, Parts, Timer};
use tempfile::TempDir;

use crate::Assistant;
use crate::cli::run::servers::at_ordinary_priority;
use crate::config::keys::Keys;

/// Stops when dropped.
pub(super) struct Venue {
    pub address: SocketAddr,
    _http: Http,
    /// The real daemon's tokens are left alone.
    _tokens: TempDir,
}

impl Venue {
    pub(super) fn open(keys: &Keys, assistant: &Assistant) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen")?;
        let (address, tokens) = (listener.local_addr()?, tempfile::tempdir()?);
        let access = keys.server.access().map_err(anyhow::Error::msg)?;
        let file = tokens.path().join("tokens.json");
        let http = at_ordinary_priority(|| Ok(Http::start(listener, access, file)?))?;
        let desk = Desk::new(Parts {
            intercom: assistant.intercom(),
            controls: assistant.controls(),
            board: assistant.switchboard(),
            microphone: None,
            speaker: None,
            daemon: Box::new(Rehearsal),
        });
        http.attach(&desk, keys.server.look());
        Ok(Self { address, _http: http, _tokens: tokens })
    }
}

struct Rehearsal;

impl Daemon for Rehearsal {
    fn manner(&self) -> Manner {
        Manner::default()
    }

    fn timers(&self) -> Vec<Timer> {
        Vec::new()
    }

    fn reload(&self) -> Result<Vec<String>, String> {
        Err("a benchmark keeps its settings".into())
    }
}
