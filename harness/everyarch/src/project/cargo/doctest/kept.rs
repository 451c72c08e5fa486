//! Keeps a crate's built doctests from run to run, which cargo does not.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Built, Made, Settings};
use crate::model::digest;
use crate::model::error::{Context, Result};
use crate::os::files;

const RECORD: &str = "doctests.json";
/// How many builds of one crate stay. The one before the newest may be in use by another run.
const MOST_KEPT: usize = 2;
/// These differ from run to run, and no doctest is built from them.
const PASSING: [&str; 6] = ["EVERYARCH_BUILD_RECORDS", "CARGO_MAKEFLAGS", "OLDPWD", "PWD", "SHLVL", "_"];

/// Changes with all that the doctests may be built from.
///
/// Cargo rebuilds the crates among the `arguments` when their source changes. It does not see what only rustdoc reads, such
/// as a README under `cfg(doctest)`, so every file of the workspace counts that git does not ignore.
fn key(settings: &Settings, arguments: &[OsString]) -> String {
    let files_named = arguments.iter().filter_map(|word| Some(Path::new(word.to_str()?.split_once('=')?.1)));
    let crates: Vec<_> = files_named.filter(|path| path.is_file()).map(files::stamp).collect();
    let mut variables: Vec<_> =
        std::env::vars_os().filter(|(name, _)| !PASSING.iter().any(|own| name == own)).collect();
    variables.sort();
    let ours = settings.kept.clone();
    let is_source = move |entry: &ignore::DirEntry| {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
        let is_build = entry.depth() > 0 && (path.join("CACHEDIR.TAG").exists() || ours.starts_with(path));
        !is_build && name != ".git" && !name.ends_with(".snap.new")
    };
    let mut walk = ignore::WalkBuilder::new(&settings.root);
    let entries =
        walk.hidden(false).require_git(false).sort_by_file_name(Ord::cmp).filter_entry(is_source).build().flatten();
    let sources = entries
        .filter(|entry| !entry.path().is_dir())
        .map(|entry| (files::stamp(entry.path()), entry.into_path().into_os_string()));
    digest((&settings.ignored, arguments, crates, variables, sources.collect::<Vec<_>>()))
}

/// Gives the folder of the programs and what they are, first calling `build` with an empty folder if there are none.
pub(super) fn get_or_build(
    settings: &Settings,
    arguments: &[OsString],
    build: impl FnOnce(&Path) -> Result<Built>,
) -> Result<(PathBuf, Built)> {
    // Each target, and each set of features, has builds of its own.
    let target: Vec<_> = arguments.windows(2).filter(|pair| pair[0] == "--target" || pair[0] == "--cfg").collect();
    let home = settings.kept.join(digest((std::env::var_os("CARGO_MANIFEST_DIR"), target)));
    let place = home.join(key(settings, arguments));
    let has_programs = |built: &Built| {
        built.tests.iter().all(|(_, made)| !matches!(made, Made::Program { file, .. } if !place.join(file).exists()))
    };
    if let Some(built) = files::read_json(place.join(RECORD)).ok().filter(has_programs) {
        let _ = File::open(&place).and_then(|folder| folder.set_modified(SystemTime::now()));
        return Ok((place.into(), built));
    }

    files::create_dir(&home)?;
    let mut older = files::list(&home);
    older.sort_by_key(|folder| std::cmp::Reverse(folder.metadata().and_then(|found| found.modified()).ok()));
    older.iter().skip(MOST_KEPT - 1).chain([&place]).try_for_each(files::remove_dir)?;
    // In a container, this may be another user than the one who runs them.
    let work = tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(0o755))
        .tempdir_in(&home)
        .at("write to", &home)?;
    let built = build(work.path())?;
    // The compiler may have failed for a cause that passes, such as a full disk.
    if !built.tests.iter().any(|(_, made)| matches!(made, Made::Refused(_))) {
        files::write_json(work.path().join(RECORD), &built)?;
    }
    // If another run has just put its own there, ours stay where they are.
    let made = work.keep();
    Ok((fs::rename(&made, &place).map_or(made, |()| place.into()), built))
}
