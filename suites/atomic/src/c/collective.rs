//! Ordering, barriers, locks, broadcasts and reductions.

use std::ffi::{c_int, c_long};
use std::sync::atomic::{AtomicU32, Ordering, fence};

use everyarch_reduce::{Datatype, Op};

use super::{Call, Handle, Kind, index};
use crate::collective::{Combine, integer, kernel};
use crate::job::Span;
use crate::sync::{Group, TicketLock};

/// By the `variant` of a reduction.
const OPS: [Op; 7] = [Op::Band, Op::Bor, Op::Bxor, Op::Max, Op::Min, Op::Sum, Op::Prod];

/// Who takes part in a collective call: the team, or if `is_active_set`, the rest.
#[repr(C)]
struct Party {
    team: Handle,
    is_active_set: c_int,
    /// `PE_start`, `logPE_stride` and `PE_size`.
    set: [c_int; 3],
    sync: *const AtomicU32,
}

impl Party {
    fn group(&self, call: &Call) -> Group<'static> {
        if self.is_active_set != 0 {
            return call.must(Group::active_set(call.job(), self.set, self.sync));
        }
        Group::team(call.job(), self.team.as_team().unwrap_or_else(|| call.fault(&"the team is not valid")))
    }
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_fence() {
    fence(Ordering::AcqRel);
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn everyarch_shmem_quiet() {
    fence(Ordering::SeqCst);
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_barrier(party: &Party, call: &Call) -> c_int {
    call.must(party.group(call).barrier());
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_broadcast(
    dest: *mut u8,
    source: *const u8,
    len: usize,
    root: c_int,
    party: &Party,
    call: &Call,
) -> c_int {
    let (dest, source) = (call.span(dest, len), call.span(source, len));
    // SAFETY: the spans are of one size, and the program leaves them alone during a collective call.
    call.must(unsafe { party.group(call).broadcast(dest, source, index(root), party.is_active_set == 0) });
    0
}

/// Folds `len` long doubles, a type that Rust lacks, into `total`.
type FoldInC = unsafe extern "C" fn(op: c_int, input: *const u8, total: *mut u8, len: usize);

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_reduce(
    dest: *mut u8,
    source: *const u8,
    len: usize,
    fold_long_doubles: FoldInC,
    party: &Party,
    call: &Call,
) -> c_int {
    let (group, size) = (party.group(call), usize::from(call.size));
    if party.is_active_set != 0 && len > c_int::MAX as usize {
        call.fault(&"nreduce is negative");
    }
    let reduce = |combine: Combine| {
        // SAFETY: the spans hold `len` elements, and the program leaves them alone during a collective call.
        call.must(unsafe { group.reduce(call.span(dest, len), call.span(source, len), size, combine) });
        0
    };
    let datatype = match (call.kind, size) {
        (Kind::Unsigned | Kind::Signed, _) => integer(size, call.kind == Kind::Signed),
        (Kind::Float, 4) => Datatype::F32,
        (Kind::Float, _) => Datatype::F64,
        (Kind::Complex, 8) => Datatype::ComplexF32,
        (Kind::Complex, _) => Datatype::ComplexF64,
        (Kind::LongDouble, _) => {
            // SAFETY: both buffers are aligned, and hold that many elements.
            return reduce(&|input, total| unsafe {
                fold_long_doubles(call.variant.into(), input.as_ptr(), total.as_mut_ptr(), total.len() / size);
            });
        }
    };
    reduce(&call.must(kernel(OPS[usize::from(call.variant)], datatype)))
}

/// The `variant`s of `everyarch_shmem_lock`. Any other clears the lock.
const SET: u8 = 1;
const TEST: u8 = 2;

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_lock(lock: *const c_long, call: &Call) -> c_int {
    let lock = call.must(TicketLock::at(call.job(), Span::of(lock, 1)));
    match call.variant {
        SET => lock.acquire(),
        TEST => return c_int::from(!lock.try_acquire()),
        _ => call.must(lock.release()),
    }
    0
}
