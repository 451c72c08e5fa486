//! The helpers that stand in for rustdoc, and that rustdoc starts.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::printed::{self, MARK, Printed};
use super::{Built, Doctests, Made, kept, merged};
use crate::model::Ignored;
use crate::model::error::{Context, Error, Result};
use crate::os::files;
use crate::os::role::Role;
use crate::project::cargo::{CROSS_DOCTESTS_MINOR, record};

/// Names the folder for the programs of one run of rustdoc.
const PROGRAMS: &str = "EVERYARCH_BUILD_DOCTESTS";
/// In that folder: where rustdoc would have run them.
const RUN_FOLDER: &str = "folder";
const SETTINGS: &str = "rustdoc-settings";
/// From this version on, rustdoc's option for a runner is stable, under a new name.
const TEST_RUNTOOL_MINOR: u32 = 88;

/// What our stand-in for rustdoc is to do.
#[derive(Serialize, Deserialize)]
pub(in crate::project::cargo) struct Settings {
    pub(in crate::project::cargo) rustdoc: Utf8PathBuf,
    /// The folder that holds our helpers.
    pub(in crate::project::cargo) helpers: Utf8PathBuf,
    /// The middle number of rustdoc's version.
    pub(in crate::project::cargo) minor: u32,
    /// The option that has ignored doctests built, if they are to run.
    pub(in crate::project::cargo) ignored: Option<String>,
    /// The workspace's folder.
    pub(in crate::project::cargo) root: Utf8PathBuf,
    /// Where the programs are kept.
    pub(in crate::project::cargo) kept: Utf8PathBuf,
}

impl Settings {
    pub(in crate::project::cargo) fn save(&self, records: &Utf8Path) -> Result<()> {
        files::write_json(records.join(SETTINGS), self)
    }
}

/// rustdoc, on one crate.
struct Rustdoc<'a> {
    settings: &'a Settings,
    /// Cargo's.
    arguments: &'a [OsString],
    /// Whether it may merge doctests.
    merges: bool,
    programs: &'a Path,
}

impl Rustdoc<'_> {
    fn command(&self) -> Command {
        let Settings { rustdoc, helpers, minor, .. } = self.settings;
        let (mut command, mut words) = (Command::new(rustdoc), self.arguments.iter());
        while let Some(word) = words.next() {
            if ["--test-runtool", "--test-runtool-arg", "--runtool", "--runtool-arg"]
                .iter()
                .any(|option| word == option)
            {
                words.next();
            } else {
                command.arg(word);
            }
        }
        let runtool = if *minor < TEST_RUNTOOL_MINOR { "--runtool" } else { "--test-runtool" };
        command.arg(runtool).arg(helpers.join(Role::Keep.name())).env_remove("RUST_TEST_NOCAPTURE");
        // When merged doctests do not compile, rustdoc builds them one by one. These make sure that they do not.
        if *minor < CROSS_DOCTESTS_MINOR {
            command.args(["-Zunstable-options", "--test-builder-wrapper"]).arg(helpers.join(Role::Unmerge.name()));
            command.env("RUSTC_BOOTSTRAP", std::env::var_os("RUSTC_BOOTSTRAP").unwrap_or_else(|| "1".into()));
        } else if !self.merges {
            command.args(["--extern", "doctest_bundle_2024=/nonexistent/libbundle.rlib"]);
        }
        command
    }

    /// Runs it with `more` for libtest. Gives what it printed, and the names of the new programs in the order of their birth.
    fn run(&self, more: &str) -> Result<(String, Vec<String>)> {
        let list = || -> Result<BTreeSet<_>> {
            let entries = fs::read_dir(self.programs).at("read", self.programs)?.flatten();
            Ok(entries
                .filter_map(|entry| entry.file_name().into_string().ok())
                .filter(|name| name.ends_with(".bin"))
                .collect())
        };
        let (before, ignored) = (list()?, self.settings.ignored.as_deref().unwrap_or_default());
        let mut command = self.command();
        command.args(["--test-args", &format!("--format=pretty --color=never {ignored} {more}")]);
        let output = command.env(PROGRAMS, self.programs).output().at("start", &self.settings.rustdoc)?;
        let new: Vec<_> = list()?.difference(&before).cloned().collect();
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        if !text.contains("test result: ") && !output.status.success() {
            return Err(Error::unavailable("rustdoc could not read the doctests")
                .output([output.stdout, output.stderr].concat()));
        }
        Ok((text, new))
    }

    /// The doctests, or none if rustdoc has merged them in a way that we do not know.
    fn build(&self) -> Result<Option<Built>> {
        let (text, programs) = self.run("")?;
        let (together, single): (Vec<_>, Vec<_>) = programs.into_iter().partition(|file| self.is_merged(file));
        let mut tests = Vec::new();
        for file in together {
            let source = self.programs.join(&file).with_extension("rs");
            let Some(listed) = merged::tests(&fs::read_to_string(&source).at("read", &source)?, &file) else {
                return Ok(None);
            };
            tests.extend(listed);
        }
        tests.extend(self.name_programs(printed::read(&text)?, single)?);
        tests.sort_by(|(a, _), (b, _)| a.cmp(b));
        let mut all_names = None;
        if self.settings.ignored.as_deref() == Ignored::Only.flag() {
            let list =
                self.command().args(["--test-args", "--list"]).output().at("start", &self.settings.rustdoc)?.stdout;
            let list = String::from_utf8_lossy(&list);
            all_names = Some(list.lines().filter_map(|line| line.strip_suffix(": test")).map(String::from).collect());
        }
        Ok(Some(Built { tests, all_names, folder: fs::read_link(self.programs.join(RUN_FOLDER)).ok() }))
    }

    fn is_merged(&self, program: &str) -> bool {
        self.programs.join(program).with_extension("rs").exists()
    }

    /// Gives each test its program. Where the tests that rustdoc built at once leave that open, or which of two namesakes
    /// is the first, those are built again one after the other.
    fn name_programs(&self, tests: Vec<(String, Printed)>, programs: Vec<String>) -> Result<Vec<(String, Made)>> {
        let mut uses = HashMap::<&str, usize>::new();
        tests.iter().for_each(|(name, _)| *uses.entry(name).or_default() += 1);
        let panicking = tests.iter().filter(|(_, printed)| *printed == Printed::ShouldPanic).count();
        let is_open = |(name, printed): &&(String, Printed)| {
            uses[&**name] > 1 || panicking > 1 && *printed == Printed::ShouldPanic
        };
        let open: BTreeSet<_> = tests.iter().filter(is_open).map(|(name, _)| name.clone()).collect();
        let mut named = printed::with_programs(tests, &programs)?;
        if !open.is_empty() {
            // rustdoc splits a filter at spaces. Of `FILE - ITEM (line N)` this takes the item, or else the line.
            let filters: BTreeSet<_> = open
                .iter()
                .filter_map(|name| name.rsplit(' ').nth(2).filter(|item| *item != "-").or(name.rsplit(' ').next()))
                .collect();
            let (text, mut again) = self.run(&format!("--test-threads=1 -- {}", Vec::from_iter(filters).join(" ")))?;
            again.retain(|file| !self.is_merged(file));
            named.retain(|(name, _)| !open.contains(name));
            named.extend(
                printed::with_programs(printed::read(&text)?, &again)?
                    .into_iter()
                    .filter(|(name, _)| open.contains(name)),
            );
        }
        Ok(named)
    }
}

