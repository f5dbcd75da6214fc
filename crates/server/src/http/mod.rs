//! The HTTP server: the page, the API and monitoring, behind one guard.

mod denial;
mod guard;
mod local;
mod monitoring;
mod names;
mod places;
mod rate;
mod site;
#[cfg(test)]
mod tests;
mod wire;

use std::convert::Infallible;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};

use crate::Desk;
use crate::tokens::Tokens;
use crate::worker::{Worker, pause_after};
use denial::Denial;
pub use local::Look;
pub use names::{Host, Origin};
use places::Ticket;
pub(crate) use site::Site;
use wire::Wire;

/// For a request's headers to arrive, which also ends a connection that is idle between requests.
const HEADER_PATIENCE: Duration = Duration::from_secs(15);
/// Browsers send every cookie that other programs on localhost have set.
const MAX_HEADER_BYTES: usize = 32 * 1024;

/// Who may use the server, and how much.
#[derive(Clone, Debug)]
pub struct Access {
    /// Names that it answers to, besides addresses and `localhost`.
    pub hosts: Vec<Host>,
    /// Other sites whose pages may call it.
    pub origins: Vec<Origin>,
    /// Whether callers other than the owner may use the device's timers and tools.
    pub allow_tools: bool,
    pub max_connections: usize,
    /// For each address and token. At least 1.
    pub max_requests_per_s: u32,
}

/// Stops when dropped.
pub struct Http {
    site: Arc<Site>,
    _worker: Worker,
}

impl Http {
    /// Until [`Self::attach`], it serves only the page's files.
    pub fn start(
        listener: std::net::TcpListener,
        access: Access,
        token_file: PathBuf,
    ) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        let site = Arc::new(Site::new(listener.local_addr()?, access, Tokens::open(token_file)?));
        let worker =
            Worker::start("http", || Ok(accept(TcpListener::from_std(listener)?, site.clone())))?;
        Ok(Self { site, _worker: worker })
    }

    pub fn attach(&self, desk: &Arc<Desk>, look: Look) {
        self.site.attach(desk, look);
    }

    /// Where a browser on this machine finds it.
    pub fn url(&self) -> String {
        self.site.url()
    }

    pub(crate) fn site(&self) -> Arc<Site> {
        self.site.clone()
    }
}

async fn accept(listener: TcpListener, site: Arc<Site>) {
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                let ticket = site.places.enter(peer.ip().to_canonical());
                tokio::spawn(serve(stream, Arc::new(ticket), site.clone()));
                // So that a flood cannot push a connection out of the lobby before it is read.
                tokio::task::yield_now().await;
            }
            Err(error) => pause_after(error).await,
        }
    }
}

async fn serve(stream: TcpStream, ticket: Arc<Ticket>, site: Arc<Site>) {
    let wire = TokioIo::new(Wire::new(stream, ticket.clone()));
    let service = service_fn(move |request: Request<Incoming>| {
        let (site, ticket) = (site.clone(), ticket.clone());
        async move { Ok::<_, Infallible>(site.respond(request.map(Body::new), &ticket).await) }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_PATIENCE)
        .max_header_size(MAX_HEADER_BYTES)
        .serve_connection(wire, service);
    // What goes wrong with a connection is its caller's to report.
    drop(connection.with_upgrades().await);
}
