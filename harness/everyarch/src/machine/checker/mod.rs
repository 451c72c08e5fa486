//! Has QEMU load the checkers' plugin into a test's processes, and reads what that reports.
//!
//! Each test gets a *ticket*: a path, in a variable that its children inherit. The plugin's files lie beside that path.

mod read;
#[allow(dead_code, reason = "only the plugin writes records")]
#[path = "../../../embedded/plugin/record.rs"]
mod record;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

pub(crate) use self::read::Checker;
use crate::model::{Check, Schedule, check};
use crate::os::ancestors;
use crate::os::launch::Launch;

/// Holds a test's ticket.
pub(crate) const VARIABLE: &str = "EVERYARCH_CHECK";

/// What the plugin is started with in one open cell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Plugin {
    pub(super) library: Utf8PathBuf,
    pub(super) check: Check,
    pub(super) schedule: Schedule,
    /// The ticket of the programs that no test can be found for.
    pub(super) strays: Utf8PathBuf,
}

fn beside(ticket: &Path, ending: &str) -> PathBuf {
    ticket.with_added_extension(ending)
}

impl Plugin {
    /// The value of QEMU's `-plugin` for a program with this `ticket`.
    pub(super) fn option(&self, ticket: &Path) -> OsString {
        let Plugin { library, check, schedule: Schedule { seed, rate }, .. } = self;
        let parts = [
            super::option_part("file", library.as_ref()),
            format!("check={check},seed={seed},rate={rate}").into_bytes(),
            super::option_part("report", &beside(ticket, "report")),
            super::option_part("state", &beside(ticket, "state")),
        ];
        OsString::from_vec(parts.join(&b','))
    }

    /// The ticket of a program that this process is about to become. Its parent may have cleared the environment.
    pub(super) fn inherited_ticket(&self, launch: &Launch) -> PathBuf {
        let own = launch.variable(VARIABLE).map(PathBuf::from);
        own.or_else(|| ancestors::variable(VARIABLE).map(PathBuf::from)).unwrap_or_else(|| self.strays.clone().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_in_a_path_stays_text() {
        let schedule = Schedule::of(5);
        let plugin = Plugin { library: "/a,b/p.so".into(), check: Check::Alignment, schedule, strays: "/s".into() };
        assert_eq!(
            plugin.option("/x,rate=0/t.1".as_ref()),
            "file=/a,,b/p.so,check=alignment,seed=5,rate=50,report=/x,,rate=0/t.1.report,state=/x,,rate=0/t.1.state"
        );
    }
}
