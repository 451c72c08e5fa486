//! VSX on little-endian POWER8 and later (Power ISA 2.07, book I, chapters 6 and 7).
//!
//! `lxvd2x` takes any alignment. It swaps the two doublewords and `stxvd2x` swaps them back, which no lane notices.
//! VMX registers 0 to 3 are VSX registers 32 to 35. Floats use VSX instructions, as VMX ones may flush subnormals.
//! `xvmaxsp` and its kin order the zeros but drop a quiet NaN. There is no 64-bit multiply before POWER10.

use super::{Component, Width, assembly_loop, operations};
use crate::Backend;

pub(super) static COMPONENTS: &[&Component] = &[&VSX];

/// A step is a mnemonic or a list of instructions, computing `v0 = v0 op v1` with `v2` and `v3` to spare.
macro_rules! vsx_kernel {
    (() $name:ident, vmx, $mnemonic:literal) => {
        vsx_kernel!(() $name, [concat!($mnemonic, " 0, 0, 1")]);
    };
    (() $name:ident, vsx, $mnemonic:literal) => {
        vsx_kernel!(() $name, [concat!($mnemonic, " 32, 32, 33")]);
    };
    // A lane where an operand differs from itself becomes all ones, which is a NaN.
    (() $name:ident, keep_nan, $mnemonic:literal, $equal:literal) => {
        vsx_kernel!(() $name, [
            concat!($equal, " 34, 32, 32"),
            concat!($equal, " 35, 33, 33"),
            concat!($mnemonic, " 32, 32, 33"),
            "xxlnand 34, 34, 35",
            "xxlor 32, 32, 34"
        ]);
    };
    (() $name:ident, [$($step:expr),+]) => {
        unsafe fn $name(a: *const u8, b: *const u8, out: *mut u8, bytes: usize) {
            // SAFETY: the caller keeps the contract of `Kernel`, and the loop gives offsets of whole vectors only.
            unsafe {
                assembly_loop::run::<operations::$name>(a, b, out, bytes, 16, |at| {
                    std::arch::asm!(
                        "lxvd2x 32, {a}, {at}",
                        "lxvd2x 33, {b}, {at}",
                        $($step,)+
                        "stxvd2x 32, {out}, {at}",
                        a = in(reg_nonzero) a, b = in(reg_nonzero) b, out = in(reg_nonzero) out, at = in(reg) at,
                        out("v0") _, out("v1") _, out("v2") _, out("v3") _,
                        options(nostack),
                    )
                })
            }
        }
    };
}

static VSX: Component = Component {
    backend: Backend::Vsx,
    selector: r#"device={isa(vsx,"power8-vector")}"#,
    width: Width::Fixed(16),
    rows: kernels! {
        vsx_kernel() {
            MaxI8 => vmx, "vmaxsb";    MinI8 => vmx, "vminsb";
            MaxU8 => vmx, "vmaxub";    MinU8 => vmx, "vminub";
            MaxI16 => vmx, "vmaxsh";   MinI16 => vmx, "vminsh";
            MaxU16 => vmx, "vmaxuh";   MinU16 => vmx, "vminuh";
            MaxI32 => vmx, "vmaxsw";   MinI32 => vmx, "vminsw";
            MaxU32 => vmx, "vmaxuw";   MinU32 => vmx, "vminuw";
            MaxI64 => vmx, "vmaxsd";   MinI64 => vmx, "vminsd";
            MaxU64 => vmx, "vmaxud";   MinU64 => vmx, "vminud";
            MaxF32 => keep_nan, "xvmaxsp", "xvcmpeqsp";
            MinF32 => keep_nan, "xvminsp", "xvcmpeqsp";
            MaxF64 => keep_nan, "xvmaxdp", "xvcmpeqdp";
            MinF64 => keep_nan, "xvmindp", "xvcmpeqdp";
            Sum8 => vmx, "vaddubm";
            // Widening products of the even and the odd bytes, whose low bytes are then interleaved.
            Prod8 => [
                "vmuleub 2, 0, 1", "vmuloub 0, 0, 1", "vspltish 3, 8",
                "vslh 2, 2, 3", "vslh 0, 0, 3", "vsrh 0, 0, 3", "vor 0, 0, 2"
            ];
            Sum16 => vmx, "vadduhm";   Prod16 => ["vspltish 2, 0", "vmladduhm 0, 0, 1, 2"];
            Sum32 => vmx, "vadduwm";   Prod32 => vmx, "vmuluwm";
            Sum64 => vmx, "vaddudm";
            SumF32 => vsx, "xvaddsp";  ProdF32 => vsx, "xvmulsp";
            SumF64 => vsx, "xvadddp";  ProdF64 => vsx, "xvmuldp";
            And => vsx, "xxland";      Or => vsx, "xxlor";         Xor => vsx, "xxlxor";
        }
    },
};
