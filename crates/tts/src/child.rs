//! Running espeak-ng. It is GPL, so it is never linked.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

/// An answer takes about a millisecond, but a first one may wait for a slow disk.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// A process that is killed when dropped.
pub struct Child(pub std::process::Child);

impl Child {
    /// With its input and output: a socket, as that has timeouts. However this process ends, the
    /// socket closes, and the child exits.
    pub fn spawn(program: &str, arguments: &[&str]) -> io::Result<(Self, UnixStream)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(PATIENCE))?;
        ours.set_write_timeout(Some(PATIENCE))?;
        let child = Command::new(program)
            .args(arguments)
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(Stdio::null())
            // Out of reach of the terminal's Ctrl-C.
            .process_group(0)
            .spawn()?;
        Ok((Self(child), ours))
    }

    /// Collects a child that has closed its output.
    pub fn finish(&mut self) -> io::Result<()> {
        match self.0.wait()? {
            status if status.success() => Ok(()),
            status => Err(io::Error::other(format!("it ended with {status}"))),
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // These fail only if it is gone already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Removes all that espeak-ng would act on: control characters end a line or start a command, and
/// two square brackets start phoneme input, even with some invisible characters between them.
/// SSML needs an option that it is not given.
pub fn as_plain_text(text: &str) -> String {
    let plain = |character: char| match character {
        '[' => '(',
        ']' => ')',
        _ if character.is_control() || character.is_whitespace() => ' ',
        _ => character,
    };
    text.chars().map(plain).collect()
}
