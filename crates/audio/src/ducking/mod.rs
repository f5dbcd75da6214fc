//! Turns other programs' sound down for a while, where a sound server allows it.

mod ledger;
mod server;

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use ledger::Ledger;
use server::SoundServer;

/// How often it looks for a stream that has begun, while there may be one to change.
const POLL: Duration = Duration::from_secs(1);

/// Another program's sound.
struct Stream {
    index: u32,
    /// What the server remembers its volume by: its role, such as `music`, or else its program's name.
    application: String,
    /// Of each channel.
    volume: Vec<u32>,
    /// It is playing where the user and the assistant are talking.
    competes: bool,
}

/// Its thread talks to the server. When it is dropped, every volume is given back.
pub struct Ducker {
    deadlines: Option<Sender<Instant>>,
    thread: Option<JoinHandle<()>>,
}

impl Ducker {
    /// `ledger` is the file that holds the volumes which are still to be given back.
    pub fn start(ledger: PathBuf) -> std::io::Result<Self> {
        let (deadlines, updates) = mpsc::channel();
        let run = move || run(&updates, Ledger::load(ledger));
        let thread = std::thread::Builder::new().name("ducker".into()).spawn(run)?;
        Ok(Self { deadlines: Some(deadlines), thread: Some(thread) })
    }

    /// Keeps other sound down for this long from now, whatever was asked before.
    pub fn duck_for(&self, length: Duration) {
        if let Some(deadlines) = &self.deadlines {
            // The thread outlives the sender.
            _ = deadlines.send(Instant::now() + length);
        }
    }
}

impl Drop for Ducker {
    fn drop(&mut self) {
        self.deadlines = None;
        drop(self.thread.take().map(JoinHandle::join));
    }
}

fn run(deadlines: &Receiver<Instant>, mut ledger: Ledger) {
    let mut server = None;
    let mut until = Instant::now();
    let mut is_ending = false;
    loop {
        let is_ducking = !is_ending && Instant::now() < until;
        if (is_ducking || !ledger.is_empty())
            && let Err(error) = adjust(&mut server, &mut ledger, is_ducking)
        {
            tracing::debug!("cannot change other programs' volume: {error}");
        }
        if is_ending {
            return;
        }
        let wait = match (is_ducking, ledger.is_empty()) {
            (true, _) => POLL.min(until.saturating_duration_since(Instant::now())),
            (false, false) => POLL,
            (false, true) => Duration::MAX,
        };
        match deadlines.recv_timeout(wait) {
            Ok(deadline) => until = deadlines.try_iter().last().unwrap_or(deadline),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => is_ending = true,
        }
    }
}

/// After an error, `connection` is left empty.
fn adjust(
    connection: &mut Option<SoundServer>,
    ledger: &mut Ledger,
    is_ducking: bool,
) -> server::Result<()> {
    let mut server = connection.take().map_or_else(SoundServer::connect, Ok)?;
    let streams = server.streams()?;
    let changes = if is_ducking { ledger.lower(&streams) } else { ledger.restorations(&streams) };
    if is_ducking {
        // Nothing is turned down that could not be given back.
        ledger.save()?;
    }
    for (index, volume) in changes {
        server.set_volume(index, &volume)?;
    }
    if !is_ducking {
        ledger.settle(&streams);
        ledger.save()?;
    }
    *connection = Some(server);
    Ok(())
}
