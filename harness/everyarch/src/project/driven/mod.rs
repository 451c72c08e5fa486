//! What the build systems that run their own tests have in common: CMake, Meson and the autotools.
//!
//! Such a test is a command, and its build system runs it on the host and judges it. Each program of the target that
//! the command starts goes to the cell, and leaves a [trace](crate::machine::trace). Only a program with cases that we
//! can run one by one, and to which the build system adds no condition, is taken out and run by us.

mod cases;
mod launcher;
mod options;
mod telling;

use std::num::NonZeroUsize;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

pub(super) use self::cases::{delegated, sort_out};
pub(super) use self::launcher::{ANY_ID, locate, trace_file};
pub(crate) use self::launcher::{describe_main, launcher_main};
pub(super) use self::options::{BuildSystem, Options, Request};
pub(super) use self::telling::{End, Teller, read_ends};
use super::environment::Variables;
use super::{Build, Environment, Site, build_failure};
use crate::machine::attach::Attachment;
use crate::model::digest;
use crate::model::error::Result;
use crate::os::launch::Launch;
use crate::os::process;

/// One test, as its build system knows it.
pub(super) struct Entry {
    pub(super) name: String,
    /// Its command, without our runner at its start.
    pub(super) launch: Launch,
    /// Whether its build system asks nothing of it but to end with 0, and no other test counts on it.
    pub(super) is_plain: bool,
    /// Its own time limit.
    pub(super) timeout: Option<crate::catalog::Seconds>,
    /// Whether its build system would leave it out.
    pub(super) disabled: bool,
}

/// How many compilers a build starts at once.
pub(super) fn build_jobs() -> String {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN).to_string()
}

/// Whether one of a project's build files has `words`, whatever its spaces and letter case.
pub(super) fn mentions(source: &Utf8Path, is_build_file: fn(&str) -> bool, words: &[&str]) -> bool {
    let is_source = |entry: &walkdir::DirEntry| {
        let is_built = ["CMakeCache.txt", "meson-private"].iter().any(|mark| entry.path().join(mark).exists());
        entry.depth() == 0 || entry.file_name() != ".git" && entry.file_name() != "everyarch" && !is_built
    };
    let files = walkdir::WalkDir::new(source).into_iter().filter_entry(is_source).flatten();
    files.filter(|file| is_build_file(&file.file_name().to_string_lossy())).any(|file| {
        let text = std::fs::read(file.path()).unwrap_or_default();
        let text = String::from_utf8_lossy(&text).split_whitespace().collect::<String>().to_lowercase();
        words.iter().any(|word| text.contains(word))
    })
}

/// Runs the commands of one build, which may start programs of the target.
pub(super) struct Builder<'a> {
    pub(super) environment: &'a Environment<'a>,
    pub(super) source: &'a Utf8Path,
    /// Our folder within the project's build folder, which all targets share.
    pub(super) base: Utf8PathBuf,
    pub(super) variables: Variables,
    attachment: &'a Attachment<'a>,
}

impl Builder<'_> {
    /// Has `work` build the project.
    pub(super) fn with(
        site: &Site<'_>,
        Request { source, within, .. }: &Request,
        work: impl Fn(&mut Builder<'_>) -> Result<Build>,
    ) -> Result<Build> {
        let (environment, mut build) = (site.environment, Build::default());
        let what = format!("{source} for {}", environment.target.name);
        crate::os::console::status("Building", &what);
        let _bar = crate::os::console::bar("Building", what, crate::os::console::Meter::Time);
        (site.with_cell)(&mut |attachment| {
            let base = environment.build_folder(within);
            let variables = environment.for_command(&base)?;
            build = work(&mut Builder { environment, source, base, variables, attachment })?;
            Ok(())
        })?;
        build.sources.push(source.to_owned());
        build.programs = build.builds.iter().flat_map(|folder| crate::os::elf::files_under(folder)).collect();
        Ok(Build { reach: crate::model::Reach::everything(), ..build })
    }

    /// The target's own build folder. Other `settings` give another.
    pub(super) fn folder(&self, settings: impl serde::Serialize) -> Utf8PathBuf {
        let Environment { target, kit, own, .. } = self.environment;
        self.base.join(format!("{}-{}", target.name, digest((kit.id(), self.source, own, settings))))
    }

    pub(super) fn command(&self, program: impl AsRef<std::ffi::OsStr>, folder: &Utf8Path) -> Command {
        let mut command = Command::new(program);
        self.attachment.set_up(command.current_dir(folder).envs(&self.variables));
        command
    }

    /// Runs a step that must succeed, and gives what it printed.
    pub(super) fn run(&self, command: &mut Command) -> Result<Vec<u8>> {
        let output = process::capture(command, || {})?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let what = format!("{} did not build for {}", self.source, self.environment.target.name);
        Err(build_failure(what, &[output.stdout, output.stderr].concat()))
    }

    /// What a test in `folder` is started with, before its build system adds to that.
    pub(super) fn test_base(&self, folder: &Utf8Path) -> Launch {
        self.environment.with_project_variables(Launch { folder: folder.into(), ..Launch::here("", []) })
    }
}
