//! Memory events: being told when the process maps and unmaps memory.
//!
//! ```
//! use std::sync::atomic::{AtomicUsize, Ordering};
//! use everyarch_hook::events::{self, Event, Hooks, Kinds, Method};
//!
//! static GONE: AtomicUsize = AtomicUsize::new(0);
//!
//! # let Ok(_hooks) = Hooks::install(Method::Inline) else { return Ok(()) }; drop(_hooks);
//! let _hooks = Hooks::install(Method::Inline)?;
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

use std::mem::transmute;
use std::sync::atomic::{AtomicBool, Ordering};

pub use event::{Call, Event, Kinds};
pub use handlers::{Subscription, subscribe};
pub use self_test::{Coverage, self_test};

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
#[derive(Debug)]
#[must_use = "dropping the hooks removes them"]
pub struct Hooks {
    method: Method,
    inline: Vec<InlineHook>,
    got: Vec<GotHook>,
}

static INSTALLED: AtomicBool = AtomicBool::new(false);

impl Hooks {
    /// Hooks `mmap`, `munmap`, `mremap`, `madvise`, `shmat`, `shmdt`, `brk` and `sbrk`: all of them, or none.
    ///
    /// # Errors
    ///
    /// [`Error::AlreadyHooked`] if another set exists, and whatever the method refuses.
    pub fn install(method: Method) -> Result<Self, Error> {
        use dispatch::*;
        const NARROW_MMAP: bool = cfg!(all(target_pointer_width = "32", target_env = "gnu"));
        static UNUSED: Original<Mmap> = Original::new();

        if INSTALLED.swap(true, Ordering::SeqCst) {
            return Err(Error::AlreadyHooked { address: find_function("mmap")? });
        }
        let mut hooks = Self { method, inline: Vec::new(), got: Vec::new() };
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

    fn add<F: Copy>(&mut self, name: &str, replacement: *const (), original: &Original<F>) -> Result<(), Error> {
        // SAFETY: `Original` has one layout whatever its signature. Each replacement has the ABI of the function that
        // it is named after, and does what that does. libc's exported functions follow the calling convention.
        unsafe {
            let original = transmute::<&Original<F>, &Original<*const ()>>(original);
            match self.method {
                Method::Inline => self.inline.push(InlineHook::install(find_function(name)?, replacement, original)?),
                Method::Got => self.got.push(GotHook::install(name, replacement, original)?),
            }
        }
        Ok(())
    }
}

impl Drop for Hooks {
    fn drop(&mut self) {
        while self.inline.pop().is_some() || self.got.pop().is_some() {}
        INSTALLED.store(false, Ordering::SeqCst);
    }
}
