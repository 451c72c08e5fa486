//! The environment variables that a PE reads.

use std::env::var_os;
use std::ffi::OsString;

use crate::Error;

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

/// A decimal number with an optional multiplier, after which the specification ignores everything.
fn parse_size(text: &str) -> Option<u64> {
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let shift = match suffix.chars().next() {
        None => 0,
        Some(letter) => 10 * (1 + "kmgt".find(letter.to_ascii_lowercase())?),
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() == 0 {
        return None;
    }
    // From the last digit, rounding up at each step, which comes to the same as rounding up once.
    let part = (fraction.chars().rev())
        .try_fold(0, |part, digit| Some((part + (u64::from(digit.to_digit(10)?) << shift)).div_ceil(10)))?;
    let whole: u64 = if whole.is_empty() { 0 } else { whole.parse().ok()? };
    whole.checked_mul(1 << shift)?.checked_add(part)
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_are_read_as_the_specification_says() {
        for (text, bytes) in [("20m", 20971520), ("3.1M", 3250586), (".5m", 1 << 19), ("20kk", 20480), ("0", 0)] {
            assert_eq!(parse_size(text), Some(bytes), "{text}");
        }
        for text in ["", ".", "m", "-1", "1x", "1.2.3", " 1", "16777216t", "1é"] {
            assert_eq!(parse_size(text), None, "{text}");
        }
    }

    #[test]
    fn a_size_is_the_ceiling_of_the_exact_product() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..500 {
            let (micro, power) = (random.u64(..1_000_000_000), random.usize(..5));
            let text = format!("{}.{:06}{}", micro / 1_000_000, micro % 1_000_000, ["", "k", "M", "g", "T"][power]);
            let exact = (u128::from(micro) << (10 * power)).div_ceil(1_000_000);
            assert_eq!(parse_size(&text).map(u128::from), Some(exact), "{text}");
        }
    }
}
