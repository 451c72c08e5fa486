//! The list of an entry's files with their sizes. A power cut can leave a file empty after its folder was renamed, and
//! a cleaner of temporary folders can take one away.

use camino::Utf8Path;

use crate::model::error::{Context, Result};
use crate::os::files;

const FILE: &str = ".manifest.json";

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
    files::write(entry.join(FILE), serde_json::to_vec(&sizes).at("write to", entry)?)
}

/// Whether `entry` exists, and has each of its files at its size.
pub(super) fn holds(entry: &Utf8Path) -> bool {
    let Ok(json) = std::fs::read(entry.join(FILE)) else { return false };
    let Ok(sizes) = serde_json::from_slice::<Vec<(String, u64)>>(&json) else { return false };
    sizes.iter().all(|(name, size)| entry.join(name).symlink_metadata().is_ok_and(|found| found.len() == *size))
}
