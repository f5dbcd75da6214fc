//! The control socket: lines of JSON on a Unix socket that only its owner can use.

mod claim;
mod client;
mod errand;
mod session;

use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use tokio::net::UnixListener;
use tokio::sync::Semaphore;

use crate::Desk;
use crate::http::{Http, Site};
use crate::worker::{Worker, pause_after};
pub use claim::{Claim, ClaimError};
pub use client::{Client, ClientError};

const MAX_CONNECTIONS: usize = 128;
/// Fewer, so that they leave room for commands.
const MAX_SUBSCRIBERS: usize = 32;

/// Stops when dropped, and removes its socket.
pub struct Control {
    office: Arc<Office>,
    _worker: Worker,
    _claim: Claim,
}

struct Office {
    desk: OnceLock<Arc<Desk>>,
    site: Option<Arc<Site>>,
    owner: u32,
    connections: Semaphore,
    subscribers: Semaphore,
    /// Held for the length of a reload.
    reloading: Mutex<()>,
}

impl Control {
    /// Until [`Self::attach`], it answers that the daemon is starting.
    pub fn start(claim: Claim, http: Option<&Http>) -> io::Result<Self> {
        let office = Arc::new(Office {
            desk: OnceLock::new(),
            site: http.map(Http::site),
            owner: claim.owner()?,
            connections: Semaphore::new(MAX_CONNECTIONS),
            subscribers: Semaphore::new(MAX_SUBSCRIBERS),
            reloading: Mutex::default(),
        });
        let worker = Worker::start("control", || {
            Ok(accept(UnixListener::from_std(claim.listener()?)?, office.clone()))
        })?;
        Ok(Self { office, _worker: worker, _claim: claim })
    }

    pub fn attach(&self, desk: &Arc<Desk>) {
        self.office.desk.get_or_init(|| desk.clone());
    }
}

async fn accept(listener: UnixListener, office: Arc<Office>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(session::serve(stream, office.clone()))),
            Err(error) => pause_after(error).await,
        }
    }
}
