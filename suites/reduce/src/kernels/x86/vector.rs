//! The 128-bit and 256-bit vectors, as maxloc and minloc need them.

use std::arch::asm;
use std::mem::transmute;

use super::intrinsics::*;
use crate::kernels::located_loop::Vector;

impl Vector for __m128i {
    vector_methods! { "sse4.2":
        load(from: *const u8) = {
            let vector;
            // SAFETY: the caller vouches for the bytes.
            unsafe { asm!("movdqu {}, [{}]", out(xmm_reg) vector, in(reg) from, options(pure, readonly, nostack, preserves_flags)) };
            vector
        };
        // SAFETY: both types take any bits.
        repeat(bits: u128) = unsafe { transmute::<u128, Self>(bits) };
        select(mask: Self, yes: Self, no: Self) = _mm_blendv_epi8(no, yes, mask);
        same_64(a: Self, b: Self, mask: Self) = _mm_cmpeq_epi64(_mm_and_si128(_mm_xor_si128(a, b), mask), _mm_setzero_si128());
        spread_even_64(a: Self) = _mm_unpacklo_epi64(a, a);
        min_i32(a: Self, b: Self) = _mm_min_epi32(a, b);
        differs_f32(a: Self, b: Self) = {
            let (a, b) = (_mm_castsi128_ps(a), _mm_castsi128_ps(b));
            _mm_castps_si128(_mm_and_ps(_mm_cmpord_ps(a, a), _mm_cmpneq_ps(a, b)))
        };
        differs_f64(a: Self, b: Self) = {
            let (a, b) = (_mm_castsi128_pd(a), _mm_castsi128_pd(b));
            _mm_castpd_si128(_mm_and_pd(_mm_cmpord_pd(a, a), _mm_cmpneq_pd(a, b)))
        };
    }
}

impl Vector for __m256i {
    vector_methods! { "avx2":
        load(from: *const u8) = {
            let vector;
            // SAFETY: the caller vouches for the bytes.
            unsafe { asm!("vmovdqu {}, [{}]", out(ymm_reg) vector, in(reg) from, options(pure, readonly, nostack, preserves_flags)) };
            vector
        };
        // SAFETY: both types take any bits.
        repeat(bits: u128) = unsafe { transmute::<[u128; 2], Self>([bits; 2]) };
        select(mask: Self, yes: Self, no: Self) = _mm256_blendv_epi8(no, yes, mask);
        same_64(a: Self, b: Self, mask: Self) = {
            _mm256_cmpeq_epi64(_mm256_and_si256(_mm256_xor_si256(a, b), mask), _mm256_setzero_si256())
        };
        spread_even_64(a: Self) = _mm256_unpacklo_epi64(a, a);
        min_i32(a: Self, b: Self) = _mm256_min_epi32(a, b);
        differs_f32(a: Self, b: Self) = {
            let (a, b) = (_mm256_castsi256_ps(a), _mm256_castsi256_ps(b));
            _mm256_castps_si256(_mm256_and_ps(_mm256_cmp_ps::<_CMP_ORD_Q>(a, a), _mm256_cmp_ps::<_CMP_NEQ_UQ>(a, b)))
        };
        differs_f64(a: Self, b: Self) = {
            let (a, b) = (_mm256_castsi256_pd(a), _mm256_castsi256_pd(b));
            _mm256_castpd_si256(_mm256_and_pd(_mm256_cmp_pd::<_CMP_ORD_Q>(a, a), _mm256_cmp_pd::<_CMP_NEQ_UQ>(a, b)))
        };
    }
}
