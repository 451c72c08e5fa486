//! Memory fences. Each is also a compiler barrier.
//!
//! The `cpu_` fences order ordinary memory between CPUs, as Linux's `smp_rmb`, `smp_wmb` and `smp_mb` do. The `io_`
//! fences also order device and write-combining memory, as `rmb`, `wmb` and `mb` do.
//!
//! They order hardware accesses, and are meant for volatile accesses to memory shared with a device or with foreign
//! code. Rust's memory model does not know them: between Rust threads, use [`std::sync::atomic::fence`].

use crate::isa;

/// Orders earlier loads before later loads.
#[inline(always)]
pub fn cpu_load() {
    isa::cpu_load();
}

/// Orders earlier stores before later stores.
#[inline(always)]
pub fn cpu_store() {
    isa::cpu_store();
}

/// Orders all earlier loads and stores before all later ones.
#[inline(always)]
pub fn cpu_full() {
    isa::cpu_full();
}

/// Orders earlier loads before later loads, device memory included.
#[inline(always)]
pub fn io_load() {
    isa::io_load();
}

/// Orders earlier stores before later stores, device memory included: fill a descriptor, fence, ring the doorbell.
#[inline(always)]
pub fn io_store() {
    isa::io_store();
}

/// Orders all earlier loads and stores before all later ones, device memory included.
#[inline(always)]
pub fn io_full() {
    isa::io_full();
}
