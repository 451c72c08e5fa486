//! Start-up and exit.

use std::ffi::c_int;
use std::ptr::{from_ref, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Release;

use super::{ACTIVE, Call, active};
use crate::control::Stage;
use crate::job::Job;
use crate::statics::Image;

/// The `variant`s of `everyarch_shmem_init`, after that of `shmem_init`.
const RETURNS_FAILURE: u8 = 1;
const FINALIZES_AT_EXIT: u8 = 2;

/// The job, also after `shmem_finalize`. Many programs ask for their PE number then, to print their last words.
static JOINED: OnceLock<&Job> = OnceLock::new();

pub(super) fn joined(call: &Call) -> &'static Job {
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
