//! Lets nextest run a cell's tests, and reads what it did as events.

mod report;
mod runner;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub(crate) use self::runner::run_for_nextest;
use super::Cargo;
use crate::model::Event;
use crate::model::error::{Context, Error, Fault, Result};
use crate::os::capture::shorten;
use crate::os::role::Role;
use crate::os::{files, process};
use crate::project::{Binary, Build, Delegation, Runner};

/// nextest's exit code for a run in which tests failed.
const TESTS_FAILED: i32 = 100;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "nextest")]
pub(crate) struct NextestOptions {
    /// Let nextest run the tests, under the project's own profile, filters and retries
    #[arg(long, conflicts_with_all = ["gdb", "builder", "explain"])]
    nextest: bool,
    /// The profile of nextest's to use
    #[arg(long, value_name = "NAME", requires = "nextest")]
    nextest_profile: Option<String>,
    /// A filterset for nextest; may be repeated
    #[arg(short = 'E', long, value_name = "EXPRESSION", requires = "nextest")]
    filterset: Vec<String>,
}

impl NextestOptions {
    pub(super) fn is_asked_for(&self) -> bool {
        self.nextest
    }

    fn profile(&self) -> String {
        self.nextest_profile
            .clone()
            .or_else(|| std::env::var("NEXTEST_PROFILE").ok())
            .unwrap_or_else(|| "default".into())
    }

    fn filter_words(&self) -> impl Iterator<Item = String> {
        self.filterset.iter().map(|set| format!("--filterset={set}"))
    }

    /// The options, to be given again.
    pub(super) fn words(&self) -> Vec<String> {
        let words = ["--nextest".to_owned(), format!("--nextest-profile={}", self.profile())].into_iter();
        if self.nextest { words.chain(self.filter_words()).collect() } else { Vec::new() }
    }
}

/// A test program that nextest will start.
#[derive(Serialize, Deserialize)]
pub(super) struct Harness {
    pub(super) program: PathBuf,
    /// The name of its cargo target.
    pub(super) target: String,
    pub(super) is_libtest: bool,
    pub(super) on_host: bool,
}

pub(super) struct Nextest {
    pub(super) cargo: Cargo,
    /// Where the tests were built.
    pub(super) folder: Utf8PathBuf,
    /// Gets a folder for each cell.
    pub(super) work: Utf8PathBuf,
    pub(super) harnesses: Vec<Harness>,
}

impl Runner for Nextest {
    fn runs_commands(&self) -> bool {
        false
    }

    fn run(&self, build: &Build, delegation: &Delegation<'_>) -> Result<()> {
        if !delegation.rules.is_empty() {
            return Err(Error::usage("the `[[test]]` tables of everyarch.toml do not hold under --nextest")
                .help("nextest has overrides of its own"));
        }
        let own = tempfile::tempdir_in(&self.work).at("write to", &self.work)?;
        let work = files::absolute(own.path())?;
        let binary_of = |harness: &Harness| {
            build
                .binaries
                .iter()
                .find(|binary| binary.protocol.program().is_some_and(|launch| launch.program == harness.program))
        };
        let binaries: Vec<_> =
            self.harnesses.iter().filter_map(|harness| Some((harness, binary_of(harness)?))).collect();
        runner::announce(&work, &self.harnesses)?;
        files::write(work.join("nextest.toml"), self.config(&work, &binaries, delegation)?.to_string())?;

        let listed = self.nextest(&["list", "--message-format=json"], &work, delegation)?;
        let listing =
            serde_json::from_slice(&listed.stdout).context(|| "cannot read nextest's list of tests".into())?;
        let threads =
            delegation.selection.test_threads.or(delegation.jobs).map(|threads| format!("--test-threads={threads}"));
        // Names may be those of doctests, which nextest does not know. A filterset is nextest's alone.
        let no_tests =
            if self.cargo.options.nextest.filterset.is_empty() { "--no-tests=pass" } else { "--no-tests=fail" };
        let stop = if delegation.halt.is_some() { "--fail-fast" } else { "--no-fail-fast" };
        // A later pass must not undo a failure that a checker brought about.
        let once = delegation.checker.map(|_| "--retries=0");
        let words: Vec<_> = ["run", stop, no_tests].into_iter().chain(threads.as_deref()).chain(once).collect();
        let ran = self.nextest(&words, &work, delegation)?;
        let has_failures = report::tell(&listing, &binaries, &work, delegation)?;
        delegation.halt.filter(|_| has_failures).inspect(|halt| halt());
        if !ran.status.success() && !has_failures {
            let (text, output) =
                ("nextest failed the run, but no test".into(), shorten(&String::from_utf8_lossy(&ran.stderr)));
            delegation.log.tell(Event::Objected { runner: "nextest".into(), text, output });
        }
        Ok(())
    }
}

