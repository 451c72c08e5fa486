//! Queries, contexts, teams, and the conventions of the C interface.

use std::ffi::{CStr, c_int, c_long, c_short, c_uint};

use crate::library::{Handle, INVALID, SHARED, Shmem, THREAD_MULTIPLE, WORLD, function};
use crate::openmpi;

unsafe extern "C" {
    fn fixture_generics() -> c_int;
    fn fixture_overloads() -> c_int;
    static mut fixture_profiled_calls: c_uint;
    fn pshmem_short_g(source: *const u8, pe: c_int) -> c_short;
}

pub(crate) fn queries(shmem: &Shmem) {
    let seen = shmem.symmetric(&[0; 4]);
    shmem.add(seen.start, 1 << (4 * shmem.me), 0);
    shmem.barrier();
    ensure!(shmem, shmem.pes == 2 && shmem.add(seen.start, 0, 0) == 0x11, "the PEs are not numbered 0 and 1");
    ensure!(shmem, call!(function("_my_pe") => c_int) == shmem.me && call!(function("_num_pes") => c_int) == 2);
    let accessible = [-1, 0, 1, 2].map(|pe: c_int| call!(shmem.get("pe_accessible"), pe => c_int));
    ensure!(shmem, accessible == [0, 1, 1, 0], "PEs -1 to 2 are accessible as {accessible:?}");

    let (mut name, mut level) = ([0xff_u8; 1024], -1);
    call!(shmem.get("info_get_name"), name.as_mut_ptr());
    call!(shmem.get("query_thread"), &raw mut level);
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
    ensure!(shmem, !name.is_empty() && shmem.version >= (1, 4) && (0..=THREAD_MULTIPLE).contains(&level));
    if !openmpi::CHOSEN {
        ensure!(shmem, name.starts_with("everyarch ") && shmem.version == (1, 5) && level == THREAD_MULTIPLE);
        static CONSTANT: c_int = 7;
        ensure!(shmem, call!(shmem.get("int_atomic_fetch"), &raw const CONSTANT, 0 => c_int) == 7, "a constant");
    }
}

pub(crate) fn contexts(shmem: &Shmem) {
    let (counter, mut contexts) = (shmem.symmetric(&[0; 4]), vec![shmem.ctx]);
    for options in [0, 1, 2, 4, 5] {
        let mut ctx: Handle = 0;
        ensure!(shmem, call!(shmem.get("ctx_create"), c_long::from(options as u8), &raw mut ctx => c_int) == 0);
        ensure!(shmem, !contexts.contains(&ctx), "two contexts have one handle");
        call!(shmem.get("ctx_int_atomic_inc"), ctx, counter.start, shmem.next());
        contexts.push(ctx);
    }
    // Destroying a context completes what was begun on it.
    contexts[1..].iter().for_each(|&ctx| call!(shmem.get("ctx_destroy"), ctx));
    ensure!(shmem, shmem.add(counter.start, 0, shmem.next()) == 5);
}

pub(crate) fn teams(shmem: &Shmem) {
    const DEFAULT_CONTEXT: Handle = 1;
    let no_options = c_long::from(0u8);
    let team_of = |ctx: Handle| {
        let mut team = Handle::MAX;
        (call!(shmem.get("ctx_get_team"), ctx, &raw mut team => c_int) == 0, team)
    };
    for team in [WORLD, SHARED, INVALID] {
        let (valid, mut ctx) = (team != INVALID, Handle::MAX);
        let answers = ["team_my_pe", "team_n_pes"].map(|name| call!(shmem.get(name), team => c_int));
        ensure!(shmem, answers == if valid { [shmem.me, shmem.pes] } else { [-1, -1] });
        let translated = [-1, 1, 2].map(|pe: c_int| call!(shmem.get("team_translate_pe"), WORLD, pe, team => c_int));
        ensure!(shmem, translated == [-1, if valid { 1 } else { -1 }, -1]);
        ensure!(shmem, (call!(shmem.get("team_create_ctx"), team, no_options, &raw mut ctx => c_int) == 0) == valid);
        ensure!(shmem, (ctx != INVALID) == valid && team_of(ctx) == (valid, team));
        ["ctx_fence", "ctx_quiet", "ctx_destroy"].iter().for_each(|name| call!(shmem.get(name), ctx));
        ensure!(shmem, !valid || call!(shmem.get("team_sync"), team => c_int) == 0);
    }
    ensure!(shmem, team_of(DEFAULT_CONTEXT) == (true, WORLD) && team_of(shmem.ctx) == (true, WORLD));
}

pub(crate) fn generics(shmem: &Shmem) {
    // SAFETY: the library is initialised, with two PEs.
    let line = unsafe { fixture_generics() };
    ensure!(shmem, line == 0, "line {line} of generics.c failed in C");
}

pub(crate) fn overloads(shmem: &Shmem) {
    // SAFETY: as above.
    let line = unsafe { fixture_overloads() };
    ensure!(shmem, line == 0, "line {line} of generics.c failed in C++");
}

/// The profiler sees each call of its names, and none that the library makes for itself.
pub(crate) fn profiler(shmem: &Shmem) {
    // SAFETY: only this thread calls the library.
    let calls = || unsafe { fixture_profiled_calls };
    let (block, before) = (shmem.symmetric(&9i16.to_ne_bytes()), calls());
    call!(shmem.get("barrier_all"));
    ensure!(shmem, call!(shmem.get("short_g"), block.start, shmem.next() => c_short) == 9);
    // SAFETY: the block is symmetric and holds a short.
    ensure!(shmem, unsafe { pshmem_short_g(block.start, shmem.next()) } == 9);
    drop(block);
    ensure!(shmem, calls() - before == 2, "the profiler saw {} calls", calls() - before);
}
