//! 64-bit POWER, in either byte order.
//!
//! Power ISA book II: `lwsync` orders everything but a store before a load, and only in cacheable memory, so device
//! memory needs `sync` ("Memory Barrier Instructions"). The flush is the sequence under "Instruction Storage". The
//! kernel gives features and cache block sizes in the auxiliary vector (`asm/cputable.h`, `asm/auxvec.h`).

use std::arch::asm;
use std::ffi::c_ulong;
use std::io;
use std::ops::Range;

use super::{hwcap, lines};
use crate::Feature::{self, *};
use crate::timer::Counter;
use crate::{Cpu, os};

const AT_DCACHEBSIZE: c_ulong = 19;
const AT_ICACHEBSIZE: c_ulong = 20;

const HWCAP: &[(u32, Feature)] = &[(28, Altivec), (27, Fpu), (10, Dfp), (8, Power7), (7, Vsx)];

#[rustfmt::skip]
const HWCAP2: &[(u32, Feature)] = &[
    (31, Power8), (30, Htm), (27, Isel), (25, Vcrypto), (23, Power9), (22, Ieee128), (21, Darn), (20, Scv),
    (18, Power10), (17, Mma),
];

/// The kernel can turn VSX off, so the vector instructions of an ISA level need both.
const WITH_VSX: &[(Feature, Feature)] = &[(Power8, Power8Vector), (Power9, Power9Vector), (Power10, Power10Vector)];

pub(crate) fn detect() -> Cpu {
    let cpu: Cpu = hwcap(libc::AT_HWCAP, HWCAP).chain(hwcap(libc::AT_HWCAP2, HWCAP2)).collect();
    let vectors = WITH_VSX.iter().filter(|(level, _)| cpu.has(*level) && cpu.has(Vsx)).map(|&(_, vector)| vector);
    cpu.features().chain(vectors).collect()
}

#[cfg(test)]
pub(super) fn feature_words() -> Vec<super::Word> {
    vec![("AT_HWCAP".into(), HWCAP), ("AT_HWCAP2".into(), HWCAP2)]
}

pub(crate) fn vector_bytes() -> Option<usize> {
    Cpu::current().has(Altivec).then_some(16)
}

pub(crate) fn cache_line_size() -> Option<usize> {
    Some(os::auxv(AT_DCACHEBSIZE))
}

pub(crate) fn counter() -> Option<Counter> {
    Some(Counter { name: "mftb", frequency: None })
}

#[inline]
pub(crate) unsafe fn read_counter() -> u64 {
    const TIME_BASE: u32 = 268;
    let ticks;
    // SAFETY: the time base is readable in problem state. The ISYNC stops the read from being made early.
    unsafe { asm!("isync", "mfspr {}, {}", out(reg) ticks, const TIME_BASE, options(nostack, preserves_flags)) };
    ticks
}

fences! {
    cpu_load: "lwsync",
    cpu_store: "lwsync",
    cpu_full: "sync",
    io_load: "sync",
    io_store: "sync",
    io_full: "sync",
}

/// A stride that is too small only repeats work, so an unknown size is taken as the smallest that POWER has had.
fn block_size(key: c_ulong) -> usize {
    Some(os::auxv(key)).filter(|size| size.is_power_of_two()).unwrap_or(16)
}

#[inline(always)]
pub(crate) unsafe fn flush_icache(range: Range<usize>) -> io::Result<()> {
    // SAFETY: the caller vouches that the range is readable, and these instructions change no data.
    unsafe {
        for block in lines(&range, block_size(AT_DCACHEBSIZE)) {
            asm!("dcbst 0, {}", in(reg) block, options(nostack, preserves_flags));
        }
        asm!("sync", options(nostack, preserves_flags));
        for block in lines(&range, block_size(AT_ICACHEBSIZE)) {
            asm!("icbi 0, {}", in(reg) block, options(nostack, preserves_flags));
        }
        asm!("sync", "isync", options(nostack, preserves_flags));
    }
    Ok(())
}
