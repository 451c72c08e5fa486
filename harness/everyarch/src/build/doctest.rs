//! Turns doctests into programs that are built once and can run in every cell.
//!
//! Cargo starts us in place of rustdoc. We have rustdoc take the doctests one at a time, with a runner that keeps each
//! program and reports success. rustdoc's log then tells the rest: which test a program belongs to, which should
//! panic (those fail), and which only had to compile.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::{Action, Expectation, Program, record};
use crate::error::{Context, Error, Result};
use crate::machine::Launch;
use crate::util::files;
use crate::util::role::Role;

/// Names the real rustdoc.
pub(super) const RUSTDOC: &str = "EVERYARCH_BUILD_RUSTDOC";
/// Names the folder for the programs of one crate.
const PROGRAMS: &str = "EVERYARCH_BUILD_DOCTESTS";
const LOG: &str = "log";

/// The doctests of one crate.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Doctests {
    pub(super) manifest_folder: PathBuf,
    pub(super) on_host: bool,
    pub(super) programs: PathBuf,
    log: String,
    output: String,
}

/// rustdoc's side. Gives whether it got as far as testing.
pub(crate) fn rustdoc_main(arguments: &[OsString]) -> Result<bool> {
    let real = std::env::var_os(RUSTDOC).unwrap_or_else(|| "rustdoc".into());
    let mut command = Command::new(&real);
    if !arguments.iter().any(|word| word == "--test") {
        return Err(command.args(arguments).exec()).at("start", real);
    }
    let records = record::folder()?;
    let programs = tempfile::tempdir_in(records.join("programs")).at("write to", &records)?.keep();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        if word == "--test-runtool" || word == "--test-runtool-arg" {
            words.next();
        } else {
            command.arg(word);
        }
    }
    // rustdoc splits its test arguments at spaces, so the log goes by a descriptor.
    let log = File::create(programs.join(LOG)).at("write to", &programs)?;
    let test_args = format!("--test-threads=1 --logfile=/proc/{}/fd/{}", std::process::id(), log.as_raw_fd());
    command.args(["--test-runtool", &Role::Keep.name(), "--test-args", &test_args]).env(PROGRAMS, &programs);
    // rustdoc would merge the doctests into one program with its arguments built in. When that does not compile, it
    // builds them one by one, and this makes sure that it does not.
    command.args(["--extern", "doctest_bundle_2024=/nonexistent/libbundle.rlib"]);
    let output = command.output().at("start", real)?;
    let doctests = Doctests {
        manifest_folder: std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into(),
        on_host: !arguments.iter().any(|word| word == "--target"),
        log: fs::read_to_string(programs.join(LOG)).at("read", &programs)?,
        output: String::from_utf8_lossy(&output.stdout).into_owned(),
        programs,
    };
    let tested = doctests.output.contains("test result: ") && !doctests.programs.join("merged").exists();
    if !tested {
        eprint!("{}{}", doctests.output, String::from_utf8_lossy(&output.stderr));
    }
    record::write(&records, "doctests", &doctests).map(|()| tested)
}

/// The runner's side: keeps the program under the number of tests that were logged before it.
pub(crate) fn keep_main(program: &OsString) -> Result<()> {
    let programs = PathBuf::from(std::env::var_os(PROGRAMS).unwrap_or_default());
    if Path::new(program).with_file_name("libdoctest_bundle_2024.rlib").exists() {
        files::write(programs.join("merged"), "")?;
        return Err(Error::build("this rustdoc merges doctests in a way that everyarch does not know"));
    }
    let number = fs::read_to_string(programs.join(LOG)).at("read", &programs)?.lines().count();
    let kept = programs.join(number.to_string());
    files::link_or_copy(program, &kept)?;
    files::write(kept.with_extension("json"), serde_json::to_vec(&record::own_launch(&kept)).at("write", &kept)?)
}

impl Doctests {
    pub(super) fn into_programs(self) -> Vec<Program> {
        let program = |(number, line): (usize, &str)| {
            let (verdict, name) = line.split_once(' ')?;
            let kept = fs::read(self.programs.join(format!("{number}.json"))).ok();
            let action = match (kept.and_then(|json| serde_json::from_slice::<Launch>(&json).ok()), verdict) {
                (Some(launch), _) => {
                    Action::Run(launch, Expectation { inverted: verdict != "ok", ..Expectation::default() })
                }
                (None, "ok") => Action::Passed,
                (None, "ignored") => Action::Ignored,
                (None, _) => Action::Failed(failure_section(&self.output, name).unwrap_or(&self.output).to_owned()),
            };
            Some(Program { name: name.to_owned(), action })
        };
        self.log.lines().enumerate().filter_map(program).collect()
    }
}

/// What libtest printed about the failure of one test, at the end of its `output`.
pub(crate) fn failure_section<'a>(output: &'a str, test: &str) -> Option<&'a str> {
    let (_, section) = output.split_once(&format!("\n---- {test} stdout ----\n"))?;
    let ends = ["\n---- ", "\nfailures:\n"].into_iter().filter_map(|end| section.find(end));
    Some(&section[..ends.min().unwrap_or(section.len())])
}
