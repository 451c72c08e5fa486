//! AArch64: one LSE instruction where the CPU has FEAT_LSE, and else the portable path, an exclusive-access loop.
//!
//! From the Arm Architecture Reference Manual, chapter C3, "Atomic instructions":
//! - The suffix `al` makes an instruction acquire and release, and `b` or `h` after it narrows the access.
//! - There is no atomic AND. `ldclr` clears the operand's bits, so it takes the complement.
//! - `cas` compares with its first register, and leaves the old value there.
//!
//! The compiler reaches LSE only through an out-of-line helper, and only where its run-time library has one.

use std::arch::asm;

use everyarch_arch::{Cpu, Feature};

use super::{Update, Word, portable};

#[inline]
fn has_lse() -> bool {
    cfg!(target_feature = "lse") || Cpu::current().has(Feature::Lse)
}

pub(crate) fn name() -> &'static str {
    if has_lse() { "lse" } else { portable::name() }
}

/// Runs an instruction of the form `MNEMONIC first, second, [at]` at the width of `W`.
macro_rules! lse {
    ($mnemonic:literal, $at:expr, $($operand:tt)*) => {
        match size_of::<W>() {
            1 => lse!(@one $mnemonic "b {0:w}, {1:w}", $at, $($operand)*),
            2 => lse!(@one $mnemonic "h {0:w}, {1:w}", $at, $($operand)*),
            4 => lse!(@one $mnemonic " {0:w}, {1:w}", $at, $($operand)*),
            _ => lse!(@one $mnemonic " {0:x}, {1:x}", $at, $($operand)*),
        }
    };
    (@one $mnemonic:literal $registers:literal, $at:expr, $($operand:tt)*) => {
        asm!(
            ".arch_extension lse",
            concat!($mnemonic, $registers, ", [{2}]"),
            $($operand)*,
            in(reg) $at,
            options(nostack, preserves_flags),
        )
    };
}

/// # Safety
///
/// See [`Word`].
#[inline]
pub(crate) unsafe fn update<W: Word>(at: *mut W, update: Update, operand: W) -> W {
    if !has_lse() {
        // SAFETY: the contract is the same.
        return unsafe { portable::update(at, update, operand) };
    }
    let operand: u64 = operand.into();
    let old: u64;
    // SAFETY: the CPU has the instructions, and each touches only the word that the caller vouches for.
    unsafe {
        match update {
            Update::Swap => lse!("swpal", at, in(reg) operand, lateout(reg) old),
            Update::Add => lse!("ldaddal", at, in(reg) operand, lateout(reg) old),
            Update::And => lse!("ldclral", at, in(reg) !operand, lateout(reg) old),
            Update::Or => lse!("ldsetal", at, in(reg) operand, lateout(reg) old),
            Update::Xor => lse!("ldeoral", at, in(reg) operand, lateout(reg) old),
        }
    }
    W::truncate(old)
}

/// # Safety
///
/// See [`Word`].
#[inline]
pub(crate) unsafe fn compare_swap<W: Word>(at: *mut W, expected: W, new: W) -> W {
    if !has_lse() {
        // SAFETY: the contract is the same.
        return unsafe { portable::compare_swap(at, expected, new) };
    }
    let (mut old, new): (u64, u64) = (expected.into(), new.into());
    // SAFETY: as in `update`.
    unsafe { lse!("casal", at, inout(reg) old, in(reg) new) };
    W::truncate(old)
}
