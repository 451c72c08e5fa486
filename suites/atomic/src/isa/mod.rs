//! Atomic instructions. The portable path is Rust's own atomics; an ISA gets a file only where it can do better.

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod portable;

#[cfg(target_arch = "aarch64")]
use aarch64 as best;
#[cfg(not(target_arch = "aarch64"))]
use portable as best;

pub(crate) use best::{compare_swap, name, update};
pub(crate) use portable::{Update, Word};
