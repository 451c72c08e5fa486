//! The run-time library of `-Cinstrument-coverage`, for a standard library that we built.
//!
//! Rust's source comes without it, so it is Debian's, from the LLVM that is nearest to rustc's. The wrapper of rustc gets
//! it when a crate first needs it, since a project has many ways to give that flag.

use std::ffi::OsString;
use std::process::Command;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Store;
use super::index::Follow;
use super::tree::Recipe;
use crate::model::error::{Error, Result};
use crate::os::{files, process};

/// The crate that rustc looks for. All of its code is in the archive that it is linked with.
const CRATE: &str = "#![feature(no_core, profiler_runtime)]\n#![no_core]\n#![profiler_runtime]\n";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Profiler {
    pub(super) target: String,
    pub(super) triple: String,
    /// Debian's name of the architecture, or why it has no packages of it.
    pub(super) arch: std::result::Result<String, String>,
    pub(super) rustc: Utf8PathBuf,
    /// The major version of rustc's LLVM.
    pub(super) llvm: u32,
    /// Where rustc is told to look for the crate.
    pub(super) link: Utf8PathBuf,
}

/// Whether rustc would link the library when it has `arguments`.
pub(super) fn is_needed(arguments: &[OsString]) -> bool {
    arguments.iter().filter_map(|word| word.to_str()).any(|word| {
        let option = word.trim_start_matches("-C").trim_start_matches("--codegen=").replace('_', "-");
        let is_off = ["=n", "=no", "=off", "=false"].iter().any(|value| option.ends_with(value));
        (option.starts_with("instrument-coverage") || option.starts_with("profile-generate")) && !is_off
    })
}

impl Profiler {
    /// Makes the crate, unless it is there.
    pub(super) fn provide(&self) -> Result<()> {
        if self.link.exists() {
            return Ok(());
        }
        let arch = self.arch.as_ref().map_err(|why| {
            Error::unavailable(format!("coverage needs LLVM's library for profiles, and {why}"))
                .help(format!("`rustup target add {}` brings it, if Rust has it for this target", self.triple))
        })?;
        let store = Store::inherited()?;
        let entry = store.entry(
            &self.target,
            "profiler",
            (&self.triple, &self.rustc, files::stamp(&self.rustc)),
            |staging| {
                store.need_network("LLVM's library for profiles")?;
                let index = store.index_of(super::apt::SUITE, arch)?;
                let versions = index
                    .names()
                    .filter_map(|name| name.strip_prefix("libclang-rt-")?.strip_suffix("-dev")?.parse::<u32>().ok());
                // The format of a profile has not changed since LLVM 19, which is that of the oldest Rust that we take.
                let version = versions.filter(|version| *version <= self.llvm).max().unwrap_or(self.llvm);
                let (what, packages) = (
                    format!("LLVM's library for profiles on {}", self.target),
                    vec![format!("libclang-rt-{version}-dev")],
                );
                let only = vec!["*/libclang_rt.profile*.a".into()];
                let (tree, _) = store.tree(
                    &self.target,
                    "compiler-rt",
                    &Recipe { what, arch: Some(arch), packages, follow: Follow::Nothing, only },
                )?;
                self.build(&tree, &staging.dir)
            },
        )?;
        files::symlink(entry, &self.link)
    }

    /// The package in `tree` may hold archives for other architectures too.
    fn build(&self, tree: &camino::Utf8Path, into: &camino::Utf8Path) -> Result<()> {
        let archives = walkdir::WalkDir::new(tree).into_iter().flatten().map(walkdir::DirEntry::into_path);
        let archives: Vec<_> = archives.filter(|path| path.extension().is_some_and(|ending| ending == "a")).collect();
        files::write(into.join("profiler_builtins.rs"), CRATE)?;
        let compile = |more: &[&str]| {
            let mut rustc = Command::new(&self.rustc);
            rustc.args(["profiler_builtins.rs", "--crate-type=rlib", "--cap-lints=allow", "--target", &self.triple]);
            process::run(rustc.args(more).env("RUSTC_BOOTSTRAP", "1").current_dir(into)).map(drop)
        };
        compile(&["--emit=obj"])?;
        let kind = crate::os::elf::kind_of(into.join("profiler_builtins.o"));
        let archive = archives.iter().find(|archive| crate::os::elf::kind_in_archive(archive) == kind);
        let archive = archive
            .ok_or_else(|| Error::unavailable(format!("Debian has no library for profiles on {}", self.target)))?;
        files::link_or_copy(archive, into.join("libprofile.a"))?;
        compile(&["-Lnative=.", "-lstatic=profile"])
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flag_is_found_in_every_spelling() {
        for (line, needed) in [
            ("-Cinstrument-coverage", true),
            ("-C instrument-coverage=yes", true),
            ("--codegen=profile_generate=/tmp", true),
            ("-Cinstrument-coverage=off --cfg coverage", false),
        ] {
            assert_eq!(super::is_needed(&line.split(' ').map(Into::into).collect::<Vec<_>>()), needed, "{line}");
        }
    }
}