/// rustdoc's side.
pub(crate) fn rustdoc_main(arguments: &[OsString]) -> Result<()> {
    let records = record::folder()?;
    let settings: Settings = files::read_json(records.join(SETTINGS))?;
    if !arguments.iter().any(|word| word == "--test") {
        return Err(Command::new(&settings.rustdoc).args(arguments).exec()).at("start", &settings.rustdoc);
    }
    let (programs, built) = kept::get_or_build(&settings, arguments, |programs| {
        // An ignored doctest that is merged has no code.
        let rustdoc = Rustdoc { settings: &settings, arguments, merges: settings.ignored.is_none(), programs };
        let built =
            rustdoc.build()?.map_or_else(|| Rustdoc { merges: false, ..rustdoc }.build(), |built| Ok(Some(built)))?;
        built.ok_or_else(|| Error::unavailable("this rustdoc merges doctests in a way that everyarch does not know"))
    })?;
    let doctests = Doctests {
        manifest_folder: std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into(),
        on_host: !arguments.iter().any(|word| word == "--target"),
        launch: record::own_launch(&programs),
        built,
    };
    record::write(&records, "doctests", &doctests)
}

/// The side of what stands between an old rustdoc and rustc, which is the first of `arguments`.
pub(crate) fn unmerge_main(rustc: &OsString, arguments: &[OsString]) -> Result<std::convert::Infallible> {
    // A single doctest comes on standard input, and merged ones in a file such as `doctest_2024.rs`.
    let is_merged = |word: &OsString| {
        let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("doctest_") && name.ends_with(".rs")
    };
    if arguments.iter().any(is_merged) {
        return Err(Error::usage("everyarch takes doctests one by one"));
    }
    Err(Command::new(rustc).args(arguments).exec()).at("start", rustc)
}

/// The runner's side: keeps the program. Gives whether to succeed.
///
/// rustdoc does not say which test a program is. So this prints the program's name and fails, and rustdoc prints that
/// name under the test's.
pub(crate) fn keep_main(program: &OsString) -> Result<bool> {
    let programs = PathBuf::from(std::env::var_os(PROGRAMS).unwrap_or_default());
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    let name = format!("{:012}{:09}-{}.bin", now.tv_sec, now.tv_nsec, std::process::id());
    files::link_or_copy(program, programs.join(&name))?;
    files::symlink(std::env::current_dir().at("find", ".")?, programs.join(RUN_FOLDER))?;
    let beside = fs::read_dir(Path::new(program).with_file_name("")).at("read", program)?.flatten();
    let is_runner = |entry: &fs::DirEntry| {
        entry.file_name().to_str().is_some_and(|name| name.starts_with("doctest_runner") && name.ends_with(".rs"))
    };
    match beside.into_iter().find(is_runner) {
        Some(source) => files::link_or_copy(source.path(), programs.join(name).with_extension("rs")).map(|()| true),
        None => {
            println!("{MARK}{name}");
            Ok(false)
        }
    }
}
