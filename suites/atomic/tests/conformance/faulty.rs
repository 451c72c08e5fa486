//! Wrong implementations, each standing in for one function. The checks that pass the library must catch them.

use std::ffi::{c_int, c_long};
use std::mem::transmute;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::atomics::{self, Family};
use crate::library::{Function, Problems, Shmem, function};
use crate::{contention, waits};

fn catches(shmem: &Shmem, name: &'static str, faulty: *const (), check: &dyn Fn(&Shmem) -> Problems) {
    // SAFETY: it is a function, and is only ever called with the prototype of `name`.
    let fault = Some((name, unsafe { transmute::<*const (), Function>(faulty) }));
    ensure!(shmem, check(&Shmem { fault, ..*shmem }).blames(name), "a faulty shmem_{name} went unnoticed");
}

fn check_values(shmem: &Shmem, type_name: &str) -> Problems {
    atomics::check(shmem, &atomics::functions(shmem, Family::Blocking, &|of| of.name == type_name))
}

/// A read and a write, with the other PE's read between them. That happens once, so it loses the least it can.
pub(crate) fn not_atomic(shmem: &Shmem) {
    extern "C" fn fetch_add(dest: *mut c_long, value: c_long, pe: c_int) -> c_long {
        static RACED: AtomicBool = AtomicBool::new(false);
        if RACED.swap(true, Ordering::Relaxed) {
            return call!(function("shmem_long_atomic_fetch_add"), dest, value, pe => c_long);
        }
        let barrier = function("shmem_barrier_all");
        call!(barrier);
        let old = call!(function("shmem_long_atomic_fetch"), dest, pe => c_long);
        call!(barrier);
        call!(function("shmem_long_atomic_set"), dest, old.wrapping_add(value), pe);
        call!(barrier);
        old
    }
    catches(shmem, "long_atomic_fetch_add", fetch_add as _, &|shmem| contention::check(shmem, &|of| of.name == "long"));
}

/// It fetches all 64 bits, but its carry stops at bit 31.
pub(crate) fn cut_to_32_bits(shmem: &Shmem) {
    extern "C" fn fetch_inc(dest: *mut u32, pe: c_int) -> u64 {
        let old = call!(function("shmem_uint64_atomic_fetch"), dest, pe => u64);
        let low_half = dest.wrapping_add(cfg!(target_endian = "big").into());
        call!(function("shmem_uint32_atomic_inc"), low_half, pe);
        old
    }
    catches(shmem, "uint64_atomic_fetch_inc", fetch_inc as _, &|shmem| check_values(shmem, "uint64"));
}

pub(crate) fn signed_comparison(shmem: &Shmem) {
    extern "C" fn test(variable: *mut u32, cmp: c_int, value: u32) -> c_int {
        call!(function("shmem_int32_test"), variable, cmp, value as i32 => c_int)
    }
    catches(shmem, "uint32_test", test as _, &|shmem| waits::check_comparisons(shmem, &["uint32"]));
}

pub(crate) fn fetches_new_value(shmem: &Shmem) {
    extern "C" fn fetch_or(dest: *mut u32, value: u32, pe: c_int) -> u32 {
        call!(function("shmem_uint_atomic_fetch_or"), dest, value, pe => u32) | value
    }
    catches(shmem, "uint_atomic_fetch_or", fetch_or as _, &|shmem| check_values(shmem, "uint"));
}
