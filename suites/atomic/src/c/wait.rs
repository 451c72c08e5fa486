//! `wait_until` and `test`, in all their forms.

use std::cmp::Ordering;
use std::ffi::c_int;

use super::{Call, Kind, rma};
use crate::wait::{Patience, WaitSet};

/// The bits of the `variant`. With neither `ANY` nor `SOME`, it is about all the variables.
const WAITS: u8 = 1;
const VECTOR: u8 = 2;
const ANY: u8 = 4;
const SOME: u8 = 8;

/// In the order of `SHMEM_CMP_EQ`, `NE`, `GT`, `LE`, `LT` and `GE`.
const COMPARISONS: [fn(Ordering) -> bool; 6] =
    [Ordering::is_eq, Ordering::is_ne, Ordering::is_gt, Ordering::is_le, Ordering::is_lt, Ordering::is_ge];

pub(super) fn comparison(cmp: c_int, call: &Call) -> fn(Ordering) -> bool {
    *COMPARISONS.get(cmp as usize).unwrap_or_else(|| call.fault(&format_args!("{cmp} is not a SHMEM_CMP_ constant")))
}

/// Turns the call's integer type, at the start of `bytes`, into a number of the same order.
fn order(bytes: [u8; 8], call: &Call) -> u64 {
    let word = u64::from_ne_bytes(bytes);
    let at_top = if cfg!(target_endian = "big") { word } else { word << (64 - 8 * call.size) };
    at_top ^ u64::from(call.kind == Kind::Signed) << 63
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_watch(
    variables: *const u8,
    len: usize,
    indices: *mut usize,
    status: *const c_int,
    cmp: c_int,
    values: *const u8,
    call: &Call,
) -> usize {
    let job = call.job();
    let comparison = comparison(cmp, call);
    let has = |bit| call.variant & bit != 0;
    if len > 0 {
        call.must(job.locate(call.span(variables, len), job.rank));
        call.refuse_null(values, "cmp_values");
        if has(SOME) {
            call.refuse_null(indices, "indices");
        }
    }

    let size = usize::from(call.size);
    let holds = |index: usize| {
        let (mut now, mut wanted) = ([0; 8], [0; 8]);
        // SAFETY: the variables are located, and the program passes a value for each, or one for all.
        unsafe {
            rma::read(job, now.as_mut_ptr(), variables.add(index * size), size);
            values.add(if has(VECTOR) { index * size } else { 0 }).copy_to_nonoverlapping(wanted.as_mut_ptr(), size);
        }
        comparison(order(now, call).cmp(&order(wanted, call)))
    };
    // SAFETY: the program passes no status, or one for each variable.
    let includes = |index| status.is_null() || unsafe { *status.add(index) } == 0;
    let set = WaitSet { array: variables.addr(), len, includes: &includes, holds: &holds, crowded: job.crowded };

    let patience = if has(WAITS) { Patience::Wait } else { Patience::Test };
    if has(ANY) {
        set.any(patience).unwrap_or(usize::MAX)
    } else if has(SOME) {
        let mut next = indices;
        // SAFETY: the program passes room for an index of each variable, and none is reported twice.
        set.some(patience, &mut |index| unsafe {
            next.write(index);
            next = next.add(1);
        })
    } else {
        set.all(patience).into()
    }
}
