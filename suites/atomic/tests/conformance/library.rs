//! The library under test, as a PE sees it: C functions found by name.

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_int, c_long};
use std::ptr::null_mut;
use std::sync::{Mutex, OnceLock};

use everyarch_support::OnceFlag;

use crate::openmpi;

pub(crate) type Function = unsafe extern "C" fn();
/// A team or a context.
pub(crate) type Handle = usize;

/// Calls a [`Function`] with the signature that its arguments and `=> RETURNED` spell out.
///
/// `in ctx` puts an optional context first. The caller answers for the signature, as a C programmer would.
macro_rules! call {
    (in $ctx:expr, $function:expr $(, $argument:expr)* $(=> $returned:ty)?) => {
        match $ctx {
            Some::<$crate::library::Handle>(ctx) => call!($function, ctx $(, $argument)* $(=> $returned)?),
            None => call!($function $(, $argument)* $(=> $returned)?),
        }
    };
    ($function:expr $(, $argument:expr)* $(=> $returned:ty)?) => {{
        let function: $crate::library::Function = $function;
        #[allow(clippy::useless_transmute, reason = "some functions do take and return nothing")]
        // SAFETY: each use spells the prototype that the specification gives, and runs in a PE of its own job.
        unsafe {
            std::mem::transmute::<
                $crate::library::Function,
                unsafe extern "C" fn($(call!(@infer $argument)),*) $(-> $returned)?,
            >(function)($($argument),*)
        }
    }};
    (@infer $argument:expr) => { _ };
}

/// Fails the case. When several PEs fail together, one of them says why.
macro_rules! ensure {
    ($shmem:expr, $($condition_and_message:tt)+) => {
        everyarch_support::assert_once!(in $shmem.flag, $($condition_and_message)+)
    };
}

#[repr(C)]
struct Entry {
    name: *const c_char,
    function: Option<Function>,
}

#[link(name = "shmem_fixtures", kind = "static")]
unsafe extern "C" {
    /// The first of a list that ends with a null entry.
    static fixture_directory: Entry;
}

/// Every `shmem_` function of the bundled library.
fn bundled() -> &'static HashMap<&'static [u8], Function> {
    static FUNCTIONS: OnceLock<HashMap<&[u8], Function>> = OnceLock::new();
    // SAFETY: the entries up to the null one are valid, and their names are string literals.
    let entry = |index| unsafe {
        let entry = (&raw const fixture_directory).add(index).read();
        entry.function.map(|function| (CStr::from_ptr(entry.name).to_bytes(), function))
    };
    FUNCTIONS.get_or_init(|| (0..).map_while(entry).collect())
}

/// A function of the library under test.
pub(crate) fn find(name: &str) -> Option<Function> {
    if openmpi::CHOSEN { openmpi::function(name) } else { bundled().get(name.as_bytes()).copied() }
}

pub(crate) fn function(name: &str) -> Function {
    find(name).unwrap_or_else(|| panic!("the library has no {name}"))
}

/// `SHMEM_TEAM_WORLD` and its kin in the bundled library. Open MPI has no teams.
pub(crate) const WORLD: Handle = 1;
pub(crate) const SHARED: Handle = 2;
pub(crate) const INVALID: Handle = 0;
/// `SHMEM_CMP_EQ` and the rest, the same in both libraries.
pub(crate) const EQ: c_int = 0;
pub(crate) const NE: c_int = 1;
pub(crate) const GT: c_int = 2;
pub(crate) const LE: c_int = 3;
pub(crate) const LT: c_int = 4;
pub(crate) const GE: c_int = 5;
pub(crate) const THREAD_MULTIPLE: c_int = 3;
pub(crate) const SYNC_VALUE: c_long = if openmpi::CHOSEN { -1 } else { 0 };

/// Why the running case, though it found nothing wrong, proves too little to pass.
static SKIPPED: Mutex<Option<&str>> = Mutex::new(None);

/// An initialised library.
#[derive(Clone, Copy)]
pub(crate) struct Shmem {
    pub(crate) me: c_int,
    pub(crate) pes: c_int,
    pub(crate) version: (c_int, c_int),
    /// A context other than the default.
    pub(crate) ctx: Handle,
    pub(crate) flag: &'static OnceFlag,
    /// A function that stands in for the library's own.
    pub(crate) fault: Option<(&'static str, Function)>,
}

impl Shmem {
    pub(crate) fn init() -> Self {
        call!(function("shmem_init"));
        let (mut version, mut ctx) = ((0, 0), 0);
        call!(function("shmem_info_get_version"), &raw mut version.0, &raw mut version.1);
        assert_eq!(call!(function("shmem_ctx_create"), c_long::from(0u8), &raw mut ctx => c_int), 0);
        let own = call!(function("shmem_calloc"), 1usize, 4usize => *mut u32);
        let shared = call!(function("shmem_ptr"), own, 0 => *mut u32);
        Self {
            me: call!(function("shmem_my_pe") => c_int),
            pes: call!(function("shmem_n_pes") => c_int),
            version,
            ctx,
            // SAFETY: the word is zeroed, never freed, and used for nothing else.
            flag: unsafe { OnceFlag::from_ptr(if shared.is_null() { own } else { shared }) },
            fault: None,
        }
    }

