//! The atomics, one function for each operation and width. The C layer passes every type as its bits.

use std::ffi::c_int;

use super::{Call, Handle, active, index};
use crate::isa::{Update, Word};
use crate::job::Span;
use crate::place::Place;

/// Does `operation` on the word. The usual case calls nothing, and so needs no stack frame.
#[inline(always)]
fn on_word<W: Word, R>(dest: *mut W, pe: c_int, ctx: Handle, call: &Call, operation: impl FnOnce(Place<W>) -> R) -> R {
    if let Some(job) = active()
        && ctx.has_team()
        && let Some(at) = job.try_locate(Span::of(dest, 1), index(pe))
    {
        // SAFETY: the address was located for a `W`.
        return operation(unsafe { Place::new(job, at) });
    }
    refuse(dest.cast(), pe, ctx, call)
}

#[cold]
#[inline(never)]
extern "C" fn refuse(dest: *const u8, pe: c_int, ctx: Handle, call: &Call) -> ! {
    call.must(call.job_of(ctx).locate(call.span(dest, 1), index(pe)));
    unreachable!("the C type has the size and alignment of its word")
}

macro_rules! entry_points {
    ($word:ty, $bits:literal) => {
        entry_points!(@ $word, $bits, "fetch", (), |place| place.load());
        entry_points!(@ $word, $bits, "set", (value), |place| { place.store(value); value });
        entry_points!(@ $word, $bits, "swap", (value), |place| place.update(Update::Swap, value));
        entry_points!(@ $word, $bits, "add", (value), |place| place.update(Update::Add, value));
        entry_points!(@ $word, $bits, "and", (value), |place| place.update(Update::And, value));
        entry_points!(@ $word, $bits, "or", (value), |place| place.update(Update::Or, value));
        entry_points!(@ $word, $bits, "xor", (value), |place| place.update(Update::Xor, value));
        entry_points!(@ $word, $bits, "compare_swap", (expected, new), |place| place.compare_swap(expected, new));
    };
    (@ $word:ty, $bits:literal, $name:literal, ($($operand:ident),*), $operation:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("everyarch_shmem_", $name, "_", $bits))]
            extern "C" fn entry(dest: *mut $word, $($operand: $word,)* pe: c_int, ctx: Handle, call: &Call) -> $word {
                on_word(dest, pe, ctx, call, $operation)
            }
        };
    };
}

entry_points!(u32, 32);
entry_points!(u64, 64);
