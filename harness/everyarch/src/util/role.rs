//! The helper programs that this binary also is. The name that it is started under picks the role.

use std::os::unix::process::CommandExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::files;
use crate::error::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Cleans up after a harness that was killed.
    Janitor,
    /// Sets up a private binfmt namespace.
    Namespace,
    /// The binfmt interpreter: starts QEMU with a cell's options.
    Launch,
    /// A cargo runner that only notes how cargo would have run a test.
    Record,
    /// Stands in for rustdoc, and keeps the doctest programs.
    Rustdoc,
    /// A rustdoc runner that only keeps the program.
    Keep,
    /// A cargo runner that runs a program in the cell of the enclosing `everyarch exec`.
    Runner,
}

impl Role {
    const ALL: [Role; 7] =
        [Role::Janitor, Role::Namespace, Role::Launch, Role::Record, Role::Rustdoc, Role::Keep, Role::Runner];

    pub(crate) fn name(self) -> String {
        format!("everyarch-{self:?}").to_lowercase()
    }

    pub(crate) fn of(program: &std::ffi::OsStr) -> Option<Self> {
        let name = std::path::Path::new(program).file_name()?;
        Self::ALL.into_iter().find(|role| *name == *role.name())
    }

    /// A command that starts this binary in the role.
    pub(crate) fn command(self) -> Command {
        let mut command = Command::new("/proc/self/exe");
        command.arg0(self.name());
        command
    }

    /// Links the role's name in `folder` to this binary, for other programs to start.
    pub(crate) fn link_in(self, folder: &Utf8Path) -> Result<Utf8PathBuf> {
        let link = folder.join(self.name());
        files::symlink(own_path()?, &link)?;
        Ok(link)
    }
}

pub(crate) fn own_path() -> Result<std::path::PathBuf> {
    std::env::current_exe().context(|| "cannot find the everyarch binary".into())
}
