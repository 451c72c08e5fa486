//! Has a project's Makefiles list their `TESTS`, and run and judge them one by one.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};

use crate::model::error::Result;
use crate::model::text::quote;
use crate::model::{BinaryId, Exit, Ignored, PackageId, TestId};
use crate::os::launch::Launch;
use crate::os::process;
use crate::os::threads::lock;
use crate::project::driven::{self, Builder, End, Teller, read_ends};
use crate::project::{Binary, Build, Delegation, Runner};

/// The test that stands for all else that `make check` does, such as a `check-local` rule or an Autotest suite.
const THE_REST: &str = "make check";
/// It may be a whole suite, so it gets this many times the limit of one test.
const LIMITS_FOR_THE_REST: u32 = 10;

/// Prints the variables that we go by. Every Makefile of Automake's sets `am__cd`.
const QUERY: &str = "everyarch-query: ; @: $(foreach name,am__cd PACKAGE PACKAGE_TARNAME SUBDIRS TESTS TEST_LOGS,\
    $(info everyarch:$(name)=$(strip $($(name)))))\
    $(info everyarch:NEEDS=$(strip $(check_PROGRAMS) $(check_LIBRARIES) $(check_LTLIBRARIES) $(check_SCRIPTS) $(check_DATA)))";

/// The variables of one Makefile.
struct Variables(HashMap<String, String>);

impl Variables {
    fn of(builder: &Builder<'_>, make: &Utf8Path, folder: &Utf8Path) -> Result<Self> {
        let printed = builder.run(builder.command(make, folder).args(["-s", "--eval", QUERY, "everyarch-query"]))?;
        let printed = String::from_utf8_lossy(&printed);
        let pairs = printed.lines().filter_map(|line| line.strip_prefix("everyarch:")?.split_once('='));
        Ok(Variables(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()))
    }

    fn words(&self, name: &str) -> Vec<&str> {
        self.0.get(name).map_or(Vec::new(), |value| value.split_whitespace().collect())
    }

    fn is_automakes(&self) -> bool {
        !self.words("am__cd").is_empty()
    }
}

struct Test {
    folder: Utf8PathBuf,
    /// As `TESTS` has it.
    word: String,
    /// Where its output goes. Automake's serial harness has no such file.
    log: Option<Utf8PathBuf>,
}

pub(super) struct MakeCheck {
    make: Utf8PathBuf,
    folder: Utf8PathBuf,
    tests: Vec<(TestId, Test)>,
    /// The arguments with which make does [`THE_REST`].
    rest: Vec<String>,
    /// The logs have one place in the build's folder.
    turn: Mutex<()>,
}

/// Builds what the tests in `folder` and below it need, and adds them to `all`.
fn gather(builder: &Builder<'_>, make: &Utf8Path, folder: &Utf8Path, all: &mut Vec<Test>) -> Result<()> {
    let variables = Variables::of(builder, make, folder)?;
    if !variables.is_automakes() {
        return Ok(());
    }
    let mut order = variables.words("SUBDIRS");
    if !order.contains(&".") {
        order.push(".");
    }
    for name in order {
        if name != "." {
            gather(builder, make, &folder.join(name), all)?;
            continue;
        }
        let needs = variables.words("NEEDS");
        if !needs.is_empty() {
            builder.run(builder.command(make, folder).arg(format!("-j{}", driven::build_jobs())).args(needs))?;
        }
        let (logs, mut seen) = (variables.words("TEST_LOGS"), HashSet::new());
        for (place, word) in variables.words("TESTS").into_iter().enumerate().filter(|(_, word)| seen.insert(*word)) {
            let log = logs.get(place).map(|log| folder.join(log));
            all.push(Test { folder: folder.to_owned(), word: word.to_owned(), log });
        }
    }
    Ok(())
}

