//! Runs the cases. Starting a PE under an emulator costs more than most cases do, so they share a few jobs.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::library::Shmem;
use crate::{cases, openmpi, programs};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Job {
    Two,
    /// Three PEs whose 64-bit atomics take a lock, as on a CPU that has none.
    Locked,
    Four,
    Eight,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Needs {
    /// OpenSHMEM 1.4.
    Any,
    /// A function that not every library of that version has.
    Function(&'static str),
    /// OpenSHMEM 1.5.
    Recent,
    /// The bundled header, or behaviour that the specification leaves open.
    Bundled,
    /// That, with a C library whose own variables are not among the executable's.
    Dynamic,
}

impl Needs {
    /// Why the case cannot run, as far as is known without starting the library.
    fn obstacle(self) -> Option<&'static str> {
        match self {
            Self::Bundled | Self::Dynamic if openmpi::CHOSEN => Some(openmpi::NOT_BUNDLED),
            _ if openmpi::CHOSEN && !openmpi::is_on_host() => Some("liboshmem runs on the host's architecture only"),
            Self::Dynamic if cfg!(target_feature = "crt-static") => Some("needs a dynamically linked C library"),
            _ => None,
        }
    }
}

pub(crate) struct Case {
    pub(crate) name: &'static str,
    pub(crate) job: Job,
    pub(crate) needs: Needs,
    pub(crate) run: fn(&Shmem),
}

enum Verdict {
    Passed,
    Skipped(String),
    Failed(String),
}

/// The body of each case's test.
pub(crate) fn judge(name: &str) {
    static VERDICTS: [OnceLock<HashMap<&str, Verdict>>; 4] = [const { OnceLock::new() }; 4];
    let case = cases::named(name);
    if let Some(reason) = case.needs.obstacle() {
        everyarch_support::skip!("{reason}");
    }
    match &VERDICTS[case.job as usize].get_or_init(|| run_all(case.job))[name] {
        Verdict::Passed => {}
        Verdict::Skipped(reason) => everyarch_support::skip!("{reason}"),
        Verdict::Failed(output) => panic!("{output}"),
    }
}

/// A test runner that names its tests exactly, as for a process of one test, needs no other cases.
fn may_be_asked_for(case: &Case) -> bool {
    let args: Vec<_> = std::env::args().collect();
    let has = |word: &str| args.iter().any(|arg| arg == word);
    !has("--exact")
        || has("--skip")
        || has(&format!("cases::{}", case.name))
        || !args.iter().any(|arg| arg.contains("::"))
}

/// A case that fails ends its job, so those after it get a new one.
fn run_all(job: Job) -> HashMap<&'static str, Verdict> {
    let wanted = |case: &&Case| case.job == job && case.needs.obstacle().is_none() && may_be_asked_for(case);
    let mut left: Vec<_> = cases::ALL.iter().filter(wanted).map(|case| case.name).collect();
    let mut verdicts = HashMap::new();
    while !left.is_empty() {
        let (clean, output) = start(job, &format!("cases {}", left.join(",")));
        let (mut finished, mut said) = (0, String::new());
        for line in output.lines() {
            let verdict = match line.split('\t').collect::<Vec<_>>()[..] {
                ["passed", name] if left.get(finished) == Some(&name) => Verdict::Passed,
                ["skipped", name, reason] if left.get(finished) == Some(&name) => Verdict::Skipped(reason.into()),
                _ => {
                    said += &format!("{line}\n");
                    continue;
                }
            };
            verdicts.insert(left[finished], verdict);
            finished += 1;
        }
        if !clean || finished < left.len() {
            // If they all passed, the job failed as it finalized, and the last takes the blame.
            finished = left.len().min(finished + 1);
            verdicts.insert(left[finished - 1], Verdict::Failed(said));
        }
        left.drain(..finished);
    }
    verdicts
}

/// Returns whether the job succeeded, and its output.
fn start(job: Job, program: &str) -> (bool, String) {
    let (pes, variables): (_, &[_]) = match job {
        Job::Two => (2, &[("SHMEM_SYMMETRIC_SIZE", "8m")]),
        Job::Locked => (3, &[("EVERYARCH_SHMEM_LOCK64", "1")]),
        Job::Four => (4, &[]),
        Job::Eight => (8, &[]),
    };
    if openmpi::CHOSEN {
        return openmpi::run(pes, program);
    }
    let (ending, output) = programs::run(pes, program, variables);
    (ending.code() == 0, format!("{output}{ending}"))
}
