//! Takes the socket's path for this process, unless another daemon has it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use riposte_os::file::open_lock;
use riposte_os::socket::bind_private;

#[derive(Debug, thiserror::Error)]
pub enum BindError {
    #[error(
        "Riposte is already running{}, with the control socket {}: use it with `riposte ctl`, stop \
         it, or give this one another server.socket",
        pid.map(|pid| format!(" as process {pid}")).unwrap_or_default(),
        path.display()
    )]
    Taken { path: PathBuf, pid: Option<u32> },
    #[error("cannot make the control socket {}: {cause}; set server.socket to another path", path.display())]
    Failed { path: PathBuf, cause: io::Error },
}

/// The socket, which is removed when this is dropped.
#[derive(Debug)]
pub struct ControlSocket {
    path: PathBuf,
    listener: UnixListener,
    /// The kernel lets go of it however the process ends, so a socket without it is stale.
    lock: File,
}

impl ControlSocket {
    pub fn bind(path: &Path) -> Result<Self, BindError> {
        let failed = |cause| BindError::Failed { path: path.into(), cause };
        if fs::symlink_metadata(path).is_ok_and(|found| !found.file_type().is_socket()) {
            return Err(failed(io::Error::other("something else has that name")));
        }
        let mut lock = open_lock(path).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            Err(TryLockError::WouldBlock) => {
                let pid = io::read_to_string(&lock).ok().and_then(|pid| pid.trim().parse().ok());
                return Err(BindError::Taken { path: path.into(), pid });
            }
        }
        // Only for that message, so a full disk does not matter.
        drop(lock.set_len(0).and_then(|()| writeln!(lock, "{}", std::process::id())));
        Ok(Self { listener: bind_private(path).map_err(failed)?, path: path.into(), lock })
    }

    pub(super) fn listener(&self) -> io::Result<UnixListener> {
        self.listener.set_nonblocking(true)?;
        self.listener.try_clone()
    }

    pub(super) fn owner(&self) -> io::Result<u32> {
        Ok(fs::metadata(&self.path)?.uid())
    }
}

impl Drop for ControlSocket {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.path));
        // A child that is being started shares the lock until its exec.
        drop(self.lock.unlock());
    }
}
