//! Runs a build system's own runner, and tells of its tests as events.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::num::NonZeroUsize;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use super::launcher;
use crate::catalog::{Rule, TestSettings};
use crate::machine::checker::{self, Checker};
use crate::machine::trace::{self, Start, Trace};
use crate::model::error::{Context, Result};
use crate::model::{Ending, Event, Exit, Listing, Outcome, Place, Purpose, Stop, TestId, Verdict};
use crate::os::capture::{Capture, OUTPUT_LIMIT, shorten};
use crate::os::console::{self, Activity};
use crate::os::process::{self, Running};
use crate::os::{files, interrupt};
use crate::project::{Binary, Build, Delegation, tools};

/// What a build system made of one test.
pub(in crate::project) enum End {
    /// It gave this verdict to a command that ended so.
    Judged(Verdict, Exit),
    /// It failed the test for its death by this signal.
    Killed(i32),
    Overran(Duration),
    /// It did not start the command.
    NotRun(Verdict),
}

impl End {
    pub(in crate::project) fn failed(code: i32, reason: impl Into<String>) -> Self {
        End::Judged(Verdict::because(Outcome::Fail, reason), Exit::Code(code))
    }

    pub(in crate::project) fn passed() -> Self {
        End::Judged(Verdict::of(Outcome::Pass), Exit::Code(0))
    }

    pub(in crate::project) fn skipped(reason: &str) -> Self {
        End::Judged(Verdict::because(Outcome::Skip, reason), Exit::Code(0))
    }
}

/// One run of a build system's tests in one cell.
pub(in crate::project) struct Teller<'a> {
    pub(in crate::project) delegation: &'a Delegation<'a>,
    binary: &'a Binary,
    /// A folder for this run alone.
    pub(in crate::project) work: Utf8PathBuf,
    /// Takes the place of `/tmp`, which a guest does not share with the scripts on the host.
    temporary: Option<tempfile::TempDir>,
    /// The starts for which the loader is known to have had all that it needed.
    loadable: HashSet<Start>,
    /// By the names of their traces.
    expected: HashMap<String, (TestId, Duration)>,
    has_failure: bool,
}

impl<'a> Teller<'a> {
    /// `folder` is the build's.
    pub(in crate::project) fn new(build: &'a Build, delegation: &'a Delegation<'a>, folder: &Utf8Path) -> Result<Self> {
        let binary = build.binaries.iter().find(|binary| binary.delegated).expect("a runner has a binary to run");
        let work = delegation.environment.store.scratch("tests")?;
        ["traces", trace::RUNNING].iter().try_for_each(|folder| files::create_dir(work.join(folder)))?;
        let temporary = (!delegation.attachment.is_local()).then(|| tempfile::tempdir_in(folder));
        let temporary = temporary.transpose().at("write to", folder)?;
        Ok(Teller {
            delegation,
            binary,
            work,
            temporary,
            loadable: HashSet::new(),
            expected: HashMap::new(),
            has_failure: false,
        })
    }

    /// The time for a test that has no limit of its own.
    pub(in crate::project) fn timeout(&self) -> Duration {
        let Delegation { given_timeout, project_timeout, default_timeout, .. } = *self.delegation;
        given_timeout.or(project_timeout).unwrap_or(default_timeout)
    }

    /// What the project says of `test`.
    pub(in crate::project) fn settings(&self, test: &TestId) -> TestSettings {
        Rule::settings(self.delegation.rules, test.name(), self.delegation.given_timeout)
    }

    /// Tells that `test` is skipped, if the project says so, and gives whether it is.
    pub(in crate::project) fn skips(&self, test: &TestId) -> bool {
        let Some(reason) = self.settings(test).skip else { return false };
        let verdict = Verdict::because(Outcome::Skip, reason);
        self.delegation.log.tell_verdict(&self.binary.id, test, Purpose::Settled, verdict, Place::Cell);
        true
    }

    /// Has the test with the trace `name` shown while it runs. It has the time `limit`.
    pub(in crate::project) fn expect(&mut self, test: &TestId, name: &str, limit: Duration) {
        self.expected.insert(name.to_owned(), (test.clone(), limit));
    }

