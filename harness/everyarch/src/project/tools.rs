//! The build tools of the host: the installed ones, or else Debian's.
//!
//! Commands get a folder at the end of their `PATH` that holds this binary under the name of each tool. So a tool is
//! fetched when it is first started, and only if the host lacks it.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use crate::model::error::{Context, Result};
use crate::os::{files, role};
use crate::store::{Staging, Store, packages};

/// Names the cross file that `meson setup` gets when it is given none.
pub(super) const MESON_CROSS_FILE: &str = "EVERYARCH_MESON_CROSS_FILE";

/// Programs that work only with those of the same origin.
pub(crate) struct BuildTool {
    /// The first gives the tool its name.
    programs: &'static [&'static str],
    packages: &'static [&'static str],
    /// Makes what was unpacked work in its place.
    adjust: fn(&Staging) -> Result<()>,
}

pub(super) const CMAKE: BuildTool =
    BuildTool { programs: &["cmake", "ctest"], packages: &["cmake", "cmake-data"], adjust: |_| Ok(()) };
pub(super) const MAKE: BuildTool = BuildTool { programs: &["make"], packages: &["make"], adjust: |_| Ok(()) };
pub(super) const NINJA: BuildTool = BuildTool { programs: &["ninja"], packages: packages::NINJA, adjust: |_| Ok(()) };
pub(super) const MESON: BuildTool = BuildTool { programs: &["meson"], packages: &["meson"], adjust: adjust_meson };
pub(super) const PYTHON: BuildTool =
    BuildTool { programs: &["python3"], packages: packages::PYTHON, adjust: |_| Ok(()) };
const PKG_CONFIG: BuildTool =
    BuildTool { programs: &["pkg-config"], packages: packages::PKG_CONFIG, adjust: |_| Ok(()) };
pub(super) const AUTOTOOLS: BuildTool = BuildTool {
    programs: &["autoreconf", "autoconf", "autoheader", "autom4te", "automake", "aclocal", "libtoolize", "m4"],
    packages: &["autoconf", "autoconf-archive", "automake", "autopoint", "autotools-dev", "libtool", "m4", "pkgconf"],
    adjust: relocate_scripts,
};

const ALL: [&BuildTool; 7] = [&CMAKE, &MAKE, &NINJA, &MESON, &PYTHON, &PKG_CONFIG, &AUTOTOOLS];

/// Where `program` is on the `PATH`, other than as one of our stand-ins.
pub(super) fn installed(program: &str) -> Option<Utf8PathBuf> {
    let own = role::own_path().ok();
    files::which_all(program).find(|path| path.canonicalize().ok() != own)
}

impl BuildTool {
    /// The folder of Debian's programs, unless the host has all of them.
    pub(super) fn fetch(&self, store: &Store) -> Result<Option<Utf8PathBuf>> {
        if self.programs.iter().all(|program| installed(program).is_some()) {
            return Ok(None);
        }
        Ok(Some(store.host_tree(self.programs[0], self.packages, self.adjust)?.join("usr/bin")))
    }

    /// The path of one of its programs.
    pub(super) fn program(&self, store: &Store, name: &str) -> Result<Utf8PathBuf> {
        Ok(self
            .fetch(store)?
            .map(|folder| folder.join(name))
            .or_else(|| installed(name))
            .unwrap_or_else(|| name.into()))
    }

    /// The tool that a program started under `path` stands in for, and that program's name.
    pub(crate) fn stood_in_for(path: &OsStr) -> Option<(&'static BuildTool, &'static str)> {
        let name = Path::new(path).file_name()?;
        ALL.iter().find_map(|tool| Some((*tool, *tool.programs.iter().find(|program| name == **program)?)))
    }

    /// The stand-in's side: runs the real `program` in this process's place.
    pub(crate) fn stand_in(&self, program: &str, arguments: &[OsString]) -> Result<Infallible> {
        let store = Store::inherited()?;
        let mut command = Command::new(self.program(&store, program)?);
        command.args(arguments);
        if let Some(file) = std::env::var_os(MESON_CROSS_FILE).filter(|_| program == "meson") {
            command.args(super::meson::cross_options(arguments, &file));
        }
        Err(command.exec()).at("start", command.get_program())
    }
}

/// The `PATH` of a build: the host's, and then the stand-ins. Meson's goes first, since it adds the cross file.
pub(super) fn search_path(store: &Store, hosts: &str) -> Result<String> {
    let first = store.stand_in_folder("meson", MESON.programs)?;
    let last = store.stand_in_folder("tools", &ALL.map(|tool| tool.programs).concat())?;
    Ok(format!("{first}:{hosts}:{last}"))
}

/// Python looks for modules beside a script, and the host may have it elsewhere than in `/usr/bin`.
fn adjust_meson(staging: &Staging) -> Result<()> {
    let script = staging.dir.join("usr/bin/meson");
    let text = std::fs::read_to_string(&script).at("read", &script)?;
    files::write_script("/usr/bin/env python3", &script, text.split_once('\n').map_or("", |(_, body)| body))?;
    files::symlink("../lib/python3/dist-packages/mesonbuild", script.with_file_name("mesonbuild"))
}

/// The autotools have the paths of each other, and of their data, written into them.
fn relocate_scripts(staging: &Staging) -> Result<()> {
    let Staging { dir, place } = staging;
    let path = regex_lite::Regex::new(r"(^|[^\w/.-])(/usr/(?:bin|share)/[\w.-]+)").expect("the pattern is valid");
    // A script may put Automake's version after the start of a name.
    let is_ours = |path: &str| {
        Utf8Path::new(&format!("{dir}{path}")).exists() || path.ends_with("/aclocal-") || path.ends_with("/automake-")
    };
    let moved = |found: &regex_lite::Captures<'_>| match is_ours(&found[2]) {
        true => format!("{}{place}{}", &found[1], &found[2]),
        false => found[0].to_owned(),
    };
    for entry in walkdir::WalkDir::new(dir.join("usr")).into_iter().flatten() {
        let name = entry.file_name().to_string_lossy();
        let holds_paths =
            entry.path().starts_with(dir.join("usr/bin")) || ["autom4te.cfg", "Config.pm"].contains(&&*name);
        if holds_paths
            && entry.file_type().is_file()
            && let Ok(text) = std::fs::read_to_string(entry.path())
        {
            std::fs::write(entry.path(), &*path.replace_all(&text, moved)).at("write", entry.path())?;
        }
    }
    Ok(())
}
