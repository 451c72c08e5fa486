//! What happens in a cell. Whoever runs tests only tells of it; the judge alone says what it comes to.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::error::Error;
use super::{AttemptId, BinaryId, Clue, Observation, PackageId, Properties, TestId};

/// The version of each tool, by the tool's name.
pub(crate) type Versions = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub(crate) enum Event {
    Built(Built),
    Used(Versions),
    Probed(Properties),
    Listed(BinaryId, Listing),
    Began {
        attempt: AttemptId,
        binary: BinaryId,
        tests: Vec<TestId>,
        purpose: Purpose,
    },
    Finished {
        attempt: AttemptId,
        test: TestId,
        verdict: Verdict,
        ran_on: Place,
    },
    /// A test said something through `everyarch-support`. One that is not named is the attempt's only test.
    Noted(AttemptId, Option<TestId>, Note),
    /// A checker watched the attempt, which is on one test.
    Observed(AttemptId, Box<Observation>),
    Ended(AttemptId, Ending),
    /// A runner other than ours ended in a way that none of its tests accounts for.
    Objected {
        runner: String,
        text: String,
        output: String,
    },
    /// A fault of ours or of the request, which is no test's outcome.
    Broke(Error),
    /// The run stops at its first failure, and that has come. What has not run by now will not.
    Halted,
    /// The cell's last event, with its whole time.
    Closed(Duration),
}

/// What a build made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Built {
    /// The packages that were asked for, whether or not they have tests.
    pub(crate) packages: Vec<PackageId>,
    /// Each binary, with the options of `everyarch test` that build just it.
    pub(crate) binaries: Vec<(BinaryId, Vec<String>)>,
    pub(crate) reach: Reach,
    /// The options that would give a package this build, where the build turned on more than the plan asked for.
    pub(crate) flavours: BTreeMap<PackageId, Vec<String>>,
}

/// Which binaries of its packages a build would have made if they existed. One of those that it lacks has vanished.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reach {
    /// How their names start, after the package's.
    pub(crate) starts: Vec<&'static str>,
    /// Those among them that are built only when they are asked for.
    pub(crate) except: Vec<BinaryId>,
}

impl Reach {
    pub(crate) fn everything() -> Self {
        Reach { starts: vec![""], except: Vec::new() }
    }

    /// `binary` is named as in a snapshot of `package`.
    pub(crate) fn covers(&self, package: &PackageId, binary: &str) -> bool {
        let name = binary.strip_prefix(&format!("{package}::")).unwrap_or(binary);
        self.starts.iter().any(|start| name.starts_with(start)) && !self.except.contains(&BinaryId::new(package, name))
    }
}

/// The tests of one binary.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    /// Those that the request takes. Each must get an outcome.
    pub(crate) chosen: Vec<TestId>,
    /// Those that a filter leaves out.
    pub(crate) passed_over: Vec<TestId>,
    /// Whether there may be tests that are in neither list, as when only the ignored ones are asked for.
    pub(crate) partial: bool,
    /// The names in snapshots, where they are not those in reports.
    pub(crate) snapshot_names: HashMap<TestId, String>,
}

/// Why an attempt was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Its verdicts needed no process: the tests are ignored, or only had to compile.
    Settled,
    /// Several tests share a process.
    Batch,
    /// One test has a process to itself.
    Alone,
    /// As `Alone`, and it had failed before, and the user has asked for another try.
    Retry,
    /// The tests have verdicts, and run together once more to show that they end well in company.
    Confirm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Pass,
    Fail,
    /// The process ended before the test did.
    Crash,
    Timeout,
    Skip,
}

impl Outcome {
    pub(crate) const ALL: [Outcome; 5] =
        [Outcome::Pass, Outcome::Fail, Outcome::Crash, Outcome::Timeout, Outcome::Skip];

    pub(crate) fn is_failure(self) -> bool {
        !matches!(self, Outcome::Pass | Outcome::Skip)
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Outcome::Pass => "pass",
            Outcome::Fail => "fail",
            Outcome::Crash => "crash",
            Outcome::Timeout => "timeout",
            Outcome::Skip => "skip",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

/// What a framework says of one test.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Verdict {
    pub(crate) outcome: Outcome,
    pub(crate) reason: Option<String>,
    /// It never started.
    pub(crate) ignored: bool,
    /// What the framework kept of a failure.
    pub(crate) output: Option<String>,
    pub(crate) took: Option<Duration>,
}

impl Verdict {
    pub(crate) fn of(outcome: Outcome) -> Self {
        Verdict { outcome, reason: None, ignored: false, output: None, took: None }
    }