/// A value for `MAKE` under which `make check` leaves out the `TESTS` that [`gather`] finds, and nothing else.
///
/// make expands it anew in each recipe. Automake's `check-am` starts a make that takes `check-TESTS` for done, and its
/// way down the `SUBDIRS` hands the value on. Any other recipe, such as the project's own, starts a plain make.
fn make_without_tests(make: &Utf8Path) -> String {
    let make = quote(make).replace('$', "$$");
    let is_making = |targets: &str| format!("$(and $(am__cd),$(filter {targets},$@))");
    let (tests, descends) = (is_making("check-am"), is_making("check check-recursive"));
    format!("MAKE={make}$(if {tests}, -o check-TESTS,$(if {descends},, MAKE={make}))")
}

impl MakeCheck {
    /// Gives the project's name, the binary of its tests, and their runner.
    pub(super) fn list(
        builder: &Builder<'_>,
        make: Utf8PathBuf,
        folder: &Utf8Path,
    ) -> Result<(PackageId, Binary, Box<dyn Runner>)> {
        let (top, mut tests) = (Variables::of(builder, &make, folder)?, Vec::new());
        gather(builder, &make, folder, &mut tests)?;
        let name = [top.words("PACKAGE"), top.words("PACKAGE_TARNAME")].concat().first().copied();
        let package = PackageId::new(name.unwrap_or("project"));
        let has_rule = |name| {
            Ok::<_, crate::model::error::Error>(
                process::capture(builder.command(&make, folder).args(["-q", name]), || {})?.status.code() != Some(2),
            )
        };
        let rest = match top.is_automakes() {
            true => vec!["check".into(), make_without_tests(&make)],
            false if !has_rule("check")? && has_rule("test")? => vec!["test".into()],
            false => vec!["check".into()],
        };

        let path = |test: &Test| test.folder.join(&test.word).components().collect::<Utf8PathBuf>();
        let names =
            tests.iter().map(|test| path(test).strip_prefix(folder).map_or(test.word.clone(), ToString::to_string));
        let tests: Vec<_> = TestId::each(names.collect::<Vec<_>>()).into_iter().zip(tests).collect();
        let launch = |test: &Test| Launch { program: path(test).into(), ..builder.test_base(&test.folder) };
        let launches = tests.iter().map(|(id, test)| (id.clone(), launch(test)));
        let binary = driven::delegated(BinaryId::new(&package, "check"), launches);
        let runner = MakeCheck { make, folder: folder.to_owned(), tests, rest, turn: Mutex::default() };
        Ok((package, binary, Box::new(runner)))
    }

    fn run_one(&self, teller: &mut Teller<'_>, trace: &str, (id, test): &(TestId, Test)) -> Result<()> {
        if teller.skips(id) {
            return Ok(());
        }
        let (limit, started) = (teller.settings(id).timeout.unwrap_or(teller.timeout()), Instant::now());
        let mut command = teller.command(&self.make, &test.folder)?;
        command.args(["-s", "check-TESTS", &format!("TESTS={}", test.word), "AM_COLOR_TESTS=no"]);
        let (exit, printed) = teller.run(teller.trace(&mut command, trace), Some((id, limit)))?;
        let log = test.log.as_ref().filter(|log| log.exists()).map(|log| read_ends(log)).transpose()?;
        let end = match exit {
            Some(exit) => judged(exit == Exit::Code(0), &printed, log.as_deref()),
            None => End::Overran(limit),
        };
        teller.tell(id, trace, end, (started.elapsed(), &log.unwrap_or(printed)))
    }

    /// Has each folder's `test-suite.log` made from the logs of all its tests that ran, since [`THE_REST`] may read it.
    fn sum_up(&self, teller: &Teller<'_>) -> Result<()> {
        let logged =
            self.tests.iter().filter_map(|(_, test)| Some((test, test.log.as_ref().filter(|log| log.exists())?)));
        for group in
            logged.collect::<Vec<_>>().chunk_by(|a, b| a.0.folder == b.0.folder).filter(|group| group.len() > 1)
        {
            let folder = &group[0].0.folder;
            let words: Vec<_> = group.iter().map(|(test, _)| test.word.as_str()).collect();
            let mut command = teller.command(&self.make, folder)?;
            command.args(["-s", "check-TESTS", "RECHECK_LOGS=", &format!("TESTS={}", words.join(" "))]);
            for (_, log) in group {
                command.arg("-o").arg(log.strip_prefix(folder).unwrap_or(log));
            }
            // It fails if a test has, which is told already.
            teller.run(&mut command, None)?;
        }
        Ok(())
    }

