//! Has `meson test` describe a build's tests, and run those that are not gtest's or its kin's.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use crate::model::error::{Context, Error, Result};
use crate::model::text::quote_all;
use crate::model::{BinaryId, Exit, Ignored, PackageId, TestId};
use crate::os::launch::Launch;
use crate::os::role::Role;
use crate::os::threads::lock;
use crate::os::{files, process};
use crate::project::driven::{self, ANY_ID, Builder, End, Entry, Teller, trace_file};
use crate::project::{Binary, Build, Delegation, Runner};

/// The limit of a test that states none. Meson scales all limits alike, so ours takes the place of this one.
const MESONS_LIMIT: Duration = Duration::from_secs(30);

/// A test in `intro-tests.json`.
#[derive(Deserialize)]
struct Declared {
    name: String,
    timeout: Option<f64>,
}

/// A line of `meson test`'s log.
#[derive(Deserialize)]
struct Record {
    /// With its project and its suites, in a form that changes with Meson's version.
    name: String,
    result: String,
    returncode: Option<i32>,
    #[serde(default)]
    duration: f64,
    /// With the wrapper.
    command: Vec<String>,
    #[serde(default)]
    stdout: String,
    #[serde(default)]
    stderr: String,
}

struct Test {
    id: TestId,
    /// As the log has it.
    long_name: String,
    command: Vec<OsString>,
    limit: Duration,
}

pub(super) struct MesonTest {
    program: Utf8PathBuf,
    /// The build's.
    folder: Utf8PathBuf,
    tests: Vec<Test>,
    /// Whether those are all that Meson would run.
    has_all: bool,
    /// The log has one place in the build's folder.
    turn: Mutex<()>,
}

/// Adds the options of `meson test` to `command`, with `wrapper` before each test. Gives the path of the log.
fn test_options(command: &mut Command, folder: &Utf8Path, wrapper: &[&str]) -> Utf8PathBuf {
    command.args(["test", "--no-rebuild", "--logbase=everyarch", &format!("--wrapper={}", quote_all(wrapper))]);
    let wrapper = Utf8Path::new(wrapper[0]).file_name().unwrap_or_default();
    let log = folder.join(format!("meson-logs/everyarch-{wrapper}.json"));
    let _ = std::fs::remove_file(&log);
    log
}

fn read_log(path: &Utf8Path) -> Result<Vec<Record>> {
    let log = std::io::BufReader::new(std::fs::File::open(path).at("read Meson's log", path)?);
    serde_json::Deserializer::from_reader(log).into_iter().map(|record| record.at("read Meson's log", path)).collect()
}

impl MesonTest {
    /// Gives the project's binaries, and the runner of the one that is Meson's.
    ///
    /// What a test is started with depends on the default test setup too, which no list shows. So `meson test` runs
    /// with a wrapper that only describes each command.
    pub(super) fn list(
        builder: &Builder<'_>,
        program: Utf8PathBuf,
        folder: &Utf8Path,
        package: &PackageId,
    ) -> Result<(Vec<Binary>, Box<dyn Runner>)> {
        let declared: Vec<Declared> = files::read_json(folder.join("meson-info/intro-tests.json"))?;
        let base = builder.test_base(folder);
        let mut command = Launch { program: program.clone().into(), ..base.clone() }.command();
        command.env("PATH", &builder.variables["PATH"]);
        let log = test_options(&mut command, folder, &[builder.environment.role(Role::Describe)?.as_str()]);
        // The exit code tells of tests that should fail, and of others that this wrapper does not satisfy.
        let output = process::capture(command.args(["--num-processes=1", "--timeout-multiplier=0"]), || {})?;
        let is_empty = declared.is_empty() || output.status.success() && !log.exists();
        let records =
            if is_empty { Vec::new() } else { read_log(&log).map_err(|_| process::failed(&command, &output))? };
        // The log holds the whole environment.
        let _ = std::fs::remove_file(log);

        let limits: HashMap<_, _> = declared.iter().map(|test| (&*test.name, test.timeout)).collect();
        let (mut entries, mut tests) = (Vec::new(), Vec::new());
        for record in records {
            let mut launch: Launch = serde_json::from_str(&record.stdout)
                .context(|| format!("Meson did not start {} with our wrapper", record.name))?;
            let command: Vec<OsString> = record.command.iter().skip(1).map(Into::into).collect();
            if Role::of(launch.program.as_os_str()) == Some(Role::Runner) && !launch.args.is_empty() {
                launch.program = launch.args.remove(0).into();
            }
            let endings = record.name.char_indices().map(|(at, _)| &record.name[at..]);
            let (name, limit) = endings
                .into_iter()
                .find_map(|name| limits.get_key_value(name))
                .map_or((&*record.name, None), |(name, limit)| (*name, *limit));
            let limit = limit
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                .filter(|limit| !limit.is_zero())
                .unwrap_or(MESONS_LIMIT);
            // A test that should fail, or one that is to print TAP, has another result with this wrapper.
            let is_plain = record.result == "OK";
            entries.push(Entry { name: name.to_owned(), launch, is_plain, timeout: None, disabled: false });
            tests.push(Some((record.name.clone(), command, limit)));
        }
        // Meson picks tests by name, so it cannot leave out just one of two namesakes.
        let mut uses = HashMap::<String, usize>::new();
        entries.iter().for_each(|entry| *uses.entry(entry.name.clone()).or_default() += 1);
        entries.iter_mut().for_each(|entry| entry.is_plain &= uses[&entry.name] == 1);

        let sorted = driven::sort_out(builder, &entries, &base, BinaryId::new(package, "meson"))?;
        let has_all = sorted.left.len() == entries.len();
        let take = |(id, place): (TestId, usize)| {
            let (long_name, command, limit) = tests[place].take()?;
            Some(Test { id, long_name, command, limit })
        };
        let tests = sorted.left.into_iter().filter_map(take).collect();
        let runner = MesonTest { program, folder: folder.to_owned(), tests, has_all, turn: Mutex::default() };
        Ok((sorted.binaries, Box::new(runner)))
    }
}

