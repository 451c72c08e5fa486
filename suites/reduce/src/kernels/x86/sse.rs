//! x86 SSE2, and on top of it SSE4.1 and SSE4.2 (Intel SDM, volume 2).
//!
//! `MAXPS` and `MINPS` return their second operand when either is a NaN or both are zeros. Running one in both orders
//! therefore yields both operands in just those cases, and bitwise operations settle them.
//!
//! There is no 64-bit multiply, and building one from `PMULUDQ` takes eight instructions for two lanes.

use crate::kernels::intrinsic_loop::short_by_lanes;
use super::intrinsics::*;
use crate::kernels::{Component, Width};
use crate::Backend;

pub(super) static SSE2: Component = Component {
    backend: Backend::Sse2,
    selector: "device={isa(sse2)}",
    width: Width::Fixed(16),
    rows: kernels! {
        intrinsic_kernel("sse2", short_by_lanes below 16) {
            MaxU8 => _mm_max_epu8;    MinU8 => _mm_min_epu8;
            MaxI16 => _mm_max_epi16;  MinI16 => _mm_min_epi16;
            MaxF32 => max_f32;        MinF32 => min_f32;
            MaxF64 => max_f64;        MinF64 => min_f64;
            Sum8 => _mm_add_epi8;     Prod8 => prod_8;
            Sum16 => _mm_add_epi16;   Prod16 => _mm_mullo_epi16;
            Sum32 => _mm_add_epi32;
            Sum64 => _mm_add_epi64;
            SumF32 => _mm_add_ps;     ProdF32 => _mm_mul_ps;
            SumF64 => _mm_add_pd;     ProdF64 => _mm_mul_pd;
            And => _mm_and_si128;     Or => _mm_or_si128;        Xor => _mm_xor_si128;
            Land8 => land_8;            Lor8 => lor_8;              Lxor8 => lxor_8;
            Land16 => land_16;          Lor16 => lor_16;            Lxor16 => lxor_16;
            Land32 => land_32;          Lor32 => lor_32;            Lxor32 => lxor_32;
            ProdComplexF32 => complex_f32;  ProdComplexF64 => complex_f64;
        }
    },
};

pub(super) static SSE4: Component = Component {
    backend: Backend::Sse4,
    selector: r#"device={isa("sse4.1","sse4.2")}"#,
    width: Width::Fixed(16),
    rows: kernels! {
        intrinsic_kernel("sse4.2", short_by_lanes below 16) {
            MaxI8 => _mm_max_epi8;    MinI8 => _mm_min_epi8;
            MaxU16 => _mm_max_epu16;  MinU16 => _mm_min_epu16;
            MaxI32 => _mm_max_epi32;  MinI32 => _mm_min_epi32;
            MaxU32 => _mm_max_epu32;  MinU32 => _mm_min_epu32;
            MaxI64 => max_i64;        MinI64 => min_i64;
            MaxU64 => max_u64;        MinU64 => min_u64;
            Prod32 => _mm_mullo_epi32;
            Land64 => land_64;          Lor64 => lor_64;            Lxor64 => lxor_64;
        }
        located_kernel("sse4.2", __m128i) {
            MaxLocI16 => _mm_max_epi16;         MinLocI16 => _mm_min_epi16;
            MaxLocI32 => _mm_max_epi32;         MinLocI32 => _mm_min_epi32;
            MaxLocI64 => max_i64;               MinLocI64 => min_i64;
            MaxLocF32 => max_f32;               MinLocF32 => min_f32;
            MaxLocF64 => max_f64;               MinLocF64 => min_f64;
        }
    },
};

steps! { "sse2":
    max_f32(a, b: __m128) = _mm_or_ps(_mm_and_ps(_mm_max_ps(a, b), _mm_max_ps(b, a)), _mm_cmpunord_ps(a, b));
    max_f64(a, b: __m128d) = _mm_or_pd(_mm_and_pd(_mm_max_pd(a, b), _mm_max_pd(b, a)), _mm_cmpunord_pd(a, b));
    min_f32(a, b: __m128) = _mm_or_ps(_mm_min_ps(a, b), _mm_min_ps(b, a));
    min_f64(a, b: __m128d) = _mm_or_pd(_mm_min_pd(a, b), _mm_min_pd(b, a));
    // Even and odd bytes each get a 16-bit multiply.
    prod_8(a, b: __m128i) = {
        let even = _mm_set1_epi16(0xff);
        let odd = _mm_mullo_epi16(_mm_srli_epi16::<8>(a), _mm_andnot_si128(even, b));
        _mm_or_si128(_mm_and_si128(_mm_mullo_epi16(a, b), even), odd)
    };
    // (re, re) * (re, im) + (-im, im) * (im, re)
    complex_f32(a, b: __m128) = {
        let crossed = _mm_mul_ps(_mm_shuffle_ps::<0b11_11_01_01>(a, a), _mm_shuffle_ps::<0b10_11_00_01>(b, b));
        let signed = _mm_xor_ps(crossed, _mm_setr_ps(-0.0, 0.0, -0.0, 0.0));
        _mm_add_ps(_mm_mul_ps(_mm_shuffle_ps::<0b10_10_00_00>(a, a), b), signed)
    };
    complex_f64(a, b: __m128d) = {
        let crossed = _mm_mul_pd(_mm_unpackhi_pd(a, a), _mm_shuffle_pd::<0b01>(b, b));
        _mm_add_pd(_mm_mul_pd(_mm_unpacklo_pd(a, a), b), _mm_xor_pd(crossed, _mm_setr_pd(-0.0, 0.0)))
    };
}

steps! { "sse4.2":
    max_i64(a, b: __m128i) = _mm_blendv_epi8(b, a, _mm_cmpgt_epi64(a, b));
    min_i64(a, b: __m128i) = _mm_blendv_epi8(a, b, _mm_cmpgt_epi64(a, b));
    max_u64(a, b: __m128i) = _mm_blendv_epi8(b, a, above(a, b));
    min_u64(a, b: __m128i) = _mm_blendv_epi8(a, b, above(a, b));
    // Flipping the top bits turns the signed comparison into an unsigned one.
    above(a, b: __m128i) = {
        let top = _mm_set1_epi64x(i64::MIN);
        _mm_cmpgt_epi64(_mm_xor_si128(a, top), _mm_xor_si128(b, top))
    };
}

logical_steps! { "sse2", __m128i, [_mm_and_si128 _mm_or_si128 _mm_xor_si128]:
    land_8 lor_8 lxor_8 by |x| _mm_min_epu8(x, _mm_set1_epi8(1));
    land_16 lor_16 lxor_16 by |x| _mm_andnot_si128(_mm_cmpeq_epi16(x, _mm_setzero_si128()), _mm_set1_epi16(1));
    land_32 lor_32 lxor_32 by |x| _mm_andnot_si128(_mm_cmpeq_epi32(x, _mm_setzero_si128()), _mm_set1_epi32(1));
}

logical_steps! { "sse4.2", __m128i, [_mm_and_si128 _mm_or_si128 _mm_xor_si128]:
    land_64 lor_64 lxor_64 by |x| _mm_andnot_si128(_mm_cmpeq_epi64(x, _mm_setzero_si128()), _mm_set1_epi64x(1));
}
