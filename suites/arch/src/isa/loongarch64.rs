//! LoongArch 64.
//!
//! LoongArch Reference Manual volume 1: hardware keeps the instruction cache coherent, and `ibar 0` makes this
//! core's stores visible to its own fetches ("IBAR"). A core that does not know a `dbar` hint treats it as 0, the full
//! barrier ("DBAR"); the hints are those of Linux's `asm/barrier.h`. CPUCFG describes the hardware but not what the
//! kernel saves, so features come from `AT_HWCAP`.

use std::arch::asm;
use std::io;
use std::ops::Range;

use super::hwcap;
use crate::Cpu;
use crate::Feature::{self, *};
use crate::timer::Counter;

#[rustfmt::skip]
const HWCAP: &[(u32, Feature)] = &[
    (0, Cpucfg), (1, Lam), (2, Ual), (3, Fpu), (4, Lsx), (5, Lasx), (6, Crc32), (7, Complex), (8, Crypto), (9, Lvz),
    (10, LbtX86), (11, LbtArm), (12, LbtMips), (13, Ptw),
];

pub(crate) fn detect() -> Cpu {
    hwcap(libc::AT_HWCAP, HWCAP).collect()
}

#[cfg(test)]
pub(super) fn feature_words() -> Vec<super::Word> {
    vec![("AT_HWCAP".into(), HWCAP)]
}

pub(crate) fn vector_bytes() -> Option<usize> {
    [(Lasx, 32), (Lsx, 16)].into_iter().find_map(|(feature, bytes)| Cpu::current().has(feature).then_some(bytes))
}

pub(crate) fn cache_line_size() -> Option<usize> {
    const L1_DATA_CACHE: usize = 0x12;
    if !Cpu::current().has(Cpucfg) {
        return None;
    }
    let word: u32;
    // SAFETY: the kernel reports CPUCFG, which writes only its operand.
    unsafe { asm!("cpucfg {}, {}", out(reg) word, in(reg) L1_DATA_CACHE, options(nomem, nostack, preserves_flags)) };
    1usize.checked_shl(word >> 24 & 0x7f)
}

pub(crate) fn counter() -> Option<Counter> {
    Some(Counter { name: "rdtime.d", frequency: None })
}

#[inline]
pub(crate) unsafe fn read_counter() -> u64 {
    let ticks;
    // SAFETY: Linux lets user code read the stable counter, as its own vDSO does.
    unsafe { asm!("rdtime.d {}, $zero", out(reg) ticks, options(nostack, preserves_flags)) };
    ticks
}

// A set bit of the hint relaxes something. From the top: completion, earlier reads, earlier writes, later reads,
// later writes.
fences! {
    cpu_load: "dbar 0b10101",
    cpu_store: "dbar 0b11010",
    cpu_full: "dbar 0b10000",
    io_load: "dbar 0b00101",
    io_store: "dbar 0b01010",
    io_full: "dbar 0b00000",
}

#[inline(always)]
pub(crate) unsafe fn flush_icache(_: Range<usize>) -> io::Result<()> {
    // SAFETY: a barrier changes no register or memory.
    unsafe { asm!("ibar 0", options(nostack, preserves_flags)) };
    Ok(())
}
