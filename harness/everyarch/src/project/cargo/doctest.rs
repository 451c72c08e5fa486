//! Turns doctests into programs that are built once and can run in every cell.
//!
//! Cargo starts us in place of rustdoc. We have rustdoc take the doctests one at a time, with a runner that keeps each
//! program and reports success. rustdoc's log then tells the rest: which test a program belongs to, which should
//! panic (those fail), and which only had to compile.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{CROSS_DOCTESTS_MINOR, record};
use crate::framework::libtest::failure_section;
use crate::framework::programs::{Action, Expectation, Programs};
use crate::model::error::{Context, Error, Result};
use crate::model::{Ignored, Outcome, Place, TestId, Verdict};
use crate::os::files;
use crate::os::launch::Launch;
use crate::os::role::Role;

/// The folder among the records that has a folder of programs for each crate.
pub(super) const PROGRAMS: &str = "programs";
/// Names the folder of one crate.
const CRATE_FOLDER: &str = "EVERYARCH_BUILD_DOCTESTS";
/// Is set if `RUSTC_BOOTSTRAP` is ours, and so not for the tests.
const OWN_BOOTSTRAP: &str = "EVERYARCH_BUILD_BOOTSTRAP";
const LOG: &str = "log";
const SETTINGS: &str = "rustdoc-settings";
/// From this version on, rustdoc's option for a runner is stable, under a new name.
const TEST_RUNTOOL_MINOR: u32 = 88;

/// What our stand-in for rustdoc is to do.
#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    pub(super) rustdoc: Utf8PathBuf,
    /// The folder that holds our helpers.
    pub(super) helpers: Utf8PathBuf,
    /// The middle number of rustdoc's version.
    pub(super) minor: u32,
    /// The option that has ignored doctests built, if they are to run.
    pub(super) ignored: Option<String>,
}

impl Settings {
    pub(super) fn save(&self, records: &Utf8Path) -> Result<()> {
        files::create_dir(records.join(PROGRAMS))?;
        files::write_json(records.join(SETTINGS), self)
    }

    /// rustdoc with cargo's `arguments`, but with our runner, and taking the doctests one by one.
    fn command(&self, arguments: &[OsString]) -> Command {
        let (mut command, mut words) = (Command::new(&self.rustdoc), arguments.iter());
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
        let runtool = if self.minor < TEST_RUNTOOL_MINOR { "--runtool" } else { "--test-runtool" };
        command.arg(runtool).arg(self.helpers.join(Role::Keep.name()));
        // rustdoc would merge the doctests into one program with its arguments built in. When that does not compile, it
        // builds them one by one, and this makes sure that it does not.
        if self.minor >= CROSS_DOCTESTS_MINOR {
            command.args(["--extern", "doctest_bundle_2024=/nonexistent/libbundle.rlib"]);
            return command;
        }
        command.args(["-Zunstable-options", "--test-builder-wrapper"]).arg(self.helpers.join(Role::Unmerge.name()));
        if std::env::var_os("RUSTC_BOOTSTRAP").is_none() {
            command.env("RUSTC_BOOTSTRAP", "1").env(OWN_BOOTSTRAP, "1");
        }
        command
    }
}

/// The doctests of one crate.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Doctests {
    pub(super) manifest_folder: PathBuf,
    pub(super) on_host: bool,
    programs: PathBuf,
    log: String,
    output: String,
    /// What `--list` printed, if the log has only the ignored ones.
    list: Option<String>,
}

