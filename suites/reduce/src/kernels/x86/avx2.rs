//! x86 AVX2 (Intel SDM, volume 2). Float min works as in the SSE back end.

use crate::kernels::intrinsic_loop::short_by_lanes;
use super::intrinsics::*;
use crate::kernels::{Component, Width};
use crate::Backend;

pub(super) static AVX2: Component = Component {
    backend: Backend::Avx2,
    selector: "device={isa(avx,avx2)}",
    width: Width::Fixed(32),
    rows: kernels! {
        intrinsic_kernel("avx2", short_by_lanes below 32) {
            MaxI8 => _mm256_max_epi8;    MinI8 => _mm256_min_epi8;
            MaxU8 => _mm256_max_epu8;    MinU8 => _mm256_min_epu8;
            MaxI16 => _mm256_max_epi16;  MinI16 => _mm256_min_epi16;
            MaxU16 => _mm256_max_epu16;  MinU16 => _mm256_min_epu16;
            MaxI32 => _mm256_max_epi32;  MinI32 => _mm256_min_epi32;
            MaxU32 => _mm256_max_epu32;  MinU32 => _mm256_min_epu32;
            MaxI64 => max_i64;           MinI64 => min_i64;
            MaxU64 => max_u64;           MinU64 => min_u64;
            MinF32 => min_f32;           MinF64 => min_f64;
            Sum8 => _mm256_add_epi8;     Prod8 => prod_8;
            Sum16 => _mm256_add_epi16;   Prod16 => _mm256_mullo_epi16;
            Sum32 => _mm256_add_epi32;   Prod32 => _mm256_mullo_epi32;
            Sum64 => _mm256_add_epi64;   Prod64 => prod_64;
            SumF32 => _mm256_add_ps;     ProdF32 => _mm256_mul_ps;
            SumF64 => _mm256_add_pd;     ProdF64 => _mm256_mul_pd;
            And => _mm256_and_si256;     Or => _mm256_or_si256;         Xor => _mm256_xor_si256;
            Land8 => land_8;            Lor8 => lor_8;              Lxor8 => lxor_8;
            Land16 => land_16;          Lor16 => lor_16;            Lxor16 => lxor_16;
            Land32 => land_32;          Lor32 => lor_32;            Lxor32 => lxor_32;
            Land64 => land_64;          Lor64 => lor_64;            Lxor64 => lxor_64;
            ProdComplexF32 => complex_f32;  ProdComplexF64 => complex_f64;
        }
        float_max_kernel() {
            MaxF32 => max_f32;  MaxF64 => max_f64;
        }
        located_kernel("avx2", __m256i) {
            MaxLocI16 => _mm256_max_epi16;      MinLocI16 => _mm256_min_epi16;
            MaxLocI32 => _mm256_max_epi32;      MinLocI32 => _mm256_min_epi32;
            MaxLocI64 => max_i64;               MinLocI64 => min_i64;
            MaxLocF32 => max_f32;               MinLocF32 => min_f32;
            MaxLocF64 => max_f64;               MinLocF64 => min_f64;
        }
    },
};

steps! { "avx2":
    max_i64(a, b: __m256i) = select_64(_mm256_cmpgt_epi64(a, b), a, b);
    min_i64(a, b: __m256i) = select_64(_mm256_cmpgt_epi64(a, b), b, a);
    max_u64(a, b: __m256i) = select_64(above(a, b), a, b);
    min_u64(a, b: __m256i) = select_64(above(a, b), b, a);
    above(a, b: __m256i) = {
        let top = _mm256_set1_epi64x(i64::MIN);
        _mm256_cmpgt_epi64(_mm256_xor_si256(a, top), _mm256_xor_si256(b, top))
    };
    // `VMAXPS` is wrong only if `a` is `+0.0` or a NaN. This mends both with one instruction fewer on the float units.
    max_f32(a, b: __m256) = {
        let keep = _mm256_or_ps(a, _mm256_castsi256_ps(_mm256_set1_epi32(i32::MAX)));
        _mm256_or_ps(_mm256_and_ps(_mm256_max_ps(a, b), keep), _mm256_cmp_ps::<_CMP_UNORD_Q>(a, a))
    };
    max_f64(a, b: __m256d) = {
        let keep = _mm256_or_pd(a, _mm256_castsi256_pd(_mm256_set1_epi64x(i64::MAX)));
        _mm256_or_pd(_mm256_and_pd(_mm256_max_pd(a, b), keep), _mm256_cmp_pd::<_CMP_UNORD_Q>(a, a))
    };
    min_f32(a, b: __m256) = _mm256_or_ps(_mm256_min_ps(a, b), _mm256_min_ps(b, a));
    min_f64(a, b: __m256d) = _mm256_or_pd(_mm256_min_pd(a, b), _mm256_min_pd(b, a));
    prod_8(a, b: __m256i) = {
        let even = _mm256_set1_epi16(0xff);
        let odd = _mm256_mullo_epi16(_mm256_srli_epi16::<8>(a), _mm256_andnot_si256(even, b));
        _mm256_or_si256(_mm256_and_si256(_mm256_mullo_epi16(a, b), even), odd)
    };
    // From 32-bit halves. The product of the two high halves falls off the top.
    prod_64(a, b: __m256i) = {
        let (a_high, b_high) = (_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
        let cross = _mm256_add_epi64(_mm256_mul_epu32(a_high, b), _mm256_mul_epu32(a, b_high));
        _mm256_add_epi64(_mm256_mul_epu32(a, b), _mm256_slli_epi64::<32>(cross))
    };
    complex_f32(a, b: __m256) = {
        let crossed = _mm256_mul_ps(_mm256_movehdup_ps(a), _mm256_permute_ps::<0b10_11_00_01>(b));
        _mm256_addsub_ps(_mm256_mul_ps(_mm256_moveldup_ps(a), b), crossed)
    };
    complex_f64(a, b: __m256d) = {
        let crossed = _mm256_mul_pd(_mm256_unpackhi_pd(a, a), _mm256_permute_pd::<0b0101>(b));
        _mm256_addsub_pd(_mm256_mul_pd(_mm256_movedup_pd(a), b), crossed)
    };
}

logical_steps! { "avx2", __m256i, [_mm256_and_si256 _mm256_or_si256 _mm256_xor_si256]:
    land_8 lor_8 lxor_8 by |x| _mm256_min_epu8(x, _mm256_set1_epi8(1));
    land_16 lor_16 lxor_16 by |x| _mm256_min_epu16(x, _mm256_set1_epi16(1));
    land_32 lor_32 lxor_32 by |x| _mm256_min_epu32(x, _mm256_set1_epi32(1));
    land_64 lor_64 lxor_64 by |x| _mm256_andnot_si256(_mm256_cmpeq_epi64(x, _mm256_setzero_si256()), _mm256_set1_epi64x(1));
}

/// `VBLENDVPD` is quicker than the blend of bytes.
#[inline]
#[target_feature(enable = "avx2")]
fn select_64(mask: __m256i, yes: __m256i, no: __m256i) -> __m256i {
    _mm256_castpd_si256(_mm256_blendv_pd(_mm256_castsi256_pd(no), _mm256_castsi256_pd(yes), _mm256_castsi256_pd(mask)))
}
