//! x86 AVX-512 F, BW and DQ (Intel SDM, volume 2).
//!
//! `VRANGEPS` orders `-0.0` below `+0.0` but drops a quiet NaN, so it runs only on the lanes that hold none.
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

/// The immediates of `VRANGEPS`: bits 1:0 choose min or max, and `01` in bits 3:2 keeps the chosen operand's sign.
const RANGE_MIN: i32 = 0b01_00;
const RANGE_MAX: i32 = 0b01_01;

steps! { "avx512f,avx512bw,avx512dq":
    max_f32(a, b: __m512) =
        _mm512_mask_range_ps::<RANGE_MAX>(_mm512_set1_ps(f32::NAN), _mm512_cmpord_ps_mask(a, b), a, b);
    min_f32(a, b: __m512) =
        _mm512_mask_range_ps::<RANGE_MIN>(_mm512_set1_ps(f32::NAN), _mm512_cmpord_ps_mask(a, b), a, b);
    max_f64(a, b: __m512d) =
        _mm512_mask_range_pd::<RANGE_MAX>(_mm512_set1_pd(f64::NAN), _mm512_cmpord_pd_mask(a, b), a, b);
    min_f64(a, b: __m512d) =
        _mm512_mask_range_pd::<RANGE_MIN>(_mm512_set1_pd(f64::NAN), _mm512_cmpord_pd_mask(a, b), a, b);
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
