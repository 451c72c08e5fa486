//! The loop of the back ends that have stable intrinsics: x86 and AArch64 NEON.
//!
//! It never runs a scalar tail. The last vector overlaps the one before it instead, and is computed before anything is
//! stored, so that it sees the original operands when `out` is `b`.

use super::operations::Operation;
use super::scalar::{self, load, store};

/// Below this many vectors, aligning the stores costs more than it saves.
const ALIGN_FROM_VECTORS: usize = 8;

/// Defines the kernel of an operation from the function that computes one vector.
///
/// `$short` takes the buffers that are shorter than a vector.
macro_rules! intrinsic_kernel {
    (($features:literal, $short:path) $name:ident, $step:path) => {
        #[target_feature(enable = $features)]
        unsafe fn $name(a: *const u8, b: *const u8, out: *mut u8, bytes: usize) {
            use $crate::kernels::{intrinsic_loop, operations};
            use $short as short;
            let step = |x, y| $step(x, y);
            // SAFETY: the caller keeps the contract of `Kernel`, and each arm gets the lengths it asks for.
            unsafe {
                if bytes < intrinsic_loop::width(&step) {
                    short::<operations::$name, _>(a, b, out, bytes, step)
                } else {
                    intrinsic_loop::run::<operations::$name, _>(a, b, out, bytes, step)
                }
            }
        }
    };
}

/// The size of the vectors that `step` takes.
#[inline(always)]
pub(super) fn width<V>(_step: &impl Fn(V, V) -> V) -> usize {
    size_of::<V>()
}

/// For ISAs that cannot load part of a vector.
///
/// # Safety
///
/// As for any kernel.
#[inline(always)]
pub(super) unsafe fn short_by_lanes<O: Operation, V>(
    a: *const u8,
    b: *const u8,
    out: *mut u8,
    bytes: usize,
    _step: impl Fn(V, V) -> V,
) {
    // SAFETY: the caller keeps the contract of `Kernel`.
    unsafe { scalar::run::<O>(a, b, out, bytes) }
}

/// # Safety
///
/// As for any kernel, and `bytes` is at least the size of `V`, which is a power of two.
#[inline(always)]
pub(super) unsafe fn run<O: Operation, V: Copy>(
    a: *const u8,
    b: *const u8,
    out: *mut u8,
    bytes: usize,
    step: impl Fn(V, V) -> V,
) {
    // Macros, because a closure written here would lack the kernel's target features and keep `step` from inlining.
    macro_rules! compute {
        ($at:expr) => {
            step(load(a.wrapping_add($at)), load(b.wrapping_add($at)))
        };
    }
    macro_rules! put {
        ($at:expr, $vector:expr) => {
            store::<V>(out.wrapping_add($at), $vector)
        };
    }

    let width = size_of::<V>();
    let last_at = bytes - width;
    // SAFETY: every offset used is at most `last_at`, so its vector lies within `bytes`.
    unsafe {
        let last = compute!(last_at);
        let mut at = 0;
        if bytes >= ALIGN_FROM_VECTORS * width {
            // Rounded to whole lanes: a buffer that is not aligned to its elements stays unaligned.
            let skew = out.addr().wrapping_neg() & (width - size_of::<O::Lane>());
            if skew != 0 {
                let (first, second) = (compute!(0), compute!(skew));
                put!(0, first);
                put!(skew, second);
                at = skew + width;
            }
            while at + 3 * width < last_at {
                let block = [compute!(at), compute!(at + width), compute!(at + 2 * width), compute!(at + 3 * width)];
                put!(at, block[0]);
                put!(at + width, block[1]);
                put!(at + 2 * width, block[2]);
                put!(at + 3 * width, block[3]);
                at += 4 * width;
            }
        }
        while at < last_at {
            put!(at, compute!(at));
            at += width;
        }
        put!(last_at, last);
    }
}

/// Defines the steps that take more than one intrinsic.
macro_rules! steps {
    ($features:literal: $($name:ident($a:ident, $b:ident: $vector:ty) = $body:expr;)*) => {$(
        #[inline]
        #[target_feature(enable = $features)]
        fn $name($a: $vector, $b: $vector) -> $vector {
            $body
        }
    )*};
}
