//! RISC-V V 1.0, at any vector length (the "V" chapter of the unprivileged ISA).
//!
//! A core may trap on a vector access that is not aligned to its elements, so memory is accessed as bytes and only the
//! step runs at the lane's width. For a request between one and two register groups, `vsetvli` may grant as little as
//! half, which could split a lane. So the loop never asks for more than one group, and is granted exactly that.
//!
//! `vfmax` and `vfmin` order the zeros but drop a NaN.

#[macro_use]
mod fields;

use std::arch::asm;

use super::operations::{self, Operation};
use super::{Component, Width, scalar};
use crate::Backend;

pub(super) static COMPONENTS: &[&Component] = &[&RVV];

/// A step is a mnemonic, applied as `v16 = v8 op v12` on groups of four registers.
macro_rules! rvv_kernel {
    (() $name:ident, $mnemonic:literal) => {
        rvv_kernel!(@loop $name, concat!($mnemonic, ".vv v16, v8, v12"));
    };
    // The sum, which is a NaN if an operand is, stays in the lanes that the mask leaves out.
    (() $name:ident, $mnemonic:literal, keep_nan) => {
        rvv_kernel!(@loop $name,
            "vmfeq.vv v0, v8, v8",
            "vmfeq.vv v1, v12, v12",
            "vmand.mm v0, v0, v1",
            "vfadd.vv v16, v8, v12",
            concat!($mnemonic, ".vv v16, v8, v12, v0.t")
        );
    };
    // The same on lanes that are first made 0 or 1.
    (() $name:ident, $mnemonic:literal, truth) => {
        rvv_kernel!(@loop $name,
            "vmv.v.i v16, 1",
            "vminu.vv v8, v8, v16",
            "vminu.vv v12, v12, v16",
            concat!($mnemonic, ".vv v16, v8, v12")
        );
    };
    (@loop $name:ident, $($step:expr),+) => {
        unsafe fn $name(a: *const u8, b: *const u8, out: *mut u8, bytes: usize) {
            const LANE: usize = size_of::<<operations::$name as Operation>::Lane>();
            // SAFETY: the caller keeps the contract of `Kernel`, and no strip is longer than what is left.
            unsafe {
                asm!(
                    ".option push",
                    ".option arch, +v",
                    "beqz {left}, 4f",
                    "vsetvli {strip}, zero, e8, m4, ta, ma",
                    "2:",
                    "bgeu {left}, {strip}, 3f",
                    "mv {strip}, {left}",
                    "vsetvli zero, {strip}, e8, m4, ta, ma",
                    "3:",
                    "vle8.v v8, ({a})",
                    "vle8.v v12, ({b})",
                    "srli {lanes}, {strip}, {lane_shift}",
                    "vsetvli zero, {lanes}, e{lane_bits}, m4, ta, mu",
                    $($step,)+
                    "vsetvli zero, {strip}, e8, m4, ta, ma",
                    "vse8.v v16, ({out})",
                    "add {a}, {a}, {strip}",
                    "add {b}, {b}, {strip}",
                    "add {out}, {out}, {strip}",
                    "sub {left}, {left}, {strip}",
                    "bnez {left}, 2b",
                    "4:",
                    ".option pop",
                    a = inout(reg) a => _, b = inout(reg) b => _, out = inout(reg) out => _,
                    left = inout(reg) bytes => _, strip = out(reg) _, lanes = out(reg) _,
                    lane_shift = const LANE.ilog2(), lane_bits = const LANE * 8,
                    out("v0") _, out("v1") _,
                    out("v8") _, out("v9") _, out("v10") _, out("v11") _,
                    out("v12") _, out("v13") _, out("v14") _, out("v15") _,
                    out("v16") _, out("v17") _, out("v18") _, out("v19") _,
                    options(nostack),
                )
            }
        }
    };
}

static RVV: Component = Component {
    backend: Backend::Rvv,
    selector: "device={isa(v)}",
    width: Width::Scalable(vector_bytes),
    rows: kernels! {
        rvv_kernel() {
            MaxI8 => "vmax";              MinI8 => "vmin";
            MaxU8 => "vmaxu";             MinU8 => "vminu";
            MaxI16 => "vmax";             MinI16 => "vmin";
            MaxU16 => "vmaxu";            MinU16 => "vminu";
            MaxI32 => "vmax";             MinI32 => "vmin";
            MaxU32 => "vmaxu";            MinU32 => "vminu";
            MaxI64 => "vmax";             MinI64 => "vmin";
            MaxU64 => "vmaxu";            MinU64 => "vminu";
            MaxF32 => "vfmax", keep_nan;  MinF32 => "vfmin", keep_nan;
            MaxF64 => "vfmax", keep_nan;  MinF64 => "vfmin", keep_nan;
            Sum8 => "vadd";               Prod8 => "vmul";
            Sum16 => "vadd";              Prod16 => "vmul";
            Sum32 => "vadd";              Prod32 => "vmul";
            Sum64 => "vadd";              Prod64 => "vmul";
            SumF32 => "vfadd";            ProdF32 => "vfmul";
            SumF64 => "vfadd";            ProdF64 => "vfmul";
            And => "vand";                Or => "vor";                  Xor => "vxor";
            Land8 => "vand", truth;       Lor8 => "vor", truth;         Lxor8 => "vxor", truth;
            Land16 => "vand", truth;      Lor16 => "vor", truth;        Lxor16 => "vxor", truth;
            Land32 => "vand", truth;      Lor32 => "vor", truth;        Lxor32 => "vxor", truth;
            Land64 => "vand", truth;      Lor64 => "vor", truth;        Lxor64 => "vxor", truth;
        }
        complex_kernel() {
            ProdComplexF32 => f32;  ProdComplexF64 => f64;
        }
        located_kernel() {
            MaxLocI16 => i16, 1, "vmax";              MinLocI16 => i16, 1, "vmin";
            MaxLocI32 => i32, 2, "vmax";              MinLocI32 => i32, 2, "vmin";
            MaxLocI64 => i64, 4, "vmax";              MinLocI64 => i64, 4, "vmin";
            MaxLocF32 => f32, 2, "vfmax", keep_nan;   MinLocF32 => f32, 2, "vfmin", keep_nan;
            MaxLocF64 => f64, 4, "vfmax", keep_nan;   MinLocF64 => f64, 4, "vfmin", keep_nan;
        }
    },
};

unsafe fn vector_bytes() -> usize {
    let bytes;
    // SAFETY: the caller vouches for V, and reading `vlenb` has no side effect.
    unsafe { asm!("csrr {}, vlenb", out(reg) bytes, options(nomem, nostack, preserves_flags)) };
    bytes
}
