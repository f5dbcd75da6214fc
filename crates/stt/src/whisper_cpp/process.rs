//! One run of the helper, which can never block its caller past a deadline.

use std::io::{self, BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use riposte_core::Cancel;
use riposte_whisper::{PROTOCOL, Reply, Request};

/// How often a waiting call looks at its cancel flag.
const POLL: Duration = Duration::from_millis(20);
/// How long a helper that has closed its output gets to finish dying.
const LAST_WORDS: Duration = Duration::from_millis(500);
const SIGILL: i32 = 4;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0}")]
    Spawn(#[from] io::Error),
    #[error("{0}")]
    Refused(String),
    #[error("it ended ({0})")]
    Ended(String),
    #[error("it took too long and was stopped; choose a smaller model if this happens again")]
    TimedOut,
    #[error("cancelled")]
    Cancelled,
}

/// Killed when dropped. Its two threads end when its pipes close.
pub(super) struct Process {
    child: Child,
    /// One slot each way, since only one request is ever outstanding.
    requests: Sender<Request>,
    replies: Receiver<Reply>,
    /// The last line of its standard error, sent when that closes.
    last_words: Receiver<String>,
}

impl Process {
    pub fn spawn(program: &Path) -> io::Result<Self> {
        let (request_reader, mut input) = io::pipe()?;
        let (mut output, reply_writer) = io::pipe()?;
        let (errors, error_writer) = io::pipe()?;
        let (requests, to_send) = bounded::<Request>(1);
        let (received, replies) = bounded(1);
        let (said, last_words) = bounded(1);

        // Even a write can block on a helper that is stuck, so it too is kept off the caller.
        thread::Builder::new().name("whisper-pipe".into()).spawn(move || {
            for request in to_send {
                let reply = request.write(&mut input).and_then(|()| Reply::read(&mut output));
                if !reply.is_ok_and(|reply| received.send(reply).is_ok()) {
                    break;
                }
            }
        })?;
        thread::Builder::new().name("whisper-stderr".into()).spawn(move || {
            let lines = BufReader::new(errors).split(b'\n').map_while(Result::ok);
            said.send(String::from_utf8_lossy(&lines.last().unwrap_or_default()).into_owned())
        })?;
        let child = Command::new(program)
            .arg(PROTOCOL)
            // Otherwise a failed assertion in ggml starts a debugger.
            .env("GGML_NO_BACKTRACE", "1")
            // In a group of its own, the terminal's Ctrl-C reaches only the daemon.
            .process_group(0)
            .stdin(request_reader)
            .stdout(reply_writer)
            .stderr(error_writer)
            .spawn()?;
        Ok(Self { child, requests, replies, last_words })
    }

    /// After any failure the process is out of step and must be dropped.
    pub fn ask(
        &mut self,
        request: Request,
        deadline: Instant,
        cancel: &Cancel,
    ) -> Result<Vec<f32>, Failure> {
        if self.requests.send(request).is_err() {
            return Err(self.post_mortem());
        }
        loop {
            match self.replies.recv_timeout(POLL) {
                Err(RecvTimeoutError::Disconnected) => return Err(self.post_mortem()),
                _ if Instant::now() > deadline => return Err(Failure::TimedOut),
                Ok(Reply::Done(logits)) => return Ok(logits),
                Ok(Reply::Failed(reason)) => return Err(Failure::Refused(reason)),
                Err(_) if cancel.is_cancelled() => return Err(Failure::Cancelled),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    fn post_mortem(&mut self) -> Failure {
        let last_words = self.last_words.recv_timeout(LAST_WORDS).unwrap_or_default();
        Failure::Ended(match self.child.kill().and_then(|()| self.child.wait()) {
            Ok(status) if status.signal() == Some(SIGILL) => "it was built for another CPU".into(),
            Ok(status) if last_words.is_empty() => status.to_string(),
            Ok(status) => format!("{status}: {last_words}"),
            Err(error) => error.to_string(),
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Err(error) = self.child.kill().and_then(|()| self.child.wait()) {
            tracing::warn!("cannot stop the whisper.cpp helper: {error}");
        }
    }
}
