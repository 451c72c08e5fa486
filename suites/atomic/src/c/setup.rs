//! Start-up, exit, queries and contexts.

use std::ffi::c_int;
use std::ptr::{from_ref, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::{ACTIVE, Call, Handle, active};
use crate::control::Stage;
use crate::job::Job;
use crate::statics::Image;

/// The `variant`s of `everyarch_shmem_init`, after that of `shmem_init`.
const RETURNS_FAILURE: u8 = 1;
const FINALIZES_AT_EXIT: u8 = 2;

/// `SHMEM_CTX_SERIALIZED`, `SHMEM_CTX_PRIVATE` and `SHMEM_CTX_NOSTORE`.
const CONTEXT_OPTIONS: libc::c_long = 7;

/// The job, also after `shmem_finalize`. Many programs ask for their PE number then, to print their last words.
static JOINED: OnceLock<&Job> = OnceLock::new();

fn joined(call: &Call) -> &'static Job {
    JOINED.get().copied().unwrap_or_else(|| call.job())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_init(call: &Call) -> c_int {
    extern "C" fn forget_job() {
        ACTIVE.store(null_mut(), Release);
    }
    /// This PE's memory outlives it, so it need not wait for the others. That could hang a PE that exits in error.
    extern "C" fn leave() {
        if let Some(job) = active() {
            job.control.set_stage(job.rank, Stage::Leaving);
        }
    }

    if active().is_some() {
        return 0;
    }
    // SAFETY: the library documents that no other thread may write to a global variable during this call.
    match unsafe { Job::join(Image::of_executable()) } {
        Ok(job) => ACTIVE.store(from_ref(*JOINED.get_or_init(|| job)).cast_mut(), Release),
        Err(error) if call.variant == RETURNS_FAILURE => {
            call.report(&error);
            return 1;
        }
        Err(error) => call.fault(&error),
    }
    // SAFETY: the handlers are sound at any time. A forked child is no PE, and has its own variables when this runs.
    unsafe {
        libc::pthread_atfork(None, None, Some(forget_job));
        if call.variant == FINALIZES_AT_EXIT {
            libc::atexit(leave);
        }
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_finalize(call: &Call) {
    if let Some(job) = active() {
        call.must(job.finalize());
        ACTIVE.store(null_mut(), Release);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_global_exit(status: c_int) -> ! {
    if let Some(job) = active() {
        job.request_exit(status as u8);
    }
    // SAFETY: the program asked to exit.
    unsafe { libc::exit(status) }
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_my_pe(team: Handle, call: &Call) -> c_int {
    team.as_team().map_or(-1, |_| joined(call).rank as c_int)
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_n_pes(team: Handle, call: &Call) -> c_int {
    team.as_team().map_or(-1, |_| joined(call).pes as c_int)
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_translate_pe(from: Handle, pe: c_int, to: Handle, call: &Call) -> c_int {
    if to.as_team().is_some() && (0..everyarch_shmem_n_pes(from, call)).contains(&pe) { pe } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_ctx_create(
    team: Handle,
    options: libc::c_long,
    ctx: *mut Handle,
    call: &Call,
) -> c_int {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    call.job();
    call.refuse_null(ctx, "ctx");
    let valid = team.as_team().is_some() && options & !CONTEXT_OPTIONS == 0;
    // Serial 0 is the default context's.
    let serial = MADE.fetch_add(1, Relaxed) % (usize::MAX >> 2) + 1;
    // SAFETY: the program passes a place for the handle.
    unsafe { ctx.write(Handle::new(if valid { serial << 2 | team.0.addr() } else { 0 })) };
    c_int::from(!valid)
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_ctx_destroy(ctx: Handle, call: &Call) {
    if ctx.as_team().is_some() {
        call.fault(&"the default context cannot be destroyed");
    }
    super::collective::everyarch_shmem_quiet();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_ctx_get_team(ctx: Handle, team: *mut Handle, call: &Call) -> c_int {
    call.refuse_null(team, "team");
    // SAFETY: the program passes a place for the handle.
    unsafe { team.write(Handle::new(ctx.0.addr() & Handle::TEAM_BITS)) };
    c_int::from(!ctx.has_team())
}
