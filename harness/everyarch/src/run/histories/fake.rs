//! A machine whose processes are make-believe. They speak libtest's and gtest's protocols, and their time is a counter.

use std::collections::HashSet;
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use camino::Utf8Path;
use serde_json::json;

use super::world::{Framework, Nature, Program, Test};
use crate::framework::{Ask, VERDICTS};
use crate::machine::{self, Answer, Channel, Job, Machine, Server, SideFile, Watcher, Work};
use crate::model::error::{Error, Result};
use crate::model::{Exit, Loss, Outcome, Versions};
use crate::os::launch::Launch;
use crate::os::threads::lock;

const TICK: Duration = Duration::from_secs(1);
/// No test that ends takes this long, and a batch easily does.
pub(super) const TIMEOUT: Duration = Duration::from_secs(5);
const ABORT: Exit = Exit::Signal(6);

/// What really happened on a machine, which the results are held against.
#[derive(Default)]
pub(super) struct Truth {
    /// Each test, by its place in the list, that went wrong at some time, and how.
    pub(super) mishaps: HashSet<(usize, Outcome)>,
    /// Whether the machine itself failed.
    pub(super) broke: bool,
    started: HashSet<usize>,
}

/// Runs one program.
pub(super) struct Fake<'a> {
    program: &'a Program,
    cpus: usize,
    now: Mutex<Instant>,
    pub(super) truth: Mutex<Truth>,
}

/// What a test does when its time has come.
enum Act {
    Ends(Outcome),
    Hangs,
    EndsProcess(Exit),
}

impl<'a> Fake<'a> {
    pub(super) fn new(program: &'a Program, cpus: usize) -> Self {
        Fake { program, cpus, now: Mutex::new(Instant::now()), truth: Mutex::default() }
    }

    pub(super) fn now(&self) -> Instant {
        *lock(&self.now)
    }

    fn blame(&self, test: usize, outcome: Outcome) {
        lock(&self.truth).mishaps.insert((test, outcome));
    }

    fn act(&self, test: usize, in_company: bool) -> Result<Act> {
        let is_first_time = lock(&self.truth).started.insert(test);
        Ok(match self.program.tests[test].nature {
            Nature::BreaksMachine => {
                lock(&self.truth).broke = true;
                return Err(Error::unavailable("the disk is full"));
            }
            Nature::Fails => Act::Ends(Outcome::Fail),
            Nature::FailsInCompany if in_company => Act::Ends(Outcome::Fail),
            Nature::FailsOnce if is_first_time => Act::Ends(Outcome::Fail),
            Nature::Crashes => Act::EndsProcess(ABORT),
            Nature::CrashesInCompany if in_company => Act::EndsProcess(ABORT),
            Nature::CrashesOnce if is_first_time => Act::EndsProcess(ABORT),
            Nature::ExitsWithZero => Act::EndsProcess(Exit::Code(0)),
            Nature::LosesGuest => {
                Act::EndsProcess(Exit::Lost(Loss { cause: "its kernel panicked".into(), console: String::new() }))
            }
            Nature::Hangs => Act::Hangs,
            Nature::HangsInCompany if in_company => Act::Hangs,
            Nature::Ignored => Act::Ends(Outcome::Skip),
            _ => Act::Ends(Outcome::Pass),
        })
    }

    /// The tests that `words` ask for, and how many run at once.
    fn chosen(&self, words: &[&str]) -> (Vec<usize>, usize) {
        let value = |start: &str| words.iter().find_map(|word| word.strip_prefix(start));
        let is_taken = |(number, test): &(usize, &Test)| match self.program.framework {
            Framework::Libtest if words.contains(&"--skip") => !words.contains(&&*test.name),
            Framework::Libtest => !words.contains(&"--exact") || words.contains(&&*test.name),
            Framework::Gtest => value("--gtest_filter=").unwrap().split(':').any(|name| name == test.name),
            Framework::Programs | Framework::Delegated => words == [number.to_string()],
        };
        let chosen = self.program.tests.iter().enumerate().filter(is_taken).map(|(number, _)| number);
        (chosen.collect(), value("--test-threads=").map_or(1, |threads| threads.parse().unwrap()))
    }

    fn gtest_json(&self, ended: &[(usize, Outcome)]) -> Vec<u8> {
        let case = |&(test, outcome): &(usize, Outcome)| {
            let failures = Vec::from_iter(outcome.is_failure().then(|| json!({ "failure": "no" })));
            let name = self.program.tests[test].name.strip_prefix("S.");
            json!({ "name": name, "status": "RUN", "result": "COMPLETED", "failures": failures })
        };
        let cases: Vec<_> = ended.iter().map(case).collect();
        json!({ "testsuites": [{ "name": "S", "testsuite": cases }] }).to_string().into_bytes()
    }

    fn list(&self, watcher: &mut dyn Watcher) {
        let tests = &self.program.tests;
        if self.program.framework == Framework::Gtest {
            let all: Vec<_> = (0..tests.len()).map(|test| (test, Outcome::Pass)).collect();
            return watcher.data(Channel::Side(VERDICTS), &self.gtest_json(&all));
        }
        let lines: String = tests.iter().map(|test| format!("{}: test\n", test.name)).collect();
        watcher.data(Channel::Stdout, format!("{lines}\n{} tests, 0 benchmarks\n", tests.len()).as_bytes());
    }

