//! One process of a test binary, watched to its end and told as events.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::diagnosis::Diagnosis;
use super::echo::Echo;
use super::stopwatch::Stopwatch;
use crate::framework::records::{self, Records};
use crate::framework::{Batch, Log, RECORDS, Reader, Report, Suite, VERDICTS};
use crate::machine::driving::REACHED_CELL;
use crate::machine::{Channel, Job, Machine, SideFile, Streams, Watcher, checker};
use crate::model::error::{Error, Result};
use crate::model::{BinaryId, Ending, Event, Exit, Observation, Outcome, Place, Purpose, Stop, TestId};
use crate::os::capture::{Capture, OUTPUT_LIMIT, shorten};
use crate::os::launch::Launch;
use crate::os::{console, interrupt};

/// A batch's output ends with the messages of all its failures.
const BATCH_OUTPUT_LIMIT: usize = 2 << 20;

/// Tells the time, which a test of the scheduler wants to steer.
pub(super) type Clock<'a> = &'a (dyn Fn() -> Instant + Sync);

/// What all processes of one binary in one cell have in common.
pub(super) struct Attempter<'a> {
    pub(super) binary: &'a BinaryId,
    pub(super) suite: &'a dyn Suite,
    pub(super) machine: &'a dyn Machine,
    /// Where that machine is: the host, for the tests of a procedural macro.
    pub(super) place: Place,
    pub(super) diagnosis: Option<&'a Diagnosis<'a>>,
    pub(super) log: &'a Log,
    /// For one test.
    pub(super) timeout: Duration,
    /// Whether what the processes print is shown as it comes.
    pub(super) echoes: bool,
    pub(super) clock: Clock<'a>,
}

/// What the scheduler needs to know of an attempt. The judge is told more.
pub(super) struct Summary {
    /// The tests that got a verdict.
    pub(super) outcomes: HashMap<TestId, Outcome>,
    /// Those whose notes only a process of their own can tell from those of others.
    pub(super) unclear: Vec<TestId>,
    pub(super) ending: Ending,
}

/// A process that has ended.
pub(super) struct Ran {
    pub(super) launch: Launch,
    pub(super) records: Records,
    report: Report,
    ending: Ending,
    observation: Option<Observation>,
}

