//! s390x.
//!
//! z/Architecture Principles of Operation: loads stay in order with loads and stores with stores, and `bcr 15, 0`
//! serialises the CPU, which also discards prefetched instructions ("Sequence of Storage References",
//! "Serialization"). The lighter `bcr 14, 0` does nothing on z10, which is Rust's baseline. Bit 51 of the TOD clock
//! steps once a microsecond, and STCK, unlike STCKF, is ordered between CPUs ("Time-of-Day Clock").

use std::arch::asm;
use std::io;
use std::ops::Range;

use super::hwcap;
use crate::Cpu;
use crate::Feature::{self, *};
use crate::timer::Counter;

#[rustfmt::skip]
const HWCAP: &[(u32, Feature)] = &[
    (1, Zarch), (2, Stfle), (3, Msa), (4, Ldisp), (5, Eimm), (6, Dfp), (8, Etf3eh), (10, Te), (11, Vx), (12, Vxd),
    (13, Vxe), (14, Gs), (15, Vxe2), (16, Vxp), (17, Sort), (18, Dflt), (19, Vxp2), (20, Nnpa),
];

pub(crate) fn detect() -> Cpu {
    hwcap(libc::AT_HWCAP, HWCAP).collect()
}

#[cfg(test)]
pub(super) fn feature_words() -> Vec<super::Word> {
    vec![("AT_HWCAP".into(), HWCAP)]
}

pub(crate) fn vector_bytes() -> Option<usize> {
    Cpu::current().has(Vx).then_some(16)
}

/// Every z/Architecture machine has had this size, and Linux fixes it when it is built.
pub(crate) fn cache_line_size() -> Option<usize> {
    Some(256)
}

pub(crate) fn counter() -> Option<Counter> {
    Some(Counter { name: "stck", frequency: Some(4096 * 1_000_000) })
}

#[inline]
pub(crate) unsafe fn read_counter() -> u64 {
    let mut ticks = 0u64;
    // SAFETY: STCK is unprivileged, and writes eight bytes and the condition code.
    unsafe { asm!("stck 0({})", in(reg_addr) &raw mut ticks, options(nostack)) };
    ticks
}

fences! {
    cpu_load: "",
    cpu_store: "",
    cpu_full: "bcr 15, %r0",
    io_load: "bcr 15, %r0",
    io_store: "bcr 15, %r0",
    io_full: "bcr 15, %r0",
}

#[inline(always)]
pub(crate) unsafe fn flush_icache(_: Range<usize>) -> io::Result<()> {
    cpu_full();
    Ok(())
}