    /// The function `shmem_NAME`.
    pub(crate) fn get(&self, name: &str) -> Function {
        match self.fault {
            Some((faulty, function)) if faulty == name => function,
            _ => function(&format!("shmem_{name}")),
        }
    }

    /// No context and then one, each with what it puts before a name.
    pub(crate) fn contexts(&self) -> [(Option<Handle>, &'static str); 2] {
        [(None, ""), (Some(self.ctx), "ctx_")]
    }

    pub(crate) fn next(&self) -> c_int {
        (self.me + 1) % self.pes
    }

    pub(crate) fn previous(&self) -> c_int {
        (self.me + self.pes - 1) % self.pes
    }

    /// Completes everything, on both contexts.
    pub(crate) fn quiet(&self) {
        call!(self.get("quiet"));
        call!(self.get("ctx_quiet"), self.ctx);
    }

    pub(crate) fn barrier(&self) {
        self.quiet();
        call!(self.get("barrier_all"));
    }

    /// A symmetric block, filled with `bytes` on every PE by the time it is returned.
    pub(crate) fn symmetric(&self, bytes: &[u8]) -> Block {
        let block = Block { start: call!(self.get("malloc"), bytes.len() => *mut u8), len: bytes.len() };
        ensure!(self, !block.start.is_null(), "shmem_malloc({}) failed", bytes.len());
        block.write(0, bytes);
        self.barrier();
        block
    }

    /// A `pSync` array that is large enough for either library.
    pub(crate) fn sync_array(&self) -> Block {
        self.symmetric(&SYNC_VALUE.to_ne_bytes().repeat(64))
    }

    pub(crate) fn add(&self, dest: *mut u8, value: c_int, pe: c_int) -> c_int {
        call!(self.get("int_atomic_fetch_add"), dest, value, pe => c_int)
    }

    /// Waits until this PE's `int` is at least `value`.
    pub(crate) fn wait(&self, variable: *mut u8, value: c_int) {
        call!(self.get("int_wait_until"), variable, GE, value);
    }

    /// Has the case reported as skipped, unless it fails. PE 0's word counts.
    pub(crate) fn skip(&self, reason: &'static str) {
        *SKIPPED.lock().unwrap() = Some(reason);
    }

    /// The reason that has been given to [`Self::skip`] since this was last asked.
    pub(crate) fn take_skip(&self) -> Option<&'static str> {
        SKIPPED.lock().unwrap().take()
    }

    /// Fails the case if a check found anything.
    pub(crate) fn expect_none(&self, problems: &Problems) {
        let lines: Vec<_> = problems.0.iter().take(12).map(|(name, what)| format!("shmem_{name}: {what}")).collect();
        ensure!(self, lines.is_empty(), "{} functions are wrong:\n{}", problems.0.len(), lines.join("\n"));
    }
}

/// The first thing that was wrong with each function. Checks collect these, so that a faulty library can be watched.
#[derive(Default)]
pub(crate) struct Problems(Vec<(String, String)>);

impl Problems {
    #[cold]
    pub(crate) fn add(&mut self, name: &str, what: std::fmt::Arguments) {
        if !self.blames(name) {
            self.0.push((name.into(), what.to_string()));
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn blames(&self, name: &str) -> bool {
        self.0.iter().any(|(blamed, _)| blamed == name)
    }
}

/// Symmetric memory. Dropping it is collective.
pub(crate) struct Block {
    pub(crate) start: *mut u8,
    pub(crate) len: usize,
}

impl Block {
    pub(crate) fn at(&self, offset: usize) -> *mut u8 {
        assert!(offset < self.len);
        self.start.wrapping_add(offset)
    }

    pub(crate) fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.len);
        // SAFETY: the range is in the block, and cases keep their PEs apart with barriers.
        unsafe { self.at(offset).copy_from(bytes.as_ptr(), bytes.len()) };
    }

    pub(crate) fn read(&self) -> Vec<u8> {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }.to_vec()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        call!(function("shmem_free"), std::mem::replace(&mut self.start, null_mut()));
    }
}

/// Bytes that differ by PE and by position.
pub(crate) fn noise(pe: c_int, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(pe as u64).fill(&mut bytes);
    bytes
}
