//! Armv7-A, in Arm or Thumb state.
//!
//! Cache maintenance and the cache type register are privileged, so the flush is Linux's private `cacheflush` call
//! and the line size is the kernel's to tell. The generic timer is optional, and nothing tells user code that reading
//! it will not trap, so the timer is the kernel's clock, whose vDSO reads that counter where it can.

use std::arch::asm;
use std::io;
use std::ops::Range;

use super::hwcap;
use crate::Cpu;
use crate::Feature::{self, *};
use crate::timer::Counter;

#[rustfmt::skip]
const HWCAP: &[(u32, Feature)] = &[
    (2, Thumb), (6, Vfp), (7, Edsp), (12, Neon), (13, Vfpv3), (16, Vfpv4), (17, Idiva), (18, Idivt), (19, Vfpd32),
    (20, Lpae), (22, Fp16), (24, Dotprod), (25, Fp16fml), (26, Bf16), (27, I8mm),
];

const HWCAP2: &[(u32, Feature)] = &[(0, Aes), (1, Pmull), (2, Sha1), (3, Sha2), (4, Crc32)];

pub(crate) fn detect() -> Cpu {
    const AT_HWCAP: std::ffi::c_ulong = 16;
    const AT_HWCAP2: std::ffi::c_ulong = 26;
    hwcap(AT_HWCAP, HWCAP).chain(hwcap(AT_HWCAP2, HWCAP2)).collect()
}

#[cfg(test)]
pub(super) fn feature_words() -> Vec<super::Word> {
    vec![("AT_HWCAP".into(), HWCAP), ("AT_HWCAP2".into(), HWCAP2)]
}

pub(crate) fn vector_bytes() -> Option<usize> {
    Cpu::current().has(Neon).then_some(16)
}

pub(crate) fn cache_line_size() -> Option<usize> {
    None
}

pub(crate) fn counter() -> Option<Counter> {
    None
}

pub(crate) unsafe fn read_counter() -> u64 {
    crate::os::monotonic_nanos()
}

// The load-only barrier options arrived with Armv8.
fences! {
    cpu_load: "dmb ish",
    cpu_store: "dmb ishst",
    cpu_full: "dmb ish",
    io_load: "dsb sy",
    io_store: "dsb st",
    io_full: "dsb sy",
}

#[inline(always)]
pub(crate) unsafe fn flush_icache(range: Range<usize>) -> io::Result<()> {
    const CACHEFLUSH: u32 = 0x0f_0002;
    let result: i32;
    // SAFETY: the call changes no data and only r0. r7 is the frame pointer in Thumb state and cannot be an operand,
    // so it is kept in r3.
    unsafe {
        asm!(
            "mov r3, r7",
            "movw r7, #{low}",
            "movt r7, #{high}",
            "mov r2, #0",
            "svc #0",
            "mov r7, r3",
            low = const CACHEFLUSH & 0xffff,
            high = const CACHEFLUSH >> 16,
            inout("r0") range.start => result,
            in("r1") range.end,
            out("r2") _,
            out("r3") _,
            options(nostack),
        );
    }
    if result < 0 { Err(io::Error::from_raw_os_error(-result)) } else { Ok(()) }
}
