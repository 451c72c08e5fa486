//! Downloads a set of Debian's packages, or takes a bundle's, and unpacks them into one folder.

use std::fs;
use std::sync::Mutex;

use camino::Utf8Path;
use indicatif::HumanBytes;

use super::index::Package;
use super::pins::PinnedPackage;
use super::{Store, Versions, alternatives, deb};
use crate::model::error::Result;
use crate::model::text::count;
use crate::os::console::{self, Meter};
use crate::os::threads::lock;

/// Packages above this size go as soon as they are unpacked, unless other trees take other parts of them. The rest go with
/// the run.
const LARGE: u64 = 8 << 20;
const WORKERS: usize = 4;

/// A set of packages, and what is wanted of them.
pub(super) struct Order<'a> {
    /// For messages: "GCC for riscv64".
    pub(super) what: &'a str,
    /// What a bundle knows the set by.
    pub(super) pin: &'a str,
    /// Patterns of the only files to unpack. Empty means all but the documentation.
    pub(super) only: &'a [String],
}

/// Does `work` on each of `items` in several threads, from the last to the first, until one fails.
fn each<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let queue = Mutex::new(items);
    let next = || lock(&queue).pop();
    let work_off = || -> Result<Vec<R>> {
        std::iter::from_fn(next).map(|item| work(item).inspect_err(|_| lock(&queue).clear())).collect()
    };
    let done = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..WORKERS).map(|_| scope.spawn(work_off)).collect();
        workers.into_iter().map(|worker| worker.join().expect("a worker does not panic")).collect::<Result<Vec<_>>>()
    });
    Ok(done?.into_iter().flatten().collect())
}

impl Store {
    /// Unpacks the packages that are pinned for `order`. With none, it takes one of each list that `choose` gives: the
    /// first that the mirror serves.
    pub(super) fn install(
        &self,
        order: &Order<'_>,
        choose: impl FnOnce() -> Result<Vec<Vec<Package>>>,
        into: &Utf8Path,
    ) -> Result<Versions> {
        let unpacked = match self.pins()?.packages.get(order.pin) {
            Some(pinned) => {
                console::status("Unpacking", order.what);
                each(pinned.clone(), |package| {
                    let file = self.pinned_file(&package.sha256)?;
                    self.note_file(&package.sha256, &file);
                    Ok((deb::unpack(&file, into, order.only)?, package))
                })?
            }
            None => {
                self.need_network(order.what)?;
                self.download_all(order, choose()?, into)?
            }
        };
        let (scripts, mut packages): (Vec<_>, Vec<_>) = unpacked.into_iter().unzip();
        alternatives::link(into, scripts.iter().flat_map(|script| alternatives::offered_by(script)).collect())?;
        packages.sort();
        let versions = packages.iter().map(|package| (package.name.clone(), package.version.clone())).collect();
        self.note_packages(order.pin, packages);
        Ok(versions)
    }

    /// Gives each package with its install script.
    fn download_all(
        &self,
        order: &Order<'_>,
        mut choices: Vec<Vec<Package>>,
        into: &Utf8Path,
    ) -> Result<Vec<(String, PinnedPackage)>> {
        choices.retain(|choice| !choice.is_empty());
        choices.sort_by_key(|choice| choice[0].size);
        let (what, bytes) = (order.what, choices.iter().map(|choice| choice[0].size).sum());
        console::status(
            "Fetching",
            format_args!("{what} ({}, {})", count(choices.len(), "package"), HumanBytes(bytes)),
        );
        let bar = console::bar("Downloading", what, Meter::Bytes(bytes));
        each(choices, |choice| {
            let mut download = self.download(&choice[0], &bar).map(|file| (&choice[0], file));
            for older in &choice[1..] {
                download =
                    download.or_else(|first| self.download(older, &bar).map(|file| (older, file)).or(Err(first)));
            }
            let (Package { name, version, sha256, size, .. }, (file, _in_use)) = download?;
            let script = deb::unpack(&file, into, order.only);
            self.note_file(sha256, &file);
            if script.is_err() || *size > LARGE && order.only.is_empty() && !self.is_exporting() {
                let _ = fs::remove_file(&file);
            }
            Ok((script?, PinnedPackage { name: name.clone(), version: version.clone(), sha256: sha256.clone() }))
        })
    }
}
