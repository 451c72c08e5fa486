//! Slurm's three commands. They run in process groups of their own, so that a Ctrl-C cannot lose a job's id.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};

use camino::Utf8Path;

use crate::model::error::{Context, Error, Fault, Result};
use crate::os::process::{failed, spawn};

/// Slurm's word for the state of each task, by its index.
pub(super) type States = BTreeMap<usize, String>;

pub(super) fn has_ended(state: &str) -> bool {
    const FINAL: [&str; 11] = [
        "BOOT_FAIL",
        "CANCELLED",
        "COMPLETED",
        "DEADLINE",
        "FAILED",
        "NODE_FAIL",
        "OUT_OF_MEMORY",
        "PREEMPTED",
        "REVOKED",
        "SPECIAL_EXIT",
        "TIMEOUT",
    ];
    FINAL.contains(&state)
}

/// A job array that was submitted.
pub(super) struct Job {
    pub(super) id: String,
    cluster: Option<String>,
}

fn output(command: &mut Command) -> Result<Output> {
    // These are filters, which would hide our job.
    for (name, _) in std::env::vars_os() {
        if ["SQUEUE_", "SCANCEL_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            command.env_remove(name);
        }
    }
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let started = spawn(command).and_then(std::process::Child::wait_with_output);
    started.at("start", command.get_program()).map_err(|error| error.help("--slurm needs Slurm's commands on the PATH"))
}

impl Job {
    /// Submits `script` as tasks 1 to `count`, each of which writes `INDEX.log` beside it.
    pub(super) fn submit(script: &Utf8Path, count: usize, options: &[String]) -> Result<Self> {
        let mut command = Command::new("sbatch");
        command.args(["--job-name=everyarch", "--output=%a.log"]).args(options);
        command.args(["--parsable", "--no-requeue", &format!("--array=1-{count}"), script.as_str()]);
        let answer = output(command.current_dir(script.with_file_name("")))?;
        let text = String::from_utf8_lossy(&answer.stdout);
        let mut fields = text.lines().last().unwrap_or_default().split(';');
        match fields.next().filter(|id| answer.status.success() && id.parse::<u64>().is_ok()) {
            Some(id) => Ok(Job { id: id.to_owned(), cluster: fields.next().map(String::from) }),
            None => {
                let complaint = String::from_utf8_lossy(&answer.stderr).to_lowercase();
                let misused = ["invalid", "unrecognized", "requires an argument"].iter().any(|s| complaint.contains(s));
                let error = Error::unavailable("sbatch did not take the job").output(answer.stderr);
                Err(if misused { error.blame(Fault::Usage) } else { error })
            }
        }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.args(self.cluster.iter().map(|cluster| format!("--clusters={cluster}")));
        command
    }

    /// The tasks that Slurm still knows. It forgets one some minutes after its end.
    pub(super) fn states(&self) -> Result<States> {
        let mut command = self.command("squeue");
        command.args(["--noheader", "--array", "--states=all", "--format=%K %T", "--jobs", &self.id]);
        let answer = output(&mut command)?;
        if !answer.status.success() && !String::from_utf8_lossy(&answer.stderr).contains("Invalid job id") {
            return Err(failed(&command, &answer));
        }
        let task =
            |line: &str| line.split_once(' ').and_then(|(index, state)| Some((index.parse().ok()?, state.into())));
        Ok(String::from_utf8_lossy(&answer.stdout).lines().filter_map(task).collect())
    }

    pub(super) fn cancel(&self) -> Result<()> {
        let mut command = self.command("scancel");
        let answer = output(command.arg(&self.id))?;
        if answer.status.success() { Ok(()) } else { Err(failed(&command, &answer)) }
    }
}
