//! Wrong implementations, each standing in for one function. The checks that pass the library must catch them.

use std::ffi::{c_int, c_long};
use std::mem::transmute;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

use crate::atomics::{self, Family};
use crate::library::{Function, Handle, Problems, Shmem, WORLD, function};
use crate::{contention, exchanges, overlap, signals, teams, waits};

/// Whether `check` finds a problem that is `expected` in any PE, once `faulty` stands in for `name`.
fn is_noticed(
    shmem: &Shmem,
    (name, faulty): (&'static str, *const ()),
    check: &dyn Fn(&Shmem) -> Problems,
    expected: &dyn Fn(&Problems) -> bool,
) -> bool {
    // SAFETY: it is a function, and is only ever called with the prototype of `name`.
    let fault = Some((name, unsafe { transmute::<*const (), Function>(faulty) }));
    let witnesses = shmem.symmetric(&[0; 4]);
    shmem.add(witnesses.start, expected(&check(&Shmem { fault, ..*shmem })).into(), 0);
    shmem.barrier();
    shmem.add(witnesses.start, 0, 0) > 0
}

fn catches(shmem: &Shmem, name: &'static str, faulty: *const (), check: &dyn Fn(&Shmem) -> Problems) {
    let is_blamed = is_noticed(shmem, (name, faulty), check, &|problems| problems.blames(name));
    ensure!(shmem, is_blamed, "a faulty shmem_{name} went unnoticed");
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
    catches(shmem, "long_atomic_fetch_add", fetch_add as _, &|shmem| {
        contention::check(shmem, 0, &|of| of.name == "long")
    });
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

/// Nothing arranges this race, so it shows that the overlaps which the contention cases wait for are enough.
pub(crate) fn load_and_store(shmem: &Shmem) {
    static PARTS: OnceLock<[Function; 2]> = OnceLock::new();
    extern "C" fn fetch_xor(dest: *mut u32, value: u32, pe: c_int) -> u32 {
        let [fetch, set] = *PARTS.get_or_init(|| ["shmem_uint_atomic_fetch", "shmem_uint_atomic_set"].map(function));
        let old = call!(fetch, dest, pe => u32);
        call!(set, dest, old ^ value, pe);
        old
    }
    // The case has seven types to find this in, and here one stands for them all.
    let check = |shmem: &Shmem| contention::check(shmem, 7 * overlap::ENOUGH, &|of| of.name == "uint");
    // The victim is whichever function another PE was in.
    let is_caught = is_noticed(shmem, ("uint_atomic_fetch_xor", fetch_xor as _), &check, &|found| !found.is_empty());
    match shmem.take_skip() {
        _ if is_caught => {}
        Some(reason) => shmem.skip(reason),
        None => ensure!(shmem, is_caught, "a fetch_xor that is not atomic went unnoticed"),
    }
}

pub(crate) fn team_functions(shmem: &Shmem) {
    type Config = *const c_int;
    extern "C" fn never_backwards(
        parent: Handle,
        start: c_int,
        stride: c_int,
        size: c_int,
        config: Config,
        mask: c_long,
        team: *mut Handle,
    ) -> c_int {
        let (start, stride) = if stride == -1 { (start - (size - 1), 1) } else { (start, stride) };
        call!(function("shmem_team_split_strided"), parent, start, stride, size, config, mask, team => c_int)
    }
    extern "C" fn no_narrow_rows(
        parent: Handle,
        width: c_int,
        x_config: Config,
        x_mask: c_long,
        x: *mut Handle,
        y_config: Config,
        y_mask: c_long,
        y: *mut Handle,
    ) -> c_int {
        let width = if width == 1 { 2 } else { width };
        call!(function("shmem_team_split_2d"), parent, width, x_config, x_mask, x, y_config, y_mask, y => c_int)
    }
    extern "C" fn ignores_the_mask(team: Handle, _: c_long, config: *mut c_int) -> c_int {
        call!(function("shmem_team_get_config"), team, c_long::from(1u8), config => c_int)
    }
    extern "C" fn counts_as_the_world(_: Handle, dest: *const u8, pe: c_int) -> *mut u8 {
        call!(function("shmem_ptr"), dest, pe => *mut u8)
    }
    static LEAKED: Mutex<Vec<Handle>> = Mutex::new(Vec::new());
    extern "C" fn leaks(team: Handle) {
        LEAKED.lock().unwrap().push(team);
    }
    catches(shmem, "team_split_strided", never_backwards as _, &teams::check_splits);
    catches(shmem, "team_split_2d", no_narrow_rows as _, &teams::check_splits);
    catches(shmem, "team_get_config", ignores_the_mask as _, &teams::check_configs);
    catches(shmem, "team_ptr", counts_as_the_world as _, &teams::check_numbering);
    catches(shmem, "team_destroy", leaks as _, &teams::check_limit);
    for team in LEAKED.lock().unwrap().drain(..) {
        call!(shmem.get("team_destroy"), team);
    }
}

pub(crate) fn team_exchanges(shmem: &Shmem) {
    extern "C" fn counts_bytes(team: Handle, dest: *mut u8, source: *const u8, len: usize) -> c_int {
        call!(function("shmem_collectmem"), team, dest, source, len => c_int)
    }
    extern "C" fn in_the_order_of_the_world(team: Handle, dest: *mut u8, source: *const u8, len: usize) -> c_int {
        let is_whole = call!(function("shmem_team_n_pes"), team => c_int) == call!(function("shmem_n_pes") => c_int);
        call!(function("shmem_long_fcollect"), if is_whole { WORLD } else { team }, dest, source, len => c_int)
    }
    extern "C" fn sends_one_block_to_all(team: Handle, dest: *mut u8, source: *const u8, len: usize) -> c_int {
        call!(function("shmem_long_fcollect"), team, dest, source, len => c_int)
    }
    extern "C" fn swaps_strides(
        team: Handle,
        to: *mut u8,
        from: *const u8,
        dst: isize,
        sst: isize,
        len: usize,
    ) -> c_int {
        call!(function("shmem_long_alltoalls"), team, to, from, sst, dst, len => c_int)
    }
    for (name, faulty) in [
        ("long_collect", counts_bytes as *const ()),
        ("long_fcollect", in_the_order_of_the_world as _),
        ("long_alltoall", sends_one_block_to_all as _),
        ("long_alltoalls", swaps_strides as _),
    ] {
        catches(shmem, name, faulty, &|shmem| exchanges::check_teams(shmem, &|tried| tried == name));
    }
}

/// Each of 64 bits is replaced by that of 32, which has the same prototype.
pub(crate) fn set_exchanges(shmem: &Shmem) {
    for name in ["collect64", "fcollect64", "alltoall64", "alltoalls64"] {
        let narrow = shmem.get(&name.replace("64", "32"));
        catches(shmem, name, narrow as _, &|shmem| exchanges::check_sets(shmem, &|tried| tried == name));
    }
}

pub(crate) fn signal_functions(shmem: &Shmem) {
    extern "C" fn always_sets(to: *mut u8, from: *const u8, len: usize, at: *mut u64, value: u64, _: c_int, pe: c_int) {
        call!(function("shmem_putmem_signal"), to, from, len, at, value, signals::SET, pe);
    }
    extern "C" fn needs_data(to: *mut u8, from: *const u8, len: usize, at: *mut u64, value: u64, op: c_int, pe: c_int) {
        if len > 0 {
            call!(function("shmem_putmem_signal_nbi"), to, from, len, at, value, op, pe);
        }
    }
    extern "C" fn fetches_32_bits(signal: *const u64) -> u64 {
        call!(function("shmem_signal_fetch"), signal => u64) & u64::from(u32::MAX)
    }
    extern "C" fn returns_its_operand(signal: *mut u64, cmp: c_int, value: u64) -> u64 {
        call!(function("shmem_uint64_wait_until"), signal, cmp, value);
        value
    }
    catches(shmem, "putmem_signal", always_sets as _, &signals::check_puts);
    catches(shmem, "putmem_signal_nbi", needs_data as _, &signals::check_puts);
    catches(shmem, "signal_fetch", fetches_32_bits as _, &signals::check_reads);
    catches(shmem, "signal_wait_until", returns_its_operand as _, &signals::check_reads);
}
