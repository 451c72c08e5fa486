//! The environment variables that a PE reads.

use std::env::var_os;
use std::ffi::OsString;

use crate::Error;
use crate::size::parse_size;

/// How the launcher tells a PE about its job: `RANK,MEMORY-FD,LIFELINE-FD`.
pub(crate) const TICKET: &str = "EVERYARCH_SHMEM_TICKET";

pub(crate) const VENDOR: &str = concat!("everyarch ", env!("CARGO_PKG_VERSION"));

const HELP: &str = "\
SHMEM_VERSION           if set, print the library's version at start-up
SHMEM_INFO              if set, print this text at start-up
SHMEM_SYMMETRIC_SIZE    bytes of symmetric heap for each PE, with an optional suffix k, m, g or t
SHMEM_DEBUG             if set, each PE prints where its symmetric memory lies
EVERYARCH_SHMEM_LOCK64  if set, 64-bit atomics take a lock, as on a CPU that has none";

/// Reads `SHMEM_NAME`, or else its deprecated spelling `SMA_NAME`.
fn standard(name: &str) -> Option<OsString> {
    var_os(format!("SHMEM_{name}")).or_else(|| var_os(format!("SMA_{name}")))
}

pub(crate) fn debug() -> bool {
    standard("DEBUG").is_some()
}

pub(crate) fn lock_64_bits() -> bool {
    var_os("EVERYARCH_SHMEM_LOCK64").is_some()
}

/// Prints what `SHMEM_VERSION` and `SHMEM_INFO` ask for.
pub(crate) fn introduce() {
    if standard("VERSION").is_some() {
        println!("{VENDOR}, OpenSHMEM 1.5");
    }
    if standard("INFO").is_some() {
        println!("{HELP}");
    }
}

/// The least size of each PE's heap. Every PE maps all the heaps, so the default shrinks to fit the address space.
pub(crate) fn heap_bytes(pes: usize) -> Result<u64, Error> {
    const GIB: u64 = 1 << 30;
    let Some(text) = standard("SYMMETRIC_SIZE") else {
        let all_heaps = if usize::BITS < 64 { GIB / 2 } else { 32 * GIB };
        return Ok(GIB.min(all_heaps / pes as u64));
    };
    text.to_str().and_then(parse_size).ok_or_else(|| {
        Error::Invalid(format!("SHMEM_SYMMETRIC_SIZE is `{}`, not a size such as 512m or 1.5g", text.display()))
    })
}
