//! Advanced SIMD on 32-bit Arm (Armv7-A ARM, A8.8).
//!
//! Its float instructions always flush subnormals, so floats stay with the base back end. It has no 64-bit comparison
//! or multiply. `VLD1.8` takes any alignment.

use super::{Component, Width, assembly_loop, operations};
use crate::Backend;

pub(super) static COMPONENTS: &[&Component] = &[&NEON];

/// A step is a mnemonic, applied as `q0 = q0 op q1`.
macro_rules! neon_kernel {
    (() $name:ident, $mnemonic:literal) => {
        unsafe fn $name(a: *const u8, b: *const u8, out: *mut u8, bytes: usize) {
            // SAFETY: the caller keeps the contract of `Kernel`, and the loop gives offsets of whole vectors only.
            unsafe {
                assembly_loop::run::<operations::$name>(a, b, out, bytes, 16, |at| {
                    std::arch::asm!(
                        ".fpu neon",
                        "vld1.8 {{q0}}, [{a}]",
                        "vld1.8 {{q1}}, [{b}]",
                        concat!($mnemonic, " q0, q0, q1"),
                        "vst1.8 {{q0}}, [{out}]",
                        a = in(reg) a.add(at), b = in(reg) b.add(at), out = in(reg) out.add(at),
                        out("d0") _, out("d1") _, out("d2") _, out("d3") _,
                        options(nostack, preserves_flags),
                    )
                })
            }
        }
    };
}

static NEON: Component = Component {
    backend: Backend::Neon,
    selector: "device={isa(neon)}",
    width: Width::Fixed(16),
    rows: kernels! {
        neon_kernel() {
            MaxI8 => "vmax.s8";    MinI8 => "vmin.s8";
            MaxU8 => "vmax.u8";    MinU8 => "vmin.u8";
            MaxI16 => "vmax.s16";  MinI16 => "vmin.s16";
            MaxU16 => "vmax.u16";  MinU16 => "vmin.u16";
            MaxI32 => "vmax.s32";  MinI32 => "vmin.s32";
            MaxU32 => "vmax.u32";  MinU32 => "vmin.u32";
            Sum8 => "vadd.i8";     Prod8 => "vmul.i8";
            Sum16 => "vadd.i16";   Prod16 => "vmul.i16";
            Sum32 => "vadd.i32";   Prod32 => "vmul.i32";
            Sum64 => "vadd.i64";
            And => "vand";         Or => "vorr";          Xor => "veor";
        }
    },
};
