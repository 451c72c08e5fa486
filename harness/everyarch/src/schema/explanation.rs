//! Why a test fails where it does, as the result JSON has it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{CellName, Probe};
use crate::model::Clue;

/// A kind of property that can make a test fail. Where several fit and nothing favours one, they are named in this
/// order. Those after `Arch` fit so many failures by chance that they need more evidence to come before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    Endian,
    PointerWidth,
    PageSize,
    Libc,
    CharSign,
    Mode,
    Fma,
    FloatToInt,
    X87,
    Alignment,
    FileOffset,
    TimeWidth,
    AddressSpace,
    VectorLength,
    CacheLine,
    CpuFeature,
    MissingFile,
    Arch,
    LongDouble,
    Nan,
    WcharSign,
    /// An earlier run left something in the build folder.
    LeftOver,
    StaleCode,
    MemoryOrder,
    /// It failed under a checker, which found nothing.
    NoFinding,
    Flaky,
    Everywhere,
}

/// Its name in the JSON.
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a project is written in, as far as its causes go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    /// C or C++.
    C,
    Rust,
}

/// Why one test fails where it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Explanation {
    pub(crate) binary: String,
    pub(crate) name: String,
    /// The best supported first.
    pub(crate) causes: Vec<Cause>,
    /// An experiment changed the first cause alone, and the outcome changed with it.
    #[serde(default)]
    pub(crate) confirmed: bool,
    /// The first cause is a checker's finding.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) by_checker: bool,
    pub(crate) text: String,
    /// The command that would make the experiments, if none were made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) decide: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) trials: Vec<Trial>,
}

/// How often a test passed and failed in one cell when it was run again to explain it. It is no part of the run's status.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Trial {
    #[serde(flatten)]
    pub(crate) cell: CellName,
    /// What the C compiler was given besides the project's own flags.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) flags: Vec<String>,
    pub(crate) probe: Probe,
    pub(crate) passed: u32,
    pub(crate) failed: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) clues: Vec<Clue>,
}