/// The pattern that takes the tests of this name, in any subproject.
fn pattern_for(name: &str) -> String {
    let escaped: String =
        name.chars().map(|c| if "*?[".contains(c) { format!("[{c}]") } else { c.to_string() }).collect();
    format!(":{escaped}")
}

impl Record {
    fn end(&self, limit: Duration) -> End {
        match (&*self.result, self.returncode.unwrap_or_default()) {
            ("OK" | "EXPECTEDFAIL", _) => End::passed(),
            ("SKIP" | "IGNORED", _) => End::skipped("Meson says that it skipped"),
            ("TIMEOUT", _) => End::Overran(limit),
            ("UNEXPECTEDPASS", _) => End::failed(0, "it succeeded, and should have failed"),
            (_, code @ ..0) => End::Killed(-code),
            (result, 0) => End::failed(0, format!("Meson gives its output the result {result}")),
            (_, code) => End::failed(code, format!("the process {}", Exit::Code(code))),
        }
    }
}

impl Runner for MesonTest {
    fn run(&self, build: &Build, delegation: &Delegation<'_>) -> Result<()> {
        let (mut teller, selection) = (Teller::new(build, delegation, &self.folder)?, delegation.selection);
        let ids: Vec<_> = self.tests.iter().map(|test| test.id.clone()).collect();
        let listing = selection.divide(if selection.ignored() == Ignored::Only { &[] } else { &ids });
        let chosen: HashSet<_> = listing.chosen.iter().filter(|test| !teller.skips(test)).cloned().collect();
        teller.tell_listing(listing);

        // Meson has one scale for all limits, so a test with settings of its own gets a run of its own.
        let mut runs = BTreeMap::<_, Vec<&Test>>::new();
        for test in self.tests.iter().filter(|test| chosen.contains(&test.id)) {
            let settings = teller.settings(&test.id);
            runs.entry((settings.alone || settings.timeout.is_some()).then(|| test.id.name())).or_default().push(test);
        }
        let _turn = lock(&self.turn);
        for tests in runs.values() {
            let own = teller.settings(&tests[0].id).timeout.map(|limit| limit.div_duration_f64(tests[0].limit));
            let scale = own.unwrap_or(teller.timeout().div_duration_f64(MESONS_LIMIT));
            self.run_some(&mut teller, tests, scale)?;
            if teller.has_halted() {
                break;
            }
        }
        Ok(())
    }
}

impl MesonTest {
    /// Runs `tests`, each with `scale` times its own limit.
    fn run_some(&self, teller: &mut Teller<'_>, tests: &[&Test], scale: f64) -> Result<()> {
        let delegation = teller.delegation;
        for test in tests {
            teller.expect(&test.id, &trace_file(ANY_ID, &test.command), test.limit.mul_f64(scale));
        }
        let mut command = teller.command(&self.program, &self.folder)?;
        let log =
            test_options(&mut command, &self.folder, &[delegation.environment.role(Role::Test)?.as_str(), ANY_ID]);
        command
            .arg(format!("--timeout-multiplier={scale}"))
            .args(teller.jobs().map(|jobs| format!("--num-processes={jobs}")));
        command.args(delegation.halt.map(|_| "--maxfail=1"));
        if !self.has_all || tests.len() < self.tests.len() {
            command.args(tests.iter().map(|test| pattern_for(test.id.name())).collect::<BTreeSet<_>>());
        }
        let (exit, printed) = teller.run(&mut command, None)?;

        let mut waiting = HashMap::<_, Vec<_>>::new();
        for test in tests.iter().rev() {
            waiting.entry(test.command.clone()).or_default().push(test);
        }
        let mut records = read_log(&log).map_err(|error| error.output(&printed))?;
        // At its first failure Meson kills the tests that are running.
        records.retain(|record| record.result != "INTERRUPT" || delegation.halt.is_none());
        for record in records {
            let command: Vec<OsString> = record.command.iter().skip(2).map(Into::into).collect();
            let alike = waiting.entry(command.clone()).or_default();
            // With fewer tests, Meson may leave the project and the suite out of a name.
            let same = alike.iter().rposition(|test| test.long_name == record.name);
            let longest = || {
                (0..alike.len())
                    .filter(|&at| record.name.ends_with(alike[at].id.name()))
                    .max_by_key(|&at| alike[at].id.name().len())
            };
            let Some(test) = same.or_else(longest).map(|at| alike.remove(at)) else {
                return Err(Error::unavailable(format!("Meson ran {}, which it had not listed", record.name)));
            };
            let (end, output) = (record.end(test.limit.mul_f64(scale)), record.stdout + &record.stderr);
            teller.tell(
                &test.id,
                &trace_file(ANY_ID, &command),
                end,
                (Duration::try_from_secs_f64(record.duration).unwrap_or_default(), &output),
            )?;
        }
        teller.account_for("meson", exit, printed);
        Ok(())
    }
}
