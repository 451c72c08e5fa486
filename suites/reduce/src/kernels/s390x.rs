//! The s390x vector facility, and on top of it vector enhancements 1 (z/Architecture Principles of Operation,
//! chapters 21 to 24).
//!
//! The first has no `f32` arithmetic and no float max or min. Neither has a 64-bit multiply. Function 1 of `VFMAX` and
//! `VFMIN` is that of Java's `Math.max`: it propagates NaN and orders the zeros.

use super::{Component, Width, assembly_loop, operations};
use crate::Backend;

pub(super) static COMPONENTS: &[&Component] = &[&VX, &VXE];

/// A step is a mnemonic and any further operand, applied as `v16 = v16 op v17`.
macro_rules! s390x_kernel {
    (($features:literal) $name:ident, $mnemonic:literal $(, $function:literal)?) => {
        #[target_feature(enable = $features)]
        unsafe fn $name(a: *const u8, b: *const u8, out: *mut u8, bytes: usize) {
            // SAFETY: the caller keeps the contract of `Kernel`, and the loop gives offsets of whole vectors only.
            unsafe {
                assembly_loop::run::<operations::$name>(a, b, out, bytes, 16, |at| {
                    std::arch::asm!(
                        "vl %v16, 0({at},{a})",
                        "vl %v17, 0({at},{b})",
                        concat!($mnemonic, " %v16, %v16, %v17" $(, ", ", $function)?),
                        "vst %v16, 0({at},{out})",
                        a = in(reg_addr) a, b = in(reg_addr) b, out = in(reg_addr) out, at = in(reg_addr) at,
                        out("v16") _, out("v17") _,
                        options(nostack),
                    )
                })
            }
        }
    };
}

static VX: Component = Component {
    backend: Backend::Vx,
    selector: "device={isa(vx)}",
    width: Width::Fixed(16),
    rows: kernels! {
        s390x_kernel("vector") {
            MaxI8 => "vmxb";    MinI8 => "vmnb";
            MaxU8 => "vmxlb";   MinU8 => "vmnlb";
            MaxI16 => "vmxh";   MinI16 => "vmnh";
            MaxU16 => "vmxlh";  MinU16 => "vmnlh";
            MaxI32 => "vmxf";   MinI32 => "vmnf";
            MaxU32 => "vmxlf";  MinU32 => "vmnlf";
            MaxI64 => "vmxg";   MinI64 => "vmng";
            MaxU64 => "vmxlg";  MinU64 => "vmnlg";
            Sum8 => "vab";      Prod8 => "vmlb";
            Sum16 => "vah";     Prod16 => "vmlhw";
            Sum32 => "vaf";     Prod32 => "vmlf";
            Sum64 => "vag";
            SumF64 => "vfadb";  ProdF64 => "vfmdb";
            And => "vn";        Or => "vo";          Xor => "vx";
        }
    },
};

static VXE: Component = Component {
    backend: Backend::Vxe,
    selector: "device={isa(vx,vxe)}",
    width: Width::Fixed(16),
    rows: kernels! {
        s390x_kernel("vector-enhancements-1") {
            MaxF32 => "vfmaxsb", 1;  MinF32 => "vfminsb", 1;
            MaxF64 => "vfmaxdb", 1;  MinF64 => "vfmindb", 1;
            SumF32 => "vfasb";       ProdF32 => "vfmsb";
        }
    },
};
