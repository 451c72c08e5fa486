//! Takes the programs of gtest, Catch2 and doctest out of a build system's tests, to be reported case by case.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Builder, Entry};
use crate::catalog::Seconds;
use crate::framework::gtest::{Choice, Gtest};
use crate::framework::programs::{Action, Expectation, Programs};
use crate::framework::xml_cases::{Dialect, XmlCases};
use crate::model::error::{Context, Result};
use crate::model::{BinaryId, PackageId, TestId};
use crate::os::launch::Launch;
use crate::os::process::{self, Running};
use crate::os::{elf, interrupt};
use crate::project::{Binary, unique_id};

/// How long a program may take to list its cases. One that takes longer is running them.
const LIST_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq)]
enum Framework {
    Gtest,
    Xml(Dialect),
}

/// The framework in a program, going by a word that every program with it holds or imports.
fn framework_in(program: &Path) -> Option<Framework> {
    const GTEST: [&[u8]; 2] = [b"TEST_PREMATURE_EXIT_FILE", b"_ZN7testing8internal23MakeAndRegisterTestInfo"];
    let bytes = std::fs::read(program).ok()?;
    let has = |mark: &[u8]| memchr::memmem::find(&bytes, mark).is_some();
    // A project of Catch2's may use gtest's mocks.
    let dialect = Dialect::MARKS.iter().find(|(mark, _)| has(mark)).map(|(_, dialect)| Framework::Xml(*dialect));
    dialect.or(GTEST.into_iter().any(has).then_some(Framework::Gtest))
}

/// A variable that a test sets for itself, and does not just inherit from `base`.
fn own_variable<'a>(launch: &'a Launch, base: &Launch, name: &str) -> Option<&'a str> {
    launch.variable(name).filter(|value| base.variable(name) != Some(value))
}

/// The value that a test gives one of gtest's flags: by its last such argument, or else by its own variable.
fn gtest_flag(launch: &Launch, base: &Launch, name: &str) -> Option<String> {
    let flag = format!("--gtest_{name}");
    let given = launch.args.iter().rev().find_map(|word| match word.to_str()?.strip_prefix(&flag)? {
        "" => Some(""),
        rest => rest.strip_prefix('='),
    });
    given.or_else(|| own_variable(launch, base, &format!("GTEST_{}", name.to_uppercase()))).map(String::from)
}

/// The cases that `entry` takes of its gtest program, and that program's start, unless a batch would run them otherwise.
fn gtest_choice(entry: &Entry, base: &Launch) -> Option<(Launch, Choice)> {
    let flag = |name| gtest_flag(&entry.launch, base, name);
    let is_sharded = own_variable(&entry.launch, base, "GTEST_TOTAL_SHARDS").is_some();
    let is_steered =
        is_sharded || ["repeat", "shuffle", "list_tests", "flagfile"].into_iter().any(|name| flag(name).is_some());
    let filter = flag("filter").unwrap_or_default();
    // A case that gtest itself has disabled is among the program's list, and is skipped there.
    if is_steered || entry.disabled && !filter.contains("DISABLED_") {
        return None;
    }
    // gtest reads a flag as false if it starts so.
    let with_disabled =
        flag("also_run_disabled_tests").is_some_and(|value| !value.starts_with(['0', 'f', 'F']) && !entry.disabled);
    let mut launch = entry.launch.clone();
    let ours = ["--gtest_filter=", "--gtest_also_run_disabled_tests", "--gtest_output="];
    launch.args.retain(|word| !ours.iter().any(|own| word.as_encoded_bytes().starts_with(own.as_bytes())));
    Some((launch, Choice { filter, with_disabled }))
}

/// Whether a program answers when it is asked for its cases. One with a `main` of its own need not.
fn lists_cases(builder: &Builder<'_>, launch: &Launch, dialect: Dialect) -> Result<bool> {
    let work = builder.environment.store.scratch("list")?;
    let (file, printed) = (work.join("list"), work.join("printed"));
    let mut command = launch.clone().with_args(dialect.list_options(&file)).command();
    command.stdout(std::fs::File::create(&printed).at("create", &printed)?);
    command.stdin(std::process::Stdio::null()).stderr(std::process::Stdio::null());
    let mut running = Running::start(builder.attachment.set_up(&mut command)).at("start", &launch.program)?;
    let started = Instant::now();
    while !running.has_ended() && started.elapsed() < LIST_TIME {
        interrupt::check()?;
        process::poll_briefly(running.end_event().as_mut_slice());
    }
    let exit = running.finish().at("wait for", &launch.program)?.into();
    let [printed, file] = [printed, file].map(|path| std::fs::read(path).unwrap_or_default());
    Ok(dialect.read_list(&exit, &printed, &file).is_some_and(|names| !names.is_empty()))
}

