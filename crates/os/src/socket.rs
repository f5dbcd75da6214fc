//! Unix sockets at paths of any length, and this machine's name.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use crate::file::folder_of;

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Listens at `path` for this user alone, in place of a socket that nobody listens at. Another user
/// could connect before the mode is set, so check each peer's id too.
pub fn bind_private(path: &Path) -> io::Result<UnixListener> {
    match connect(path) {
        Ok(_) => return Err(io::Error::other("another program is listening there")),
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => fs::remove_file(path)?,
        Err(_) => {}
    }
    let listener = by_a_short_name(path, |name| UnixListener::bind(name))?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

pub fn connect(path: &Path) -> io::Result<UnixStream> {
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
