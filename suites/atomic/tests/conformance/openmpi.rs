//! Open MPI's `liboshmem` as the library under test. It is loaded at run time, so nothing needs it to build.

use std::ffi::{CString, c_void};
use std::sync::OnceLock;

use crate::library::Function;

pub(crate) const CHOSEN: bool = cfg!(feature = "openmpi");
pub(crate) const NOT_BUNDLED: &str = "is about the bundled library";

/// Marks the running test as skipped if Open MPI is under test.
pub(crate) fn skips() -> bool {
    if CHOSEN {
        everyarch_support::record_skip(NOT_BUNDLED);
    }
    CHOSEN
}

pub(crate) fn function(name: &str) -> Option<Function> {
    None
}

pub(crate) fn run(pes: usize, program: &str) -> (bool, String) {
    todo!()
}
