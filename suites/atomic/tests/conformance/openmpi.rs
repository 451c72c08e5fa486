//! Open MPI's `liboshmem` as the library under test.

#[path = "../peer/openmpi.rs"]
mod peer;

pub(crate) use peer::{become_launcher, function};

use crate::programs;

pub(crate) const CHOSEN: bool = cfg!(feature = "openmpi");
pub(crate) const NOT_BUNDLED: &str = "is about the bundled library";

/// Marks the running test as skipped if Open MPI is under test.
pub(crate) fn skips() -> bool {
    if CHOSEN {
        everyarch_support::record_skip(NOT_BUNDLED);
    }
    CHOSEN
}

/// Whether the suite was built on the architecture that it runs on.
pub(crate) fn is_on_host() -> bool {
    env!("BUILT_FOR_HOST") == "true"
}

/// Returns whether the job succeeded, and its output.
pub(crate) fn run(pes: usize, program: &str) -> (bool, String) {
    let mut command = peer::launcher(pes);
    programs::select(&mut command, program);
    let output = command.output().expect("Open MPI needs `unshare`, from util-linux, to keep it off the network");
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}
