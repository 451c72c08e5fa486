//! The list of an entry's files with their sizes. A power cut can leave a file empty after its folder was renamed, and
//! a cleaner of temporary folders can take one away.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::fs::{AtFlags, statat};

use crate::model::error::{Context, Result};
use crate::os::files;

/// A smaller file is not worth sharing.
const SMALL: u64 = 16 << 10;

pub(super) fn path(entry: &Utf8Path) -> Utf8PathBuf {
    entry.join(".manifest.json")
}

fn read(entry: &Utf8Path) -> Option<Vec<(String, u64)>> {
    files::read_json(path(entry)).ok()
}

/// Lists the files under `entry`.
pub(super) fn write(entry: &Utf8Path) -> Result<()> {
    let mut sizes = Vec::new();
    for found in walkdir::WalkDir::new(entry) {
        let found = found.at("read", entry)?;
        let name = found.path().strip_prefix(entry).ok().and_then(|name| name.to_str());
        if let Some(name) = name.filter(|_| found.file_type().is_file()) {
            sizes.push((name.to_owned(), found.metadata().at("read", found.path())?.len()));
        }
    }
    files::write(path(entry), serde_json::to_vec(&sizes).at("write to", entry)?)
}

/// Whether `entry` exists, and has each of its files at its size. One that was [packed](super::packed) may be unpacked.
pub(super) fn holds(entry: &Utf8Path) -> bool {
    // Every run does this for thousands of files, so the entry's own path is looked up only once.
    let Ok(folder) = fs::File::open(entry) else { return false };
    let size_of = |name: &str| statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW).ok().map(|found| found.st_size as u64);
    let has = |(name, size): &(String, u64)| {
        size_of(name) == Some(*size) || name.strip_suffix(".gz").and_then(size_of).is_some_and(|whole| whole > *size)
    };
    read(entry).is_some_and(|sizes| sizes.iter().all(has))
}

/// Makes each file of the new `entry` a second name of its like in one of the `others`, such as the host's libraries in
/// every compiler's tree. Where that cannot be done, the file stays as it is.
pub(super) fn share_with(entry: &Utf8Path, others: impl Iterator<Item = Utf8PathBuf>) {
    let is_alone = |name: &str| entry.join(name).metadata().is_ok_and(|found| found.nlink() == 1);
    let mut unshared: HashMap<_, _> =
        read(entry).unwrap_or_default().into_iter().filter(|(name, size)| *size > SMALL && is_alone(name)).collect();
    // Only unpacked packages, and Rust's libraries, are large and come again.
    if unshared.keys().all(|name| !name.starts_with("usr/") && !name.starts_with("lib/rustlib/")) {
        return;
    }
    for other in others {
        for (name, size) in read(&other).unwrap_or_default() {
            let (ours, theirs) = (entry.join(&name), other.join(&name));
            let content = |path: &Utf8Path| path.metadata().ok().map(|found| found.mode()).zip(fs::read(path).ok());
            if unshared.get(&name) == Some(&size) && content(&ours).is_some_and(|own| Some(own) == content(&theirs)) {
                let link = entry.join(".shared");
                if fs::hard_link(&theirs, &link).and_then(|()| fs::rename(&link, &ours)).is_ok() {
                    unshared.remove(&name);
                }
            }
        }
    }
}
