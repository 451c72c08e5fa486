//! What the generated C layer calls. `runtime.h` declares it, and `build/table.rs` maps each OpenSHMEM name onto it.
//!
//! The safety contract of every function here is the OpenSHMEM specification's. What can be checked is, and a fault
//! stops the job with the name of the call.

mod atomics;
mod collective;
mod memory;
mod ordering;
mod rma;
mod setup;
mod signal;
mod team;
mod wait;

use std::ffi::{CStr, c_int};
use std::fmt::Display;
use std::io::Write;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Acquire;

use self::team::Handle;
use crate::job::{Job, Span};
use crate::{Error, sys};

/// The job, from `shmem_init` to `shmem_finalize`.
static ACTIVE: AtomicPtr<Job> = AtomicPtr::new(null_mut());

/// The OpenSHMEM function that was called, and its element type as the target's C compiler has it.
#[repr(C)]
struct Call {
    size: u8,
    align: u8,
    kind: Kind,
    /// What a function that serves several should do.
    variant: u8,
    name: [u8; 48],
}

#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(dead_code, reason = "C makes the values")]
enum Kind {
    Unsigned,
    Signed,
    Float,
    Complex,
    LongDouble,
}

#[inline]
fn active() -> Option<&'static Job> {
    // SAFETY: the pointer is null, or to a job that is never freed.
    unsafe { ACTIVE.load(Acquire).as_ref() }
}

/// A PE number as an index. A negative one becomes too large for any job.
#[inline]
fn index(pe: c_int) -> usize {
    pe as usize
}

impl Call {
    #[inline]
    fn job(&self) -> &'static Job {
        active().unwrap_or_else(|| self.fault(&"it was called before shmem_init or after shmem_finalize"))
    }

    /// The job, and its number for what `ctx` calls `pe`.
    #[inline]
    fn target(&self, ctx: Handle, pe: c_int) -> (&'static Job, usize) {
        (self.job(), if ctx.is_on_every_pe() { index(pe) } else { ctx.translate(pe, self) })
    }

    /// `len` elements of the call's type.
    #[inline]
    fn span(&self, first: *const u8, len: usize) -> Span {
        let bytes = len.saturating_mul(self.size.into());
        Span { address: first.expose_provenance(), bytes, align: self.align.into() }
    }

    #[inline]
    fn must<T>(&self, result: Result<T, Error>) -> T {
        result.unwrap_or_else(|error| self.fault(&error))
    }

    /// For the arguments that are not symmetric, where little else can be checked.
    #[inline]
    fn refuse_null<T>(&self, pointer: *const T, parameter: &str) {
        if pointer.is_null() {
            self.fault(&format_args!("{parameter} is a null pointer"));
        }
    }

    fn report(&self, problem: &dyn Display) {
        let name = CStr::from_bytes_until_nul(&self.name).unwrap_or_default().to_string_lossy();
        let place = active().map_or(String::new(), |job| format!(" on PE {}", job.rank));
        // In one piece, so that the lines of several PEs do not mix.
        let _ = std::io::stderr().write_all(format!("{name}{place}: {problem}\n").as_bytes());
    }

    /// Stops the job with status 1.
    #[cold]
    #[inline(never)]
    fn fault(&self, problem: &dyn Display) -> ! {
        self.report(problem);
        if let Some(job) = active() {
            job.request_exit(1);
        }
        sys::flush_and_exit(1)
    }
}