/// A project's tests, sorted by who runs them.
pub(in crate::project) struct Sorted {
    pub(in crate::project) binaries: Vec<Binary>,
    /// Those that are left to the build system, each with its place among the entries.
    pub(in crate::project) left: Vec<(TestId, usize)>,
}

/// The starts of one gtest program that differ only in their cases.
struct GtestRuns {
    launch: Launch,
    timeout: Option<Seconds>,
    choices: Vec<Choice>,
}

/// Makes binaries of `entries`. Those left to the build system are the binary `rest`. `base` is what every test gets.
pub(in crate::project) fn sort_out(
    builder: &Builder<'_>,
    entries: &[Entry],
    base: &Launch,
    rest: BinaryId,
) -> Result<Sorted> {
    let (mut binaries, mut left) = (Vec::new(), Vec::new());
    let (mut gtests, mut places) = (Vec::<GtestRuns>::new(), HashMap::<String, usize>::new());
    let (mut frameworks, kind) = (HashMap::<PathBuf, _>::new(), elf::kind_of(&builder.environment.kit.agent));
    for (place, entry) in entries.iter().enumerate() {
        let program = &entry.launch.program;
        let is_built_here = || program.starts_with(&builder.base) && elf::kind_of(program) == kind;
        let look = || is_built_here().then(|| framework_in(program)).flatten();
        match entry.is_plain.then(|| *frameworks.entry(program.clone()).or_insert_with(look)).flatten() {
            Some(Framework::Gtest) if let Some((launch, choice)) = gtest_choice(entry, base) => {
                let at = *places.entry(format!("{launch:?}{:?}", entry.timeout)).or_insert(gtests.len());
                if at == gtests.len() {
                    gtests.push(GtestRuns { launch, timeout: entry.timeout, choices: Vec::new() });
                }
                gtests[at].choices.push(choice);
            }
            // With arguments, it is most likely one case that the build system has discovered.
            Some(Framework::Xml(dialect))
                if entry.launch.args.is_empty() && !entry.disabled && lists_cases(builder, &entry.launch, dialect)? =>
            {
                let id = program_id(&binaries, &rest.package, program);
                binaries
                    .push_mut(Binary::new(id, XmlCases { launch: entry.launch.clone(), dialect }))
                    .settings
                    .timeout = entry.timeout;
            }
            _ => left.push(place),
        }
    }
    for GtestRuns { launch, timeout, choices } in gtests {
        let id = program_id(&binaries, &rest.package, &launch.program);
        let protocol = Gtest::new(launch, choices, builder.environment.config.gtest_skip_line.as_deref());
        binaries.push_mut(Binary::new(id, protocol)).settings.timeout = timeout;
    }
    let left: Vec<_> = TestId::each(left.iter().map(|&place| &entries[place].name)).into_iter().zip(left).collect();
    if !left.is_empty() {
        binaries.push(delegated(rest, left.iter().map(|(test, place)| (test.clone(), entries[*place].launch.clone()))));
    }
    Ok(Sorted { binaries, left })
}

fn program_id(known: &[Binary], package: &PackageId, program: &Path) -> BinaryId {
    unique_id(known, package, &program.file_name().unwrap_or_default().to_string_lossy())
}

/// The binary of the tests that a build system runs. We start them ourselves only to debug or examine one.
pub(in crate::project) fn delegated(id: BinaryId, tests: impl Iterator<Item = (TestId, Launch)>) -> Binary {
    let tests = tests.map(|(test, launch)| (test, Action::Run(launch, Expectation::Succeeds))).collect();
    Binary { delegated: true, ..Binary::new(id, Programs { tests, ..Programs::default() }) }
}
