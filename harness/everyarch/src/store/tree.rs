//! Unpacks Debian packages into a folder, and makes its programs run from there.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::apt::{SUITE, SUITE_BEFORE};
use super::index::Follow;
use super::install::Order;
use super::{SHARED, Staging, Store, Versions, manifest, packed};
use crate::model::error::{Context, Error, Result};
use crate::model::text::quote;
use crate::os::elf::loader_of;
use crate::os::files;
use crate::os::process;

/// What goes into a tree.
#[derive(Debug, serde::Serialize)]
pub(super) struct Recipe<'a> {
    /// For messages: "GCC for riscv64".
    #[serde(skip)]
    pub(super) what: String,
    /// Debian's name of the architecture. Without one, the packages are the host's and their programs must run.
    pub(super) arch: Option<&'a str>,
    pub(super) packages: Vec<String>,
    pub(super) follow: Follow,
    /// Patterns of the only files to unpack. Empty means all but the documentation.
    pub(super) only: Vec<String>,
}

/// Changes a tree that has just been unpacked.
type Adjust = fn(&Staging) -> Result<()>;

impl Recipe<'_> {
    /// What a bundle knows its packages by.
    fn pin(&self, suite: &str) -> String {
        format!("{suite} {} {:?} {}", self.arch.unwrap_or("host"), self.follow, self.packages.join(" "))
    }
}

impl Store {
    fn place_of_tree(&self, suite: &str, group: &str, name: &str, recipe: &Recipe<'_>) -> Result<Utf8PathBuf> {
        let pinned = self.pins()?.packages.get(&recipe.pin(suite));
        Ok(self.place_among(&self.entries, group, name, (suite, std::env::consts::ARCH, recipe, pinned)))
    }

    /// Gives the entry that holds the packages of `recipe`, and their versions.
    pub(super) fn tree(&self, group: &str, name: &str, recipe: &Recipe<'_>) -> Result<(Utf8PathBuf, Versions)> {
        self.adjusted_tree(SUITE, group, name, recipe, |_| Ok(()))
    }

    /// The entry alone, from the release before if the mirror serves only that one's packages. Whichever is there is kept.
    pub(super) fn tree_of_either_release(&self, group: &str, name: &str, recipe: &Recipe<'_>) -> Result<Utf8PathBuf> {
        let from = |suite| self.adjusted_tree(suite, group, name, recipe, |_| Ok(())).map(|(tree, _)| tree);
        if self.pins()?.packages.contains_key(&recipe.pin(SUITE_BEFORE))
            || manifest::path(&self.place_of_tree(SUITE_BEFORE, group, name, recipe)?).exists()
        {
            return from(SUITE_BEFORE);
        }
        from(SUITE).or_else(|first| from(SUITE_BEFORE).or(Err(first)))
    }

    /// The same as [`Store::tree`] from the release `suite`, where `adjust` has the last word on the tree.
    pub(super) fn adjusted_tree(
        &self,
        suite: &str,
        group: &str,
        name: &str,
        recipe: &Recipe<'_>,
        adjust: impl FnOnce(&Staging) -> Result<()>,
    ) -> Result<(Utf8PathBuf, Versions)> {
        let tree = self.entry_at(self.place_of_tree(suite, group, name, recipe)?, |staging| {
            let choose = || {
                let arch = recipe.arch.map_or_else(|| self.host_arch(), |arch| Ok(arch.to_owned()))?;
                let index = self.index_of(suite, &arch)?;
                Ok(index.closure(&recipe.packages, recipe.follow)?.iter().map(|name| index.versions(name)).collect())
            };
            let order = Order { what: &recipe.what, pin: &recipe.pin(suite), only: &recipe.only };
            let versions = self.install(&order, choose, &staging.dir)?;
            relate_links(&staging.dir)?;
            if recipe.arch.is_none() {
                drop_unused(&staging.dir)?;
                wrap_programs(staging)?;
                link_binutils(&staging.dir)?;
            }
            adjust(staging)?;
            super::write_versions(&staging.dir, &versions)
        })?;
        let versions = super::read_versions(&tree)?;
        Ok((tree, versions))
    }

    /// One of the host's programs if it is installed, and otherwise Debian's from `packages`.
    pub(crate) fn host_program(&self, program: &str, packages: &[&str]) -> Result<Utf8PathBuf> {
        if let Some(installed) = files::which(program) {
            return Ok(installed);
        }
        Ok(self.host_tree(program, packages, |_| Ok(()))?.join("usr/bin").join(program))
    }

    /// A tree of the host's `packages` and their libraries. `adjust` has the last word on it.
    pub(crate) fn host_tree(&self, name: &str, packages: &[&str], adjust: Adjust) -> Result<Utf8PathBuf> {
        let packages = packages.iter().map(ToString::to_string).collect();
        let recipe = Recipe { what: name.into(), arch: None, packages, follow: Follow::Libraries, only: Vec::new() };
        Ok(self.adjusted_tree(SUITE, SHARED, name, &recipe, adjust)?.0)
    }

