//! One file an instruction set; `build.rs` picks it. `portable.rs` shows what each must provide.

use std::ops::Range;

use crate::Feature;

/// Defines fences, each as one instruction. An empty one still stops the compiler from moving memory accesses.
#[cfg(not(isa = "portable"))]
macro_rules! fences {
    ($($name:ident: $instruction:literal,)+) => {$(
        #[inline(always)]
        pub(crate) fn $name() {
            // SAFETY: a fence of the target's baseline ISA changes no register, flag or memory.
            unsafe { std::arch::asm!($instruction, options(nostack, preserves_flags)) }
        }
    )+};
}

#[cfg_attr(isa = "x86", path = "x86.rs")]
#[cfg_attr(isa = "aarch64", path = "aarch64.rs")]
#[cfg_attr(isa = "armv7", path = "armv7.rs")]
#[cfg_attr(isa = "riscv64", path = "riscv64.rs")]
#[cfg_attr(isa = "ppc64", path = "ppc64.rs")]
#[cfg_attr(isa = "s390x", path = "s390x.rs")]
#[cfg_attr(isa = "loongarch64", path = "loongarch64.rs")]
#[cfg_attr(isa = "portable", path = "portable.rs")]
mod chosen;

#[cfg(isa = "x86")]
mod cpuid;

#[cfg(all(test, not(isa = "portable")))]
mod headers;

// Its tests run on every target, so that it is ready for the next one.
#[cfg(all(test, not(isa = "portable")))]
mod portable;

pub(crate) use chosen::*;

/// The name of a word of feature bits, with the feature of each bit.
#[cfg(all(test, not(isa = "portable")))]
type Word = (String, &'static [(u32, Feature)]);

/// The features of `table` whose bit is set in `word`.
#[allow(dead_code, reason = "not every ISA has a word of feature bits")]
fn flagged(word: u64, table: &[(u32, Feature)]) -> impl Iterator<Item = Feature> {
    table.iter().filter(move |(bit, _)| word >> bit & 1 == 1).map(|&(_, feature)| feature)
}

/// The features of `table` that an entry of the auxiliary vector reports.
#[allow(dead_code, reason = "x86 asks CPUID instead")]
fn hwcap(key: std::ffi::c_ulong, table: &[(u32, Feature)]) -> impl Iterator<Item = Feature> {
    flagged(crate::os::auxv(key) as u64, table)
}

/// The address of each cache line that a range, which is not empty, touches. `line` is a power of two.
#[allow(dead_code, reason = "not every ISA flushes line by line")]
#[inline]
fn lines(range: &Range<usize>, line: usize) -> impl Iterator<Item = usize> + use<> {
    (range.start & !(line - 1)..range.end).step_by(line)
}

#[cfg(test)]
mod tests {
    /// No emulator notices a line that was left out, so the walk is checked by itself.
    #[test]
    fn a_flush_visits_each_line_that_the_range_touches() {
        for line in [16, 64] {
            for start in 1024..1024 + line + 1 {
                for len in 1..=2 * line + 1 {
                    let mut touched: Vec<usize> = (start..start + len).map(|byte| byte / line * line).collect();
                    touched.dedup();
                    assert_eq!(super::lines(&(start..start + len), line).collect::<Vec<_>>(), touched);
                }
            }
        }
    }
}
