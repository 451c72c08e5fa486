//! Puts the cells of a request under the checkers that it names.

use super::{Cell, Expansion, Mode, OrAll, Target};
use crate::model::error::{Error, Result};
use crate::model::{Check, Omission};

/// Why `target` cannot have `check`, if it cannot.
fn lacks(target: &Target, check: Check) -> Option<String> {
    (!check.emulators().contains(&&*target.qemu)).then(|| format!("{} has no {check} checker", target.name))
}

impl Expansion<'_> {
    /// Replaces each user-mode cell by one for each of `asked`. The others stay as they are. `every_target` forgives a
    /// target that lacks a checker, and so does `--check all` as long as the target has some.
    pub(super) fn under(mut self, asked: &[OrAll<Check>], every_target: bool) -> Result<Self> {
        if asked.is_empty() {
            return Ok(self);
        }
        if self.cells.iter().all(|cell| cell.mode != Mode::User) {
            return Err(Error::usage("the checkers work only under qemu-user").help("use `--mode user`"));
        }
        let is_named = |check: Check| asked.contains(&OrAll::One(check));
        let checks = || Check::ALL.into_iter().filter(|check| is_named(*check) || asked.contains(&OrAll::All));
        let mut cells = Vec::new();
        for cell in self.cells {
            if cell.mode != Mode::User {
                cells.push(cell);
                continue;
            }
            let has_none = checks().all(|check| lacks(cell.target, check).is_some());
            for check in checks() {
                let Some(reason) = lacks(cell.target, check) else {
                    cells.push(Cell { check: Some(check), ..cell.clone() });
                    continue;
                };
                if !every_target && (is_named(check) || has_none) {
                    let emulators: Vec<_> = check.emulators().iter().map(|name| format!("qemu-{name}")).collect();
                    return Err(Error::usage(reason).help(format!("it works in {}", emulators.join(", "))));
                }
                let omission = Omission { target: cell.target.name.clone(), mode: cell.mode.to_string(), reason };
                if !self.omitted.contains(&omission) {
                    self.omitted.push(omission);
                }
            }
        }
        if cells.iter().all(|cell| cell.check.is_none()) {
            return Err(Error::usage("no target of the request has such a checker"));
        }
        Ok(Expansion { cells, omitted: self.omitted })
    }
}
