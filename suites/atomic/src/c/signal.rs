//! Put with a signal, and the calls that read one.

use std::ffi::c_int;

use super::{Call, Handle, rma, wait};
use crate::isa::Update;
use crate::job::{Job, Span};
use crate::place::Place;
use crate::wait::Backoff;

/// In the order of `SHMEM_SIGNAL_SET` and `SHMEM_SIGNAL_ADD`.
const UPDATES: [Update; 2] = [Update::Swap, Update::Add];

fn place(job: &'static Job, signal: *const u64, pe: usize, call: &Call) -> Place<'static, u64> {
    // SAFETY: the address was located for a `u64`.
    unsafe { Place::new(job, call.must(job.locate(Span::of(signal, 1), pe))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_put_signal(
    dest: *mut u8,
    source: *const u8,
    len: usize,
    signal: *mut u64,
    value: u64,
    op: c_int,
    pe: c_int,
    ctx: Handle,
    call: &Call,
) {
    let update = UPDATES.get(op as usize);
    let update = update.unwrap_or_else(|| call.fault(&format_args!("{op} is not a SHMEM_SIGNAL_ constant")));
    if call.span(dest, len).overlaps(Span::of(signal, 1)) {
        call.fault(&"dest and sig_addr overlap");
    }
    let (job, target) = call.target(ctx, pe);
    let signal = place(job, signal, target, call);
    // SAFETY: the contract is that of a put.
    unsafe { rma::everyarch_shmem_put(dest, source, len, pe, ctx, call) };
    // An update releases, so whoever reads the signal sees the data.
    signal.update(*update, value);
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_signal_fetch(signal: *const u64, call: &Call) -> u64 {
    let job = call.job();
    place(job, signal, job.rank, call).load()
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_signal_wait(signal: *const u64, cmp: c_int, value: u64, call: &Call) -> u64 {
    let job = call.job();
    let (signal, comparison) = (place(job, signal, job.rank, call), wait::comparison(cmp, call));
    let mut backoff = Backoff::new(job.crowded);
    loop {
        let now = signal.load();
        if comparison(now.cmp(&value)) {
            return now;
        }
        backoff.pause();
    }
}
