//! The tables of a target file that say where its tools come from.

use camino::Utf8PathBuf;
use serde::Deserialize;

use super::{CommandLine, Libc};

/// Debian's names for the target.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Debian {
    pub(crate) arch: String,
    pub(crate) gnu_triple: String,
    pub(super) multiarch: Option<String>,
    #[serde(default)]
    pub(crate) libc: Libc,
    /// False where the release has a cross compiler for the architecture, but no packages of it.
    #[serde(default = "super::file::yes")]
    pub(super) packages: bool,
    /// A later release that has the architecture, for its musl, its kernel and its BusyBox.
    pub(crate) suite: Option<String>,
    /// Packages of the target whose libraries take the place of those that come with the cross compiler.
    #[serde(default)]
    pub(crate) libraries: Vec<String>,
    /// The host's packages that hold the compiler, if those are not `g++-TRIPLE`.
    #[serde(default)]
    compiler: Vec<String>,
    /// What makes that compiler build for this target, where its default is another.
    #[serde(default)]
    pub(crate) flags: Vec<String>,
    /// The architectures of the hosts that have it, as Rust's triples start. Empty means all.
    #[serde(default)]
    pub(super) hosts: Vec<String>,
}

impl Debian {
    /// The folder under `lib` that holds the target's libraries.
    pub(crate) fn multiarch(&self) -> String {
        match (&self.multiarch, self.libc) {
            (Some(given), _) => given.clone(),
            (None, Libc::Glibc) => self.gnu_triple.clone(),
            (None, Libc::Musl) => self.gnu_triple.replace("-gnu", "-musl"),
        }
    }

    /// The host's packages that hold the compiler.
    pub(crate) fn compiler(&self) -> Vec<String> {
        match self.compiler.is_empty() {
            true => vec![format!("g++-{}", self.gnu_triple.replace('_', "-"))],
            false => self.compiler.clone(),
        }
    }
}

/// zig's names for the target.
#[derive(Clone, Debug, Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Zig {
    pub(crate) target: String,
    pub(crate) cpu: Option<String>,
}

/// The older releases of glibc that a target can have.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct OldGlibcs {
    /// conda-forge's package that holds them.
    pub(super) package: String,
    pub(super) versions: Vec<String>,
}

/// One of those.
#[derive(Clone, Debug)]
pub(crate) struct OldGlibc {
    pub(crate) package: String,
    pub(crate) version: String,
    /// The target that has Debian's glibc in its place.
    pub(super) of: String,
}

/// The user's own tools, each used in place of the fetched one.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Tools {
    pub(crate) qemu_user: Option<Utf8PathBuf>,
    pub(crate) qemu_system: Option<Utf8PathBuf>,
    pub(crate) cc: Option<CommandLine>,
    pub(crate) cxx: Option<CommandLine>,
    pub(crate) sysroot: Option<Utf8PathBuf>,
    pub(crate) busybox: Option<Utf8PathBuf>,
}
