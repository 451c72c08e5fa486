//! The atomics, one function for each operation and width. The C layer passes every type as its bits.

use std::ffi::c_int;

use super::{Call, Handle, active, index};
use crate::isa::{Update, Word};
use crate::job::Span;
use crate::place::Place;

/// The word, in the usual case: all is in order, and an instruction can update it.
#[inline(always)]
fn quickly<W: Word>(dest: *mut W, pe: c_int, ctx: Handle) -> Option<Place<'static, W>> {
    let job = active().filter(|_| ctx.is_on_every_pe())?;
    // SAFETY: the address was located for a `W`.
    let place = unsafe { Place::new(job, job.locate_quickly(Span::of(dest, 1), index(pe))?) };
    place.is_lock_free().then_some(place)
}

fn slowly<W: Word>(dest: *mut W, pe: c_int, ctx: Handle, call: &Call) -> Place<'static, W> {
    let (job, pe) = call.target(ctx, pe);
    // SAFETY: as above.
    unsafe { Place::new(job, call.must(job.locate(Span::of(dest, 1), pe))) }
}

/// The same for a word that is only loaded, which may be a constant.
fn slowly_for_load<W: Word>(source: *mut W, pe: c_int, ctx: Handle, call: &Call) -> Place<'static, W> {
    let (job, pe) = call.target(ctx, pe);
    // SAFETY: as above, and a load does not write to the word.
    unsafe { Place::new(job, call.must(job.locate_source(Span::of(source, 1), pe)).cast_mut()) }
}

macro_rules! entry_points {
    ($word:ty, $bits:literal) => {
        entry_points!(@ $word, $bits, "fetch", (), slowly_for_load, |place| place.load());
        entry_points!(@ $word, $bits, "set", (value), slowly, |place| { place.store(value); value });
        entry_points!(@ $word, $bits, "swap", (value), slowly, |place| place.update(Update::Swap, value));
        entry_points!(@ $word, $bits, "add", (value), slowly, |place| place.update(Update::Add, value));
        entry_points!(@ $word, $bits, "and", (value), slowly, |place| place.update(Update::And, value));
        entry_points!(@ $word, $bits, "or", (value), slowly, |place| place.update(Update::Or, value));
        entry_points!(@ $word, $bits, "xor", (value), slowly, |place| place.update(Update::Xor, value));
        entry_points!(@ $word, $bits, "compare_swap", (expected, new), slowly, |place| place.compare_swap(expected, new));
    };
    (@ $word:ty, $bits:literal, $name:literal, ($($operand:ident),*), $slowly:ident, |$place:ident| $operation:expr) => {
        const _: () = {
            /// With no call it has hardly a register to save, and the atomic instruction would wait for those stores.
            #[unsafe(export_name = concat!("everyarch_shmem_", $name, "_", $bits))]
            extern "C" fn entry(dest: *mut $word, $($operand: $word,)* pe: c_int, ctx: Handle, call: &Call) -> $word {
                match quickly(dest, pe, ctx) {
                    Some($place) => $operation,
                    None => unusual(dest, $($operand,)* pe, ctx, call),
                }
            }

            #[cold]
            #[inline(never)]
            extern "C" fn unusual(dest: *mut $word, $($operand: $word,)* pe: c_int, ctx: Handle, call: &Call) -> $word {
                let $place = $slowly(dest, pe, ctx, call);
                $operation
            }
        };
    };
}

entry_points!(u32, 32);
entry_points!(u64, 64);
