//! x86 AVX-512 F, BW and DQ (Intel SDM, volume 2).
//!
//! Float max and min run in both orders, as in the SSE back end, which is faster than `VRANGEPS` with a test for NaN.
//! A masked load or store does not fault on the bytes it leaves out.

use std::mem::transmute_copy;

use super::intrinsics::*;
use crate::kernels::{Component, Width};
use crate::Backend;

pub(super) static AVX512: Component = Component {
    backend: Backend::Avx512,
    selector: "device={isa(avx512f,avx512bw,avx512dq)}",
    width: Width::Fixed(64),
    rows: kernels! { intrinsic_kernel("avx512f,avx512bw,avx512dq", self::short_by_mask):
        MaxI8 => _mm512_max_epi8;    MinI8 => _mm512_min_epi8;
        MaxU8 => _mm512_max_epu8;    MinU8 => _mm512_min_epu8;
        MaxI16 => _mm512_max_epi16;  MinI16 => _mm512_min_epi16;
        MaxU16 => _mm512_max_epu16;  MinU16 => _mm512_min_epu16;
        MaxI32 => _mm512_max_epi32;  MinI32 => _mm512_min_epi32;
        MaxU32 => _mm512_max_epu32;  MinU32 => _mm512_min_epu32;
        MaxI64 => _mm512_max_epi64;  MinI64 => _mm512_min_epi64;
        MaxU64 => _mm512_max_epu64;  MinU64 => _mm512_min_epu64;
        MaxF32 => max_f32;           MinF32 => min_f32;
        MaxF64 => max_f64;           MinF64 => min_f64;
        Sum8 => _mm512_add_epi8;     Prod8 => prod_8;
        Sum16 => _mm512_add_epi16;   Prod16 => _mm512_mullo_epi16;
        Sum32 => _mm512_add_epi32;   Prod32 => _mm512_mullo_epi32;
        Sum64 => _mm512_add_epi64;   Prod64 => _mm512_mullo_epi64;
        SumF32 => _mm512_add_ps;     ProdF32 => _mm512_mul_ps;
        SumF64 => _mm512_add_pd;     ProdF64 => _mm512_mul_pd;
        And => _mm512_and_si512;     Or => _mm512_or_si512;         Xor => _mm512_xor_si512;
    },
};

/// The truth table, for `VPTERNLOGD`, of `if selector { x & y } else { x | y }`.
const AND_IF_SELECTED_ELSE_OR: i32 = {
    let (x, y, selector) = (0xf0, 0xcc, 0xaa);
    (selector & x & y) | (!selector & (x | y))
};

steps! { "avx512f,avx512bw,avx512dq":
    // Merging signs by `and` prefers `+0.0`. Merging the other bits by `or` keeps a NaN.
    max_f32(a, b: __m512) = {
        let (x, y) = (_mm512_castps_si512(_mm512_max_ps(a, b)), _mm512_castps_si512(_mm512_max_ps(b, a)));
        _mm512_castsi512_ps(_mm512_ternarylogic_epi32::<AND_IF_SELECTED_ELSE_OR>(x, y, _mm512_set1_epi32(i32::MIN)))
    };
    max_f64(a, b: __m512d) = {
        let (x, y) = (_mm512_castpd_si512(_mm512_max_pd(a, b)), _mm512_castpd_si512(_mm512_max_pd(b, a)));
        _mm512_castsi512_pd(_mm512_ternarylogic_epi64::<AND_IF_SELECTED_ELSE_OR>(x, y, _mm512_set1_epi64(i64::MIN)))
    };
    min_f32(a, b: __m512) = _mm512_or_ps(_mm512_min_ps(a, b), _mm512_min_ps(b, a));
    min_f64(a, b: __m512d) = _mm512_or_pd(_mm512_min_pd(a, b), _mm512_min_pd(b, a));
    prod_8(a, b: __m512i) = {
        let even = _mm512_set1_epi16(0xff);
        let odd = _mm512_mullo_epi16(_mm512_srli_epi16::<8>(a), _mm512_andnot_si512(even, b));
        _mm512_or_si512(_mm512_and_si512(_mm512_mullo_epi16(a, b), even), odd)
    };
}

/// # Safety
///
/// As for any kernel of this back end; `bytes` is below 64, and `V` is a 512-bit vector type.
#[inline(always)]
#[expect(clippy::extra_unused_type_parameters, reason = "the loop calls every `short` function alike")]
unsafe fn short_by_mask<O, V>(a: *const u8, b: *const u8, out: *mut u8, bytes: usize, step: impl Fn(V, V) -> V) {
    let mask = (1 << bytes) - 1;
    // SAFETY: the mask covers just the caller's bytes, and all 512-bit vector types take any bits.
    unsafe {
        let x = transmute_copy(&_mm512_maskz_loadu_epi8(mask, a.cast()));
        let y = transmute_copy(&_mm512_maskz_loadu_epi8(mask, b.cast()));
        _mm512_mask_storeu_epi8(out.cast(), mask, transmute_copy(&step(x, y)));
    }
}
