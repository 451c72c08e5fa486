//! Finds missing barriers: hands loads old values where the ISA allows it, and lets the test's assertions decide.
//!
//! Nothing is instrumented until the program starts a thread or maps shared memory. QEMU translates everything again
//! at that point by itself. From then on threads take turns ([`baton`]), and each tells the [`model`] of its accesses
//! ([`thread`]) and of its system calls ([`calls`]).

mod baton;
mod calls;
mod code;
mod host;
mod model;
mod pace;
mod pages;
mod rota;
mod sites;
mod thread;

use std::any::Any;
use std::cell::UnsafeCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, OnceLock};

use self::baton::Baton;
use self::host::SharedLock;
use self::model::{Memory, Time};
use self::pages::Pages;
use self::sites::Files;
use crate::entry::Checker;
use crate::isa::OrderRules;
use crate::linux::Call;
use crate::maps::Maps;
use crate::options::Options;
use crate::os;
use crate::qemu::Block;

/// What the processes of a run share, in the state file. All zeros is the state at the start.
#[repr(C)]
struct World {
    serials: AtomicU32,
    baton: Baton,
    files: SharedLock<Files>,
    /// Only the thread that has the turn may touch it.
    memory: UnsafeCell<Memory>,
}

// SAFETY: the baton guards `memory`, and the rest is safe to share.
unsafe impl Sync for World {}

impl World {
    fn next_serial(&self) -> u32 {
        self.serials.fetch_add(1, Relaxed) + 1
    }
}

/// What a new thread has from the one that started it.
#[derive(Clone, Copy)]
struct Birth {
    serial: u32,
    /// It is ordered after everything up to this time.
    since: Time,
    /// The word that the kernel clears at its end.
    cleared: Option<u64>,
}

/// What the threads of a process share.
struct Process {
    rules: &'static OrderRules,
    seed: u64,
    rate: u64,
    world: &'static World,
    /// Only the thread that has the turn may touch it. It is set when the process joins the run.
    pages: UnsafeCell<Option<Pages>>,
    books: Mutex<Books>,
    born: Condvar,
}

// SAFETY: the baton guards `pages`, and the rest is safe to share.
unsafe impl Sync for Process {}

#[derive(Default)]
struct Books {
    /// By thread id, until the thread has taken it.
    births: BTreeMap<u32, Birth>,
    /// How many threads are waiting on each futex.
    sleepers: BTreeMap<u64, u32>,
    /// The mappings as they were when code was last found outside them.
    code: Maps,
}

static PROCESS: OnceLock<Process> = OnceLock::new();

fn process() -> &'static Process {
    PROCESS.get().expect("the checker was made")
}

pub(crate) fn checker(rules: &'static OrderRules, options: &Options) -> Result<&'static dyn Checker, String> {
    let path: &PathBuf = options.state.as_ref().ok_or("memory-order needs `state=FILE`")?;
    // SAFETY: all zeros is a world, and the file is the plugin's own.
    let world = unsafe { host::share::<World>(path) }.map_err(|error| format!("{}: {error}", path.display()))?;
    // The program that ran in this process before an `exec` may have left threads in the rota.
    baton::Runner::new(&world.baton, 0).retire_process();
    let (seed, rate, pages) = (options.seed, options.rate, UnsafeCell::new(None));
    Ok(PROCESS.get_or_init(|| Process {
        rules,
        seed,
        rate,
        world,
        pages,
        books: Mutex::default(),
        born: Condvar::new(),
    }))
}

impl Checker for Process {
    fn translate(&self, block: &Block) {
        if thread::has_joined() {
            code::instrument(block);
        }
    }

    fn thread_starts(&self) {
        calls::thread_starts();
    }

    fn thread_ends(&self) {
        calls::thread_ends();
    }

    fn before_call(&self, call: &Call) {
        calls::before(call);
    }

    fn after_call(&self, call: &Call, result: Option<u64>) {
        calls::after(call, result);
    }

    fn process_ends(&self) {
        calls::process_ends();
    }

    fn lock_for_fork(&self) -> Box<dyn Any> {
        Box::new(os::lock(&process().books))
    }
}

/// A value that is too large for the stack.
///
/// # Safety
///
/// All zeros is a `T`.
#[cfg(test)]
unsafe fn zeroed<T>() -> Box<T> {
    // SAFETY: the block has the layout of a `T`, and the caller vouches for its contents.
    unsafe { Box::from_raw(std::alloc::alloc_zeroed(std::alloc::Layout::new::<T>()).cast()) }
}