impl Attempter<'_> {
    /// Runs `tests` in one process. After an error, nothing that the process did counts.
    pub(super) fn attempt(&self, tests: &[TestId], purpose: Purpose) -> Result<Summary> {
        let Ran { launch, records, report, mut ending, observation } = self.watch(tests, purpose, |_| {})?;
        let is_by_itself = ending.stop.is_none() && !ending.is_lost();
        if let Some(diagnosis) = self.diagnosis.filter(|_| is_by_itself && ending.exit != Exit::Code(0)) {
            diagnosis.rule_out_our_faults(self.machine, &launch, &ending, report.verdicts.len() < tests.len())?;
        }
        let ran_on = ending.place;
        let is_well = ending.is_orderly() && report.verdicts.len() == tests.len();
        let is_flagged = observation.as_ref().is_some_and(|observation| !observation.faults.is_empty());
        if is_flagged || !is_well || report.verdicts.iter().any(|(_, verdict)| verdict.outcome.is_failure()) {
            ending.output = shorten(&report.output);
        }
        let has_passed = is_well && report.verdicts.iter().all(|(_, verdict)| !verdict.outcome.is_failure());
        if let ([test], Purpose::Alone, false) = (tests, purpose, has_passed) {
            // A framework may have moved a failure's message from the output into its verdict.
            let messages = report.verdicts.iter().filter_map(|(_, verdict)| verdict.output.as_deref());
            let output = messages.chain([&*ending.output]).collect();
            let printed = std::mem::replace(&mut ending.output, output);
            self.examine(test, &launch, &mut ending)?;
            ending.output = printed;
        }
        if let Exit::Lost(loss) = &ending.exit {
            ending.output += &format!("\n--- the end of the guest's console ---\n{}", loss.console);
        }

        let attempt = self.log.begin(self.binary, tests, purpose);
        // libtest names each test's thread after the test. A note from any other thread may be any test's.
        let known: HashSet<_> = tests.iter().collect();
        let mut has_strays = false;
        for (thread, note) in records.notes {
            let test = Some(TestId::first(&thread)).filter(|test| known.contains(test));
            has_strays |= test.is_none() && tests.len() > 1;
            self.log.tell(Event::Noted(attempt, test, note));
        }
        let mut summary = Summary { outcomes: HashMap::new(), unclear: Vec::new(), ending: ending.clone() };
        for (test, mut verdict) in report.verdicts {
            summary.outcomes.insert(test.clone(), if is_flagged { Outcome::Fail } else { verdict.outcome });
            summary.unclear.extend((has_strays && !verdict.ignored).then(|| test.clone()));
            verdict.output = verdict.output.as_deref().map(shorten);
            self.log.tell(Event::Finished { attempt, test, verdict, ran_on });
        }
        if let Some(observation) = observation {
            self.log.tell(Event::Observed(attempt, observation.less(self.suite.habits().own_threads).into()));
        }
        self.log.tell(Event::Ended(attempt, ending));
        if summary.ending.stop == Some(Stop::Interrupted) { Err(Error::interrupted()) } else { Ok(summary) }
    }

    /// Looks closer at the failure of `test`, which ran by itself as `launch`, and adds what it finds to `ending`.
    /// It may run the test again, and that run has no say in the outcome.
    pub(super) fn examine(&self, test: &TestId, launch: &Launch, ending: &mut Ending) -> Result<()> {
        match self.diagnosis {
            Some(diagnosis) if ending.stop.is_none() => {
                diagnosis.examine(&Attempter { echoes: false, ..*self }, test, launch, ending)
            }
            _ => Ok(()),
        }
    }

    /// Runs `tests` in one process, and tells nobody. `adjust` has the last word on how it starts.
    pub(super) fn watch(&self, tests: &[TestId], purpose: Purpose, adjust: impl FnOnce(&mut Launch)) -> Result<Ran> {
        interrupt::check()?;
        let [verdicts, notes] = [VERDICTS, RECORDS].map(|name| SideFile::new(self.machine, name));
        let (mut launch, reader) =
            self.suite.start(&Batch { tests, purpose, cpus: self.machine.cpus(), verdict_file: &verdicts.path });
        launch.set(records::VARIABLE, &notes.path);
        // A finding belongs to one test.
        let checker = self.machine.checker().filter(|_| tests.len() == 1);
        let ticket = SideFile::new(self.machine, "check").path;
        checker.inspect(|_| launch.set(checker::VARIABLE, &ticket));
        adjust(&mut launch);
        let place = if self.place == Place::Cell { self.machine.place_of(&launch.program) } else { self.place };
        let mut watch = Watch {
            attempter: self,
            tests,
            purpose,
            reader,
            records: Records::default(),
            output: Capture::new(if tests.len() == 1 { OUTPUT_LIMIT } else { BATCH_OUTPUT_LIMIT }),
            echo: self.echoes.then(Echo::default),
            started: HashMap::new(),
            last_change: None,
            stopped: None,
            stopwatch: Stopwatch::default(),
            began: None,
            place,
        };
        let job = Job { launch: launch.clone(), side_files: vec![verdicts.clone(), notes], streams: Streams::Joined };
        let exit = self.machine.run(job, &mut watch)?;
        watch.echo.iter().for_each(|echo| console::echo(&watch.reader.for_display(&echo.finish())));
        let (stop, running) = match watch.stopped {
            Some((stop, overran)) => (Some(stop), overran),
            None => (None, watch.reader.running().unwrap_or_default().into_iter().cloned().collect()),
        };
        let now = (self.clock)();
        watch.stopwatch.observe(&[], now);
        let mut report = watch.reader.finish(Some(&exit).filter(|_| stop.is_none()), watch.output.text())?;
        for (test, verdict) in report.verdicts.iter_mut().filter(|_| tests.len() > 1) {
            verdict.took.get_or_insert(watch.stopwatch.took(test));
        }
        let (took, place) = (now - watch.began.unwrap_or(now), watch.place);
        let ending =
            Ending { exit, stop, running, took, place, fits_verdicts: report.fits_verdicts, ..Ending::plain() };
        let has_started = stop.is_none() && place == Place::Cell;
        let has_failed =
            !ending.is_orderly() || !matches!(&report.verdicts[..], [(_, only)] if !only.outcome.is_failure());
        let observation = checker.map(|checker| checker.observe(ticket.as_ref(), has_started, has_failed));
        let observation = observation.transpose().map_err(|error| error.output(&report.output))?;
        Ok(Ran { launch, records: watch.records, report, ending, observation })
    }
}

