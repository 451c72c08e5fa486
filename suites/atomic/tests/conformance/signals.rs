//! Put with a signal in all its forms, and the calls that read a signal.

use std::ffi::c_int;

use crate::library::{EQ, GE, GT, Handle, LE, LT, NE, Problems, Shmem, noise};
use crate::teams::Team;
use crate::transfers::RMA;
use crate::types::{self, Type};

pub(crate) const SET: c_int = 0;
const ADD: c_int = 1;

/// A slot is a signal, eight bytes of gap, and room for data and more.
const SLOT: usize = 128;
const DATA: usize = 16;

/// One call, on a slot of its own.
struct Trial {
    name: String,
    ctx: Option<Handle>,
    len: usize,
    bytes: usize,
    op: c_int,
    old: u64,
    value: u64,
}

/// Between them the trials set and add every pair of boundary values.
fn trials(shmem: &Shmem) -> Vec<Trial> {
    let (values, mut trials) = (Type::named("uint64").boundaries(), Vec::new());
    for ((ctx, prefix), nbi) in shmem.contexts().into_iter().flat_map(|ctx| [(ctx, ""), (ctx, "_nbi")]) {
        let typed = types::named(RMA).into_iter().map(|of| (format!("{}_put", of.name), of.size));
        let sized = [1, 2, 4, 8, 16].map(|size| (format!("put{}", size * 8), size));
        for (name, size) in typed.chain(sized).chain([("putmem".into(), 1)]) {
            for (len, op) in [(0, ADD), (1, SET), (5, ADD)] {
                let (name, pair) = (format!("{prefix}{name}_signal{nbi}"), trials.len() / 3);
                trials.push(Trial {
                    name,
                    ctx,
                    len,
                    bytes: len * size,
                    op,
                    old: values[pair % 8],
                    value: values[pair / 8 % 8],
                });
            }
        }
    }
    trials
}

/// Each PE puts to the next, and then inspects its own memory.
pub(crate) fn check_puts(shmem: &Shmem) -> Problems {
    let (trials, mut problems) = (trials(shmem), Problems::default());
    let [sent, received] = [shmem.me, shmem.previous()].map(|pe| noise(pe, trials.len() * SLOT));
    let mut expected = vec![0xa5; trials.len() * SLOT];
    for (trial, slot) in trials.iter().zip(expected.chunks_mut(SLOT)) {
        slot[..8].copy_from_slice(&trial.old.to_ne_bytes());
    }
    let block = shmem.symmetric(&expected);
    for (Trial { name, ctx, len, op, value, .. }, at) in trials.iter().zip((0..).step_by(SLOT)) {
        let (dest, source, signal) = (block.at(at + DATA), sent[at..].as_ptr(), block.at(at));
        call!(in *ctx, shmem.get(name), dest, source, *len, signal, *value, *op, shmem.next());
    }
    shmem.barrier();
    let found = block.read();
    for (trial, at) in trials.iter().zip((0..).step_by(SLOT)) {
        let (found, expected) = (&found[at..][..SLOT], &mut expected[at..][..SLOT]);
        let signal = trial.value.wrapping_add(if trial.op == ADD { trial.old } else { 0 });
        expected[..8].copy_from_slice(&signal.to_ne_bytes());
        expected[DATA..][..trial.bytes].copy_from_slice(&received[at..][..trial.bytes]);
        if found != expected {
            problems.add(&trial.name, format_args!("left {found:02x?} and not {expected:02x?}"));
        }
    }
    problems
}

/// Each boundary value is fetched, and waited for with every comparison that it satisfies.
pub(crate) fn check_reads(shmem: &Shmem) -> Problems {
    let (values, mut problems) = (Type::named("uint64").boundaries(), Problems::default());
    let block = shmem.symmetric(&values.map(u64::to_ne_bytes).concat());
    let [fetch, wait] = ["signal_fetch", "signal_wait_until"].map(|name| shmem.get(name));
    for (now, signal) in values.into_iter().zip((0..).step_by(8).map(|at| block.at(at))) {
        let fetched = call!(fetch, signal => u64);
        if fetched != now {
            problems.add("signal_fetch", format_args!("fetched {fetched:#x} from {now:#x}"));
        }
        for other in values {
            let order = now.cmp(&other);
            let holds = [order.is_eq(), order.is_ne(), order.is_gt(), order.is_le(), order.is_lt(), order.is_ge()];
            for (cmp, _) in [EQ, NE, GT, LE, LT, GE].into_iter().zip(holds).filter(|&(_, holds)| holds) {
                let seen = call!(wait, signal, cmp, other => u64);
                if seen != now {
                    problems.add("signal_wait_until", format_args!("gave {seen:#x} for {now:#x}, given {other:#x}"));
                }
            }
        }
    }
    problems
}

/// Every PE sends a block to the first of the reversed team and adds to one signal, on which alone that PE waits.
fn gather(shmem: &Shmem) {
    const EACH: usize = 4096;
    let ([_, backwards, _], mut ctx) = (Team::assorted(shmem), 0 as Handle);
    call!(shmem.get("team_create_ctx"), backwards.handle, 0 as std::ffi::c_long, &raw mut ctx);
    let (inbox, sent) = (shmem.symmetric(&vec![0; EACH * shmem.pes as usize]), noise(shmem.me, EACH));
    // The sum carries out of the low half.
    let (signal, step) = (shmem.symmetric(&[0; 8]), u64::from(u32::MAX));
    let dest = inbox.at(shmem.me as usize * EACH);
    call!(shmem.get("ctx_putmem_signal"), ctx, dest, sent.as_ptr(), EACH, signal.start, step, ADD, 0);
    if shmem.me == shmem.pes - 1 {
        let total = step * shmem.pes as u64;
        let seen = call!(shmem.get("signal_wait_until"), signal.start, GE, total => u64);
        let is_whole = inbox.read() == (0..shmem.pes).map(|pe| noise(pe, EACH)).collect::<Vec<_>>().concat();
        ensure!(shmem, seen == total && is_whole, "the signal reached {seen:#x} before all the data had come");
    }
    call!(shmem.get("ctx_destroy"), ctx);
}

pub(crate) fn all(shmem: &Shmem) {
    shmem.expect_none(&check_puts(shmem));
    shmem.expect_none(&check_reads(shmem));
    gather(shmem);
}
