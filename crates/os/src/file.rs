//! Private files, files that are replaced whole, and room on a disk.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access, statvfs};

/// Replaces `path` with a file that only its owner can read, making its folder if need be. A kill or
/// a power cut leaves the old contents or the new, and once this returns, the new.
pub fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    create_private_folder(folder_of(path))?;
    replace(path, contents, 0o600)
}

/// As [`write_private`], for a file that others may read.
pub fn write_public(path: &Path, contents: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    replace(path, contents, 0o644)
}

/// Where the new contents of `path` are written first. The name is fixed so that what a killed
/// writer leaves there is found and removed.
pub fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("new")
}

fn replace(path: &Path, contents: &[u8], mode: u32) -> io::Result<()> {
    let folder = File::open(folder_of(path))?;
    // Writers share the draft's name, so they take turns.
    where_supported(folder.lock())?;
    let draft = draft_of(path);
    _ = fs::remove_file(&draft);
    let write = || {
        let mut file = File::options().write(true).create_new(true).mode(mode).open(&draft)?;
        file.write_all(contents)?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    write().inspect_err(|_| _ = fs::remove_file(&draft))?;
    where_supported(folder.sync_all())
}

/// Not every file system can lock or sync a folder.
fn where_supported(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) => {
            Ok(())
        }
        result => result,
    }
}

/// Opens the file to lock in place of `path`, which a rename would take from under its lock.
pub fn open_lock(path: &Path) -> io::Result<File> {
    create_private_folder(folder_of(path))?;
    let lock = path.with_added_extension("lock");
    File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(lock)
}

/// Opens `path` for appending. If it has to be made, only its owner can read it.
pub fn append_private(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).mode(0o600).open(path)
}

/// The bytes free in `folder`. Fails unless this user may enter it and, if `for_writing`, write there.
pub fn free_bytes(folder: &Path, for_writing: bool) -> io::Result<u64> {
    access(folder, if for_writing { Access::WRITE_OK | Access::EXEC_OK } else { Access::EXEC_OK })?;
    let disk = statvfs(folder)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// Whether `error` is that symbolic links lead round in a circle.
pub fn is_link_loop(error: &io::Error) -> bool {
    error.raw_os_error() == Some(libc::ELOOP)
}

fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_private_file_is_private_whatever_was_left_there() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state/words.json");
        write_public(&path, b"old").unwrap();
        write_public(&draft_of(&path), b"left by a writer that was killed").unwrap();
        write_private(&path, b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert!(!draft_of(&path).exists());
    }

    #[test]
    fn a_write_that_fails_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("taken");
        fs::create_dir(&path).unwrap();
        assert!(write_private(&path, b"words").is_err());
        assert!(!draft_of(&path).exists());
    }

    #[test]
    fn writers_at_the_same_time_never_mix_their_contents() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("shared");
        std::thread::scope(|scope| {
            for byte in 0..4 {
                scope.spawn(move || {
                    for _ in 0..10 {
                        write_private(path, &[byte; 9000]).unwrap();
                        let found = fs::read(path).unwrap();
                        assert_eq!(found, [found[0]; 9000]);
                    }
                });
            }
        });
    }
}
