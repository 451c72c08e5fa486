//! Float max for AVX2, in three instructions a vector where the exact step takes five.
//!
//! `VMAXPS a, b` is wrong only if `a` is a NaN, or if it gives `-0.0`. The loop takes its word, and keeps watch for both.
//! At the first sign of either, the exact kernel goes over that stretch again and does the rest. A max that is taken twice
//! with the same `a` is the same.

use super::intrinsics::*;
use crate::kernels::Kernel;
use crate::kernels::scalar::{load, store};

const VECTOR: usize = size_of::<__m256>();
const ROUND: usize = 8 * VECTOR;
/// How many bytes go between two looks at the watch.
const STRETCH: usize = 8 * ROUND;
/// Below this, the looks cost more than they save.
const FROM_BYTES: usize = 4 * ROUND;

/// Defines the kernel of a float max from its exact step.
macro_rules! float_max_kernel {
    (() $name:ident, $step:path) => {
        #[target_feature(enable = "avx2")]
        unsafe fn $name(a: *const u8, b: *const u8, out: *mut u8, bytes: usize) {
            const IS_DOUBLE: bool = size_of::<<operations::$name as operations::Operation>::Lane>() == 8;
            use $crate::kernels::operations;
            intrinsic_kernel!(("avx2", short_by_lanes below 32) $name, $step);
            // SAFETY: the caller keeps the contract of `Kernel`, and `$name` is now the exact kernel.
            unsafe { super::avx2_max::run::<IS_DOUBLE>(a, b, out, bytes, $name) }
        }
    };
}

/// # Safety
///
/// As for any kernel of this back end. `exact` is the kernel of max for the same lanes.
#[inline(always)]
pub(super) unsafe fn run<const IS_DOUBLE: bool>(a: *const u8, b: *const u8, out: *mut u8, bytes: usize, exact: Kernel) {
    // SAFETY: both get the caller's buffers.
    unsafe { if bytes < FROM_BYTES { exact(a, b, out, bytes) } else { long::<IS_DOUBLE>(a, b, out, bytes, exact) } }
}

#[inline(never)]
#[target_feature(enable = "avx2")]
unsafe fn long<const IS_DOUBLE: bool>(a: *const u8, b: *const u8, out: *mut u8, bytes: usize, exact: Kernel) {
    // The stores are aligned, as far as whole lanes allow.
    let mut at = out.addr().wrapping_neg() & (VECTOR - if IS_DOUBLE { 8 } else { 4 });
    // SAFETY: each call gets a part of the caller's buffers that starts and ends on a lane.
    unsafe {
        if at > 0 {
            exact(a, b, out, at);
        }
        while bytes - at >= ROUND {
            let length = STRETCH.min((bytes - at) / ROUND * ROUND);
            let (a, b, out) = (a.add(at), b.add(at), out.add(at));
            at += length;
            if !stretch::<IS_DOUBLE>(a, b, out, length) {
                exact(a, out, out, length);
                break;
            }
        }
        if at < bytes {
            exact(a.add(at), b.add(at), out.add(at), bytes - at);
        }
    }
}

/// Stores what the instruction gives, and says whether that is known to be right. `bytes` is a multiple of [`ROUND`].
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn stretch<const IS_DOUBLE: bool>(a: *const u8, b: *const u8, out: *mut u8, bytes: usize) -> bool {
    // As signed integers, the top 32 bits of `-0.0` are the least of all.
    let (mut nans, mut least) = (_mm256_setzero_ps(), _mm256_setzero_si256());
    for round in (0..bytes).step_by(ROUND) {
        for at in [0, 2, 4, 6].map(|vector| round + vector * VECTOR) {
            // SAFETY: both vectors lie within the caller's bytes.
            unsafe {
                let (first, second) = (load(a.add(at)), load(a.add(at + VECTOR)));
                let results = (max::<IS_DOUBLE>(first, load(b.add(at))), max::<IS_DOUBLE>(second, load(b.add(at + VECTOR))));
                store(out.add(at), results.0);
                store(out.add(at + VECTOR), results.1);
                nans = _mm256_or_ps(nans, either_nan::<IS_DOUBLE>(first, second));
                least = _mm256_min_epi32(least, _mm256_min_epi32(_mm256_castps_si256(results.0), _mm256_castps_si256(results.1)));
            }
        }
    }
    let doubts = _mm256_or_ps(nans, _mm256_castsi256_ps(_mm256_cmpeq_epi32(least, _mm256_set1_epi32(i32::MIN))));
    0 == if IS_DOUBLE { _mm256_movemask_pd(_mm256_castps_pd(doubts)) } else { _mm256_movemask_ps(doubts) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn max<const IS_DOUBLE: bool>(a: __m256, b: __m256) -> __m256 {
    if IS_DOUBLE { _mm256_castpd_ps(_mm256_max_pd(_mm256_castps_pd(a), _mm256_castps_pd(b))) } else { _mm256_max_ps(a, b) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn either_nan<const IS_DOUBLE: bool>(a: __m256, b: __m256) -> __m256 {
    match IS_DOUBLE {
        true => _mm256_castpd_ps(_mm256_cmp_pd::<_CMP_UNORD_Q>(_mm256_castps_pd(a), _mm256_castps_pd(b))),
        false => _mm256_cmp_ps::<_CMP_UNORD_Q>(a, b),
    }
}
