//! The replacements for libc's functions, and the order in which handlers hear of a call.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::handlers::{self, Handler};
use super::{Call, Event, Kinds, ranges};
use crate::Original;
use crate::sys::raw;

type Pointer = *mut c_void;

pub(super) type Mmap = unsafe extern "C" fn(Pointer, usize, c_int, c_int, c_int, i64) -> Pointer;
pub(super) type Munmap = unsafe extern "C" fn(Pointer, usize) -> c_int;
/// The original must be called as the variadic function that it is: on POWER that takes a larger frame.
pub(super) type Mremap = unsafe extern "C" fn(Pointer, usize, usize, c_int, ...) -> Pointer;
pub(super) type Madvise = unsafe extern "C" fn(Pointer, usize, c_int) -> c_int;
pub(super) type Shmat = unsafe extern "C" fn(c_int, Pointer, c_int) -> Pointer;
pub(super) type Shmdt = unsafe extern "C" fn(Pointer) -> c_int;
pub(super) type Brk = unsafe extern "C" fn(Pointer) -> c_int;
pub(super) type Sbrk = unsafe extern "C" fn(isize) -> Pointer;

pub(super) static MMAP: Original<Mmap> = Original::new();
pub(super) static MUNMAP: Original<Munmap> = Original::new();
pub(super) static MREMAP: Original<Mremap> = Original::new();
pub(super) static MADVISE: Original<Madvise> = Original::new();
pub(super) static SHMAT: Original<Shmat> = Original::new();
pub(super) static SHMDT: Original<Shmdt> = Original::new();
pub(super) static BRK: Original<Brk> = Original::new();
pub(super) static SBRK: Original<Sbrk> = Original::new();

/// Whether libc's own `sbrk` would run into the hook on `brk`, and so be reported twice.
pub(super) static BRK_IS_PATCHED: AtomicBool = AtomicBool::new(false);

pub(super) extern "C" fn mmap(
    address: usize,
    length: usize,
    protection: c_int,
    flags: c_int,
    fd: c_int,
    offset: i64,
) -> usize {
    dispatch(Call::Mmap { address, length, protection, flags, fd, offset })
}

/// The `mmap` of 32-bit glibc, which takes its offset as unsigned.
pub(super) extern "C" fn mmap32(
    address: usize,
    length: usize,
    protection: c_int,
    flags: c_int,
    fd: c_int,
    offset: u32,
) -> usize {
    mmap(address, length, protection, flags, fd, offset.into())
}

pub(super) extern "C" fn munmap(address: usize, length: usize) -> c_int {
    dispatch(Call::Munmap { address, length }) as c_int
}

/// Every Linux ABI passes a variadic pointer where it would pass a declared one. Without these flags there is none.
pub(super) extern "C" fn mremap(
    address: usize,
    old_length: usize,
    new_length: usize,
    flags: c_int,
    fifth: usize,
) -> usize {
    const MREMAP_DONTUNMAP: c_int = 4;
    let new_address = if flags & (libc::MREMAP_FIXED | MREMAP_DONTUNMAP) == 0 { 0 } else { fifth };
    dispatch(Call::Mremap { address, old_length, new_length, flags, new_address })
}

pub(super) extern "C" fn madvise(address: usize, length: usize, advice: c_int) -> c_int {
    dispatch(Call::Madvise { address, length, advice }) as c_int
}

pub(super) extern "C" fn shmat(id: c_int, address: usize, flags: c_int) -> usize {
    dispatch(Call::Shmat { id, address, flags })
}

pub(super) extern "C" fn shmdt(address: usize) -> c_int {
    dispatch(Call::Shmdt { address }) as c_int
}

pub(super) extern "C" fn brk(address: usize) -> c_int {
    dispatch(Call::Brk { address }) as c_int
}

pub(super) extern "C" fn sbrk(increment: isize) -> usize {
    dispatch(Call::Sbrk { increment })
}

