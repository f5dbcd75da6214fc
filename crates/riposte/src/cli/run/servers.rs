//! Opens the ways in for other programs: the control socket, HTTP and Wyoming.

use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use riposte_pipeline::Clients;
use riposte_server::{
    BindError, Branding, ControlServer, ControlSocket, Host, HttpServer, ServerState,
};

use crate::config::keys::Keys;
use crate::config::server::{Listen, Server, USUAL_ADDRESS};
use crate::paths;

/// They stop when this is dropped.
pub(super) struct Servers {
    http: Option<HttpServer>,
    wyoming: Option<riposte_wyoming::Service>,
    /// Last, so that a daemon which takes the socket finds the ports free.
    control: Option<ControlServer>,
    branding: Branding,
}

impl Servers {
    /// Needs no model, so that a second daemon is refused at once. What was configured must work;
    /// what is only usual is done without if need be, and is left to the daemon by a run on files.
    pub(super) fn open(server: &Server, is_on_files: bool) -> Result<Self> {
        let listen = server.listen.or(is_on_files.then_some(Listen::Off));
        let socket = match &server.socket {
            Some(path) => Some(ControlSocket::bind(path)?),
            None if is_on_files && listen == Some(Listen::Off) => None,
            None => usual_socket(is_on_files)?,
        };
        at_ordinary_priority(|| {
            let http = bind(listen)?.map(|listener| serve(listener, server)).transpose()?;
            let control =
                socket.map(|socket| ControlServer::start(socket, http.as_ref())).transpose();
            let control = control.context("cannot serve the control socket")?;
            Ok(Self { http, wyoming: None, control, branding: server.branding() })
        })
    }

    /// Its protocol has no way to say that the daemon is starting, so it waits for the engines.
    pub(super) fn with_wyoming(
        mut self,
        keys: &Keys,
        clients: Clients,
        stt: &Path,
    ) -> Result<Self> {
        self.wyoming = at_ordinary_priority(|| Ok(crate::wyoming::start(keys, clients, stt)?))?;
        Ok(self)
    }

    /// Until now they have said that the daemon is starting.
    pub(super) fn attach(&self, state: &Arc<ServerState>) {
        if let Some(control) = &self.control {
            control.attach(state);
        }
        if let Some(http) = &self.http {
            http.attach(state, self.branding.clone());
            tracing::info!("serving {}; `riposte ctl page` prints the page's links", http.url());
        }
    }
}

fn usual_socket(is_on_files: bool) -> Result<Option<ControlSocket>> {
    let Ok(path) = paths::control_socket() else { return Ok(None) };
    match ControlSocket::bind(&path) {
        Ok(socket) => Ok(Some(socket)),
        Err(taken @ BindError::Taken { .. }) if !is_on_files => Err(taken.into()),
        Err(error) => {
            tracing::warn!("`riposte ctl` will not reach this run: {error}");
            Ok(None)
        }
    }
}

fn bind(listen: Option<Listen>) -> Result<Option<TcpListener>> {
    let bind = |address: SocketAddr| {
        TcpListener::bind(address).map_err(|error| {
            anyhow!("cannot listen on {address}: {error}; set server.listen to another, or to off")
        })
    };
    match listen {
        Some(Listen::Off) => Ok(None),
        Some(Listen::At(address)) => bind(address).map(Some),
        None => Ok(bind(USUAL_ADDRESS)
            .inspect_err(|error| tracing::warn!("there will be no page and no API: {error}"))
            .ok()),
    }
}

fn serve(listener: TcpListener, server: &Server) -> Result<HttpServer> {
    let mut access = server.access().map_err(anyhow::Error::msg)?;
    if !listener.local_addr()?.ip().is_loopback() {
        access.hosts.extend(own_names());
        tracing::info!("other machines can connect: they need a token, and nothing is encrypted");
    }
    HttpServer::start(listener, access, paths::token_file()?).context("cannot serve HTTP")
}

/// What the local network calls this machine.
fn own_names() -> Vec<Host> {
    let name = riposte_os::socket::host_name();
    let names = [format!("{name}.local"), name];
    names.iter().filter_map(|name| name.parse().ok()).collect()
}

/// Threads inherit their starter's priority, and no network traffic may compete with the models.
pub(in crate::cli) fn at_ordinary_priority<T: Send>(
    start: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    std::thread::scope(|scope| {
        let starter = std::thread::Builder::new().spawn_scoped(scope, || {
            riposte_os::priority::lower();
            start()
        });
        let started = starter.context("cannot start a thread")?.join();
        started.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
