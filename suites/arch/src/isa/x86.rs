//! x86-64 and i686, both of which have SSE2.
//!
//! Intel SDM volume 3: ordinary loads stay in order with loads, and stores with stores, so those CPU fences are
//! empty; write-combining memory and streaming accesses need `lfence` and `sfence` ("Memory Ordering"). The
//! instruction cache is coherent, and a thread sees its own changes after a jump ("Handling Self- and Cross-Modifying
//! Code"). Only an invariant TSC runs at a constant rate ("Time-Stamp Counter").

use std::arch::asm;
#[cfg(target_arch = "x86")]
use std::arch::x86 as intrinsics;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as intrinsics;
use std::io;
use std::ops::Range;

#[cfg(test)]
pub(super) use super::cpuid::feature_words;
use super::cpuid::{self, Register, Source};
use crate::timer::Counter;
use crate::{Cpu, Feature};

struct Hardware;

impl Source for Hardware {
    fn cpuid(&self, leaf: u32, subleaf: u32) -> [u32; 4] {
        let result = intrinsics::__cpuid_count(leaf, subleaf);
        [result.eax, result.ebx, result.ecx, result.edx]
    }

    unsafe fn xcr0(&self) -> u64 {
        // SAFETY: the caller saw OSXSAVE, which means that XGETBV is enabled.
        unsafe { intrinsics::_xgetbv(0) }
    }
}

pub(crate) fn detect() -> Cpu {
    cpuid::features(&Hardware)
}

pub(crate) fn vector_bytes() -> Option<usize> {
    let widths = [(Feature::Avx512f, 64), (Feature::Avx, 32), (Feature::Sse, 16)];
    widths.into_iter().find_map(|(feature, bytes)| Cpu::current().has(feature).then_some(bytes))
}

pub(crate) fn cache_line_size() -> Option<usize> {
    let quadwords = cpuid::read(&Hardware, 1, 0, Register::Ebx) >> 8 & 0xff;
    Some(quadwords as usize * 8)
}

pub(crate) fn counter() -> Option<Counter> {
    let invariant = cpuid::read(&Hardware, 0x8000_0007, 0, Register::Edx) >> 8 & 1 == 1;
    let mut mode = libc::PR_TSC_ENABLE;
    // SAFETY: PR_GET_TSC writes one int. If the call is refused, `mode` keeps the kernel's default.
    unsafe { libc::prctl(libc::PR_GET_TSC, &raw mut mode) };
    (invariant && mode == libc::PR_TSC_ENABLE).then_some(Counter { name: "rdtsc", frequency: None })
}

#[inline]
pub(crate) unsafe fn read_counter() -> u64 {
    // Without the fence the counter may be read before an earlier load, and seem to run backwards between threads.
    io_load();
    // SAFETY: `counter` found that RDTSC does not fault.
    unsafe { intrinsics::_rdtsc() }
}

fences! {
    cpu_load: "",
    cpu_store: "",
    io_load: "lfence",
    io_store: "sfence",
    io_full: "mfence",
}

/// A locked instruction orders ordinary memory as `mfence` does, without waiting for streaming stores.
#[inline(always)]
pub(crate) fn cpu_full() {
    // SAFETY: the top of the stack is writable, and an OR with zero leaves it as it is.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("lock or dword ptr [rsp], 0");
        #[cfg(target_arch = "x86")]
        asm!("lock or dword ptr [esp], 0");
    }
}

#[inline(always)]
pub(crate) unsafe fn flush_icache(_: Range<usize>) -> io::Result<()> {
    cpu_store();
    Ok(())
}
