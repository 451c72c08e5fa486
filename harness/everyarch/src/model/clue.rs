//! Evidence in a failure itself, which needs no second cell to compare with.

use serde::{Deserialize, Serialize};

/// Something that a failing test was seen to do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", content = "name", rename_all = "kebab-case")]
pub(crate) enum Clue {
    /// It died of SIGBUS with the code `BUS_ADRALN`.
    Misaligned,
    /// It died of SIGBUS with the code `BUS_ADRERR`.
    UnbackedPage,
    /// It died of SIGILL.
    IllegalInstruction,
    /// It started a program that the host has and its cell lacks.
    MissingProgram(String),
    /// It opened a file that the host has and its cell lacks.
    MissingFile(String),
    /// The emulator answered this system call with `ENOSYS`.
    MissingCall(String),
    /// It stopped reading a folder before the end.
    UnfinishedListing,
}
