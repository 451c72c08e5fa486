//! Which files a board gets. Most of a build folder is of no use to a running test, and what git ignores may be secret.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use ignore::{DirEntry, WalkBuilder};

use crate::machine::Options;
use crate::model::error::{Context, Result};
use crate::os::process;

fn is_cargos(folder: &Path) -> bool {
    ["CACHEDIR.TAG", ".rustc_info.json"].iter().any(|mark| folder.join(mark).exists())
}

fn is_build_folder(folder: &Path) -> bool {
    is_cargos(folder) || folder.join("CMakeCache.txt").exists()
}

/// The folders and files that are to be on a board, by their real paths.
pub(super) struct Wanted {
    /// Each with whether to leave out what git ignores.
    roots: Vec<(Utf8PathBuf, bool)>,
    /// The files that git tracks although its rules would ignore them.
    forced: Vec<PathBuf>,
    triple: String,
}

impl Wanted {
    /// All that `options` name, and the folders of the target's `libraries`.
    pub(super) fn new(options: &Options, libraries: &[Utf8PathBuf], triple: &str) -> Result<Self> {
        let real = |paths: &[Utf8PathBuf]| {
            paths.iter().map(|path| path.canonicalize_utf8().at("read", path)).collect::<Result<Vec<_>>>()
        };
        let sources = real(&options.sources)?;
        let mut roots: Vec<_> = sources.iter().map(|folder| (folder.clone(), true)).collect();
        for share in real(&options.shares)? {
            // Naming a folder of data names what is in it. Naming a whole project does not name its secrets.
            let is_project = share.join(".git").exists() || sources.iter().any(|source| source.starts_with(&share));
            roots.push((share, is_project));
        }
        roots.extend([real(&options.builds)?, real(libraries)?].concat().into_iter().map(|folder| (folder, false)));
        roots.sort();
        roots.dedup();
        let forced =
            roots.iter().filter(|(_, heeds_git)| *heeds_git).flat_map(|(folder, _)| forced_in(folder)).collect();
        Ok(Wanted { roots, forced, triple: triple.to_owned() })
    }

    /// What there is to copy now, parents first.
    pub(super) fn paths(&self) -> Result<BTreeSet<PathBuf>> {
        let mut paths: BTreeSet<_> =
            self.forced.iter().filter(|path| path.is_file() || path.is_symlink()).cloned().collect();
        for (root, heeds_git) in &self.roots {
            let rules = Rules {
                built: !heeds_git && is_build_folder(root.as_ref()),
                by_cargo: !heeds_git && is_cargos(root.as_ref()),
                triple: self.triple.clone(),
            };
            let mut walk = WalkBuilder::new(root);
            walk.standard_filters(*heeds_git).hidden(false).ignore(false).require_git(false);
            for entry in walk.filter_entry(move |entry| rules.take(entry)).build() {
                match entry {
                    Ok(entry) => _ = paths.insert(entry.into_path()),
                    // A build that is at work makes and removes folders all the time.
                    Err(error)
                        if error.io_error().is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound) => {}
                    Err(error) => return Err(error).at("read", root),
                }
            }
        }
        Ok(paths)
    }
}

/// The files under `folder` that were added to git against its rules. Without git or a repository there are none.
fn forced_in(folder: &Utf8Path) -> Vec<PathBuf> {
    let mut git = Command::new("git");
    git.args(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]).current_dir(folder);
    let names = process::capture(&mut git, || {}).map(|output| output.stdout).unwrap_or_default();
    names
        .split(|&byte| byte == 0)
        .filter(|name| !name.is_empty())
        .map(|name| folder.as_std_path().join(OsStr::from_bytes(name)))
        .collect()
}

/// What to take of one folder. A build folder within it is left out: one that is needed is named itself.
struct Rules {
    built: bool,
    by_cargo: bool,
    triple: String,
}

impl Rules {
    fn take(&self, entry: &DirEntry) -> bool {
        let Rules { built, by_cargo, ref triple } = *self;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
        let ends_with = |endings: &[&str]| path.extension().is_some_and(|own| endings.iter().any(|end| own == *end));
        match (entry.depth(), entry.file_type().is_some_and(|kind| kind.is_dir())) {
            (0, _) => true,
            (1, _) if by_cargo => name == **triple,
            (3, true) if by_cargo => !["incremental", ".fingerprint"].contains(&&*name),
            (_, true) => name != ".git" && (built || !is_build_folder(path)),
            // A test's own program goes over when it is run, which spares the stale ones beside it.
            (4, false) if by_cargo && path.parent().is_some_and(|parent| parent.ends_with("deps")) => {
                ends_with(&["so"])
            }
            (_, false) => !(built && ends_with(&["rlib", "rmeta", "o", "d", "a"])),
        }
    }
}