    /// Debian's `gdbserver` for a target.
    pub(crate) fn gdbserver(&self, target: &crate::catalog::Target) -> Result<Utf8PathBuf> {
        let debian =
            target.debian.as_ref().ok_or_else(|| Error::usage("a guest's debugger needs a `[debian]` table"))?;
        let (what, packages) = (format!("gdbserver for {}", target.name), vec!["gdbserver".into()]);
        let recipe = Recipe { what, arch: Some(&debian.arch), packages, follow: Follow::Nothing, only: Vec::new() };
        Ok(self.tree(&target.name, "gdbserver", &recipe)?.0.join("usr/bin/gdbserver"))
    }
}

/// Makes every link lead into the tree, and adds those that Debian's base system has from `/` into `/usr`.
pub(super) fn relate_links(tree: &Utf8Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(tree).into_iter().flatten().filter(walkdir::DirEntry::path_is_symlink) {
        let target = fs::read_link(entry.path()).at("read", entry.path())?;
        if let Ok(inside) = target.strip_prefix("/") {
            fs::remove_file(entry.path()).at("replace", entry.path())?;
            files::symlink(std::path::Path::new(&"../".repeat(entry.depth() - 1)).join(inside), entry.path())?;
        }
    }
    let merged = ["bin", "lib", "lib32", "lib64"].into_iter().filter(|name| tree.join("usr").join(name).exists());
    merged.into_iter().try_for_each(|name| files::symlink(format!("usr/{name}"), tree.join(name)))
}

/// Removes what none of the host's programs in a tree would use. Their C library looks for character sets at the host's path.
fn drop_unused(tree: &Utf8Path) -> Result<()> {
    for folder in files::list(&tree.join("usr/lib")).iter().filter(|folder| folder.is_dir()) {
        files::remove_dir(folder.join("gconv"))?;
    }
    let mut dumpers =
        files::list(&tree.join("usr/bin")).into_iter().filter(|program| program.as_str().contains("-lto-dump"));
    dumpers.try_for_each(|program| fs::remove_file(&program).at("remove", &program))
}

/// Debian 13's programs need its C library, so each is replaced by a script that starts it through the tree's loader.
fn wrap_programs(staging: &Staging) -> Result<()> {
    let Staging { dir, place } = staging;
    let own_folders = files::list(&dir.join("usr/lib")).into_iter().map(|folder| folder.join("bin"));
    let folders =
        ["usr/bin", "usr/libexec", "usr/lib/gcc"].map(|folder| dir.join(folder)).into_iter().chain(own_folders);
    let programs = folders.flat_map(walkdir::WalkDir::new).flatten();
    let programs: Vec<_> = programs
        .filter(|entry| entry.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o100 != 0))
        .filter_map(|entry| Some((loader_of(entry.path())?, Utf8PathBuf::from_path_buf(entry.into_path()).ok()?)))
        .collect();
    let placed = |path: &Utf8Path| quote(place.join(path.strip_prefix(dir).unwrap_or(path)));
    for (loader, program) in programs {
        let loader = dir.join(loader.as_str().trim_start_matches('/'));
        let loader = loader.canonicalize_utf8().at("find the loader", &loader)?;
        let libraries = loader.parent().unwrap_or(dir);
        let real = Utf8PathBuf::from(format!("{program}.real"));
        fs::rename(&program, &real).at("rename", &program)?;
        let start = format!("{} --inhibit-cache --library-path {}", placed(&loader), placed(libraries));
        let mut script = format!("exec {start} --argv0 \"$0\" {} \"$@\"", placed(&real));
        if program.file_name().is_some_and(|name| packed::COMPILERS.contains(&name)) {
            packed::pack(&real)?;
            script.insert_str(0, &packed::unpacking_script(&placed(&real)));
        }
        files::write_script("/bin/sh", &program, &script)?;
    }
    Ok(())
}

/// Puts `TRIPLE-as` and `TRIPLE-ld` where GCC looks first. The compiler for the host's own triple would take the host's.
fn link_binutils(tree: &Utf8Path) -> Result<()> {
    for program in files::list(&tree.join("usr/bin")) {
        let name = program.file_name().unwrap_or_default();
        if let Some((triple, tool @ ("as" | "ld" | "ld.bfd" | "objcopy"))) = name.rsplit_once('-') {
            files::symlink(format!("../../bin/{name}"), tree.join(format!("usr/{triple}/bin/{tool}")))?;
        }
    }
    Ok(())
}

/// A command for `program` that no `QEMU_*` variable of the user's can steer.
pub(super) fn without_qemu_settings(program: &Utf8Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"QEMU_")) {
        command.env_remove(name);
    }
    command
}

/// The first line that `program --version` prints.
pub(super) fn version_line(program: &Utf8Path) -> Result<String> {
    Ok(process::run(without_qemu_settings(program).arg("--version"))?.lines().next().unwrap_or_default().to_owned())
}