/// rustdoc's side. Gives whether it got as far as testing.
pub(crate) fn rustdoc_main(arguments: &[OsString]) -> Result<bool> {
    let records = record::folder()?;
    let settings: Settings = files::read_json(records.join(SETTINGS))?;
    let real = &settings.rustdoc;
    if !arguments.iter().any(|word| word == "--test") {
        return Err(Command::new(real).args(arguments).exec()).at("start", real);
    }
    let folder =
        tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir_in(records.join(PROGRAMS));
    let programs = folder.at("write to", &records)?.keep();
    // rustdoc splits its test arguments at spaces, so the log goes by a descriptor.
    let log = File::create(programs.join(LOG)).at("write to", &programs)?;
    let ignored = settings.ignored.as_deref();
    let test_args = format!(
        "--test-threads=1 --logfile=/proc/{}/fd/{} {}",
        std::process::id(),
        log.as_raw_fd(),
        ignored.unwrap_or_default()
    );
    let run = |test_args: &str| {
        settings
            .command(arguments)
            .args(["--test-args", test_args])
            .env(CRATE_FOLDER, &programs)
            .output()
            .at("start", real)
    };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let output = run(&test_args)?;
    let doctests = Doctests {
        manifest_folder: std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into(),
        on_host: !arguments.iter().any(|word| word == "--target"),
        log: fs::read_to_string(programs.join(LOG)).at("read", &programs)?,
        output: text(&output.stdout),
        list: (ignored == Ignored::Only.flag()).then(|| run("--list")).transpose()?.map(|list| text(&list.stdout)),
        programs: programs.clone(),
    };
    let tested = doctests.output.contains("test result: ") && !programs.join("merged").exists();
    if !tested {
        eprint!("{}{}", doctests.output, text(&output.stderr));
    }
    record::write(&records, "doctests", &doctests).map(|()| tested)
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

/// The runner's side: keeps the program under the number of tests that were logged before it.
pub(crate) fn keep_main(program: &OsString) -> Result<()> {
    let programs = PathBuf::from(std::env::var_os(CRATE_FOLDER).unwrap_or_default());
    if Path::new(program).with_file_name("libdoctest_bundle_2024.rlib").exists() {
        files::write(programs.join("merged"), "")?;
        return Err(Error::unavailable("this rustdoc merges doctests in a way that everyarch does not know"));
    }
    let number = fs::read_to_string(programs.join(LOG)).at("read", &programs)?.lines().count();
    let kept = programs.join(number.to_string());
    files::link_or_copy(program, &kept)?;
    let mut launch = record::own_launch(&kept);
    launch.unset(|name| name == "RUSTC_BOOTSTRAP" && std::env::var_os(OWN_BOOTSTRAP).is_some());
    files::write_json(kept.with_extension("json"), &launch)
}

impl Doctests {
    /// `on_this_host` has the last word on how each is started.
    pub(super) fn into_programs(self, on_this_host: &dyn Fn(Launch) -> Launch) -> Result<Programs> {
        let logged: Vec<_> = self.log.lines().map(|line| line.split_once(' ').unwrap_or_default()).collect();
        let announced =
            self.output.lines().find_map(|line| line.strip_prefix("running ")?.split(' ').next()?.parse().ok());
        if announced != Some(logged.len()) {
            return Err(Error::unavailable("rustdoc did not tell of every doctest").output(self.output));
        }
        let ids = TestId::each(logged.iter().map(|(_, name)| name));
        let listed =
            self.list.as_ref().map(|list| TestId::each(list.lines().filter_map(|line| line.strip_suffix(": test"))));
        let mut programs = Programs {
            snapshot_names: snapshot_names(listed.as_ref().unwrap_or(&ids)),
            overlap: true,
            tests: Vec::new(),
        };
        for (number, (id, (status, name))) in ids.into_iter().zip(logged).enumerate() {
            let kept = self.programs.join(format!("{number}.json"));
            let action = match status {
                _ if kept.exists() => {
                    let expectation = if status == "ok" { Expectation::Succeeds } else { Expectation::Fails };
                    Action::Run(on_this_host(files::read_json(kept)?), expectation)
                }
                "ok" => Action::Settled(Verdict::of(Outcome::Pass), Place::Compiler),
                "ignored" => Action::Settled(Verdict::ignored("ignored"), Place::Cell),
                _ => Action::Settled(
                    Verdict::failed_with(failure_section(&self.output, name).unwrap_or(&self.output)),
                    Place::Compiler,
                ),
            };
            programs.tests.push((id, action));
        }
        Ok(programs)
    }
}

/// A doctest's name ends in its line, which any edit above it changes. Snapshots number an item's doctests instead.
fn snapshot_names(tests: &[TestId]) -> HashMap<TestId, String> {
    fn split(test: &TestId) -> Option<(&str, u64, &TestId)> {
        let (item, line) = test.name().strip_suffix(')')?.rsplit_once("(line ")?;
        Some((item, line.parse().ok()?, test))
    }
    let mut places: Vec<_> = tests.iter().filter_map(split).collect();
    places.sort();
    let items = places.chunk_by(|a, b| a.0 == b.0);
    items
        .flat_map(|same| (1..).zip(same).map(|(number, (item, _, test))| ((*test).clone(), format!("{item}#{number}"))))
        .collect()
}
