//! Debian's Wine, made to run from the cache with no display, and a Windows installation for it.

use std::fs;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::apt::SUITE;
use super::index::Follow;
use super::tree::Recipe;
use super::{Staging, Store};
use crate::catalog::Target;
use crate::model::error::{Context, Result};
use crate::model::text::quote;
use crate::os::console::{self, Meter};
use crate::os::{elf, files, process};

/// All that a console program needs. Wine's dependencies in full are nearly two hundred packages.
const PACKAGES: [&str; 8] =
    ["wine", "wine64", "libwine", "libz-mingw-w64", "libunwind8", "liblzma5", "libc6", "libgcc-s1"];
const PROGRAMS: &str = "usr/lib/wine";

pub(crate) struct Wine {
    tree: Utf8PathBuf,
    /// An installation that no program runs in. Each cell gets a copy.
    installation: Utf8PathBuf,
    pub(crate) version: String,
}

impl Wine {
    pub(crate) fn program(&self) -> Utf8PathBuf {
        self.tree.join(PROGRAMS).join("wine64")
    }

    pub(crate) fn server(&self) -> Utf8PathBuf {
        self.tree.join(PROGRAMS).join("wineserver64")
    }

    /// The variables with which its programs use the installation in `prefix`.
    pub(crate) fn variables(&self, prefix: &Utf8Path) -> [(&'static str, String); 6] {
        [
            ("WINEPREFIX", prefix.to_string()),
            ("WINELOADER", self.program().into()),
            ("WINESERVER", self.server().into()),
            ("WINEDEBUG", "-all".into()),
            // No .NET, no browser, no entries in the host's menus, and no debugger that waits after a crash.
            ("WINEDLLOVERRIDES", "mscoree=;mshtml=;winemenubuilder.exe=d;winedbg.exe=d".into()),
            // Debian's Wine puts its server's socket there, and would otherwise leave a folder in /tmp.
            ("XDG_RUNTIME_DIR", prefix.to_string()),
        ]
    }

    /// One of its programs, for the installation in `prefix`.
    pub(crate) fn command(&self, program: &Utf8Path, prefix: &Utf8Path) -> Command {
        let mut command = Command::new(program);
        // With TMPDIR, Debian's Wine 10 frees that variable's value and aborts.
        command.envs(self.variables(prefix)).env_remove("TMPDIR").env_remove("DISPLAY").env("HOME", prefix);
        command
    }

    /// Makes an installation in `prefix`. Windows's own files are shared, and the registry is not.
    pub(crate) fn install_in(&self, prefix: &Utf8Path) -> Result<()> {
        let shared = self.installation.join("drive_c/windows");
        let mut walk = walkdir::WalkDir::new(&self.installation).min_depth(1).into_iter();
        while let Some(found) = walk.next().transpose().at("read", &self.installation)? {
            let (from, kind) = (found.path(), found.file_type());
            let to = prefix.as_std_path().join(from.strip_prefix(&self.installation).unwrap_or(from));
            if from == shared {
                walk.skip_current_dir();
                files::symlink(from, to)?;
            } else if kind.is_symlink() {
                files::symlink(fs::read_link(from).at("read", from)?, to)?;
            } else if kind.is_dir() {
                files::create_dir(to)?;
            } else {
                fs::copy(from, &to).at("create", &to)?;
            }
        }
        Ok(())
    }
}

impl Store {
    pub(crate) fn wine(&self, target: &Target) -> Result<Wine> {
        let packages = PACKAGES.map(String::from).into();
        let recipe = Recipe { what: "Wine".into(), arch: None, packages, follow: Follow::Nothing, only: Vec::new() };
        let (tree, mut versions) = self.adjusted_tree(SUITE, &target.name, "wine", &recipe, relocate)?;
        let mut wine =
            Wine { tree, installation: Utf8PathBuf::new(), version: versions.remove("wine").unwrap_or_default() };
        wine.installation = self.entry(&target.name, "windows", &wine.tree, |staging| {
            console::status("Building", "Wine's Windows (once)");
            let _bar = console::bar("Building", "Wine's Windows", Meter::Time);
            let booted = process::run(wine.command(&wine.program(), &staging.dir).args(["wineboot", "--init"]));
            process::run(wine.command(&wine.server(), &staging.dir).arg(if booted.is_ok() {
                "--wait"
            } else {
                "--kill"
            }))
            .and(booted)?;
            share_files(&wine.tree, &staging.dir)
        })?;
        Ok(wine)
    }
}

/// The folder of Wine's own Windows programs and libraries.
fn builtins(tree: &Utf8Path) -> Result<Utf8PathBuf> {
    let mut folders = files::list(&tree.join("usr/lib")).into_iter().map(|folder| folder.join("wine/x86_64-windows"));
    folders.find(|folder| folder.is_dir()).ok_or("it has no Windows libraries").at("read", tree)
}

/// Makes each file of a new installation that is a copy of one in `tree` a link to that. They are 700 MiB.
fn share_files(tree: &Utf8Path, prefix: &Utf8Path) -> Result<()> {
    let originals = builtins(tree)?;
    for found in
        walkdir::WalkDir::new(prefix.join("drive_c")).into_iter().flatten().filter(|it| it.file_type().is_file())
    {
        let (copy, original) = (found.path(), originals.as_std_path().join(found.file_name()));
        if files::stamp(&original).map(|it| it.size) == files::stamp(copy).map(|it| it.size) {
            fs::remove_file(copy).at("remove", copy)?;
            files::link_or_copy(original, copy)?;
        }
    }
    Ok(())
}

fn relocate(Staging { dir, place }: &Staging) -> Result<()> {
    let (programs, placed) = (dir.join(PROGRAMS), place.join(PROGRAMS));
    // Wine finds its files from /proc/self/exe, which is the loader that starts it.
    let loader = elf::loader_of(programs.join("wine64")).ok_or("it names no loader").at("read", &programs)?;
    let loader = dir.join(loader.as_str().trim_start_matches('/')).canonicalize_utf8().at("find", &loader)?;
    files::link_or_copy(&loader, programs.join("ld.so"))?;
    let libraries = place.join(loader.parent().and_then(|folder| folder.strip_prefix(dir).ok()).unwrap_or(&loader));
    for name in ["wine64", "wineserver64"] {
        fs::rename(programs.join(name), programs.join(format!("{name}.real"))).at("rename", &programs)?;
        let [loader, libraries, real] =
            [placed.join("ld.so"), libraries.clone(), placed.join(format!("{name}.real"))].map(quote);
        let script = format!("exec {loader} --inhibit-cache --library-path {libraries} --argv0 \"$0\" {real} \"$@\"");
        files::write_script("/bin/sh", programs.join(name), &script)?;
    }
    // Debian's script of this name has absolute paths.
    fs::remove_file(programs.join("wineserver")).at("remove", &programs)?;
    files::symlink("wineserver64", programs.join("wineserver"))?;
    files::symlink(".", dir.join("usr/share/wine/wine"))?;

    // user32 imports zlib, which the package's install script copies in and marks as one of Wine's own.
    const MARK: &[u8; 32] = b"Wine builtin DLL\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";
    let source = dir.join("usr/x86_64-w64-mingw32/lib/zlib1.dll");
    let mut zlib = fs::read(&source).at("read", &source)?;
    zlib.get_mut(64..64 + MARK.len()).ok_or("it is too short").at("read", &source)?.copy_from_slice(MARK);
    files::write(builtins(dir)?.join("zlib1.dll"), zlib)
}
