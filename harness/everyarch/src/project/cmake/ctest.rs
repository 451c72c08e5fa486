//! Has CTest list a build's tests, and run those that are not gtest's or its kin's.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

use super::listing::{Listing, Test};
use super::script::{Purpose, quoted};
use super::{report, script};
use crate::model::error::{Context, Error, Result};
use crate::model::{self, BinaryId, Ignored, PackageId, TestId};
use crate::os::files;
use crate::os::role::Role;
use crate::project::driven::{self, Builder, Entry, Teller};
use crate::project::{Binary, Build, Delegation, Runner};

pub(super) struct Ctest {
    program: Utf8PathBuf,
    /// The build's.
    folder: Utf8PathBuf,
    /// Such as `Debug`.
    configuration: Option<String>,
    /// All of CTest's tests, in its order.
    tests: Vec<Test>,
    /// Those that it is to run, each with its place among all.
    left: Vec<(TestId, usize)>,
    /// What the test preset adds to the environment.
    variables: Vec<(OsString, OsString)>,
}

impl Ctest {
    pub(super) fn new(program: Utf8PathBuf, folder: &Utf8Path, configuration: Option<&str>) -> Self {
        let (folder, configuration) = (folder.to_owned(), configuration.map(String::from));
        Ctest { program, folder, configuration, tests: Vec::new(), left: Vec::new(), variables: Vec::new() }
    }

    /// Points `command` at the files of ours in `work`.
    fn point<'c>(&self, command: &'c mut Command, work: &Utf8Path) -> &'c mut Command {
        command.args(["--test-dir", work.as_str()]).args(self.configuration.iter().flat_map(|name| ["-C", name]))
    }

    /// Gives the project's binaries, and the runner of the one that is CTest's.
    pub(super) fn list(
        mut self,
        builder: &Builder<'_>,
        package: &PackageId,
        preset: Option<&str>,
    ) -> Result<(Vec<Binary>, Box<dyn Runner>)> {
        let work = builder.environment.store.scratch("ctest")?;
        script::write(&work, &self.folder, &builder.environment.role(Role::Test)?, Purpose::Listing)?;
        let list = |options: &[&str]| -> Result<Listing> {
            let mut command = builder.command(&self.program, builder.source);
            let printed = builder.run(self.point(command.args(options), &work).arg("--show-only=json-v1"))?;
            // A script that finds tests may print before the list, which starts a line.
            let start = memchr::memmem::find(&printed, b"{\n  \"backtraceGraph\"").unwrap_or(0);
            serde_json::from_slice(&printed[start..]).context(|| "cannot read CTest's list of tests".into())
        };
        let (all, mut base) = (list(&[])?, builder.test_base(&self.folder));
        let mut places: Vec<_> = (0..all.tests.len()).collect();
        if let Some(preset) = preset {
            let taken = list(&["--preset", preset])?;
            let taken: HashSet<_> = taken.tests.iter().map(Test::id).collect();
            places.retain(|&place| taken.contains(all.tests[place].id()));
            self.variables = super::preset::variables(builder, &self.program, preset)?;
            for (name, value) in &self.variables {
                base.set(&name.to_string_lossy(), value);
            }
        }
        let entries =
            all.entries(&base).into_iter().enumerate().filter(|(place, _)| places.binary_search(place).is_ok());
        // Every test may count on a step that CTest takes before all of them, or have a part in one after.
        let has_steps = script::has_steps(&work);
        let entries: Vec<_> =
            entries.map(|(_, entry)| Entry { is_plain: entry.is_plain && !has_steps, ..entry }).collect();
        let sorted = driven::sort_out(builder, &entries, &base, BinaryId::new(package, "ctest"))?;
        self.left = sorted.left.into_iter().map(|(test, at)| (test, places[at])).collect();
        self.tests = all.tests;
        Ok((sorted.binaries, Box::new(self)))
    }

    /// The commands that change the properties of the `chosen` tests as the command line asks.
    fn overrides(&self, chosen: &[(&TestId, usize)], teller: &Teller<'_>) -> String {
        let mut commands = String::new();
        for (id, test) in chosen.iter().map(|(id, place)| (id, &self.tests[*place])) {
            let mut set = |property: &str| {
                commands += &format!("set_tests_properties({} PROPERTIES {property})\n", quoted(&test.name))
            };
            if test.timeout().is_some() || teller.settings(id).timeout.is_some() {
                set(&format!("TIMEOUT {}", limit(id, test, teller).as_secs_f64()));
            }
            if teller.settings(id).alone {
                set("RUN_SERIAL TRUE");
            }
            if test.is_disabled() && teller.delegation.selection.ignored() != Ignored::Skipped {
                set("DISABLED FALSE");
            }
        }
        commands
    }
}

