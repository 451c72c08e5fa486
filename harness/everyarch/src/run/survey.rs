//! `--no-run` and `--list`: the first steps of a run, without the tests.

use super::cell::CellRun;
use super::{Run, by_target};
use crate::machine;
use crate::model::error::Result;
use crate::model::{BinaryId, CellId, TestId};

/// One binary of a target.
pub(crate) struct Surveyed {
    pub(crate) cell: CellId,
    pub(crate) binary: BinaryId,
    /// None for a binary that is many programs.
    pub(crate) program: Option<std::path::PathBuf>,
    /// The tests that the request takes, if they were asked for.
    pub(crate) tests: Vec<TestId>,
}

impl Run<'_> {
    /// Builds each target, and with `lists`, has each binary list its tests in the target's first cell.
    pub(crate) fn survey(&self, lists: bool, tell: &mut dyn FnMut(Surveyed) -> Result<()>) -> Result<()> {
        for cells in by_target(self.cells) {
            let (ready, selection) = (self.prepare(cells)?, self.plan.selection_in(&cells[0].id()));
            let run = CellRun::new(self, &cells[0], &ready, &selection);
            let machines =
                lists.then(|| Ok((run.open()?, machine::host(&self.session.store, &ready.kit)?))).transpose()?;
            for binary in &ready.build.binaries {
                let Some(selection) = selection.in_binary(&binary.id) else { continue };
                let mut tests = Vec::new();
                if let Some((cell, host)) = &machines {
                    let suite = run.list(binary, &selection, if binary.on_host { host } else { &**cell });
                    tests = suite.map_err(|error| error.about(&binary.id))?.listing().chosen;
                }
                let program = binary.protocol.program().map(|launch| launch.program.clone());
                tell(Surveyed { cell: cells[0].id(), binary: binary.id.clone(), program, tests })?;
            }
        }
        Ok(())
    }
}