    /// Shows the expected tests whose launchers have started and not ended.
    fn show_running(&self, activity: &mut Activity) {
        let mut running = Vec::new();
        for mark in files::list(&self.work.join(trace::RUNNING)) {
            let process = mark.read_link_utf8().ok().filter(|process| process.exists());
            let Some((test, limit)) =
                self.expected.get(mark.file_name().unwrap_or_default()).filter(|_| process.is_some())
            else {
                let _ = std::fs::remove_file(mark);
                continue;
            };
            let so_far = mark
                .symlink_metadata()
                .and_then(|found| found.modified())
                .ok()
                .and_then(|started| started.elapsed().ok());
            running.push((test.name(), so_far.unwrap_or_default(), *limit));
        }
        let limit = running.iter().map(|(.., limit)| *limit).min().unwrap_or_default();
        activity.show(running.into_iter().map(|(name, so_far, _)| (name, so_far)), limit);
    }

    /// Whether the run was to stop at its first failure, and that has come.
    pub(in crate::project) fn has_halted(&self) -> bool {
        self.has_failure && self.delegation.halt.is_some()
    }

    /// How many tests the user allows at once, if they have said.
    pub(in crate::project) fn jobs(&self) -> Option<NonZeroUsize> {
        self.delegation.selection.test_threads.or(self.delegation.jobs)
    }

    /// A command of the host in `folder`, with what the project's tests get.
    pub(in crate::project) fn command(
        &self,
        program: impl AsRef<std::ffi::OsStr>,
        folder: &Utf8Path,
    ) -> Result<Command> {
        let (environment, mut command) = (self.delegation.environment, Command::new(program));
        command.current_dir(folder).envs(environment.for_project()).env(trace::FOLDER, self.work.join("traces"));
        command.env("PATH", tools::search_path(environment.store, &environment.hosts_path())?);
        command.envs(environment.store.is_offline().then_some((crate::store::OFFLINE, "1")));
        // The launcher makes a ticket of this.
        command.envs(self.delegation.checker.map(|_| (launcher::CHECKED, "1")));
        command.envs(self.temporary.iter().map(|folder| ("TMPDIR", folder.path())));
        self.delegation.attachment.set_up(&mut command);
        Ok(command)
    }

