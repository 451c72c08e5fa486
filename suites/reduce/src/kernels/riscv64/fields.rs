//! The kernels for elements of two fields, which are loaded into register groups of their own.
//!
//! Such a load is as wide as its field, so buffers that are not aligned to their elements go lane by lane.

/// Defines `$name`, which runs `$strip` until `{left}` elements are done. That sets `{lanes}` to how many it does.
macro_rules! fields_kernel {
    ($name:ident, [$($strip:expr),+ $(,)?], $($operands:tt)*) => {
        unsafe fn $name(a: *const u8, b: *const u8, out: *mut u8, bytes: usize) {
            type Lane = <operations::$name as Operation>::Lane;
            // SAFETY: the caller keeps the contract of `Kernel`, and no strip is longer than what is left.
            unsafe {
                if bytes == 0 || !(a.addr() | b.addr() | out.addr()).is_multiple_of(align_of::<Lane>()) {
                    return scalar::run::<operations::$name>(a, b, out, bytes);
                }
                asm!(
                    ".option push",
                    ".option arch, +v",
                    "2:",
                    $($strip,)+
                    "sub {left}, {left}, {lanes}",
                    "mul {lanes}, {lanes}, {stride}",
                    "add {a}, {a}, {lanes}",
                    "add {b}, {b}, {lanes}",
                    "add {out}, {out}, {lanes}",
                    "bnez {left}, 2b",
                    ".option pop",
                    a = inout(reg) a => _, b = inout(reg) b => _, out = inout(reg) out => _,
                    left = inout(reg) bytes / size_of::<Lane>() => _, lanes = out(reg) _,
                    stride = in(reg) size_of::<Lane>(), bits = const 8 * size_of::<Field>(),
                    $($operands)*
                    out("v0") _, out("v1") _, out("v2") _, out("v3") _,
                    out("v8") _, out("v9") _, out("v10") _, out("v11") _,
                    out("v12") _, out("v13") _, out("v14") _, out("v15") _,
                    out("v16") _, out("v17") _, out("v18") _, out("v19") _,
                    options(nostack),
                )
            }
        }
    };
}

/// The product of complex numbers whose parts are `$part`.
macro_rules! complex_kernel {
    (() $name:ident, $part:ty) => {
        type Field = $part;
        fields_kernel!($name, [
            "vsetvli {lanes}, {left}, e{bits}, m2, ta, ma",
            "vlseg2e{bits}.v v8, ({a})",
            "vlseg2e{bits}.v v12, ({b})",
            "vfmul.vv v16, v8, v12",
            "vfmul.vv v18, v8, v14",
            "vfmul.vv v14, v10, v14",
            "vfmul.vv v12, v10, v12",
            "vfsub.vv v16, v16, v14",
            "vfadd.vv v18, v18, v12",
            "vsseg2e{bits}.v v16, ({out})",
        ],);
    };
}

/// maxloc or minloc. A group of `$registers` holds as many values as two registers hold indices.
///
/// The steps leave the value in `v16`, and in `v2` and `v3` the lanes where `a` and `b` have lost.
macro_rules! located_kernel {
    (() $name:ident, $value:ty, $registers:literal, $mnemonic:literal) => {
        located_kernel!(@with $name, $value, $registers,
            concat!($mnemonic, ".vv v16, v8, v12"),
            "vmsne.vv v2, v8, v16",
            "vmsne.vv v3, v12, v16"
        );
    };
    // A NaN never loses.
    (() $name:ident, $value:ty, $registers:literal, $mnemonic:literal, keep_nan) => {
        located_kernel!(@with $name, $value, $registers,
            "vmfeq.vv v2, v8, v8",
            "vmfeq.vv v3, v12, v12",
            "vmand.mm v0, v2, v3",
            "vfadd.vv v16, v8, v12",
            concat!($mnemonic, ".vv v16, v8, v12, v0.t"),
            "vmfne.vv v1, v8, v16",
            "vmand.mm v2, v2, v1",
            "vmfne.vv v1, v12, v16",
            "vmand.mm v3, v3, v1"
        );
    };
    (@with $name:ident, $value:ty, $registers:literal, $($step:expr),+) => {
        type Field = $value;
        fields_kernel!($name, [
            concat!("vsetvli {lanes}, {left}, e{bits}, m", $registers, ", ta, mu"),
            "vlse{bits}.v v8, ({a}), {stride}",
            "vlse{bits}.v v12, ({b}), {stride}",
            $($step,)+
            "vsse{bits}.v v16, ({out}), {stride}",
            "vsetvli zero, zero, e32, m2, ta, ma",
            "addi {place}, {a}, {index}",
            "vlse32.v v8, ({place}), {stride}",
            "addi {place}, {b}, {index}",
            "vlse32.v v12, ({place}), {stride}",
            "vmin.vv v16, v8, v12",
            "vmmv.m v0, v2",
            "vmerge.vvm v16, v16, v12, v0",
            "vmmv.m v0, v3",
            "vmerge.vvm v16, v16, v8, v0",
            "addi {place}, {out}, {index}",
            "vsse32.v v16, ({place}), {stride}",
        ], place = out(reg) _, index = const std::mem::offset_of!(crate::Located<Field>, index),);
    };
}
