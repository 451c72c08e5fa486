//! LoongArch LSX and LASX, which differ only in width and in how mnemonics and registers start.
//!
//! `vfmax` and `vfmin` are `maxNum` and `minNum` of IEEE 754-2008, which drop a quiet NaN and may return either zero.
//! Vector register N overlaps float register N, which is how the compiler is told that it changes.

use super::{Component, Width, assembly_loop, operations};
use crate::Backend;

pub(super) static COMPONENTS: &[&Component] = &[&LSX, &LASX];

/// One instruction on the vector registers with the given numbers, or between one of them and memory.
macro_rules! instruction {
    ([$prefix:literal $register:literal], $mnemonic:literal, $number:literal, address $address:literal) => {
        concat!($prefix, $mnemonic, " ", $register, $number, ", ", $address)
    };
    ([$prefix:literal $register:literal], $mnemonic:expr, $first:literal $(, $rest:literal)+) => {
        concat!($prefix, $mnemonic, " ", $register, $first $(, ", ", $register, $rest)+)
    };
}

/// A step is a mnemonic without its prefix, applied as `vr0 = vr0 op vr1`.
macro_rules! loongarch_kernel {
    (($features:literal, $names:tt, $width:literal) $name:ident, $mnemonic:literal) => {
        loongarch_kernel!(@loop $features, $names, $width, $name, instruction!($names, $mnemonic, 0, 0, 1));
    };
    // Equal operands are merged bitwise, which orders the zeros. Unordered ones become all ones, which is a NaN.
    (($features:literal, $names:tt, $width:literal) $name:ident, $mnemonic:literal, $lane:literal, $merge:literal) => {
        loongarch_kernel!(@loop $features, $names, $width, $name,
            instruction!($names, concat!("fcmp.ceq", $lane), 2, 0, 1),
            instruction!($names, concat!("fcmp.cun", $lane), 3, 0, 1),
            instruction!($names, $merge, 4, 0, 1),
            instruction!($names, concat!($mnemonic, $lane), 0, 0, 1),
            instruction!($names, "bitsel.v", 0, 0, 4, 2),
            instruction!($names, "or.v", 0, 0, 3)
        );
    };
    (@loop $features:literal, $names:tt, $width:literal, $name:ident, $($step:expr),+) => {
        #[target_feature(enable = $features)]
        unsafe fn $name(a: *const u8, b: *const u8, out: *mut u8, bytes: usize) {
            // SAFETY: the caller keeps the contract of `Kernel`, and the loop gives offsets of whole vectors only.
            unsafe {
                assembly_loop::run::<operations::$name>(a, b, out, bytes, $width, |at| {
                    std::arch::asm!(
                        instruction!($names, "ldx", 0, address "{a}, {at}"),
                        instruction!($names, "ldx", 1, address "{b}, {at}"),
                        $($step,)+
                        instruction!($names, "stx", 0, address "{out}, {at}"),
                        a = in(reg) a, b = in(reg) b, out = in(reg) out, at = in(reg) at,
                        out("$f0") _, out("$f1") _, out("$f2") _, out("$f3") _, out("$f4") _,
                        options(nostack),
                    )
                })
            }
        }
    };
}

macro_rules! component {
    ($backend:ident, $isa:literal, $names:tt, $width:literal) => {
        Component {
            backend: Backend::$backend,
            selector: concat!("device={isa(", $isa, ")}"),
            width: Width::Fixed($width),
            rows: kernels! {
                loongarch_kernel($isa, $names, $width) {
                    MaxI8 => "max.b";                MinI8 => "min.b";
                    MaxU8 => "max.bu";               MinU8 => "min.bu";
                    MaxI16 => "max.h";               MinI16 => "min.h";
                    MaxU16 => "max.hu";              MinU16 => "min.hu";
                    MaxI32 => "max.w";               MinI32 => "min.w";
                    MaxU32 => "max.wu";              MinU32 => "min.wu";
                    MaxI64 => "max.d";               MinI64 => "min.d";
                    MaxU64 => "max.du";              MinU64 => "min.du";
                    MaxF32 => "fmax", ".s", "and.v";  MinF32 => "fmin", ".s", "or.v";
                    MaxF64 => "fmax", ".d", "and.v";  MinF64 => "fmin", ".d", "or.v";
                    Sum8 => "add.b";                 Prod8 => "mul.b";
                    Sum16 => "add.h";                Prod16 => "mul.h";
                    Sum32 => "add.w";                Prod32 => "mul.w";
                    Sum64 => "add.d";                Prod64 => "mul.d";
                    SumF32 => "fadd.s";              ProdF32 => "fmul.s";
                    SumF64 => "fadd.d";              ProdF64 => "fmul.d";
                    And => "and.v";                  Or => "or.v";                    Xor => "xor.v";
                }
            },
        }
    };
}

static LSX: Component = component!(Lsx, "lsx", ["v" "$vr"], 16);
static LASX: Component = component!(Lasx, "lasx", ["xv" "$xr"], 32);
