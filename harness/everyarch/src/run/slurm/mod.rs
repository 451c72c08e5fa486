//! Runs the shards of a request as a Slurm job array. The tasks leave their results on the shared file system.

mod queue;

use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use self::queue::{Job, States, has_ended};
use super::cells_of;
use crate::catalog::Cell;
use crate::error::{Context, Error, Kind, Result};
use crate::results::{CellResult, Results, Shard};
use crate::util::console::{self, Meter};
use crate::util::process::TICK;
use crate::util::{count, files, interrupt, quote};

/// The controller serves a whole cluster, so it is asked less and less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// It may be restarted while jobs go on.
const OUTAGE: Duration = Duration::from_secs(600);
/// How long cancelled tasks get to write what they have finished.
const WINDING_DOWN: Duration = Duration::from_secs(45);
/// How late a file that another machine wrote may appear.
const FILE_LAG: Duration = Duration::from_secs(10);

/// What to submit. The commands are shell text.
pub(crate) struct Array {
    pub(crate) count: usize,
    pub(crate) sbatch: Vec<String>,
    /// Where to make the folder for the script, the logs and the results.
    pub(crate) within: Utf8PathBuf,
    /// The command of a task, and the same as a user would type it, each without its shard and its filter.
    pub(crate) task: String,
    pub(crate) rerun: String,
    pub(crate) merge: String,
    pub(crate) filter: String,
}

impl Array {
    /// Adds a result for each of `cells` to `results`. Those of a lost shard hold an error that says so.
    pub(crate) fn run(&self, cells: &[Cell<'_>], results: &mut Results) -> Result<()> {
        files::create_dir(&self.within)?;
        let made = tempfile::Builder::new().prefix("slurm-").tempdir_in(&self.within).at("write to", &self.within)?;
        let folder = files::absolute(made.path())?;
        let command = self.command(&self.task, "\"$SLURM_ARRAY_TASK_ID\"", &folder);
        // Unlike dash, bash passes on variables whose names it cannot use.
        files::write_bash_script(
            folder.join("job"),
            &format!("cd {} && exec {command}", quote(files::absolute(".")?)),
        )?;
        interrupt::check()?;
        let job = Job::submit(&folder.join("job"), self.count, &self.sbatch)?;
        let _ = made.keep();
        console::status(
            "Submitted",
            format_args!("{} as job {}, with logs in {folder}", count(self.count, "shard"), job.id),
        );

        let states = self.follow(&job);
        let ended = Instant::now();
        let mut whole = true;
        for index in 1..=self.count {
            let own = cells_of(&Shard { index, count: self.count, plan: String::new() }, cells);
            let state = states.get(&index).map_or("unknown", String::as_str);
            let (found, cause) = match read_shard(&folder, index, state, ended) {
                Some(part) if part.commit != results.commit => (Vec::new(), "ran on another commit".to_owned()),
                part => (part.map(|part| part.cells).unwrap_or_default(), format!("was lost ({state})")),
            };
            for cell in own {
                let found = found.iter().find(|found| found.title() == cell.to_string()).cloned();
                let mut result =
                    found.unwrap_or_else(|| CellResult { error: Some(Error::interrupted()), ..CellResult::new(cell) });
                if result.error.as_ref().is_some_and(|error| error.kind == Kind::Interrupted) {
                    result.error = interrupt::check().err().or_else(|| Some(self.lost(index, &cause, &folder)));
                }
                whole &= result.error.is_none();
                results.cells.push(result);
            }
        }
        if whole { files::remove_dir(folder) } else { Ok(()) }
    }

    fn command(&self, start: &str, index: &str, folder: &Utf8Path) -> String {
        let line =
            format!("{start} --shard {index}/{} --json {}/{index}.json {}", self.count, quote(folder), self.filter);
        line.trim_end().to_owned()
    }

    fn lost(&self, index: usize, cause: &str, folder: &Utf8Path) -> Error {
        let rerun = self.command(&self.rerun, &index.to_string(), folder);
        Error::unavailable(format!("shard {index}/{} {cause}", self.count))
            .output(std::fs::read(folder.join(format!("{index}.log"))).unwrap_or_default())
            .help(format!("rerun it: {rerun}\n       then join all: {} {}/*.json", self.merge, quote(folder)))
    }

    /// Waits until no task is left, and gives the last state that each was seen in.
    fn follow(&self, job: &Job) -> States {
        let bar = console::bar("Waiting", format!("for job {}", job.id), Meter::Items(self.count as u64));
        let (mut seen, mut heard, mut pause) = (States::new(), Instant::now(), Duration::from_millis(250));
        let mut cancelled = None::<Instant>;
        loop {
            match job.states() {
                Ok(now) => {
                    for (index, state) in now.iter().filter(|(index, state)| seen.get(index) != Some(state)) {
                        if state == "RUNNING" || has_ended(state) {
                            console::status("Shard", format_args!("{index}/{} {}", self.count, state.to_lowercase()));
                        }
                    }
                    let left = now.values().filter(|state| !has_ended(state)).count();
                    bar.set_position(self.count.saturating_sub(left) as u64);
                    heard = Instant::now();
                    seen.extend(now);
                    if left == 0 {
                        return seen;
                    }
                }
                Err(error) => console::warn_once(error.to_string()),
            }
            let asked = Instant::now();
            while asked.elapsed() < pause && (cancelled.is_some() || interrupt::check().is_ok()) {
                std::thread::sleep(TICK);
            }
            pause = pause.mul_f32(1.15).min(LONGEST_PAUSE);
            if cancelled.is_none() && (interrupt::check().is_err() || heard.elapsed() > OUTAGE) {
                console::status("Cancelling", format_args!("job {}", job.id));
                job.cancel().unwrap_or_else(console::error);
                (cancelled, pause) = (Some(Instant::now()), Duration::from_millis(250));
            }
            if cancelled.is_some_and(|when| when.elapsed() > WINDING_DOWN) {
                return seen;
            }
        }
    }
}

/// What a task wrote. One that ended by itself is given time for its file to show.
fn read_shard(folder: &Utf8Path, index: usize, state: &str, ended: Instant) -> Option<Results> {
    let path = folder.join(format!("{index}.json"));
    let is_due = || matches!(state, "COMPLETED" | "FAILED") && ended.elapsed() < FILE_LAG && interrupt::check().is_ok();
    // Listing the folder also makes NFS look again.
    while !files::list(folder).contains(&path) && is_due() {
        std::thread::sleep(10 * TICK);
    }
    Results::read(&path).ok()
}
