//! Barriers, broadcasts, collects, all-to-alls and reductions, on teams and on active sets.

use std::ffi::c_int;
use std::sync::atomic::AtomicU32;

use everyarch_reduce::{Datatype, Op};

use super::{Call, Handle, Kind, index};
use crate::Error;
use crate::collective::{Combine, Strided, integer, kernel};
use crate::group::Group;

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
    /// Gives what a collective call returns when it succeeds. One that fails is a fault.
    fn run(&self, call: &Call, collective: &dyn Fn(&Group) -> Result<(), Error>) -> c_int {
        let job = call.job();
        let result = if self.is_active_set != 0 {
            Group::active_set(job, self.set, self.sync).and_then(|group| collective(&group))
        } else {
            let result = self.team.with_roster(job, |roster| collective(&Group::team(job, roster)));
            result.unwrap_or_else(|| call.fault(&"the team is not valid"))
        };
        call.must(result);
        0
    }
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_barrier(party: &Party, call: &Call) -> c_int {
    party.run(call, &|group| group.barrier())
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
    party.run(call, &|group| unsafe { group.broadcast(dest, source, index(root), party.is_active_set == 0) })
}

/// The `variant` of `fcollect`.
const FIXED: u8 = 1;

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_collect(
    dest: *mut u8,
    source: *const u8,
    len: usize,
    party: &Party,
    call: &Call,
) -> c_int {
    let (dest, source) = (dest.expose_provenance(), call.span(source, len));
    // SAFETY: the program passes room for every source, and leaves both alone during a collective call.
    party.run(call, &|group| unsafe { group.collect(dest, source, call.variant == FIXED) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_alltoall(
    dest: *mut u8,
    source: *const u8,
    dest_stride: isize,
    source_stride: isize,
    len: usize,
    party: &Party,
    call: &Call,
) -> c_int {
    if dest_stride < 1 || source_stride < 1 {
        call.fault(&format_args!("the strides must be at least 1, not {dest_stride} and {source_stride}"));
    }
    let dest = Strided { first: call.span(dest, 1), stride: dest_stride as usize };
    let source = Strided { first: call.span(source, 1), stride: source_stride as usize };
    // SAFETY: the elements are of one type, and the program leaves them alone during a collective call.
    party.run(call, &|group| unsafe { group.all_to_all(dest, source, len) })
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
    let size = usize::from(call.size);
    let method = u32::from_be_bytes([0, call.variant, call.kind as u8, call.size]).into();
    if party.is_active_set != 0 && len > c_int::MAX as usize {
        call.fault(&"nreduce is negative");
    }
    let reduce = |combine: Combine| {
        // SAFETY: the spans hold `len` elements, and the program leaves them alone during a collective call.
        party.run(call, &|group| unsafe {
            group.reduce(call.span(dest, len), call.span(source, len), size, (method, combine))
        })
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
