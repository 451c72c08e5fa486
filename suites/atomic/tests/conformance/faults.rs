//! A wrong call stops its PE with status 1 and a message that names it. `endings` shows the rest of the job follow.

use std::ffi::{c_int, c_long};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::null;

use crate::library::{EQ, WORLD, function};
use crate::{openmpi, programs};

const HEAP_BYTES: usize = 1 << 16;

/// The function, what its message must hold, and the wrong call. That is given the function and the start of the heap.
type Fault = (&'static str, &'static str, fn(crate::library::Function, *mut u8));

static CONSTANT: c_int = 1;

const FAULTS: &[Fault] = &[
    ("shmem_int_atomic_add", "is not symmetric", |f, _| call!(f, &mut 0, 1, 0)),
    ("shmem_int_p", "is not symmetric", |f, _| call!(f, &raw const CONSTANT, 1, 0)),
    ("shmem_int_test", "is not symmetric", |f, _| call!(f, &mut 0, EQ, 0)),
    ("shmem_putmem", "is not symmetric", |f, heap| call!(f, heap.wrapping_add(1), heap, HEAP_BYTES, 0)),
    ("shmem_int_get", "is not symmetric", |f, heap| call!(f, heap, heap, usize::MAX / 4 + 2, 0)),
    ("shmem_int_iput", "is not symmetric", |f, heap| call!(f, heap, heap, HEAP_BYTES / 4, 1usize, 2usize, 0)),
    ("shmem_int64_atomic_inc", "is misaligned", |f, heap| call!(f, heap.wrapping_add(2), 0)),
    ("shmem_short_g", "is misaligned", |f, heap| call!(f, heap.wrapping_add(1), 0)),
    ("shmem_uint_atomic_fetch", "PE 1 is out of range", |f, heap| call!(f, heap, 1)),
    ("shmem_getmem", "PE -1 is out of range", |f, heap| call!(f, heap, heap, 1usize, -1)),
    ("shmem_broadcastmem", "PE 3 is out of range", |f, heap| call!(f, WORLD, heap, heap, 1usize, 3)),
    ("shmem_barrier", "PE 2 is out of range", |f, heap| call!(f, 0, 1, 2, heap)),
    ("shmem_barrier", "PE 3 is out of range", |f, heap| call!(f, 1, 1, 2, heap)),
    ("shmem_barrier", "is not valid", |f, heap| call!(f, -1, 0, 1, heap)),
    ("shmem_barrier", "is not valid", |f, heap| call!(f, 0, 31, 1, heap)),
    ("shmem_barrier", "is not valid", |f, heap| call!(f, 0, 0, 0, heap)),
    ("shmem_putmem", "the local buffer is a null pointer", |f, heap| call!(f, heap, null::<u8>(), 1usize, 0)),
    ("shmem_getmem", "is not symmetric", |f, heap| call!(f, heap, heap.wrapping_add(HEAP_BYTES), 1usize, 0)),
    ("shmem_getmem", "is not symmetric", |f, heap| call!(f, heap, &raw const CONSTANT, 1usize << 30, 0)),
    ("shmem_ctx_int_atomic_inc", "context is not valid", |f, heap| call!(f, null::<u8>(), heap, 0)),
    ("shmem_int_wait_until", "6 is not a SHMEM_CMP_", |f, heap| call!(f, heap, 6, 0)),
    ("shmem_int_sum_reduce", "overlap", |f, heap| call!(f, WORLD, heap, heap.wrapping_add(4), 2usize)),
    ("shmem_fcollectmem", "overlaps", |f, heap| call!(f, WORLD, heap, heap.wrapping_add(1), 2usize)),
    ("shmem_collectmem", "is not symmetric", |f, heap| call!(f, WORLD, &mut 0, heap, 1usize)),
    ("shmem_int_alltoall", "is not symmetric", |f, heap| call!(f, WORLD, heap, heap, usize::MAX / 4 + 2)),
    ("shmem_alltoallsmem", "at least 1", |f, heap| call!(f, WORLD, heap, heap, 1isize, 0isize, 1usize)),
    ("shmem_team_sync", "team is not valid", |f, _| call!(f, WORLD + 2)),
    ("shmem_team_destroy", "predefined", |f, _| call!(f, WORLD)),
    ("shmem_ctx_destroy", "the default context", |f, _| call!(f, WORLD)),
    ("shmem_putmem_signal", "2 is not a SHMEM_SIGNAL_", |f, heap| call!(f, heap, heap, 0usize, heap, 1u64, 2, 0)),
    ("shmem_put8_signal", "overlap", |f, heap| call!(f, heap.wrapping_add(7), heap, 1usize, heap, 1u64, 0, 0)),
    ("shmem_signal_fetch", "is not symmetric", |f, _| call!(f, &0u64)),
    ("shmem_free", "not an allocated block", |f, heap| call!(f, heap.wrapping_add(64))),
    ("shmem_clear_lock", "the lock is not set", |f, heap| call!(f, heap.cast::<c_long>())),
    ("shmem_sync_all", "before shmem_init or after shmem_finalize", |f, _| {
        call!(function("shmem_finalize"));
        assert_eq!(call!(function("shmem_n_pes") => c_int), 1);
        call!(f);
    }),
];

pub(crate) fn wait_for(child: libc::pid_t) -> ExitStatus {
    let mut status = 0;
    // SAFETY: the status is writable.
    assert_eq!(unsafe { libc::waitpid(child, &mut status, 0) }, child);
    ExitStatus::from_raw(status)
}

/// Each fault gets a job of one PE in a forked process, which under an emulator is much cheaper than a new one.
pub(crate) fn program() {
    let [init, calloc] = ["shmem_init", "shmem_calloc"].map(function);
    for (name, _, provoke) in FAULTS {
        // SAFETY: this process has one thread.
        let child = unsafe { libc::fork() };
        if child == 0 {
            call!(init);
            provoke(function(name), call!(calloc, 1usize, 128usize => *mut u8));
            std::process::exit(0);
        }
        eprintln!("{}", wait_for(child));
    }
}

#[test]
fn each_wrong_call_is_named_and_fatal() {
    if openmpi::skips() {
        return;
    }
    let output = programs::command("faults all").env("SHMEM_SYMMETRIC_SIZE", "64k").output().unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    let mut lines = text.lines();
    for (name, problem, _) in FAULTS {
        let (message, status) = (lines.next().unwrap_or_default(), lines.next());
        assert_eq!(message.split([' ', ':']).next(), Some(*name), "{text}");
        assert!(message.contains(problem), "{name} did not say `{problem}`:\n{text}");
        assert_eq!(status, Some("exit status: 1"), "{name}:\n{text}");
    }
}
