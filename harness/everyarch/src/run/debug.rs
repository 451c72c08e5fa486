//! `--gdb`: finds the one test that is meant, and has its machine stop it under gdb.

use super::Run;
use super::cell::CellRun;
use crate::framework::Batch;
use crate::machine;
use crate::model::error::{Error, Result};
use crate::model::text::count;
use crate::model::{Exit, Purpose};

impl Run<'_> {
    /// Gives how gdb ended.
    pub(crate) fn debug(&self) -> Result<Exit> {
        let [cell] = self.cells else {
            return Err(Error::usage(format!("--gdb works in one cell, and the options name {}", self.cells.len()))
                .help("add --gdb to the `rerun` command of a failure"));
        };
        let ready = self.prepare(self.cells)?;
        let run = CellRun::new(self, cell, &ready, &self.plan.selection);
        let machine = run.open()?;
        let mut found = Vec::new();
        for binary in ready.build.binaries.iter().filter(|binary| !binary.on_host) {
            let suite = run.list(binary, run.selection, &*machine)?;
            for test in suite.listing().chosen.into_iter().filter(|test| suite.settled(test).is_none()) {
                let batch =
                    Batch { tests: &[test], purpose: Purpose::Alone, cpus: 1, verdict_file: "/dev/null".as_ref() };
                found.push(suite.start(&batch).0);
            }
        }
        match &found[..] {
            [launch] => machine::debug(&self.session.store, cell, &ready.kit, &*machine, launch),
            _ => Err(Error::usage(format!(
                "--gdb works on one test, and the filter leaves {}",
                count(found.len(), "test")
            ))
            .help("name it after `--`, with --exact")),
        }
    }
}
