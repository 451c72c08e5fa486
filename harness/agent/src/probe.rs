//! Prints what this process finds its machine to be, one `key=value` a line.
//!
//! What is particular to an ISA comes from the target file. The harness compiles that into a constructor, which
//! prints those lines and the ones of `probe.c` before `main` starts, if `EVERYARCH_PROBE` is set.

use std::ffi::c_char;
use std::hint::black_box;
use std::io::{self, Write};

use crate::sys;

pub(crate) fn run() -> io::Result<()> {
    let mut out = io::stdout().lock();
    let first_byte = black_box(1u32).to_ne_bytes()[0];
    let system = sys::identity()?;
    writeln!(out, "machine={}", system.machine)?;
    writeln!(out, "kernel={}", system.release)?;
    writeln!(out, "endian={}", if first_byte == 1 { "little" } else { "big" })?;
    writeln!(out, "pointer_width={}", usize::BITS)?;
    writeln!(out, "char_signed={}", c_char::MIN != 0)?;
    writeln!(out, "page_size={}", sys::page_size())?;
    writeln!(out, "libc={}", if cfg!(target_env = "musl") { "musl" } else { "glibc" })?;
    writeln!(out, "libc_version={}", sys::libc_version())?;
    writeln!(out, "address_bits={}", usize::BITS - (black_box(&raw const first_byte) as usize).leading_zeros())?;
    writeln!(out, "cpus={}", std::thread::available_parallelism()?)
}
