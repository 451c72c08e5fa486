//! Why a test fails where it does, as the result JSON has it.

use serde::{Deserialize, Serialize};

use super::{CellName, Probe};

/// A kind of property that can make a test fail. Where several fit, they are named in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    Endian,
    PointerWidth,
    PageSize,
    Libc,
    CharSign,
    Mode,
    VectorLength,
    CpuFeature,
    Arch,
    Flaky,
    Everywhere,
}

/// Why one test fails where it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Explanation {
    pub(crate) binary: String,
    pub(crate) name: String,
    pub(crate) causes: Vec<Cause>,
    pub(crate) text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) trials: Vec<Trial>,
}

/// How often a test passed and failed in one cell when `--explain` ran it. It is no part of the run's status.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trial {
    #[serde(flatten)]
    pub(crate) cell: CellName,
    pub(crate) probe: Probe,
    pub(crate) passed: u32,
    pub(crate) failed: u32,
}
