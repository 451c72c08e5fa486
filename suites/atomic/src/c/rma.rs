//! Put and get. They are copies, complete on return, so the `_nbi` forms are the same functions.

use std::ffi::c_int;

use super::{Call, Handle};
use crate::isa::Word;
use crate::job::{Job, Span};
use crate::place::Place;

/// Calls `$function::<W>` for the widest word that the `$bytes` bytes at `$at` are made of.
macro_rules! by_word {
    ($at:expr, $bytes:expr, $function:ident $arguments:tt) => {
        match () {
            () if $bytes.is_multiple_of(8) && $at.cast::<u64>().is_aligned() => $function::<u64> $arguments,
            () if $bytes.is_multiple_of(4) && $at.cast::<u32>().is_aligned() => $function::<u32> $arguments,
            () if $bytes.is_multiple_of(2) && $at.cast::<u16>().is_aligned() => $function::<u16> $arguments,
            () => $function::<u8> $arguments,
        }
    };
}

/// Writes the last word last, and in one access. Programs wait on that word, and then read the rest or reset it,
/// while `memcpy` keeps no order and may store a word twice.
///
/// # Safety
///
/// `remote` must have been located for that many bytes, which is not 0, and `local` must be readable.
#[inline]
unsafe fn write(job: &Job, remote: *mut u8, local: *const u8, bytes: usize) {
    unsafe fn words<W: Word>(job: &Job, remote: *mut u8, local: *const u8, bytes: usize) {
        let rest = bytes - size_of::<W>();
        // SAFETY: the caller vouches for both, and `remote` is aligned. They may overlap, so the read comes first.
        unsafe {
            let last = local.add(rest).cast::<W>().read_unaligned();
            if rest > 0 {
                remote.copy_from(local, rest);
            }
            Place::new(job, remote.add(rest)).store(last);
        }
    }
    // SAFETY: the contract is the same.
    unsafe { by_word!(remote, bytes, words(job, remote, local, bytes)) }
}

/// Reads a single word in one access.
///
/// # Safety
///
/// `remote` must have been located for that many bytes, and `local` must be writable.
#[inline]
pub(super) unsafe fn read(job: &Job, local: *mut u8, remote: *const u8, bytes: usize) {
    unsafe fn words<W: Word>(job: &Job, local: *mut u8, remote: *const u8, bytes: usize) {
        // SAFETY: the caller vouches for both, and `remote` is aligned. They may overlap.
        unsafe {
            if bytes == size_of::<W>() {
                local.cast::<W>().write_unaligned(Place::new(job, remote.cast_mut()).load());
            } else {
                local.copy_from(remote, bytes);
            }
        }
    }
    // SAFETY: the contract is the same.
    unsafe { by_word!(remote, bytes, words(job, local, remote, bytes)) }
}

/// Checks what every transfer has. One of no elements needs no addresses, and gives `None`.
#[inline]
fn begin(local: *const u8, len: usize, pe: c_int, ctx: Handle, call: &Call) -> Option<(&'static Job, usize)> {
    let (job, pe) = call.target(ctx, pe);
    if len == 0 {
        call.must(job.check_pe(pe));
        return None;
    }
    call.refuse_null(local, "the local buffer");
    Some((job, pe))
}

#[unsafe(no_mangle)]
pub(super) unsafe extern "C" fn everyarch_shmem_put(
    dest: *mut u8,
    source: *const u8,
    len: usize,
    pe: c_int,
    ctx: Handle,
    call: &Call,
) {
    let Some((job, pe)) = begin(source, len, pe, ctx, call) else { return };
    let span = call.span(dest, len);
    // SAFETY: `dest` is located, and the program passes a source of the same size.
    unsafe { write(job, call.must(job.locate(span, pe)), source, span.bytes) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_get(
    dest: *mut u8,
    source: *const u8,
    len: usize,
    pe: c_int,
    ctx: Handle,
    call: &Call,
) {
    let Some((job, pe)) = begin(dest, len, pe, ctx, call) else { return };
    let span = call.span(source, len);
    // SAFETY: `source` is located, and the program passes a destination of the same size.
    unsafe { read(job, dest, call.must(job.locate_source(span, pe)), span.bytes) }
}

/// The `variant` of `everyarch_shmem_strided` that puts. The other gets.
const PUTS: u8 = 1;

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_strided(
    remote: *const u8,
    local: *mut u8,
    remote_stride: isize,
    local_stride: isize,
    len: usize,
    pe: c_int,
    ctx: Handle,
    call: &Call,
) {
    let Some((job, pe)) = begin(local, len, pe, ctx, call) else { return };
    let size = usize::from(call.size);
    // From the lowest element to the highest, which is the first if the stride is negative.
    let reach = remote_stride.unsigned_abs().saturating_mul(len - 1).saturating_mul(size);
    let below = if remote_stride < 0 { reach } else { 0 };
    let span = Span { bytes: reach.saturating_add(size), ..call.span(remote.wrapping_sub(below), 1) };
    let lowest = match call.variant {
        PUTS => job.locate(span, pe),
        _ => job.locate_source(span, pe).map(<*const u8>::cast_mut),
    };
    let (mut remote, mut local) = (call.must(lowest).wrapping_add(below), local);
    for _ in 0..len {
        // SAFETY: every remote element is in the located span, and the program passes a local array with its stride.
        unsafe { if call.variant == PUTS { write(job, remote, local, size) } else { read(job, local, remote, size) } }
        remote = remote.wrapping_offset(remote_stride.wrapping_mul(size as isize));
        local = local.wrapping_offset(local_stride.wrapping_mul(size as isize));
    }
}