    /// Runs [`THE_REST`]. It is a test only if it does something in the cell, fails, or is all that there is.
    fn run_the_rest(&self, teller: &mut Teller<'_>) -> Result<Option<TestId>> {
        let (test, limit) = (TestId::first(THE_REST), teller.timeout().saturating_mul(LIMITS_FOR_THE_REST));
        if teller.skips(&test) {
            return Ok(Some(test));
        }
        let (limit, started) = (teller.settings(&test).timeout.unwrap_or(limit), Instant::now());
        let mut command = teller.command(&self.make, &self.folder)?;
        let (exit, printed) =
            teller.run(teller.trace(command.arg("-k").args(&self.rest), "rest"), Some((&test, limit)))?;
        let end = match exit {
            Some(Exit::Code(0)) if !self.tests.is_empty() && !teller.has_started_any("rest")? => return Ok(None),
            Some(Exit::Code(0)) => End::passed(),
            Some(exit) => End::failed(0, format!("make {exit}")),
            None => End::Overran(limit),
        };
        teller.tell(&test, "rest", end, (started.elapsed(), &printed)).map(|()| Some(test))
    }
}

/// What make's status, the lines that its harness `printed` and the test's `log` come to.
fn judged(succeeded: bool, printed: &str, log: Option<&str>) -> End {
    const RESULTS: [&str; 6] = ["PASS", "FAIL", "SKIP", "XFAIL", "XPASS", "ERROR"];
    let results =
        printed.lines().filter_map(|line| Some(line.split_once(": ")?.0)).filter(|word| RESULTS.contains(word));
    let mut results: Vec<_> = results.collect();
    // Without a log, the test's own output comes before the harness's one line.
    if log.is_none() {
        results.drain(..results.len().saturating_sub(1));
    }
    // The usual driver ends a log with `FAIL name (exit status: 1)`.
    let status = log.and_then(|log| log.trim_end().strip_suffix(')')?.rsplit_once("(exit status: ")?.1.parse().ok());
    match (succeeded, status) {
        (true, _) if results.is_empty() => End::failed(0, "Automake's harness gave it no result"),
        (true, _) if results.iter().all(|word| *word == "SKIP") => {
            End::skipped("Automake's harness says that it skipped")
        }
        (true, _) => End::passed(),
        _ if results.contains(&"XPASS") => End::failed(0, "it succeeded, and should have failed"),
        // So a shell tells of a death by a signal.
        (false, Some(status @ 129..160)) => End::Killed(status - 128),
        (false, Some(code)) => End::failed(code, format!("the process {}", Exit::Code(code))),
        (false, None) => End::failed(0, "Automake's harness failed it"),
    }
}

impl Runner for MakeCheck {
    fn run(&self, build: &Build, delegation: &Delegation<'_>) -> Result<()> {
        let (mut teller, selection) = (Teller::new(build, delegation, &self.folder)?, delegation.selection);
        let takes = |name: &str| selection.ignored() != Ignored::Only && selection.takes(name);
        let ids: Vec<_> = self.tests.iter().map(|(id, _)| id.clone()).collect();
        let mut listing = selection.divide(if selection.ignored() == Ignored::Only { &[] } else { &ids });
        teller.tell_listing(listing.clone());

        let _turn = lock(&self.turn);
        // A test that depends on another's log must not find one from another cell.
        for log in self.tests.iter().filter_map(|(_, test)| test.log.as_ref()) {
            let _ = (std::fs::remove_file(log), std::fs::remove_file(log.with_extension("trs")));
        }
        for (place, test) in self.tests.iter().enumerate().filter(|(_, (id, _))| takes(id.name())) {
            self.run_one(&mut teller, &place.to_string(), test)?;
            if teller.has_halted() {
                return Ok(());
            }
        }
        self.sum_up(&teller)?;
        match takes(THE_REST) {
            true => listing.chosen.extend(self.run_the_rest(&mut teller)?),
            false => listing.passed_over.push(TestId::first(THE_REST)),
        }
        teller.tell_listing(listing);
        Ok(())
    }
}
