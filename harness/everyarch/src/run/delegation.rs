//! Hands binaries to the project's own runner.

use std::num::NonZeroUsize;

use super::Ready;
use super::again::Halt;
use super::cell::{CellRun, DEFAULT_TIMEOUT};
use super::diagnosis::Diagnosis;
use crate::framework::{Batch, Log};
use crate::machine::attach::Attachment;
use crate::machine::{self, Machine, probe};
use crate::model::error::Result;
use crate::model::{Ending, Purpose, TestId};
use crate::os::elf;
use crate::project::{Binary, Delegation, Runner};
use crate::schema::records::Records;

impl CellRun<'_> {
    /// Has the project's own `runner` run `binaries`.
    pub(super) fn delegate(
        &self,
        runner: &dyn Runner,
        binaries: &[&Binary],
        machine: &dyn Machine,
        diagnosis: &Diagnosis<'_>,
        log: &Log,
    ) -> Result<()> {
        let (store, Ready { kit, build, .. }) = (&self.run.session.store, self.ready);
        binaries.iter().try_for_each(|binary| self.check(binary))?;
        let selection = self.selection.in_binaries(binaries.iter().map(|binary| &binary.id)).unwrap_or_default();
        let rules: Vec<_> = binaries.iter().flat_map(|binary| self.rules_for(binary)).collect();
        let is_alone = rules.iter().any(|rule| rule.alone);
        let _turn = ((!is_alone).then(|| self.run.turn.read()), is_alone.then(|| self.run.turn.write()));
        // A runner would take an emulator that does not start for a test's failure.
        probe::afresh(machine)?;
        // A runner cannot tell a recorded failure from a new one.
        let recorded = self.ready.snapshots.values().filter_map(|accepted| accepted.snapshot.as_ref());
        let mut records = recorded.filter_map(|snapshot| snapshot.cells.get(&self.cell.id().label));
        let may_halt = self.halt().is_some_and(Halt::is_armed) && !records.any(Records::has_failure);
        let halt = || self.run.halt.note_failure();
        let mut delegate = |attachment: &Attachment<'_>| {
            let delegation = Delegation {
                environment: &self.run.session.environment(self.cell.target, kit),
                attachment,
                checker: machine.checker(),
                selection: &selection,
                rules: &rules,
                log,
                given_timeout: self.run.settings.timeout,
                project_timeout: self.run.session.config.timeout.map(|seconds| seconds.0),
                default_timeout: DEFAULT_TIMEOUT,
                jobs: self.run.overlap().and_then(NonZeroUsize::new),
                halt: may_halt.then_some(&halt),
                examine: &|binary, test, ending| self.examine(binary, test, ending, machine, diagnosis),
            };
            runner.run(build, &delegation)
        };
        machine::with_attached(machine, |attachment| match runner.runs_commands() {
            true => attachment.catching(store, kit, &self.options(), &mut delegate),
            false => delegate(attachment),
        })
    }

    /// Looks closer at a test that failed under its own runner, if its command is just a program of the target.
    fn examine(
        &self,
        binary: &Binary,
        test: &TestId,
        ending: &mut Ending,
        machine: &dyn Machine,
        diagnosis: &Diagnosis<'_>,
    ) -> Result<()> {
        let suite = self.list(binary, self.selection, machine)?;
        let tests = std::slice::from_ref(test);
        if !suite.listing().chosen.contains(test) {
            return Ok(());
        }
        let (launch, _) =
            suite.start(&Batch { tests, purpose: Purpose::Alone, cpus: 1, verdict_file: "/dev/null".as_ref() });
        if elf::kind_of(&launch.program) != elf::kind_of(&self.ready.kit.agent) {
            diagnosis.examine_script(ending);
            return Ok(());
        }
        let log = Log::default();
        let attempter = self.attempter(binary, &*suite, machine, Some(diagnosis), &log);
        attempter.examine(test, &launch, ending)
    }
}
