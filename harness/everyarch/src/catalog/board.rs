//! The `[board]` of a bare-metal target: the machine of QEMU's that its programs run on.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Board {
    pub(crate) program: String,
    #[serde(default)]
    pub(crate) debian_packages: Vec<String>,
    pub(crate) machine: String,
    #[serde(default)]
    pub(crate) args: Vec<String>,
    pub(crate) flash: Region,
    pub(crate) ram: Region,
    /// The trace event in which QEMU tells of each exception.
    pub(crate) exception_event: String,
    /// The words in it that mean a crash, with what Linux would call that.
    pub(crate) faults: BTreeMap<String, Fault>,
}

/// A range of the board's memory.
#[derive(Clone, Copy, Debug, Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Region {
    pub(crate) start: u64,
    pub(crate) size: u64,
}

/// The signal that stands for an exception.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(crate) enum Fault {
    #[serde(rename = "SIGSEGV")]
    Access,
    #[serde(rename = "SIGBUS")]
    Misaligned,
    #[serde(rename = "SIGILL")]
    Instruction,
    #[serde(rename = "SIGTRAP")]
    Breakpoint,
}
