//! x86 AVX-512 F, BW and DQ (Intel SDM, volume 2).
//!
//! Float max and min run in both orders, as in the SSE back end, which is faster than `VRANGEPS` with a test for NaN.
//! A masked load or store does not fault on the bytes it leaves out.

use std::mem::transmute_copy;

use super::intrinsics::*;
use crate::kernels::operations::Operation;
use crate::kernels::{Component, Width, intrinsic_loop};
use crate::Backend;

pub(super) static AVX512: Component = Component {
    backend: Backend::Avx512,
    selector: "device={isa(avx512f,avx512bw,avx512dq)}",
    width: Width::Fixed(64),
    rows: kernels! {
        intrinsic_kernel("avx512f,avx512bw,avx512dq", short below 257) {
            MaxI8 => _mm512_max_epi8;    MinI8 => _mm512_min_epi8;
            MaxU8 => _mm512_max_epu8;    MinU8 => _mm512_min_epu8;
            MaxI16 => _mm512_max_epi16;  MinI16 => _mm512_min_epi16;
            MaxU16 => _mm512_max_epu16;  MinU16 => _mm512_min_epu16;
            MaxI32 => _mm512_max_epi32;  MinI32 => _mm512_min_epi32;
            MaxU32 => _mm512_max_epu32;  MinU32 => _mm512_min_epu32;
            MaxI64 => _mm512_max_epi64;  MinI64 => _mm512_min_epi64;
            MaxU64 => _mm512_max_epu64;  MinU64 => _mm512_min_epu64;
            Sum8 => _mm512_add_epi8;     Prod8 => prod_8;
            Sum16 => _mm512_add_epi16;   Prod16 => _mm512_mullo_epi16;
            Sum32 => _mm512_add_epi32;   Prod32 => _mm512_mullo_epi32;
            Sum64 => _mm512_add_epi64;
            SumF32 => _mm512_add_ps;     ProdF32 => _mm512_mul_ps;
            SumF64 => _mm512_add_pd;     ProdF64 => _mm512_mul_pd;
            And => _mm512_and_si512;     Or => _mm512_or_si512;         Xor => _mm512_xor_si512;
            Land8 => land_8;            Lor8 => lor_8;              Lxor8 => lxor_8;
            Land16 => land_16;          Lor16 => lor_16;            Lxor16 => lxor_16;
            Land32 => land_32;          Lor32 => lor_32;            Lxor32 => lxor_32;
            Land64 => land_64;          Lor64 => lor_64;            Lxor64 => lxor_64;
        }
        // On Intel's CPUs these steps take longer than the loads, so at 256 bytes four vectors beat eight halves.
        intrinsic_kernel("avx512f,avx512bw,avx512dq", short below 256) {
            MaxF32 => max_f32;           MinF32 => min_f32;
            MaxF64 => max_f64;           MinF64 => min_f64;
            Prod64 => _mm512_mullo_epi64;
            ProdComplexF32 => complex_f32;  ProdComplexF64 => complex_f64;
        }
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
    // Each product lands in the low byte of a word, and one masked shuffle lifts those of the odd bytes into place.
    prod_8(a, b: __m512i) = {
        let odd = _mm512_maddubs_epi16(_mm512_andnot_si512(_mm512_set1_epi16(0xff), a), b);
        let low_bytes_twice = _mm512_set4_epi32(0x0e0e_0c0c, 0x0a0a_0808, 0x0606_0404, 0x0202_0000);
        let mut products = _mm512_mullo_epi16(a, b);
        // The compiler would split the intrinsic into a shift and a blend, which takes longer.
        // SAFETY: this function has AVX-512 BW, and the instruction touches only its operands.
        unsafe {
            std::arch::asm!(
                "vpshufb {} {{{}}}, {}, {}",
                inout(zmm_reg) products, in(kreg) 0xaaaa_aaaa_aaaa_aaaa_u64,
                in(zmm_reg) odd, in(zmm_reg) low_bytes_twice,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        products
    };
    complex_f32(a, b: __m512) = {
        let straight = _mm512_mul_ps(_mm512_moveldup_ps(a), b);
        let crossed = _mm512_mul_ps(_mm512_movehdup_ps(a), _mm512_permute_ps::<0b10_11_00_01>(b));
        _mm512_mask_sub_ps(_mm512_add_ps(straight, crossed), 0x5555, straight, crossed)
    };
    complex_f64(a, b: __m512d) = {
        let straight = _mm512_mul_pd(_mm512_movedup_pd(a), b);
        let crossed = _mm512_mul_pd(_mm512_unpackhi_pd(a, a), _mm512_permute_pd::<0b0101_0101>(b));
        _mm512_mask_sub_pd(_mm512_add_pd(straight, crossed), 0x55, straight, crossed)
    };
}

logical_steps! { "avx512f,avx512bw,avx512dq", __m512i, [_mm512_and_si512 _mm512_or_si512 _mm512_xor_si512]:
    land_8 lor_8 lxor_8 by |x| _mm512_min_epu8(x, _mm512_set1_epi8(1));
    land_16 lor_16 lxor_16 by |x| _mm512_min_epu16(x, _mm512_set1_epi16(1));
    land_32 lor_32 lxor_32 by |x| _mm512_min_epu32(x, _mm512_set1_epi32(1));
    land_64 lor_64 lxor_64 by |x| _mm512_min_epu64(x, _mm512_set1_epi64(1));
}

/// Short buffers go through memory 256 bits at a time. They are bound by latency, and on Zen 5 a load that waits for a
/// recent store gets it two cycles sooner at that width.
///
/// # Safety
///
/// As for any kernel of this back end, and `V` is a 512-bit vector type.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq")]
unsafe fn short<O: Operation, V>(a: *const u8, b: *const u8, out: *mut u8, bytes: usize, step: impl Fn(V, V) -> V) {
    let step = |x: __m512i, y: __m512i| -> __m512i {
        // SAFETY: all 512-bit vector types have one size and take any bits.
        unsafe { transmute_copy(&step(transmute_copy(&x), transmute_copy(&y))) }
    };
    if bytes >= size_of::<__m256i>() {
        let half_step = |x, y| _mm512_castsi512_si256(step(_mm512_zextsi256_si512(x), _mm512_zextsi256_si512(y)));
        // SAFETY: the caller keeps the contract of `Kernel`, and there is a whole half vector.
        unsafe { intrinsic_loop::run::<O, _>(a, b, out, bytes, half_step) }
    } else {
        let mask = (1 << bytes) - 1;
        // SAFETY: the mask covers just the caller's bytes.
        unsafe {
            let result = step(_mm512_maskz_loadu_epi8(mask, a.cast()), _mm512_maskz_loadu_epi8(mask, b.cast()));
            _mm512_mask_storeu_epi8(out.cast(), mask, result);
        }
    }
}
