//! AArch64 Advanced SIMD (Arm ARM, C7.2).
//!
//! `FMAX` and `FMIN` already propagate NaN and order the zeros. There is no 64-bit multiply.

use std::arch::aarch64::*;
use std::arch::asm;

use crate::kernels::intrinsic_loop::short_by_lanes;
use crate::kernels::located_loop::Vector;
use crate::kernels::{Component, Width};
use crate::Backend;

pub(super) static NEON: Component = Component {
    backend: Backend::Neon,
    selector: "device={isa(neon)}",
    width: Width::Fixed(16),
    rows: kernels! {
        intrinsic_kernel("neon", short_by_lanes below 16) {
            MaxI8 => vmaxq_s8;    MinI8 => vminq_s8;
            MaxU8 => vmaxq_u8;    MinU8 => vminq_u8;
            MaxI16 => vmaxq_s16;  MinI16 => vminq_s16;
            MaxU16 => vmaxq_u16;  MinU16 => vminq_u16;
            MaxI32 => vmaxq_s32;  MinI32 => vminq_s32;
            MaxU32 => vmaxq_u32;  MinU32 => vminq_u32;
            MaxI64 => max_i64;    MinI64 => min_i64;
            MaxU64 => max_u64;    MinU64 => min_u64;
            MaxF32 => vmaxq_f32;  MinF32 => vminq_f32;
            MaxF64 => vmaxq_f64;  MinF64 => vminq_f64;
            Sum8 => vaddq_u8;     Prod8 => vmulq_u8;
            Sum16 => vaddq_u16;   Prod16 => vmulq_u16;
            Sum32 => vaddq_u32;   Prod32 => vmulq_u32;
            Sum64 => vaddq_u64;
            SumF32 => vaddq_f32;  ProdF32 => vmulq_f32;
            SumF64 => vaddq_f64;  ProdF64 => vmulq_f64;
            And => vandq_u8;      Or => vorrq_u8;        Xor => veorq_u8;
            Land8 => land_8;            Lor8 => lor_8;              Lxor8 => lxor_8;
            Land16 => land_16;          Lor16 => lor_16;            Lxor16 => lxor_16;
            Land32 => land_32;          Lor32 => lor_32;            Lxor32 => lxor_32;
            Land64 => land_64;          Lor64 => lor_64;            Lxor64 => lxor_64;
            ProdComplexF32 => complex_f32;  ProdComplexF64 => complex_f64;
        }
        located_kernel("neon", uint8x16_t) {
            MaxLocI16 => vmaxq_s16;             MinLocI16 => vminq_s16;
            MaxLocI32 => vmaxq_s32;             MinLocI32 => vminq_s32;
            MaxLocI64 => max_i64;               MinLocI64 => min_i64;
            MaxLocF32 => vmaxq_f32;             MinLocF32 => vminq_f32;
            MaxLocF64 => vmaxq_f64;             MinLocF64 => vminq_f64;
        }
    },
};

steps! { "neon":
    max_i64(a, b: int64x2_t) = vbslq_s64(vcgtq_s64(a, b), a, b);
    min_i64(a, b: int64x2_t) = vbslq_s64(vcgtq_s64(a, b), b, a);
    max_u64(a, b: uint64x2_t) = vbslq_u64(vcgtq_u64(a, b), a, b);
    min_u64(a, b: uint64x2_t) = vbslq_u64(vcgtq_u64(a, b), b, a);
    // (re, re) * (re, im) + (-im, im) * (im, re). `FCMLA` would fuse.
    complex_f32(a, b: float32x4_t) = {
        let imaginary = vtrn2q_f32(vnegq_f32(a), a);
        vaddq_f32(vmulq_f32(vtrn1q_f32(a, a), b), vmulq_f32(imaginary, vrev64q_f32(b)))
    };
    complex_f64(a, b: float64x2_t) = {
        let imaginary = vtrn2q_f64(vnegq_f64(a), a);
        vaddq_f64(vmulq_f64(vtrn1q_f64(a, a), b), vmulq_f64(imaginary, vextq_f64::<1>(b, b)))
    };
}

logical_steps! { "neon", uint8x16_t, [vandq_u8 vorrq_u8 veorq_u8]:
    land_8 lor_8 lxor_8 by |x| vminq_u8(x, vdupq_n_u8(1));
}

logical_steps! { "neon", uint16x8_t, [vandq_u16 vorrq_u16 veorq_u16]:
    land_16 lor_16 lxor_16 by |x| vminq_u16(x, vdupq_n_u16(1));
}

logical_steps! { "neon", uint32x4_t, [vandq_u32 vorrq_u32 veorq_u32]:
    land_32 lor_32 lxor_32 by |x| vminq_u32(x, vdupq_n_u32(1));
}

logical_steps! { "neon", uint64x2_t, [vandq_u64 vorrq_u64 veorq_u64]:
    land_64 lor_64 lxor_64 by |x| vshrq_n_u64::<63>(vtstq_u64(x, x));
}

impl Vector for uint8x16_t {
    vector_methods! { "neon":
        load(from: *const u8) = {
            let vector;
            // SAFETY: the caller vouches for the bytes.
            unsafe { asm!("ldr {:q}, [{}]", out(vreg) vector, in(reg) from, options(pure, readonly, nostack, preserves_flags)) };
            vector
        };
        repeat(bits: u128) = vreinterpretq_u8_p128(bits);
        select(mask: Self, yes: Self, no: Self) = vbslq_u8(mask, yes, no);
        same_64(a: Self, b: Self, mask: Self) = {
            vreinterpretq_u8_u64(vceqzq_u64(vreinterpretq_u64_u8(vandq_u8(veorq_u8(a, b), mask))))
        };
        spread_even_64(a: Self) = vreinterpretq_u8_u64(vdupq_laneq_u64::<0>(vreinterpretq_u64_u8(a)));
        min_i32(a: Self, b: Self) = vreinterpretq_u8_s32(vminq_s32(vreinterpretq_s32_u8(a), vreinterpretq_s32_u8(b)));
        differs_f32(a: Self, b: Self) = {
            let (a, b) = (vreinterpretq_f32_u8(a), vreinterpretq_f32_u8(b));
            vreinterpretq_u8_u32(vbicq_u32(vceqq_f32(a, a), vceqq_f32(a, b)))
        };
        differs_f64(a: Self, b: Self) = {
            let (a, b) = (vreinterpretq_f64_u8(a), vreinterpretq_f64_u8(b));
            vreinterpretq_u8_u64(vbicq_u64(vceqq_f64(a, a), vceqq_f64(a, b)))
        };
    }
}
