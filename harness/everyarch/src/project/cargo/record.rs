//! Learns from cargo itself how it would start each test.
//!
//! `cargo test` runs with a runner that only writes down its program, folder and environment. That way a test gets
//! all that cargo would give it, from build scripts and `[env]` tables too, with no copy of cargo's rules here.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::error::{Context, Error, Result};
use crate::os::files;
use crate::os::launch::Launch;

/// Names the folder that helpers write to.
pub(super) const FOLDER: &str = "EVERYARCH_BUILD_RECORDS";

pub(super) fn folder() -> Result<PathBuf> {
    std::env::var_os(FOLDER).map(PathBuf::from).ok_or_else(|| Error::usage("only everyarch starts this helper"))
}

/// Writes `value` to a new file in `folder` whose name ends in `.ENDING`.
pub(super) fn write(folder: &Path, ending: &str, value: &impl Serialize) -> Result<()> {
    let file = tempfile::Builder::new().suffix(&format!(".{ending}")).tempfile_in(folder).at("write to", folder)?;
    std::fs::write(&file, serde_json::to_vec(value).at("write to", folder)?).at("write to", folder)?;
    // In a container, this may be another user than the one who reads it.
    std::fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o644)).at("write to", folder)?;
    file.keep().map(drop).at("write to", folder)
}

pub(super) fn read_all<T: DeserializeOwned>(folder: &Utf8Path, ending: &str) -> Result<Vec<T>> {
    let paths = files::list(folder).into_iter().filter(|path| path.extension() == Some(ending));
    paths.map(files::read_json).collect()
}

/// How this process was started, as a test should be.
pub(super) fn own_launch(program: &Path) -> Launch {
    without_plumbing(Launch::here(std::path::absolute(program).unwrap_or_else(|_| program.into()), []))
}

/// Drops the variables that were only there to have the launch recorded.
fn without_plumbing(mut launch: Launch) -> Launch {
    launch.unset(|name| {
        name.starts_with("EVERYARCH_BUILD_")
            || name == "RUSTDOC"
            || name == super::AS_IF_NIGHTLY
            || crate::machine::attach::is_plumbing(name)
    });
    launch
}

/// The runner's side.
pub(crate) fn record_main(program: &OsString) -> Result<()> {
    write(&folder()?, "launch", &own_launch(program.as_ref()))
}
