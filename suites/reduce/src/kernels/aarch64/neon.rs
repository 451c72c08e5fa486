//! AArch64 Advanced SIMD (Arm ARM, C7.2).
//!
//! `FMAX` and `FMIN` already propagate NaN and order the zeros. There is no 64-bit multiply.

use std::arch::aarch64::*;

use crate::kernels::intrinsic_loop::short_by_lanes;
use crate::kernels::{Component, Width};
use crate::Backend;

pub(super) static NEON: Component = Component {
    backend: Backend::Neon,
    selector: "device={isa(neon)}",
    width: Width::Fixed(16),
    rows: kernels! { intrinsic_kernel("neon", short_by_lanes below 16):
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
    },
};

steps! { "neon":
    max_i64(a, b: int64x2_t) = vbslq_s64(vcgtq_s64(a, b), a, b);
    min_i64(a, b: int64x2_t) = vbslq_s64(vcgtq_s64(a, b), b, a);
    max_u64(a, b: uint64x2_t) = vbslq_u64(vcgtq_u64(a, b), a, b);
    min_u64(a, b: uint64x2_t) = vbslq_u64(vcgtq_u64(a, b), b, a);
}
