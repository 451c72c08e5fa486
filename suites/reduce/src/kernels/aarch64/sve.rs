//! AArch64 SVE, at any vector length (Arm ARM, C8.2).
//!
//! `FMAX` and `FMIN` already propagate NaN and order the zeros. Memory is accessed as bytes, which on a little-endian
//! machine gives the same register for every lane size. A wider lane follows the predicate bit of its first byte,
//! so one byte predicate serves the loads, the step and the store. Inactive bytes never fault.

use std::arch::asm;

use crate::kernels::{Component, Width};
use crate::Backend;

/// A step is a mnemonic and a lane suffix, applied as `z0 = z0 op z1` under `p0`.
macro_rules! sve_kernel {
    (() $name:ident, $mnemonic:literal, $lane:literal) => {
        sve_kernel!(@loop $name, concat!($mnemonic, " z0.", $lane, ", p0/m, z0.", $lane, ", z1.", $lane));
    };
    // The same on lanes that are first made 0 or 1.
    (() $name:ident, truth, $mnemonic:literal, $lane:literal) => {
        sve_kernel!(@loop $name, concat!(
            "umin z0.", $lane, ", z0.", $lane, ", #1\n",
            "umin z1.", $lane, ", z1.", $lane, ", #1\n",
            $mnemonic, " z0.d, z0.d, z1.d"
        ));
    };
    // `FCADD` adds `im * b`, turned by a right angle, to `re * b`. `FCMLA` would fuse.
    (() $name:ident, complex, $lane:literal) => {
        sve_kernel!(@loop $name, concat!(
            "trn2 z2.", $lane, ", z0.", $lane, ", z0.", $lane, "\n",
            "trn1 z0.", $lane, ", z0.", $lane, ", z0.", $lane, "\n",
            "fmul z2.", $lane, ", z2.", $lane, ", z1.", $lane, "\n",
            "fmul z0.", $lane, ", z0.", $lane, ", z1.", $lane, "\n",
            "fcadd z0.", $lane, ", p0/m, z0.", $lane, ", z2.", $lane, ", #90"
        ));
    };
    (@loop $name:ident, $step:expr) => {
        #[target_feature(enable = "sve")]
        unsafe fn $name(a: *const u8, b: *const u8, out: *mut u8, bytes: usize) {
            // SAFETY: the caller keeps the contract of `Kernel`. The first loop runs while four whole vectors are left,
            // and the second is predicated on what is left after it.
            unsafe {
                asm!(
                    "ptrue p0.b",
                    "cntb {block}, all, mul #4",
                    "b 3f",
                    "2:",
                    ".irp vector, 0, 1, 2, 3",
                    "ld1b {{z0.b}}, p0/z, [{a}, #\\vector, mul vl]",
                    "ld1b {{z1.b}}, p0/z, [{b}, #\\vector, mul vl]",
                    $step,
                    "st1b {{z0.b}}, p0, [{out}, #\\vector, mul vl]",
                    ".endr",
                    "add {a}, {a}, {block}",
                    "add {b}, {b}, {block}",
                    "add {out}, {out}, {block}",
                    "sub {left}, {left}, {block}",
                    "3:",
                    "cmp {left}, {block}",
                    "b.hs 2b",
                    "mov {at}, #0",
                    "b 5f",
                    "4:",
                    "ld1b {{z0.b}}, p0/z, [{a}, {at}]",
                    "ld1b {{z1.b}}, p0/z, [{b}, {at}]",
                    $step,
                    "st1b {{z0.b}}, p0, [{out}, {at}]",
                    "incb {at}",
                    "5:",
                    "whilelo p0.b, {at}, {left}",
                    "b.first 4b",
                    a = inout(reg) a => _, b = inout(reg) b => _, out = inout(reg) out => _,
                    left = inout(reg) bytes => _, block = out(reg) _, at = out(reg) _,
                    out("v0") _, out("v1") _, out("v2") _, out("p0") _,
                    options(nostack),
                )
            }
        }
    };
}

pub(super) static SVE: Component = Component {
    backend: Backend::Sve,
    selector: "device={isa(sve)}",
    width: Width::Scalable(vector_bytes),
    rows: kernels! {
        sve_kernel() {
            MaxI8 => "smax", "b";   MinI8 => "smin", "b";
            MaxU8 => "umax", "b";   MinU8 => "umin", "b";
            MaxI16 => "smax", "h";  MinI16 => "smin", "h";
            MaxU16 => "umax", "h";  MinU16 => "umin", "h";
            MaxI32 => "smax", "s";  MinI32 => "smin", "s";
            MaxU32 => "umax", "s";  MinU32 => "umin", "s";
            MaxI64 => "smax", "d";  MinI64 => "smin", "d";
            MaxU64 => "umax", "d";  MinU64 => "umin", "d";
            MaxF32 => "fmax", "s";  MinF32 => "fmin", "s";
            MaxF64 => "fmax", "d";  MinF64 => "fmin", "d";
            Sum8 => "add", "b";     Prod8 => "mul", "b";
            Sum16 => "add", "h";    Prod16 => "mul", "h";
            Sum32 => "add", "s";    Prod32 => "mul", "s";
            Sum64 => "add", "d";    Prod64 => "mul", "d";
            SumF32 => "fadd", "s";  ProdF32 => "fmul", "s";
            SumF64 => "fadd", "d";  ProdF64 => "fmul", "d";
            And => "and", "b";      Or => "orr", "b";        Xor => "eor", "b";
            Land8 => truth, "and", "b";   Lor8 => truth, "orr", "b";    Lxor8 => truth, "eor", "b";
            Land16 => truth, "and", "h";  Lor16 => truth, "orr", "h";   Lxor16 => truth, "eor", "h";
            Land32 => truth, "and", "s";  Lor32 => truth, "orr", "s";   Lxor32 => truth, "eor", "s";
            Land64 => truth, "and", "d";  Lor64 => truth, "orr", "d";   Lxor64 => truth, "eor", "d";
            ProdComplexF32 => complex, "s";  ProdComplexF64 => complex, "d";
        }
    },
};

#[target_feature(enable = "sve")]
unsafe fn vector_bytes() -> usize {
    let bytes;
    // SAFETY: the caller vouches for SVE, and `CNTB` only writes its operand.
    unsafe { asm!("cntb {}", out(reg) bytes, options(nomem, nostack, preserves_flags)) };
    bytes
}
