//! `cargo xtask census`: runs other people's projects under their own runners and under everyarch, and compares.

mod compare;
mod list;
mod loopback;
mod native;
mod ours;
mod source;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

use self::compare::{Comparison, Verdicts};
use self::list::{List, Project};

const LIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/census.toml");
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/census");

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The projects to take [default: all]
    #[arg(value_name = "PROJECT")]
    projects: Vec<String>,
    /// Take every Nth of them, from the Ith on
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<(usize, usize)>,
    /// Run nothing, and compare the results of the last runs
    #[arg(long)]
    no_run: bool,
    /// The list of projects
    #[arg(long, value_name = "FILE", default_value = LIST, hide_default_value = true)]
    list: PathBuf,
    /// Where sources, builds and results go [default: target/census]
    #[arg(long, value_name = "DIR", default_value = FOLDER, hide_default_value = true)]
    folder: PathBuf,
}

fn parse_shard(text: &str) -> Result<(usize, usize)> {
    let (index, count) = text.split_once('/').context("expected I/N")?;
    match (index.parse()?, count.parse()?) {
        (index, count) if (1..=count).contains(&index) => Ok((index, count)),
        _ => bail!("I must be from 1 to N"),
    }
}

/// The places of one project.
struct Places {
    source: PathBuf,
    /// Holds what each run printed and found.
    results: PathBuf,
}

impl Places {
    /// everyarch, which this program is too, in the project's folder.
    fn everyarch(&self) -> Result<Command> {
        Ok(self.command(std::env::current_exe()?))
    }

    /// `program` in the project's folder, with nothing of the cargo that runs us.
    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| name.starts_with("CARGO") && name != "CARGO_HOME") {
                command.env_remove(name);
            }
        }
        command
            .env_remove("LD_LIBRARY_PATH")
            .env_remove("RUST_BACKTRACE")
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "line-tables-only");
        command.current_dir(&self.source).stdin(std::process::Stdio::null());
        command
    }

    /// Runs `command` to its end, and gives all that it printed. That is kept as `NAME.log` too.
    fn logged(&self, name: &str, command: &mut Command) -> Result<String> {
        let path = self.results.join(format!("{name}.log"));
        let log = std::fs::File::create(&path)?;
        command.stdout(log.try_clone()?).stderr(log).status().with_context(|| format!("cannot start {command:?}"))?;
        Ok(String::from_utf8_lossy(&std::fs::read(path)?).into_owned())
    }

    /// The same for a command that runs tests, which get no network but loopback.
    fn tested(&self, name: &str, command: &Command) -> Result<String> {
        self.logged(name, &mut loopback::confine(command))
    }
}

pub(crate) fn run(args: &Args) -> ExitCode {
    match take(args) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Gives whether every difference is traced.
fn take(args: &Args) -> Result<bool> {
    let list = List::read(&args.list)?;
    if let Some(unknown) = args.projects.iter().find(|name| !list.project.iter().any(|project| project.name == **name))
    {
        bail!("the census has no project named `{unknown}`");
    }
    let (index, count) = args.shard.unwrap_or((1, 1));
    let named = list.project.iter().filter(|project| args.projects.is_empty() || args.projects.contains(&project.name));
    let mut is_traced = true;
    println!("{}", compare::HEADING);
    for project in named.skip(index - 1).step_by(count) {
        let folder = std::path::absolute(&args.folder)?.join(format!("{}-{}", project.name, project.version));
        let places = Places { source: folder.join("source"), results: folder };
        match survey(project, &list, &places, args.no_run) {
            Ok(comparison) => {
                println!("{}", comparison.row(project));
                comparison.complaints().for_each(|complaint| eprintln!("{}: {complaint}", project.name));
                is_traced &= comparison.complaints().next().is_none();
            }
            Err(error) => {
                eprintln!("{}: {error:#}; see {}", project.name, places.results.display());
                is_traced = false;
            }
        }
    }
    Ok(is_traced)
}

fn survey(project: &Project, list: &List, places: &Places, no_run: bool) -> Result<Comparison> {
    let (natives, targets) = (places.results.join("native.json"), project.targets.as_ref().unwrap_or(&list.targets));
    if !no_run {
        source::fetch(project, places)?;
        std::fs::write(&natives, serde_json::to_vec(&native::run(project, places)?)?)?;
        targets.iter().try_for_each(|target| ours::run(project, places, target))?;
    }
    let native: Verdicts = serde_json::from_slice(&std::fs::read(&natives).context("it has not run")?)?;
    if native.is_empty() {
        bail!("its own runner ran no test");
    }
    let mut cells = Vec::new();
    for target in targets {
        cells.extend(ours::read(places, target)?);
    }
    Ok(Comparison::new(&native, &cells, &project.traced))
}
