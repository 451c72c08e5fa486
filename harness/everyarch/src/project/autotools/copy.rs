//! Keeps a copy of a project's source up to date.
//!
//! The autotools write into the source's folder even when they build elsewhere, refuse to do that once it has been
//! configured, and many projects cannot be built elsewhere at all.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use crate::model::digest;
use crate::model::error::{Context, Result};
use crate::os::{elf, files, interrupt};

const RECORD: &str = "everyarch-copied.json";

/// What became of each file of the source, by its path there.
#[derive(Serialize, Deserialize, PartialEq)]
enum Copied {
    /// The digest of its stamp when it was copied.
    As(String),
    /// A build for the host made it.
    Product,
}

type Record = BTreeMap<String, Copied>;

/// Whether a file in a folder that was configured is a compiler's work, which ours would take for up to date.
fn is_compiled(path: &Path) -> bool {
    let has_ending =
        path.extension().is_some_and(|ending| ["o", "lo", "la", "Po", "Plo"].iter().any(|own| ending == *own));
    has_ending || path.iter().any(|part| part == ".libs") || elf::kind_of(path).is_some()
}

/// Copies what has changed in `source` to `copy`, and removes what is gone. `ours` is left out.
pub(super) fn update(source: &Utf8Path, copy: &Utf8Path, ours: &Utf8Path) -> Result<()> {
    let mut before: Record = files::read_json(copy.join(RECORD)).unwrap_or_default();
    let (is_first, is_configured) = (before.is_empty(), source.join("config.status").exists());
    let mut now = Record::new();
    let is_source = |entry: &walkdir::DirEntry| {
        let is_other_build = entry.depth() > 0 && entry.path().join("CACHEDIR.TAG").exists();
        entry.path() != ours && entry.file_name() != ".git" && entry.file_name() != "autom4te.cache" && !is_other_build
    };
    for entry in walkdir::WalkDir::new(source).into_iter().filter_entry(is_source) {
        interrupt::check()?;
        let entry = entry.at("read", source)?;
        let within = entry.path().strip_prefix(source).unwrap_or(entry.path());
        let (name, place) = (within.to_string_lossy().into_owned(), copy.as_std_path().join(within));
        if entry.file_type().is_dir() {
            files::create_dir(place)?;
            continue;
        }
        let state = Copied::As(digest((
            files::stamp(entry.path()),
            fs::read_link(entry.path()).ok().map(|link| link.into_os_string()),
        )));
        let state = match before.remove(&name) {
            Some(Copied::Product) => Copied::Product,
            Some(known) if known == state => state,
            // After the first copy, one that `make distclean` has not seen.
            None if is_configured && !is_first && (is_compiled(entry.path()) || place.exists()) => Copied::Product,
            _ => copy_one(&entry, &place, source, is_first).map(|()| state)?,
        };
        now.insert(name, state);
    }
    for (name, _) in before.iter().filter(|(_, state)| **state != Copied::Product) {
        let _ = fs::remove_file(copy.join(name));
    }
    files::write_json(copy.join(RECORD), &now)
}

/// The first copy keeps the times, by which make knows that `configure` is up to date. A later one must be newer than
/// what was built.
fn copy_one(entry: &walkdir::DirEntry, place: &Path, source: &Utf8Path, keeps_time: bool) -> Result<()> {
    let (path, _) = (entry.path(), fs::remove_file(place));
    if entry.path_is_symlink() {
        let leads_out = path.canonicalize().ok().filter(|real| !real.starts_with(source));
        return files::symlink(leads_out.map_or_else(|| fs::read_link(path).at("read", path), Ok)?, place);
    }
    if !entry.file_type().is_file() {
        return Ok(());
    }
    fs::copy(path, place).at("copy", path)?;
    if keeps_time {
        let modified = fs::metadata(path).and_then(|found| found.modified()).at("read", path)?;
        File::open(place).and_then(|file| file.set_modified(modified)).at("write", place)?;
    }
    Ok(())
}

/// Has later updates leave out the files that `make distclean` has just removed from `copy`.
pub(super) fn leave_out_what_is_gone(copy: &Utf8Path) -> Result<()> {
    let mut record: Record = files::read_json(copy.join(RECORD))?;
    for (name, state) in &mut record {
        if copy.join(name).symlink_metadata().is_err() {
            *state = Copied::Product;
        }
    }
    files::write_json(copy.join(RECORD), &record)
}