struct Watch<'a> {
    attempter: &'a Attempter<'a>,
    tests: &'a [TestId],
    purpose: Purpose,
    reader: Box<dyn Reader + 'a>,
    records: Records,
    output: Capture,
    echo: Option<Echo>,
    /// When each running test was first seen to run.
    started: HashMap<TestId, Instant>,
    /// When that set last changed. None until the process has started, since restoring a guest is no part of its time.
    last_change: Option<Instant>,
    /// Why we killed it, and the tests that had overrun.
    stopped: Option<(Stop, Vec<TestId>)>,
    stopwatch: Stopwatch,
    /// When the process was first heard of.
    began: Option<Instant>,
    place: Place,
}

impl Watch<'_> {
    fn show(&mut self, bytes: &[u8]) {
        let text = self.echo.as_mut().map(|echo| echo.feed(bytes, (self.attempter.clock)()));
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            console::echo(&self.reader.for_display(&text));
        }
    }

    /// Holds each running test against the time for one, whatever runs beside it.
    fn overrun(&mut self) -> Option<(Stop, Vec<TestId>)> {
        let (now, limit) = ((self.attempter.clock)(), self.attempter.timeout);
        let since = *self.last_change.get_or_insert(now);
        if self.purpose == Purpose::Alone {
            return (now - since > limit).then(|| (Stop::Overran(limit), self.tests.to_vec()));
        }
        let Some(running) = self.reader.running() else {
            // With no sign of the tests' starts, all that can be held against a limit is their sum.
            let sum = limit.saturating_mul(self.tests.len() as u32);
            let (allowed, stop) = if self.purpose == Purpose::Confirm {
                (sum, Stop::Overran(sum))
            } else {
                (limit, Stop::Unobserved(limit))
            };
            return (now - since > allowed).then_some((stop, Vec::new()));
        };
        let started: HashMap<_, _> =
            running.iter().map(|&test| (test.clone(), self.started.get(test).copied().unwrap_or(now))).collect();
        if started != self.started {
            (self.started, self.last_change) = (started, Some(now));
        }
        let overran: Vec<_> =
            running.iter().filter(|test| now - self.started[**test] > limit).map(|&test| test.clone()).collect();
        let is_stuck = running.is_empty() && self.last_change.is_some_and(|since| now - since > limit);
        (is_stuck || !overran.is_empty()).then_some((Stop::Overran(limit), overran))
    }
}

impl Watcher for Watch<'_> {
    fn data(&mut self, channel: Channel<'_>, bytes: &[u8]) {
        match channel {
            Channel::Side(RECORDS) => self.records.feed(bytes),
            Channel::Side(REACHED_CELL) => self.place = Place::Cell,
            Channel::Stdout | Channel::Stderr => {
                self.output.push(bytes);
                self.show(bytes);
            }
            Channel::Side(_) => {}
        }
        self.reader.feed(channel, bytes);
        // Until it has said something, a batch is still starting, which is no test's time.
        let now = (self.attempter.clock)();
        self.began.get_or_insert(now);
        if self.tests.len() > 1 {
            self.stopwatch.observe(&self.reader.running().unwrap_or_default(), now);
        }
    }

    fn poll(&mut self) -> Result<Option<Signal>> {
        if self.stopped.is_some() {
            return Ok(None);
        }
        let now = (self.attempter.clock)();
        self.began.get_or_insert(now);
        if let [test] = self.tests {
            self.stopwatch.observe(&[test], now);
        }
        self.show(&[]);
        self.stopwatch.show(now, self.attempter.timeout);
        self.stopped = if interrupt::check().is_err() { Some((Stop::Interrupted, Vec::new())) } else { self.overrun() };
        Ok(self.stopped.is_some().then_some(Signal::KILL))
    }
}
