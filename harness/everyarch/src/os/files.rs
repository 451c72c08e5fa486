//! Writing files whole, and telling when one has changed.

use std::fs::{self, TryLockError};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};

use super::process::TICK;
use super::{console, interrupt};
use crate::model::error::{Context, Error, Fault, Result};

pub(crate) fn create_dir(path: impl AsRef<Path>) -> Result<()> {
    fs::create_dir_all(&path).at("create", &path)
}

fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), create_dir)
}

/// Removes a folder, if it is there.
pub(crate) fn remove_dir(path: impl AsRef<Path>) -> Result<()> {
    match fs::remove_dir_all(&path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        other => other.at("remove", &path),
    }
}

/// Writes beside `path`, then renames, so that a reader finds the old file or the whole new one.
pub(crate) fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    write_with_mode(path.as_ref(), contents.as_ref(), 0o666)
}

/// Writes an executable script for `interpreter`.
pub(crate) fn write_script(interpreter: &str, path: impl AsRef<Path>, body: &str) -> Result<()> {
    write_with_mode(path.as_ref(), format!("#!{interpreter}\n{body}\n").as_bytes(), 0o777)
}

/// Adds to the end of a file, which is made if it is not there.
pub(crate) fn append(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    let file = fs::File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(bytes)).at("write", &path)
}

/// Reads a text file that the user keeps, which an editor may have given a byte order mark.
pub(crate) fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let text = fs::read_to_string(&path).at("read", &path).map_err(|error| error.blame(Fault::Usage))?;
    Ok(text.strip_prefix('\u{feff}').map(String::from).unwrap_or(text))
}

pub(crate) fn write_json(path: impl AsRef<Path>, value: &impl serde::Serialize) -> Result<()> {
    write(&path, serde_json::to_vec(value).at("write", &path)?)
}

pub(crate) fn read_json<T: serde::de::DeserializeOwned>(path: impl AsRef<Path>) -> Result<T> {
    serde_json::from_slice(&fs::read(&path).at("read", &path)?).at("read", &path)
}

/// Takes a lock on `file`, and says that it is waiting for `what` if that takes long.
pub(crate) fn wait_for_lock(
    file: &fs::File,
    try_lock: fn(&fs::File) -> Result<(), TryLockError>,
    what: &str,
) -> Result<()> {
    const TICKS_OF_PATIENCE: usize = 150;
    for ticks in 1.. {
        match try_lock(file) {
            Ok(()) => break,
            Err(TryLockError::WouldBlock) => interrupt::check()?,
            Err(error) => return Err(error).context(|| "cannot take a lock".into()),
        }
        if ticks == TICKS_OF_PATIENCE && !what.is_empty() {
            console::status("Waiting", format_args!("for {what}"));
        }
        std::thread::sleep(TICK);
    }
    Ok(())
}

fn write_with_mode(path: &Path, contents: &[u8], mode: u32) -> Result<()> {
    // A link, a pipe or a device such as /dev/stdout must be written through, not replaced.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, contents).at("write", path);
    }
    create_parent(path)?;
    let folder = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    let mut beside =
        tempfile::Builder::new().permissions(fs::Permissions::from_mode(mode)).tempfile_in(folder).at("write", path)?;
    beside.write_all(contents).at("write", path)?;
    beside.into_temp_path().persist(path).at("write", path)
}

/// Makes `link` point at `target`, unless something of that name exists.
pub(crate) fn symlink(target: impl AsRef<Path>, link: impl AsRef<Path>) -> Result<()> {
    create_parent(link.as_ref())?;
    match std::os::unix::fs::symlink(target, &link) {
        Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => Ok(()),
        other => other.at("create", &link),
    }
}

/// Gives the file that `from` leads to a second name, by a copy where it cannot be linked.
pub(crate) fn link_or_copy(from: impl AsRef<Path>, to: impl AsRef<Path>) -> Result<()> {
    create_parent(to.as_ref())?;
    let from = fs::canonicalize(&from).at("read", &from)?;
    match fs::hard_link(&from, &to) {
        // What is there may be the same file already, which a copy would empty.
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => fs::copy(&from, &to).map(drop),
        other => other,
    }
    .at("create", &to)
}

/// The entries of a folder in order, or none if it cannot be read.
pub(crate) fn list(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut paths: Vec<_> = folder.read_dir_utf8().into_iter().flatten().flatten().map(|e| e.into_path()).collect();
    paths.sort();
    paths
}

/// Changes whenever a file is written, and when another takes its place with the same size and time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    modified: (i64, i64),
    inode: u64,
}

pub(crate) fn stamp(path: impl AsRef<Path>) -> Option<Stamp> {
    let found = fs::metadata(path).ok()?;
    Some(Stamp { size: found.len(), modified: (found.mtime(), found.mtime_nsec()), inode: found.ino() })
}

/// The bytes that the files under `folder` hold, counting a file with several names once.
pub(crate) fn size(folder: &Utf8Path) -> u64 {
    let mut seen = std::collections::HashSet::new();
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter_map(|entry| entry.metadata().ok());
    files.filter(|file| file.is_file() && seen.insert(file.ino())).map(|file| file.len()).sum()
}

/// The absolute form of a path, which cargo and QEMU need to be UTF-8.
pub(crate) fn absolute(path: impl AsRef<Path>) -> Result<Utf8PathBuf> {
    let path = std::path::absolute(&path).at("find", &path)?;
    Utf8PathBuf::from_path_buf(path).map_err(|path| Error::usage(format!("{} is not valid UTF-8", path.display())))
}

/// Where `program` is on the `PATH`; a name with a slash stands for itself.
pub(crate) fn which(program: &str) -> Option<Utf8PathBuf> {
    which_all(program).next()
}

/// Every such place, in the order of the `PATH`.
pub(crate) fn which_all(program: &str) -> impl Iterator<Item = Utf8PathBuf> {
    let runs = |path: &PathBuf| fs::metadata(path).is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0);
    let places: Vec<PathBuf> = match std::env::var_os("PATH") {
        _ if program.contains('/') => vec![program.into()],
        Some(folders) => std::env::split_paths(&folders).map(|folder| folder.join(program)).collect(),
        None => Vec::new(),
    };
    places.into_iter().filter(runs).filter_map(|path| absolute(path).ok())
}