impl Nextest {
    fn nextest(&self, words: &[&str], work: &Utf8Path, delegation: &Delegation<'_>) -> Result<Output> {
        let (Cargo { workspace, options, .. }, environment) = (&self.cargo, delegation.environment);
        let program = files::which("cargo-nextest").ok_or_else(|| {
            Error::unavailable("nextest is not installed").help("run `cargo install --locked cargo-nextest`")
        })?;
        let mut command = Command::new(program);
        command.arg("nextest").args(words).arg("--config-file").arg(work.join("nextest.toml"));
        command.args(["--profile", &options.nextest.profile(), "--manifest-path", workspace.manifest.as_str()]);
        command.args(["--target", &environment.target.triple, "--target-dir", self.folder.as_str()]);
        command.args(options.all_words().iter().map(|word| word.replacen("--profile=", "--cargo-profile=", 1)));
        command.args(options.nextest.filter_words()).arg("--").args(delegation.selection.choosing_words());
        command.current_dir(workspace.folder()).envs(environment.for_cargo_tests(&self.folder, Role::Runner)?);
        command.envs(environment.for_workspace(workspace)?).env("CARGO_BUILD_TARGET", &environment.target.triple);
        command.env("CARGO", environment.rustc.program("cargo")).env("INSTA_WORKSPACE_ROOT", workspace.root());
        let output = process::capture(delegation.attachment.set_up(command.env(runner::FOLDER, work)), || {})?;
        match output.status.code() {
            Some(0 | TESTS_FAILED) => Ok(output),
            _ => Err(process::failed(&command, &output)),
        }
    }

    /// The project's configuration, with our JUnit file and our time-outs.
    fn config(
        &self,
        work: &Utf8Path,
        binaries: &[(&Harness, &Binary)],
        delegation: &Delegation<'_>,
    ) -> Result<toml::Table> {
        let (own, name) =
            (self.cargo.workspace.root().join(".config/nextest.toml"), self.cargo.options.nextest.profile());
        let text = if own.exists() { files::read_text(&own)? } else { String::new() };
        let mut config: toml::Table =
            toml::from_str(&text).at("read", &own).map_err(|error| error.blame(Fault::Usage))?;
        let profile_of = |name: &str| config.get("profile").and_then(|profiles| profiles.get(name));
        if name != "default" && profile_of(&name).is_none() {
            return Err(Error::in_file(&own, None, format!("there is no profile `{name}`")));
        }
        let has_timeout =
            ["default", &name].iter().any(|name| profile_of(name).is_some_and(|p| p.get("slow-timeout").is_some()));
        let limit = |timeout: Duration| {
            let period = format!("{}ms", timeout.as_millis());
            toml::toml! { period = period terminate-after = 1 }
        };
        let limit_for = |filter: String, timeout| {
            let limit = limit(timeout);
            toml::Value::from(toml::toml! { filter = filter slow-timeout = limit })
        };

        // Of the overrides that fit a test, nextest takes the first.
        let mut overrides = Vec::from_iter(delegation.given_timeout.map(|timeout| limit_for("all()".into(), timeout)));
        let theirs = profile_of(&name).and_then(|profile| profile.get("overrides")?.as_array());
        overrides.extend(theirs.into_iter().flatten().cloned());
        for (harness, binary) in binaries {
            let filter = format!("package(={}) & binary(={})", binary.id.package, harness.target);
            overrides.extend(binary.settings.timeout.map(|seconds| limit_for(filter.clone(), seconds.0)));
            if !harness.is_libtest || delegation.selection.shows_output() {
                overrides.push(toml::toml! { filter = filter junit = { store-success-output = true } }.into());
            }
        }
        let junit = work.join(report::FILE).into_string();
        let mut ours = toml::toml! { junit = { path = junit, store-failure-output = true } overrides = overrides };
        if let Some(timeout) = delegation.project_timeout.or((!has_timeout).then_some(delegation.default_timeout)) {
            ours.insert("slow-timeout".into(), limit(timeout).into());
        }
        let profile = ["profile", &name].into_iter().try_fold(&mut config, |table, key| {
            table.entry(key).or_insert_with(|| toml::Table::new().into()).as_table_mut()
        });
        profile.ok_or_else(|| Error::in_file(&own, None, "a profile must be a table"))?.extend(ours);
        Ok(config)
    }
}
