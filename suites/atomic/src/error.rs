//! What can go wrong, in words that the C library prints as they are.

use std::{fmt, io};

/// Why a call failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are neither in the symmetric heap nor among the executable's shared variables.
    NotSymmetric {
        /// The first byte.
        address: usize,
        /// How many bytes were to be reached.
        bytes: usize,
    },
    /// The address is not a multiple of its type's alignment.
    Misaligned {
        /// The address.
        address: usize,
        /// What it should be a multiple of.
        align: usize,
    },
    /// The job, team or active set has no such PE.
    NoSuchPe {
        /// The number that was given.
        pe: i64,
        /// How many PEs there are.
        pes: usize,
    },
    /// No free part of the symmetric heap is large enough.
    HeapFull {
        /// The size of the request.
        bytes: usize,
    },
    /// A PE ended without taking part in a collective call that this PE waits in.
    PeEnded {
        /// The PE that ended.
        pe: usize,
    },
    /// The members of a team or an active set made different collective calls. None of them had any effect.
    Mismatch {
        /// Two PEs whose calls differ, by their numbers in the job.
        pes: [usize; 2],
        /// What differs, as in "the root".
        what: &'static str,
    },
    /// A split would put some PE in more than [`MAX_TEAMS`](crate::MAX_TEAMS) teams.
    TooManyTeams,
    /// A process has already joined the job as this PE.
    AlreadyJoined,
    /// The PEs of a job disagree on something that must be the same in all of them.
    Disagreement(&'static str),
    /// An argument or an environment variable has a value that makes no sense.
    Invalid(String),
    /// A reduction's operator is not defined for its type, or no kernel can be chosen.
    Reduce(everyarch_reduce::Error),
    /// The operating system refused.
    System {
        /// What was being done, as in "cannot map the symmetric heaps".
        action: String,
        /// The refusal.
        source: io::Error,
    },
}

impl Error {
    /// For `map_err`.
    pub(crate) fn system(action: &str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::System { action: action.into(), source }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotSymmetric { address, bytes } => write!(
                f,
                "address {address:#x} is not symmetric: its {bytes} bytes must lie in the symmetric heap or in a \
                 writable global or static variable of the executable"
            ),
            Self::Misaligned { address, align } => {
                write!(f, "address {address:#x} is misaligned: it must be a multiple of {align}")
            }
            Self::NoSuchPe { pe, pes } => write!(f, "PE {pe} is out of range: the last is {}", pes.saturating_sub(1)),
            Self::HeapFull { bytes } => {
                write!(f, "the symmetric heap has no room for {bytes} bytes; SHMEM_SYMMETRIC_SIZE sets its size")
            }
            Self::PeEnded { pe } => write!(f, "PE {pe} has ended, so this collective call can never complete"),
            Self::Mismatch { pes: [first, other], what } => {
                write!(f, "the collective calls of PEs {first} and {other} differ in {what}")
            }
            Self::TooManyTeams => write!(f, "a PE is already in {} teams from splits", crate::MAX_TEAMS),
            Self::AlreadyJoined => f.write_str("a process has already joined the job as this PE"),
            Self::Disagreement(what) => write!(f, "the PEs disagree on {what}"),
            Self::Invalid(problem) => f.write_str(problem),
            Self::Reduce(error) => error.fmt(f),
            Self::System { action, source } => write!(f, "cannot {action}: {source}"),
        }
    }
}

impl std::error::Error for Error {}
