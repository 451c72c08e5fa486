//! AArch64.
//!
//! Linux, `elf_hwcaps.rst` and `sve.rst`: features are in `AT_HWCAP` and `AT_HWCAP2`, and the SVE length belongs to
//! the thread. Linux lets user code read `CTR_EL0`, `CNTVCT_EL0` and `CNTFRQ_EL0`, or emulates the read; on a machine
//! with unlike cores, `CTR_EL0` gives the smallest line of any. The flush is the sequence in the Arm ARM under
//! "Concurrent modification and execution of instructions".

use std::arch::asm;
use std::io;
use std::ops::Range;

use super::{hwcap, lines};
use crate::Cpu;
use crate::Feature::{self, *};
use crate::timer::Counter;

#[rustfmt::skip]
const HWCAP: &[(u32, Feature)] = &[
    (0, Fp), (1, Neon), (3, Aes), (4, Pmull), (5, Sha1), (6, Sha2), (7, Crc32), (8, Lse), (9, Fp16), (12, Rdm),
    (13, Jscvt), (14, Fcma), (15, Rcpc), (16, Dpb), (17, Sha3), (18, Sm3), (19, Sm4), (20, Dotprod), (21, Sha512),
    (22, Sve), (23, Fp16fml), (24, Dit), (25, Lse2), (26, Rcpc2), (27, Flagm), (28, Ssbs), (29, Sb), (30, Pauth),
];

#[rustfmt::skip]
const HWCAP2: &[(u32, Feature)] = &[
    (1, Sve2), (2, Sve2Aes), (4, Sve2Bitperm), (5, Sve2Sha3), (6, Sve2Sm4), (8, Frint), (10, F32mm), (11, F64mm),
    (13, I8mm), (14, Bf16), (16, Rng), (17, Bti), (18, Mte), (23, Sme), (34, Cssc), (36, Sve2p1), (37, Sme2),
    (43, Mops), (46, Rcpc3), (47, Lse128),
];

pub(crate) fn detect() -> Cpu {
    hwcap(libc::AT_HWCAP, HWCAP).chain(hwcap(libc::AT_HWCAP2, HWCAP2)).collect()
}

#[cfg(test)]
pub(super) fn feature_words() -> Vec<super::Word> {
    vec![("AT_HWCAP".into(), HWCAP), ("AT_HWCAP2".into(), HWCAP2)]
}

pub(crate) fn vector_bytes() -> Option<usize> {
    let cpu = Cpu::current();
    if !cpu.has(Sve) {
        return cpu.has(Neon).then_some(16);
    }
    let bytes;
    // SAFETY: the kernel reports SVE, and RDVL writes only its operand.
    unsafe { asm!(".arch_extension sve", "rdvl {}, #1", out(reg) bytes, options(nomem, nostack, preserves_flags)) };
    Some(bytes)
}

/// The cache type register.
#[derive(Clone, Copy)]
struct CacheType(u64);

impl CacheType {
    #[inline]
    fn read() -> Self {
        let value;
        // SAFETY: Linux permits or emulates this read.
        unsafe { asm!("mrs {}, ctr_el0", out(reg) value, options(nomem, nostack, preserves_flags)) };
        Self(value)
    }

    fn instruction_line(self) -> usize {
        4 << (self.0 & 0xf)
    }

    fn data_line(self) -> usize {
        4 << (self.0 >> 16 & 0xf)
    }

    /// IDC is clear.
    fn needs_data_clean(self) -> bool {
        self.0 >> 28 & 1 == 0
    }

    /// DIC is clear.
    fn needs_instruction_invalidate(self) -> bool {
        self.0 >> 29 & 1 == 0
    }
}

pub(crate) fn cache_line_size() -> Option<usize> {
    Some(CacheType::read().data_line())
}

pub(crate) fn counter() -> Option<Counter> {
    let frequency: u64;
    // SAFETY: Linux permits or emulates this read.
    unsafe { asm!("mrs {}, cntfrq_el0", out(reg) frequency, options(nomem, nostack, preserves_flags)) };
    // Firmware fills the register in, and some forgets to.
    Some(Counter { name: "cntvct_el0", frequency: (frequency != 0).then_some(frequency) })
}

#[inline]
pub(crate) unsafe fn read_counter() -> u64 {
    let ticks;
    // SAFETY: Linux permits or emulates this read. The ISB stops it from being made early.
    unsafe { asm!("isb", "mrs {}, cntvct_el0", out(reg) ticks, options(nostack, preserves_flags)) };
    ticks
}

fences! {
    cpu_load: "dmb ishld",
    cpu_store: "dmb ishst",
    cpu_full: "dmb ish",
    io_load: "dsb ld",
    io_store: "dsb st",
    io_full: "dsb sy",
}

#[inline(always)]
pub(crate) unsafe fn flush_icache(range: Range<usize>) -> io::Result<()> {
    let cache = CacheType::read();
    // SAFETY: the caller vouches that the range is readable, and these instructions change no data.
    unsafe {
        if cache.needs_data_clean() {
            for line in lines(&range, cache.data_line()) {
                asm!("dc cvau, {}", in(reg) line, options(nostack, preserves_flags));
            }
        }
        asm!("dsb ish", options(nostack, preserves_flags));
        if cache.needs_instruction_invalidate() {
            for line in lines(&range, cache.instruction_line()) {
                asm!("ic ivau, {}", in(reg) line, options(nostack, preserves_flags));
            }
        }
        asm!("dsb ish", "isb", options(nostack, preserves_flags));
    }
    Ok(())
}
