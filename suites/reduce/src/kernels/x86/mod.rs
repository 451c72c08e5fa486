//! The back ends of x86, 32-bit and 64-bit alike.

#[cfg(target_arch = "x86")]
use std::arch::x86 as intrinsics;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as intrinsics;

#[macro_use]
mod avx2_max;

mod avx2;
mod avx512;
mod sse;
mod vector;

pub(super) static COMPONENTS: &[&super::Component] = &[&sse::SSE2, &sse::SSE4, &avx2::AVX2, &avx512::AVX512];
