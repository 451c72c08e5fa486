//! Has a cell's binaries list their tests.

use std::collections::HashSet;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::Ready;
use super::cell::{CellRun, DEFAULT_TIMEOUT, Round};
use crate::framework::{Ask, Suite, VERDICTS};
use crate::machine::{self, Answer, Machine, SideFile};
use crate::model::error::Result;
use crate::model::{Selection, TestId, digest};
use crate::os::files;
use crate::os::launch::Launch;
use crate::project::Binary;

impl CellRun<'_> {
    pub(super) fn list<'b>(
        &'b self,
        binary: &'b Binary,
        selection: &'b Selection,
        machine: &dyn Machine,
    ) -> Result<Box<dyn Suite + 'b>> {
        binary.protocol.list(selection, &Asker { run: self, binary, machine })
    }

    /// The selection, with the whole of each binary that no longer has a test which `--failed` is to run. That test may
    /// have a new name.
    pub(super) fn widened<'m>(
        &self,
        binaries: &[&Binary],
        machine_for: impl Fn(&Binary) -> &'m dyn Machine,
    ) -> Selection {
        let mut selection = self.selection.clone();
        let Some(failed) = self.run.plan.failed.get(&self.cell.id()).filter(|_| self.round == Round::First) else {
            return selection;
        };
        for binary in binaries {
            let Some(Some(names)) = failed.0.get(&binary.id.to_string()) else { continue };
            let Ok(suite) = self.list(binary, &self.run.plan.selection, machine_for(binary)) else { continue };
            let listing = suite.listing();
            let known: HashSet<_> = listing.chosen.iter().chain(&listing.passed_over).map(TestId::name).collect();
            if names.iter().any(|name| !known.contains(name.as_str())) {
                selection.widen(&binary.id);
            }
        }
        selection
    }
}

/// Asks one binary for its tests.
struct Asker<'a> {
    run: &'a CellRun<'a>,
    binary: &'a Binary,
    machine: &'a dyn Machine,
}

/// An answer from an earlier run, which also says that the binary passed its check.
#[derive(Serialize, Deserialize)]
struct KeptAnswer {
    key: String,
    text: String,
}

impl Ask for Asker<'_> {
    fn ask(&self, launch: &dyn Fn(&Utf8Path) -> Launch) -> Result<Answer> {
        self.run.check(self.binary)?;
        let side = SideFile::new(self.machine, VERDICTS);
        machine::ask(self.machine, launch(&side.path), Some(side), self.run.timeout(self.binary).max(DEFAULT_TIMEOUT))
    }

    fn ask_once(&self, launch: Launch) -> Result<Answer> {
        let Ready { kit, build, .. } = self.run.ready;
        let Some(folder) = &build.lists else { return self.ask(&|_| launch.clone()) };
        let path = folder.join(digest((launch.program.as_os_str(), &launch.args)));
        let key = digest((files::stamp(&launch.program), kit.runtime.as_ref().map(|runtime| &runtime.prefix)));
        if let Some(kept) = files::read_json::<KeptAnswer>(&path).ok().filter(|kept| kept.key == key) {
            return Ok(Answer::printed(kept.text.into_bytes()));
        }
        let answer = self.ask(&|_| launch.clone())?;
        if answer.succeeded() && !answer.stdout.is_empty() {
            files::write_json(path, &KeptAnswer { key, text: String::from_utf8_lossy(&answer.stdout).into_owned() })?;
        }
        Ok(answer)
    }
}
