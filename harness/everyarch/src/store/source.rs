//! Debian's source packages.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::Store;
use super::apt::SUITE;
use crate::model::error::{Context, Error, Fault, Result};
use crate::os::console::{self, Meter};
use crate::os::{files, process};

impl Store {
    /// Unpacks the source of `package`, with Debian's patches, as the new folder `into`. Gives its version.
    pub(crate) fn unpack_source(&self, package: &str, into: &Utf8Path) -> Result<String> {
        let unpacker = files::which("dpkg-source").ok_or_else(|| {
            Error::unavailable("a source package is unpacked by dpkg-source, which is not installed")
                .help("it is in the package dpkg-dev")
        })?;
        let description = self.download_source(package)?;
        let parent = into.parent().unwrap_or(into);
        files::create_dir(parent).map_err(|error| error.blame(Fault::Usage))?;
        let beside = tempfile::tempdir_in(parent).at("write to", parent)?;
        // apt has checked the files against the signed list.
        process::run(
            Command::new(unpacker)
                .args(["--no-check", "--no-copy", "--extract"])
                .arg(&description)
                .arg(beside.path().join("source")),
        )?;
        std::fs::rename(beside.path().join("source"), into).at("create", into)?;
        Ok(version_of(&description).to_owned())
    }

    /// Downloads the files of a source package into a scratch folder, and gives the one that describes them.
    pub(super) fn download_source(&self, package: &str) -> Result<Utf8PathBuf> {
        self.need_network(&format!("the source of {package}"))?;
        let (_bar, work) =
            (console::bar("Fetching", format!("the source of {package}"), Meter::Time), self.scratch("source")?);
        let apt = self.updated_apt(&work, "deb-src", SUITE, &self.host_arch()?)?;
        process::run(apt()?.args(["source", "--download-only", "--only-source", "--", package])).map_err(|error| {
            let is_unknown = error.output.as_ref().is_some_and(|said| said.contains("Unable to find a source package"));
            if is_unknown { Error::usage(format!("Debian {SUITE} has no source package `{package}`")) } else { error }
        })?;
        let description = files::list(&work).into_iter().find(|file| file.extension() == Some("dsc"));
        description.ok_or_else(|| Error::unavailable(format!("apt fetched no source of {package}")))
    }
}

/// The version in the name of a source package's description.
pub(super) fn version_of(description: &Utf8Path) -> &str {
    description.file_stem().and_then(|name| name.split_once('_')).map_or("", |(_, version)| version)
}