/// All eight functions return -1 on failure.
const FAILED: usize = usize::MAX;

fn dispatch(call: Call) -> usize {
    // SAFETY: the address of the thread's `errno` is always valid, and nothing else uses it while this thread does.
    unsafe {
        let errno = libc::__errno_location();
        let before = *errno;
        let result = handlers::read(|handlers| run(handlers, call));
        *errno = result.err().unwrap_or(before);
        result.unwrap_or(FAILED)
    }
}

fn run(handlers: &[Handler], mut call: Call) -> Result<usize, c_int> {
    let wanted = handlers.iter().fold(Kinds::NONE, |kinds, handler| kinds | handler.kinds);
    let announce = |kind: Kinds, range: Range<usize>, event: fn(Range<usize>) -> Event<'static>| {
        let listeners = handlers.iter().filter(|handler| handler.kinds.contains(kind) && !range.is_empty());
        listeners.for_each(|handler| (handler.run)(event(range.clone())));
    };
    let warn = |call: &Call| {
        if wanted.contains(Kinds::UNMAPPED) {
            ranges::going(call).into_iter().for_each(|range| announce(Kinds::UNMAPPED, range, Event::Unmapped));
        }
    };
    let old_break = if matches!(call, Call::Brk { .. }) { raw::program_break() } else { 0 };

    // Any handler may do the unmapping itself, so the warning comes first, and again after each change of plan.
    warn(&call);
    let (early, late) = handlers.split_at(handlers.partition_point(|handler| handler.priority < 0));
    let mut result = None;
    for handler in early {
        let before = call;
        if handler.kinds.contains(call.kind()) {
            (handler.run)(Event::Call { call: &mut call, result: &mut result });
        }
        if call != before && result.is_none() {
            warn(&call);
        }
    }
    // SAFETY: the arguments are the caller's own, or those of a handler whose subscriber vouched for them.
    let made = result.unwrap_or_else(|| unsafe { real(call) });
    result = Some(made);
    for handler in late.iter().filter(|handler| handler.kinds.contains(call.kind())) {
        (handler.run)(Event::Call { call: &mut { call }, result: &mut result });
    }
    if let (Ok(value), true) = (made, wanted.contains(Kinds::MAPPED)) {
        announce(Kinds::MAPPED, ranges::added(&call, value, old_break), Event::Mapped);
    }
    result.unwrap_or(made)
}

unsafe fn real(call: Call) -> Result<usize, c_int> {
    // SAFETY: the caller vouches for the arguments, and each original is set before its hook is live.
    unsafe {
        let value = match call {
            Call::Mmap { address, length, protection, flags, fd, offset } => {
                MMAP.get()(address as Pointer, length, protection, flags, fd, offset) as usize
            }
            Call::Munmap { address, length } => MUNMAP.get()(address as Pointer, length) as usize,
            Call::Mremap { address, old_length, new_length, flags, new_address } => {
                MREMAP.get()(address as Pointer, old_length, new_length, flags, new_address as Pointer) as usize
            }
            Call::Madvise { address, length, advice } => MADVISE.get()(address as Pointer, length, advice) as usize,
            Call::Shmat { id, address, flags } => SHMAT.get()(id, address as Pointer, flags) as usize,
            Call::Shmdt { address } => SHMDT.get()(address as Pointer) as usize,
            Call::Brk { address } => BRK.get()(address as Pointer) as usize,
            Call::Sbrk { increment } if increment != 0 && BRK_IS_PATCHED.load(Ordering::Relaxed) => {
                let old = raw::program_break();
                let new = old.checked_add_signed(increment).ok_or(libc::ENOMEM)?;
                if BRK.get()(new as Pointer) == 0 { old } else { FAILED }
            }
            Call::Sbrk { increment } => SBRK.get()(increment) as usize,
        };
        if value == FAILED { Err(*libc::__errno_location()) } else { Ok(value) }
    }
}
