//! Keeps the cache small: measures it, and drops what has long gone unused.

use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};

use super::{Store, manifest, wait_for_lock};
use crate::model::error::{Context, Result};
use crate::os::{files, interrupt};

pub(crate) const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// An entry that no run has asked for in so many days goes.
pub(crate) const DAYS_KEPT: u32 = 30;
/// Its time is when the cache was last trimmed.
const TRIMMED: &str = "trimmed";

/// What the cache holds for one target, or for none.
pub(crate) struct Usage {
    pub(crate) name: String,
    /// A file that several have counts for the first of them.
    pub(crate) bytes: u64,
    pub(crate) unused_for: Option<Duration>,
}

fn age(path: &Utf8Path) -> Option<Duration> {
    Some(path.symlink_metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// Notes that a run has asked for `entry`. The time of its manifest is that of its last use, to within an hour.
pub(super) fn note_use(entry: &Utf8Path) {
    let path = manifest::path(entry);
    if age(&path).is_some_and(|age| age > DAY / 24) {
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    }
}

impl Store {
    /// Every entry, whole or not.
    pub(super) fn entries(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let all = files::list(&self.root.join("entries")).into_iter().flat_map(|group| files::list(&group));
        all.filter(|path| manifest::path(path).exists() || path.extension() == Some("partial"))
    }

    pub(crate) fn usage(&self) -> Vec<Usage> {
        let (mut seen, mut usage) = (HashSet::new(), Vec::new());
        let others = ["debian", "logs"].map(|name| self.root.join(name));
        for folder in files::list(&self.root.join("entries")).into_iter().chain(others).filter(|folder| folder.is_dir())
        {
            let found = walkdir::WalkDir::new(&folder).into_iter().flatten().filter_map(|entry| entry.metadata().ok());
            let bytes = found.filter(|file| seen.insert(file.ino())).map(|file| file.blocks() * 512).sum();
            let unused_for = files::list(&folder).iter().filter_map(|entry| age(&manifest::path(entry))).min();
            usage.push(Usage { name: folder.file_name().unwrap_or_default().to_owned(), bytes, unused_for });
        }
        usage
    }

    /// Drops what has gone unused for longer than `limit`, once no other run uses the cache.
    pub(crate) fn trim(&self, limit: Duration) -> Result<()> {
        let _alone = self.wait_until_alone()?;
        self.drop_unused(limit)
    }

    pub(super) fn wait_until_alone(&self) -> Result<File> {
        self.in_use.unlock().at("unlock", &self.root)?;
        wait_for_lock(&self.root.join("in-use.lock"), File::try_lock, "other runs to end")
    }

    fn drop_unused(&self, limit: Duration) -> Result<()> {
        for entry in self.entries().filter(|entry| age(&manifest::path(entry)).is_none_or(|age| age > limit)) {
            interrupt::check()?;
            self.remove_at_once(&entry)?;
            let _ = fs::remove_file(format!("{entry}.lock"));
        }
        // A list of packages is fetched afresh after some hours anyway, and a package is unpacked when it comes.
        files::remove_dir(self.root.join("debian"))?;
        let records = ["logs", "last-runs"].into_iter().flat_map(|name| files::list(&self.root.join(name)));
        for record in records.filter(|record| age(record).is_some_and(|age| age > limit)) {
            fs::remove_file(&record).at("remove", &record)?;
        }
        files::write(self.root.join(TRIMMED), "")
    }
}

/// Trims once a day, after a run has marked what it uses. It waits for no other run, and spares a cache that cannot be
/// filled again.
impl Drop for Store {
    fn drop(&mut self) {
        match age(&self.root.join(TRIMMED)) {
            None => _ = files::write(self.root.join(TRIMMED), ""),
            Some(age) if age > DAY && !self.is_offline() && self.in_use.try_lock().is_ok() => {
                _ = self.drop_unused(DAY * DAYS_KEPT)
            }
            Some(_) => {}
        }
    }
}
