//! Tells what a project is written in from what its build left behind.

use std::collections::BTreeSet;

use crate::project::Build;
use crate::schema::Language;

/// The languages of `builds`, or none if they show nothing, as when the programs were built elsewhere.
pub(in crate::run) fn languages<'b>(builds: impl Iterator<Item = &'b Build>) -> BTreeSet<Language> {
    let folders: BTreeSet<_> = builds.flat_map(|build| &build.builds).collect();
    let files = folders.into_iter().flat_map(|folder| {
        walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != "incremental").flatten()
    });
    files.filter_map(|file| language_of(&file.file_name().to_string_lossy())).collect()
}

fn language_of(file: &str) -> Option<Language> {
    match file.rsplit_once('.')? {
        (_, "rlib" | "rmeta") | (".rustc_info", "json") => Some(Language::Rust),
        // rustc's own objects, which a build script's trial compilation leaves too.
        (start, "o") if start.ends_with(".rcgu") => Some(Language::Rust),
        (_, "o") => Some(Language::C),
        _ => None,
    }
}
