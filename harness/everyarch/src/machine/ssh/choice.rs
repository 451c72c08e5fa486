//! Which files of a folder a board needs. Most of a build folder is of no use to a running test.

use std::path::Path;

use camino::Utf8Path;
use walkdir::{DirEntry, WalkDir};

fn is_cargos(folder: &Path) -> bool {
    ["CACHEDIR.TAG", ".rustc_info.json"].iter().any(|mark| folder.join(mark).exists())
}

fn is_build_folder(folder: &Path) -> bool {
    is_cargos(folder) || folder.join("CMakeCache.txt").exists()
}

/// What to copy of `folder`, parents first. A build folder within it is left out: one that is needed is named itself.
pub(super) fn entries(folder: &Utf8Path, triple: &str) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let (built, by_cargo) = (is_build_folder(folder.as_ref()), is_cargos(folder.as_ref()));
    WalkDir::new(folder).into_iter().filter_entry(move |entry| {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
        let ends_with = |endings: &[&str]| path.extension().is_some_and(|own| endings.iter().any(|end| own == *end));
        match (entry.depth(), entry.file_type().is_dir()) {
            (0, _) => true,
            (1, _) if by_cargo => name == triple,
            (3, true) if by_cargo => !["incremental", ".fingerprint"].contains(&&*name),
            (_, true) => name != ".git" && (built || !is_build_folder(path)),
            // A test's own program goes over when it is run, which spares the stale ones beside it.
            (4, false) if by_cargo && path.parent().is_some_and(|parent| parent.ends_with("deps")) => {
                ends_with(&["so"])
            }
            (_, false) => !(built && ends_with(&["rlib", "rmeta", "o", "d", "a"])),
        }
    })
}
