//! Runs the shards of a request as a Slurm job array. The tasks leave their results on the shared file system.

mod queue;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use self::queue::{Job, States, has_ended};
use crate::judge;
use crate::model::error::{Context, Error, Result};
use crate::model::text::{count, quote, quote_all};
use crate::model::{Plan, Shard};
use crate::os::console::{self, Meter};
use crate::os::process::TICK;
use crate::os::{files, interrupt};
use crate::schema::{ErrorKind, Results};

/// The controller serves a whole cluster, so it is asked less and less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// It may be restarted while jobs go on.
const OUTAGE: Duration = Duration::from_secs(600);
/// How long cancelled tasks get to write what they have finished.
const WINDING_DOWN: Duration = Duration::from_secs(45);
/// How late a file that another machine wrote may appear.
const FILE_LAG: Duration = Duration::from_secs(10);

/// What to submit.
pub(crate) struct Array<'a> {
    pub(crate) plan: &'a Plan,
    /// The project's commit, which the tasks must find too.
    pub(crate) commit: Option<&'a str>,
    pub(crate) count: usize,
    pub(crate) sbatch: Vec<String>,
    /// Where to make the folder for the script, the logs and the results.
    pub(crate) within: Utf8PathBuf,
    /// How a task starts `everyarch test`, and how the user starts `everyarch merge`, as shell text.
    pub(crate) task: String,
    pub(crate) merge: String,
}

impl Array<'_> {
    /// Gives the results of the whole plan. The cells of a lost shard hold an error that says so.
    pub(crate) fn run(&self) -> Result<Results> {
        files::create_dir(&self.within)?;
        let made = tempfile::Builder::new().prefix("slurm-").tempdir_in(&self.within).at("write to", &self.within)?;
        let folder = files::absolute(made.path())?;
        let command = self.command(&self.task, "\"$SLURM_ARRAY_TASK_ID\"", &folder);
        // Unlike dash, bash passes on variables whose names it cannot use.
        files::write_script(
            &files::which("bash").map_or_else(|| "/bin/sh".to_owned(), |bash| format!("{bash} -p")),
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
        let (mut cells, mut languages, digest) = (Vec::new(), BTreeSet::new(), self.plan.digest());
        for index in 1..=self.count {
            let state = states.get(&index).map_or("unknown", String::as_str);
            let (found, cause) = match read_shard(&folder, index, state, ended) {
                Some(part) if part.commit.as_deref() != self.commit => (Vec::new(), "ran on another commit".to_owned()),
                Some(part) if part.shard.as_ref().is_none_or(|shard| shard.plan != digest) => {
                    (Vec::new(), "ran with other settings".to_owned())
                }
                part => {
                    languages.extend(part.iter().flat_map(|part| part.languages.clone()));
                    (part.map(|part| part.cells).unwrap_or_default(), format!("was lost ({state})"))
                }
            };
            for spec in self.plan.for_shard(Shard { index, count: self.count }).own_cells() {
                let found = found.iter().find(|found| found.id() == spec.id).cloned();
                let mut result = found.unwrap_or_else(|| judge::broken(spec, &Error::interrupted()));
                if result.error.as_ref().is_some_and(|error| error.kind == ErrorKind::Interrupted) {
                    let error = interrupt::check().err().unwrap_or_else(|| self.lost(index, &cause, &folder));
                    result.error = Some(judge::cell_error(&error));
                }
                cells.push(result);
            }
        }
        if cells.iter().all(|cell| cell.error.is_none()) {
            files::remove_dir(folder)?;
        }
        let mut results = judge::judge_run(self.plan, cells);
        results.languages = languages;
        judge::explain::explain(&mut results);
        Ok(results)
    }

    /// The command for the shard `index`, which is shell text, as `program` is.
    fn command(&self, program: &str, index: &str, folder: &Utf8Path) -> String {
        let (options, filter) = self.plan.arguments();
        let shard = format!("--shard {index}/{} --json {}/{index}.json", self.count, quote(folder));
        format!("{program} {} {shard} {}", quote_all(options), quote_all(filter)).trim_end().to_owned()
    }

    fn lost(&self, index: usize, cause: &str, folder: &Utf8Path) -> Error {
        let rerun = self.command(&self.plan.program, &index.to_string(), folder);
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
    Results::parse(&files::read_text(&path).ok()?).ok()
}
