//! Memory events: being told when the process maps and unmaps memory.
//!
//! ```
//! use std::sync::atomic::{AtomicUsize, Ordering};
//! use everyarch_hook::events::{self, Event, Hooks, Kinds, Method};
//!
//! static GONE: AtomicUsize = AtomicUsize::new(0);
//!
//! # let Ok(_hooks) = (unsafe { Hooks::install(Method::Inline) }) else { return Ok(()) }; drop(_hooks);
//! let _hooks = unsafe { Hooks::install(Method::Inline)? };
//! let count = |event: Event| {
//!     if let Event::Unmapped(range) = event {
//!         GONE.fetch_add(range.len(), Ordering::Relaxed);
//!     }
//! };
//! let _subscription = unsafe { events::subscribe(Kinds::UNMAPPED, 0, count) };
//!
//! drop(std::hint::black_box(vec![0u8; 64 << 20]));
//! assert!(GONE.load(Ordering::Relaxed) >= 64 << 20);
//! # Ok::<(), everyarch_hook::Error>(())
//! ```

mod dispatch;
mod event;
mod handlers;
mod ranges;
mod self_test;

use std::mem::{take, transmute};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

pub use event::{Call, Event, Kinds};
pub use handlers::{Subscription, subscribe};
pub use self_test::{Coverage, self_test};

use crate::sys::protect::lock;
use crate::{Error, GotHook, InlineHook, Original, find_function};

/// How libc's functions are hooked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// By [`InlineHook`], which also sees the calls that libc makes itself, such as those of `free`.
    Inline,
    /// By [`GotHook`], which works on more architectures but sees only calls from outside libc.
    Got,
}

/// The hooks from which events come. A process has one set at a time, and dropping it removes them.
///
/// A hook that cannot be removed goes on working, and the next [`install`](Self::install) tries again to remove it.
/// A drop says so on standard error. [`remove`](Self::remove) returns the error instead.
#[derive(Debug)]
#[must_use = "dropping the hooks removes them"]
pub struct Hooks {
    method: Method,
    /// In the order of their installing.
    hooks: Vec<Hook>,
}

#[derive(Debug)]
enum Hook {
    Inline(InlineHook),
    Got(GotHook),
}

static INSTALLED: AtomicBool = AtomicBool::new(false);
/// What an earlier set could not remove. All sets share their `Original`s, so no new one may go in beside these: a
/// GOT hook would take a patched function for the original, and the replacement would call itself for ever.
static LEFT_IN: Mutex<Vec<Hook>> = Mutex::new(Vec::new());

impl Hooks {
    /// Hooks `mmap`, `munmap`, `mremap`, `madvise`, `shmat`, `shmdt`, `brk` and `sbrk`: all of them, or none.
    ///
    /// # Errors
    ///
    /// [`Error::AlreadyHooked`] if another set exists, the error of [`remove`](Self::remove) if a hook of an earlier
    /// set still cannot be removed, and whatever the method refuses.
    ///
    /// # Safety
    ///
    /// - The object that holds this crate must stay loaded while a hook is in place, or a copy of the address of a
    ///   replacement may exist.
    /// - Whenever an inline hook goes in or comes out, no thread may be in a signal handler that interrupted it in
    ///   the first instructions of one of these functions. That holds in a program with one thread, outside handlers.
    /// - For [`Method::Inline`], no indirect jump or distant branch may land in those instructions, past the first.
    ///
    /// The library can check none of this, so a call needs `unsafe`:
    ///
    /// ```compile_fail
    /// use everyarch_hook::events::{Hooks, Method};
    ///
    /// let _hooks = Hooks::install(Method::Inline);
    /// ```
    pub unsafe fn install(method: Method) -> Result<Self, Error> {
        use dispatch::*;
        const NARROW_MMAP: bool = cfg!(all(target_pointer_width = "32", target_env = "gnu"));
        static UNUSED: Original<Mmap> = Original::new();

        if INSTALLED.swap(true, Ordering::SeqCst) {
            return Err(Error::AlreadyHooked { address: find_function("mmap")? });
        }
        let mut hooks = Self { method, hooks: Vec::new() };
        let left_in = take(&mut *lock(&LEFT_IN));
        remove_all(left_in)?;
        BRK_IS_PATCHED.store(method == Method::Inline, Ordering::SeqCst);
        // `mmap64` is a function of its own in 32-bit glibc, another name in 64-bit glibc, and absent from musl.
        if NARROW_MMAP {
            hooks.add("mmap64", mmap as *const (), &MMAP)?;
            hooks.add("mmap", mmap32 as *const (), &UNUSED)?;
        } else {
            hooks.add("mmap", mmap as *const (), &MMAP)?;
            if method == Method::Got && find_function("mmap64").is_ok() {
                hooks.add("mmap64", mmap as *const (), &UNUSED)?;
            }
        }
        hooks.add("munmap", munmap as *const (), &MUNMAP)?;
        hooks.add("mremap", mremap as *const (), &MREMAP)?;
        hooks.add("madvise", madvise as *const (), &MADVISE)?;
        hooks.add("shmat", shmat as *const (), &SHMAT)?;
        hooks.add("shmdt", shmdt as *const (), &SHMDT)?;
        // Before `sbrk`, whose replacement may call this original.
        hooks.add("brk", brk as *const (), &BRK)?;
        hooks.add("sbrk", sbrk as *const (), &SBRK)?;
        Ok(hooks)
    }

    /// Removes the hooks, as dropping them does.
    ///
    /// # Errors
    ///
    /// The first error of [`InlineHook::remove`] or [`GotHook::remove`]. Every hook that can be removed has been.
    pub fn remove(mut self) -> Result<(), Error> {
        remove_all(take(&mut self.hooks))
    }

    fn add<F: Copy>(&mut self, name: &str, replacement: *const (), original: &Original<F>) -> Result<(), Error> {
        // SAFETY: `Original` has one layout whatever its signature, and no hook of an earlier set is using it. Each
        // replacement has the ABI of the function that it is named after, and does what that does. libc's exported
        // functions follow the calling convention. The caller of `install` vouches for the rest.
        let hook = unsafe {
            let original = transmute::<&Original<F>, &Original<*const ()>>(original);
            match self.method {
                Method::Inline => Hook::Inline(InlineHook::install(find_function(name)?, replacement, original)?),
                Method::Got => Hook::Got(GotHook::install(name, replacement, original)?),
            }
        };
        self.hooks.push(hook);
        Ok(())
    }
}

impl Drop for Hooks {
    fn drop(&mut self) {
        if let Err(error) = remove_all(take(&mut self.hooks)) {
            error.report_from_drop(format_args!("all of the hooks for memory events"));
        }
        INSTALLED.store(false, Ordering::SeqCst);
    }
}

/// Removes the hooks, newest first, and moves those that stay to [`LEFT_IN`]. Returns the first error.
fn remove_all(hooks: Vec<Hook>) -> Result<(), Error> {
    let mut outcome = Ok(());
    for mut hook in hooks.into_iter().rev() {
        let result = match &mut hook {
            Hook::Inline(hook) => hook.disable(),
            Hook::Got(hook) => hook.restore(),
        };
        if result.is_err() {
            lock(&LEFT_IN).insert(0, hook);
        }
        outcome = outcome.and(result);
    }
    outcome
}