    fn tell_end(&self, test: usize, outcome: Outcome, watcher: &mut dyn Watcher) {
        let name = &self.program.tests[test].name;
        let (channel, word) = match (self.program.framework, outcome) {
            (Framework::Gtest, Outcome::Pass) => (Channel::Stdout, "[       OK ]"),
            (Framework::Gtest, _) => (Channel::Stdout, "[  FAILED  ]"),
            (_, Outcome::Pass) => (Channel::Side(VERDICTS), "ok"),
            (_, Outcome::Skip) => (Channel::Side(VERDICTS), "ignored"),
            _ => (Channel::Side(VERDICTS), "failed"),
        };
        watcher.data(channel, format!("{word} {name}\n").as_bytes());
    }

    fn run_tests(&self, chosen: &[usize], threads: usize, watcher: &mut dyn Watcher) -> Result<Exit> {
        let (tests, framework) = (&self.program.tests, self.program.framework);
        let (mut waiting, mut running, mut ended) = (chosen.iter(), Vec::<(usize, u32)>::new(), Vec::new());
        // A guest that is lost takes with it what it had not yet sent.
        let mut unsent = Vec::new();
        while ended.len() < chosen.len() {
            for &test in waiting.by_ref().take(threads - running.len()) {
                running.push((test, 0));
            }
            let is_doomed = running
                .iter()
                .any(|&(test, ticks)| tests[test].nature == Nature::LosesGuest && ticks == tests[test].ticks);
            if !is_doomed || tests.len().is_multiple_of(2) {
                for (test, outcome) in unsent.drain(..) {
                    self.tell_end(test, outcome, watcher);
                }
                for (test, _) in running.iter().filter(|(_, ticks)| *ticks == 0 && framework == Framework::Gtest) {
                    watcher.data(Channel::Stdout, format!("[ RUN      ] {}\n", tests[*test].name).as_bytes());
                }
            }
            *lock(&self.now) += TICK;
            if let Some(signal) = watcher.poll()? {
                for &(test, _) in running.iter().filter(|(_, ticks)| TICK * *ticks > TIMEOUT) {
                    self.blame(test, Outcome::Timeout);
                }
                return Ok(Exit::Signal(signal.as_raw()));
            }
            for (test, ticks) in std::mem::take(&mut running) {
                let act = if ticks < tests[test].ticks { Act::Hangs } else { self.act(test, test != chosen[0])? };
                match act {
                    Act::Hangs => running.push((test, ticks + 1)),
                    Act::Ends(outcome) => {
                        ended.push((test, outcome));
                        unsent.push((test, outcome));
                    }
                    Act::EndsProcess(exit) => {
                        self.blame(test, Outcome::Crash);
                        return Ok(exit);
                    }
                }
            }
        }
        for (test, outcome) in unsent {
            self.tell_end(test, outcome, watcher);
        }
        if framework == Framework::Gtest {
            watcher.data(Channel::Side(VERDICTS), &self.gtest_json(&ended));
        }
        Ok(self.end_process(&ended))
    }

    /// How a process ends after all its tests have.
    fn end_process(&self, ended: &[(usize, Outcome)]) -> Exit {
        let mut exit = Exit::Code(0);
        for &(test, outcome) in ended.iter().filter(|(_, outcome)| outcome.is_failure()) {
            self.blame(test, outcome);
            exit = Exit::Code(if self.program.framework == Framework::Libtest { 101 } else { 1 });
        }
        for &(test, _) in ended.iter().filter(|(test, _)| self.program.tests[*test].nature == Nature::CrashesAtExit) {
            self.blame(test, Outcome::Crash);
            exit = ABORT;
        }
        exit
    }
}

impl Machine for Fake<'_> {
    fn run(&self, job: Job, watcher: &mut dyn Watcher) -> Result<Exit> {
        let words: Vec<_> = job.launch.args.iter().map(|word| word.to_str().unwrap()).collect();
        if words.contains(&"--list") || words.contains(&"--gtest_list_tests") {
            self.list(watcher);
            return Ok(Exit::Code(0));
        }
        let (chosen, threads) = self.chosen(&words);
        self.run_tests(&chosen, threads, watcher)
    }

    fn side_folder(&self) -> &Utf8Path {
        "/nowhere".as_ref()
    }

    fn agent(&self) -> &Utf8Path {
        "/nowhere/agent".as_ref()
    }

    fn cpus(&self) -> usize {
        self.cpus
    }

    fn identity(&self) -> Option<String> {
        None
    }

    fn versions(&self) -> Versions {
        Versions::new()
    }

    fn attach(&self, _: Work<'_>) -> Result<()> {
        Err(Error::unavailable("nothing can attach to a fake"))
    }

    fn debug(&self, _: &Launch, _: Command, _: &dyn Fn() -> Result<Server>) -> Result<Exit> {
        Err(Error::unavailable("a fake cannot be debugged"))
    }
}

impl Ask for Fake<'_> {
    fn ask(&self, launch: &dyn Fn(&Utf8Path) -> Launch) -> Result<Answer> {
        let side = SideFile::new(self, VERDICTS);
        machine::ask(self, launch(&side.path), Some(side), TIMEOUT)
    }
}