    /// Has the whole of `command` traced as `name`.
    pub(in crate::project) fn trace<'c>(&self, command: &'c mut Command, name: &str) -> &'c mut Command {
        let file = self.work.join("traces").join(name);
        command.env(trace::VARIABLE, &file).envs(self.delegation.checker.map(|_| (checker::VARIABLE, &file)))
    }

    /// Runs `command`, and kills whatever it leaves behind. Gives what it printed. If it is `only` one test
    /// with a limit, it has no exit if it overran.
    pub(in crate::project) fn run(
        &self,
        command: &mut Command,
        only: Option<(&TestId, Duration)>,
    ) -> Result<(Option<Exit>, String)> {
        let path = self.work.join("output");
        let output = File::create(&path).at("create", &path)?;
        command.stdin(Stdio::null()).stdout(output.try_clone().at("open", &path)?).stderr(output);
        let (mut running, started) = (Running::start(command).at("start", command.get_program())?, Instant::now());
        let mut activity = Activity::default();
        while !running.has_ended() && only.is_none_or(|(_, limit)| started.elapsed() <= limit) {
            interrupt::check()?;
            match only {
                Some((test, limit)) => activity.show([(test.name(), started.elapsed())].into_iter(), limit),
                None => self.show_running(&mut activity),
            }
            process::poll_briefly(running.end_event().as_mut_slice());
        }
        let has_ended = running.has_ended();
        let status = running.finish().at("wait for", command.get_program())?;
        // On a full disk a helper's note may be missing, or a test may have failed for want of room.
        files::write(self.work.join("room"), [0; 4096])?;
        Ok((has_ended.then(|| status.into()), read_ends(&path)?))
    }

    /// Whether the test with the trace `name` started a program of the target.
    pub(in crate::project) fn has_started_any(&self, name: &str) -> Result<bool> {
        Ok(!Trace::read(self.work.join("traces").join(name).as_ref())?.starts.is_empty())
    }

    pub(in crate::project) fn tell_listing(&self, listing: Listing) {
        self.delegation.log.tell(Event::Listed(self.binary.id.clone(), listing));
    }

    /// Tells how `test` ended, unless the trace `name` shows that this was not the test's doing.
    pub(in crate::project) fn tell(
        &mut self,
        test: &TestId,
        name: &str,
        end: End,
        (took, output): (Duration, &str),
    ) -> Result<()> {
        let Delegation { log, attachment, examine, environment, .. } = self.delegation;
        let trace = Trace::read(self.work.join("traces").join(name).as_ref())?;
        self.has_failure |=
            !matches!(&end, End::Judged(verdict, _) | End::NotRun(verdict) if !verdict.outcome.is_failure());
        self.delegation.halt.filter(|_| self.has_failure).inspect(|halt| halt());
        if let Err(error) = trace.rule_out_our_faults(environment.target, environment.kit, &mut self.loadable) {
            log.tell(Event::Broke(error.about(format_args!("{} {test}", self.binary.id))));
            return Ok(());
        }
        let is_in_cell = !trace.starts.is_empty() || attachment.is_native() || matches!(end, End::NotRun(_));
        let place = if is_in_cell { Place::Cell } else { Place::Host };
        if self.delegation.selection.shows_output() {
            console::echo(output);
        }
        let mut ending = Ending { place, took, output: shorten(output), ..Ending::plain() };
        let mut verdict = None;
        match (trace.no_command, trace.loss, end) {
            (Some(why), ..) => verdict = Some(Verdict::because(Outcome::Fail, why)),
            (_, Some(loss), _) => {
                ending.output += &format!("\n--- the end of the guest's console ---\n{}", loss.console);
                ending.exit = Exit::Lost(loss);
            }
            (.., End::Judged(given, exit)) => (verdict, ending.exit) = (Some(given), exit),
            (.., End::Killed(signal)) => ending.exit = Exit::Signal(signal),
            (.., End::Overran(limit)) => ending.stop = Some(Stop::Overran(limit)),
            (.., End::NotRun(given)) => verdict = Some(given),
        }
        let has_passed = verdict.as_ref().is_some_and(|verdict| !verdict.outcome.is_failure());
        let (ticket, has_started) =
            (self.work.join("traces").join(name), !trace.starts.is_empty() && ending.stop.is_none());
        let observe = |checker: &Checker| checker.observe(ticket.as_ref(), has_started, !has_passed);
        let observation = self.delegation.checker.map(observe).transpose().map_err(|error| error.output(output))?;
        if has_passed {
            if observation.as_ref().is_none_or(|observation| observation.faults.is_empty()) {
                ending.output.clear();
            }
        } else if ending.exit != Exit::Code(0) && !ending.is_lost() && !trace.starts.is_empty() {
            examine(self.binary, test, &mut ending)?;
        }
        let attempt = log.begin(&self.binary.id, std::slice::from_ref(test), Purpose::Alone);
        if let Some(verdict) = verdict {
            log.tell(Event::Finished { attempt, test: test.clone(), verdict, ran_on: place });
        }
        if let Some(observation) = observation {
            log.tell(Event::Observed(attempt, observation.into()));
        }
        log.tell(Event::Ended(attempt, ending));
        Ok(())
    }

    /// Makes the run red if `runner` failed although none of its tests did.
    pub(in crate::project) fn account_for(&self, runner: &str, exit: Option<Exit>, output: String) {
        if exit != Some(Exit::Code(0)) && !self.has_failure {
            let text = format!("{runner} failed the run, but no test");
            self.delegation.log.tell(Event::Objected { runner: runner.into(), text, output });
        }
    }
}

/// The start and the end of a file of output.
pub(in crate::project) fn read_ends(path: &Utf8Path) -> Result<String> {
    let (mut file, mut kept, mut buffer) =
        (File::open(path).at("read", path)?, Capture::new(OUTPUT_LIMIT), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut buffer).at("read", path)? {
        kept.push(&buffer[..count]);
    }
    Ok(kept.text())
}
