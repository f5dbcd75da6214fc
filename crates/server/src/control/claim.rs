//! Takes the socket's path for this process, unless another daemon has it.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum ClaimError {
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
pub struct Claim {
    path: PathBuf,
    listener: UnixListener,
    /// The kernel lets go of it however the process ends, so a socket without it is stale.
    lock: File,
}

impl Claim {
    pub fn take(path: &Path) -> Result<Self, ClaimError> {
        let failed = |cause| ClaimError::Failed { path: path.into(), cause };
        if fs::symlink_metadata(path).is_ok_and(|found| !found.file_type().is_socket()) {
            return Err(failed(io::Error::other("something else has that name")));
        }
        let lock_path = path.with_added_extension("lock");
        let mut lock = open_lock(&lock_path).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            Err(TryLockError::WouldBlock) => {
                let pid =
                    fs::read_to_string(lock_path).ok().and_then(|pid| pid.trim().parse().ok());
                return Err(ClaimError::Taken { path: path.into(), pid });
            }
        }
        // Only for that message, so a full disk does not matter.
        drop(lock.set_len(0).and_then(|()| writeln!(lock, "{}", std::process::id())));
        Ok(Self { listener: bind(path).map_err(failed)?, path: path.into(), lock })
    }

    pub(super) fn listener(&self) -> io::Result<UnixListener> {
        self.listener.set_nonblocking(true)?;
        self.listener.try_clone()
    }

    pub(super) fn owner(&self) -> io::Result<u32> {
        Ok(fs::metadata(&self.path)?.uid())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.path));
        // A child that is being started shares the lock until its exec.
        drop(self.lock.unlock());
    }
}

fn open_lock(path: &Path) -> io::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder_of(path))?;
    File::options().write(true).create(true).truncate(false).mode(0o600).open(path)
}

fn bind(path: &Path) -> io::Result<UnixListener> {
    match connect(path) {
        Ok(_) => return Err(io::Error::other("another program is listening there")),
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path)?,
        Err(_) => {}
    }
    let listener = by_a_short_name(path, |name| UnixListener::bind(name))?;
    // Anybody who connects before this is turned away by their user id.
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub(super) fn connect(path: &Path) -> io::Result<UnixStream> {
    by_a_short_name(path, |name| UnixStream::connect(name))
}

/// A socket's address holds about 100 bytes, so on Linux a deep folder goes by its descriptor.
fn by_a_short_name<T>(path: &Path, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    if SocketAddr::from_pathname(path).is_ok() || !cfg!(target_os = "linux") {
        return open(path);
    }
    let folder = File::open(folder_of(path))?;
    let alias = PathBuf::from(format!("/proc/self/fd/{}", folder.as_raw_fd()));
    open(&alias.join(path.file_name().unwrap_or_default()))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
