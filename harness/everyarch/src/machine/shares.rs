//! The folders of the host that a guest or a board is to see.

use std::path::Path;

use camino::Utf8PathBuf;

use crate::model::Schedule;
use crate::model::error::{Error, Result};

/// What a project wants of its machines.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// The folders and files that the user named, to be shown at the same paths.
    pub(crate) shares: Vec<Utf8PathBuf>,
    /// The folders of the project's source.
    pub(crate) sources: Vec<Utf8PathBuf>,
    /// The folders that its build wrote.
    pub(crate) builds: Vec<Utf8PathBuf>,
    /// The folders in which its programs look for libraries. A guest cannot write to those that lie in no other.
    pub(crate) libraries: Vec<Utf8PathBuf>,
    /// The folders to which its programs write what the host is to read, such as profiles for coverage.
    pub(crate) outputs: Vec<Utf8PathBuf>,
    /// Whether its programs are built with AddressSanitizer.
    pub(crate) sanitizes: bool,
    /// Whether processes run as root, and not under the user's own id.
    pub(crate) root: bool,
    /// The names of the project's own variables.
    pub(crate) variables: Vec<String>,
    /// How the names start of the variables that tests and their frameworks read.
    pub(crate) variable_prefixes: &'static [&'static str],
    /// A folder in which an emulator that translates system calls logs those of each process, and its signals.
    pub(crate) call_logs: Option<Utf8PathBuf>,
    /// What a cell with a checker needs to run tests.
    pub(crate) checking: Option<Checking>,
}

#[derive(Clone, Debug)]
pub(crate) struct Checking {
    pub(crate) plugin: Utf8PathBuf,
    pub(crate) schedule: Schedule,
    /// Patterns of the functions, files and libraries whose findings do not count.
    pub(crate) ignored: Vec<String>,
}

impl Options {
    pub(super) fn all(&self) -> impl Iterator<Item = &Utf8PathBuf> + Clone {
        self.shares.iter().chain(&self.sources).chain(&self.builds)
    }
}

/// Whether a machine has to find `program` among its own tools: a bare name, or a path such as `/bin/sh`.
pub(super) fn is_system_program(program: &Path) -> bool {
    program
        .parent()
        .is_some_and(|folder| ["", "/bin", "/sbin", "/usr/bin", "/usr/sbin"].iter().any(|own| folder == *own))
}

pub(super) type Links = Vec<(Utf8PathBuf, Utf8PathBuf)>;

/// The real paths of those of `paths` that lie in no other, and links from the paths by which they were named.
pub(super) fn outermost<'a>(paths: impl Iterator<Item = &'a Utf8PathBuf>) -> Result<(Vec<Utf8PathBuf>, Links)> {
    let mut named = Links::new();
    for path in paths {
        let real = path.canonicalize_utf8().ok().filter(|real| real != "/");
        named.push((
            path.clone(),
            real.ok_or_else(|| Error::usage(format!("{path} is not a folder that can be shared")))?,
        ));
    }
    let mut real: Vec<_> = named.iter().map(|(_, real)| real.clone()).collect();
    real.sort();
    real.dedup_by(|inner, outer| inner.starts_with(outer));
    if let Some(file) = real.iter().find(|path| !path.is_dir()) {
        return Err(Error::usage(format!("{file} is a file outside the project")).help("share its folder"));
    }
    named.retain(|(name, _)| !real.iter().any(|share| name.starts_with(share)) && !name.as_str().contains("/.."));
    named.sort();
    named.dedup_by(|inner, outer| inner.0.starts_with(&outer.0));
    Ok((real, named))
}