    pub(crate) fn because(outcome: Outcome, reason: impl Into<String>) -> Self {
        Verdict { reason: Some(reason.into()), ..Verdict::of(outcome) }
    }

    pub(crate) fn ignored(reason: &str) -> Self {
        Verdict { ignored: true, ..Verdict::because(Outcome::Skip, reason) }
    }

    pub(crate) fn failed_with(output: impl Into<String>) -> Self {
        Verdict { output: Some(output.into()), ..Verdict::of(Outcome::Fail) }
    }
}

/// Where a result came from. Only one from the cell counts as having run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Place {
    #[default]
    Cell,
    Host,
    Compiler,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    Skip(String),
    Fact(String, String),
}

/// How a process ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Code(i32),
    Signal(i32),
    /// The guest died or hung under it. What it wrote last may not have arrived.
    Lost(Loss),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    pub(crate) cause: String,
    /// The end of the guest's console.
    pub(crate) console: String,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exit::Code(code) => write!(f, "exited with code {code}"),
            Exit::Signal(number) => match signal_hook::low_level::signal_name(*number) {
                Some(name) => write!(f, "was killed by {name}"),
                None => write!(f, "was killed by signal {number}"),
            },
            Exit::Lost(loss) => write!(f, "was lost with its guest: {}", loss.cause),
        }
    }
}

impl From<std::process::ExitStatus> for Exit {
    fn from(status: std::process::ExitStatus) -> Self {
        use std::os::unix::process::ExitStatusExt;
        status.signal().map_or_else(|| Exit::Code(status.code().unwrap_or_default()), Exit::Signal)
    }
}

/// Why we killed a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// A test, or the time before or after the tests, took longer than this.
    Overran(Duration),
    /// A batch took longer than this, which is one test's limit, and did not show when its tests start.
    Unobserved(Duration),
    Interrupted,
}

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ending {
    pub(crate) exit: Exit,
    pub(crate) stop: Option<Stop>,
    /// Where the process ran, and so any test that its end gives an outcome.
    pub(crate) place: Place,
    pub(crate) took: Duration,
    /// Whether the framework would end so with the verdicts that it gave.
    pub(crate) fits_verdicts: bool,
    /// The tests that were running at the end; after an overrun, those that overran.
    pub(crate) running: Vec<TestId>,
    /// More on the exit, such as where an illegal instruction is.
    pub(crate) detail: String,
    /// What a closer look at the failure of its only test showed.
    pub(crate) clues: Vec<Clue>,
    /// What the process printed, if the attempt has a failure or ended badly.
    pub(crate) output: String,
}

impl Ending {
    /// The end of an attempt whose verdicts say all.
    pub(crate) fn plain() -> Self {
        let (detail, output) = (String::new(), String::new());
        Ending {
            exit: Exit::Code(0),
            stop: None,
            place: Place::Cell,
            took: Duration::ZERO,
            fits_verdicts: true,
            running: Vec::new(),
            detail,
            clues: Vec::new(),
            output,
        }
    }

    pub(crate) fn is_lost(&self) -> bool {
        matches!(self.exit, Exit::Lost(_))
    }

    /// Whether the process came by itself to the end that its verdicts call for.
    pub(crate) fn is_orderly(&self) -> bool {
        self.fits_verdicts && self.stop.is_none() && !self.is_lost()
    }

    /// The outcome of a test that is to blame for this end.
    pub(crate) fn death(&self) -> Outcome {
        if matches!(self.stop, Some(Stop::Overran(_) | Stop::Unobserved(_))) {
            Outcome::Timeout
        } else {
            Outcome::Crash
        }
    }
}

/// Completes "the process ...".
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.stop {
            Some(Stop::Overran(limit) | Stop::Unobserved(limit)) if self.is_lost() => {
                write!(f, "gave no verdict for {limit:?}, and {}", self.exit)
            }
            Some(Stop::Overran(limit) | Stop::Unobserved(limit)) => write!(f, "gave no verdict for {limit:?}"),
            _ => write!(f, "{}{}", self.exit, self.detail),
        }
    }
}
