//! The loop of the fixed-width back ends that have no stable intrinsics: VSX, s390x, LoongArch and 32-bit NEON.

use super::operations::Operation;
use super::scalar;

/// Calls `vector` with the offset of each whole vector of `width` bytes, then finishes lane by lane.
///
/// # Safety
///
/// As for any kernel, and `width` is a multiple of the lane's size.
#[inline(always)]
pub(super) unsafe fn run<O: Operation>(
    a: *const u8,
    b: *const u8,
    out: *mut u8,
    bytes: usize,
    width: usize,
    vector: impl Fn(usize),
) {
    let mut at = 0;
    while bytes - at >= 4 * width {
        vector(at);
        vector(at + width);
        vector(at + 2 * width);
        vector(at + 3 * width);
        at += 4 * width;
    }
    while bytes - at >= width {
        vector(at);
        at += width;
    }
    if at < bytes {
        // SAFETY: this is the rest of the caller's buffers, and it starts on a lane.
        unsafe { scalar::run::<O>(a.add(at), b.add(at), out.add(at), bytes - at) }
    }
}