/// The time that a test has: the command line's, the project's for it, its own, or the usual.
fn limit(id: &TestId, test: &Test, teller: &Teller<'_>) -> Duration {
    let own = teller.settings(id).timeout.or(test.timeout().map(|seconds| seconds.0));
    teller.delegation.given_timeout.or(own).unwrap_or(teller.timeout())
}

impl Runner for Ctest {
    fn run(&self, build: &Build, delegation: &Delegation<'_>) -> Result<()> {
        let (mut teller, selection) = (Teller::new(build, delegation, &self.folder)?, delegation.selection);
        let mut listing = model::Listing { partial: selection.ignored() == Ignored::Only, ..Default::default() };
        let listed = self.left.iter().filter(|(_, place)| !listing.partial || self.tests[*place].is_disabled());
        let (mut chosen, passed_over): (Vec<_>, Vec<_>) =
            listed.map(|(test, place)| (test, *place)).partition(|(test, _)| selection.takes(test.name()));
        listing.chosen = chosen.iter().map(|(test, _)| (*test).clone()).collect();
        listing.passed_over = passed_over.iter().map(|(test, _)| (*test).clone()).collect();
        let was_chosen: HashSet<_> = chosen.iter().map(|(_, place)| *place).collect();
        chosen.retain(|(test, _)| !teller.skips(test));
        for (id, place) in &chosen {
            let test = &self.tests[*place];
            teller.expect(id, test.id(), limit(id, test, &teller));
        }
        if chosen.is_empty() {
            teller.tell_listing(listing);
            return Ok(());
        }

        let work = teller.work.clone();
        let launcher = delegation.environment.role(Role::Test)?;
        script::write(&work, &self.folder, &launcher, Purpose::Running(&self.overrides(&chosen, &teller)))?;
        // The first three numbers are a range, which takes no test.
        let numbers: String = chosen.iter().map(|(_, place)| format!(",{}", place + 1)).collect();
        files::write(work.join("chosen"), format!("0,0,0{numbers}\n"))?;
        let mut command = teller.command(&self.program, &self.folder)?;
        self.point(command.envs(self.variables.iter().cloned()), &work);
        command.args(["-T", "Test", "--no-compress-output", "-I", work.join("chosen").as_str()]);
        command.args(["--timeout", &teller.timeout().as_secs_f64().to_string()]);
        command.args(teller.jobs().map(|jobs| format!("-j{jobs}")));
        command.args(delegation.halt.map(|_| "--stop-on-failure"));
        let (exit, printed) = teller.run(&mut command, None)?;
        let records = report::read(&work).map_err(|error| error.output(&printed))?;

        // CTest adds the fixtures that the chosen tests need, and then they count too.
        let mut waiting: BTreeMap<_, _> = self.left.iter().map(|(test, place)| (*place, test)).collect();
        let by_id: HashMap<_, _> = self.tests.iter().map(Test::id).zip(0..).collect();
        let (started, unstarted): (Vec<_>, Vec<_>) = records.iter().partition(|record| record.id.is_some());
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (test, place) in self.left.iter().rev() {
            by_name.entry(test.name()).or_default().push(*place);
        }
        for record in started.into_iter().chain(unstarted) {
            let namesake =
                || by_name.get(&*record.name)?.iter().rev().copied().find(|place| waiting.contains_key(place));
            let place = record.id.as_ref().map_or_else(namesake, |id| by_id.get(&**id).copied());
            let Some((place, test)) = place.and_then(|place| waiting.remove_entry(&place)) else {
                return Err(Error::unavailable(format!("CTest ran {}, which it had not listed", record.name)));
            };
            if !was_chosen.contains(&place) {
                listing.passed_over.retain(|other| other != test);
                listing.chosen.push(test.clone());
            }
            let end = record.end(limit(test, &self.tests[place], &teller));
            teller.tell(test, self.tests[place].id(), end, (record.took, &record.output))?;
        }
        teller.tell_listing(listing);
        teller.account_for("ctest", exit, printed);
        Ok(())
    }
}
