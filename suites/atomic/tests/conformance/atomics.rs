//! Every atomic function on every pair of boundary values, against a model, with guard bytes on both sides.

use std::ffi::c_int;

use crate::library::{Function, Handle, Problems, Shmem};
use crate::types::{self, AMO, BITWISE_AMO, Scalar, Type, instance};

pub(crate) struct Operation {
    pub(crate) name: &'static str,
    types: &'static [&'static str],
    operands: usize,
    pub(crate) fetches: bool,
    /// The new value, from the old one and the operands.
    model: fn(u64, [u64; 2]) -> u64,
    deprecated: Option<&'static str>,
}

const fn operation(
    (name, deprecated): (&'static str, Option<&'static str>),
    types: &'static [&'static str],
    operands: usize,
    fetches: bool,
    model: fn(u64, [u64; 2]) -> u64,
) -> Operation {
    Operation { name, types, operands, fetches, model, deprecated }
}

const EXTENDED: &[&str] = &[AMO, "float double"];

const OPERATIONS: &[Operation] = &[
    operation(("fetch", Some("fetch")), EXTENDED, 0, true, |old, _| old),
    operation(("set", Some("set")), EXTENDED, 1, false, |_, [new, _]| new),
    operation(("swap", Some("swap")), EXTENDED, 1, true, |_, [new, _]| new),
    operation(("compare_swap", Some("cswap")), &[AMO], 2, true, |old, [cond, new]| if old == cond { new } else { old }),
    operation(("fetch_inc", Some("finc")), &[AMO], 0, true, |old, _| old.wrapping_add(1)),
    operation(("inc", Some("inc")), &[AMO], 0, false, |old, _| old.wrapping_add(1)),
    operation(("fetch_add", Some("fadd")), &[AMO], 1, true, |old, [value, _]| old.wrapping_add(value)),
    operation(("add", Some("add")), &[AMO], 1, false, |old, [value, _]| old.wrapping_add(value)),
    operation(("fetch_and", None), &[BITWISE_AMO], 1, true, |old, [value, _]| old & value),
    operation(("and", None), &[BITWISE_AMO], 1, false, |old, [value, _]| old & value),
    operation(("fetch_or", None), &[BITWISE_AMO], 1, true, |old, [value, _]| old | value),
    operation(("or", None), &[BITWISE_AMO], 1, false, |old, [value, _]| old | value),
    operation(("fetch_xor", None), &[BITWISE_AMO], 1, true, |old, [value, _]| old ^ value),
    operation(("xor", None), &[BITWISE_AMO], 1, false, |old, [value, _]| old ^ value),
];

/// One atomic function of the library, callable with values as bits.
pub(crate) struct Atomic {
    /// Without `shmem_`.
    pub(crate) name: String,
    pub(crate) operation: &'static Operation,
    pub(crate) of: Type,
    function: Function,
    ctx: Option<Handle>,
    is_nbi: bool,
    quiet: Function,
    call: fn(&Self, *mut u8, [u64; 2], c_int) -> u64,
}

impl Atomic {
    /// Returns what was fetched, or 0.
    pub(crate) fn call(&self, dest: *mut u8, operands: [u64; 2], pe: c_int) -> u64 {
        (self.call)(self, dest, operands, pe)
    }

    /// Waits until earlier calls have taken effect.
    pub(crate) fn complete(&self) {
        call!(in self.ctx, self.quiet);
    }
}

fn call_as<T: Scalar>(atomic: &Atomic, dest: *mut u8, operands: [u64; 2], pe: c_int) -> u64 {
    let (&Atomic { function, ctx, operation, is_nbi, .. }, [a, b]) = (atomic, operands.map(T::of));
    let mut fetched = T::of(if is_nbi { 0x5a5a_5a5a_5a5a_5a5a } else { 0 });
    let into = &raw mut fetched;
    match (is_nbi, operation.fetches, operation.operands) {
        (true, _, 0) => call!(in ctx, function, into, dest, pe),
        (true, _, 1) => call!(in ctx, function, into, dest, a, pe),
        (true, _, _) => call!(in ctx, function, into, dest, a, b, pe),
        (_, true, 0) => fetched = call!(in ctx, function, dest, pe => T),
        (_, true, 1) => fetched = call!(in ctx, function, dest, a, pe => T),
        (_, true, _) => fetched = call!(in ctx, function, dest, a, b, pe => T),
        (_, false, 0) => call!(in ctx, function, dest, pe),
        (_, false, _) => call!(in ctx, function, dest, a, pe),
    }
    if is_nbi {
        atomic.complete();
    }
    fetched.bits()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Blocking,
    Nonblocking,
    Deprecated,
}

/// Every function of a family, for those types that `wanted` accepts.
pub(crate) fn functions(shmem: &Shmem, family: Family, wanted: &dyn Fn(Type) -> bool) -> Vec<Atomic> {
    let mut atomics = Vec::new();
    for operation in OPERATIONS {
        for of in types::named(operation.types).into_iter().filter(|&of| wanted(of)) {
            for (ctx, prefix) in shmem.contexts() {
                let is_old_type = ["int", "long", "longlong", "float", "double"].contains(&of.name);
                let name = match (family, operation.deprecated) {
                    (Family::Blocking, _) => format!("{prefix}{}_atomic_{}", of.name, operation.name),
                    (Family::Nonblocking, _) if operation.fetches => {
                        format!("{prefix}{}_atomic_{}_nbi", of.name, operation.name)
                    }
                    (Family::Deprecated, Some(old)) if ctx.is_none() && is_old_type => format!("{}_{old}", of.name),
                    _ => continue,
                };
                let (is_nbi, quiet) = (family == Family::Nonblocking, shmem.get(&format!("{prefix}quiet")));
                let call = instance!(call_as for of, among i32 u32 i64 u64 f32 f64);
                atomics.push(Atomic { function: shmem.get(&name), name, operation, of, ctx, is_nbi, quiet, call });
            }
        }
    }
    atomics
}

/// Each trial has a slot of its own. Its value follows the least padding that its type allows, which on i686 puts
/// a 64-bit value across an 8-byte boundary, and every other slot has twice that.
const SLOT: usize = 32;
const GUARD: u8 = 0xa5;

/// Takes a trial's function, the offset of its value, its old value and its operands.
type Visitor<'a> = &'a mut dyn FnMut(&Atomic, usize, u64, [u64; 2]);

fn trials(atomics: &[Atomic], visit: Visitor) {
    let mut slot = 0;
    for atomic in atomics {
        let (of, values) = (atomic.of, atomic.of.boundaries());
        for old in values {
            for &operand in &values[..if atomic.operation.operands == 0 { 1 } else { values.len() }] {
                visit(atomic, slot * SLOT + of.align * (1 + slot % 2), old, [operand, !old & of.mask()]);
                slot += 1;
            }
        }
    }
}

/// Each PE works on the next one's memory, and then inspects its own.
pub(crate) fn check(shmem: &Shmem, atomics: &[Atomic]) -> Problems {
    let mut problems = Problems::default();
    let mut expected = vec![GUARD; atomics.len() * 64 * SLOT];
    trials(atomics, &mut |atomic, at, old, _| atomic.of.encode(old, &mut expected[at..]));
    let block = shmem.symmetric(&expected);

    trials(atomics, &mut |atomic, at, old, operands| {
        let fetched = atomic.call(block.at(at), operands, shmem.next());
        if atomic.operation.fetches && fetched != old {
            problems.add(&atomic.name, format_args!("fetched {fetched:#x} from {old:#x}, given {operands:#x?}"));
        }
        atomic.of.encode((atomic.operation.model)(old, operands) & atomic.of.mask(), &mut expected[at..]);
    });
    shmem.barrier();

    let found = block.read();
    if found != expected {
        trials(atomics, &mut |atomic, at, old, operands| {
            let [found, expected] = [&found, &expected].map(|bytes| &bytes[at / SLOT * SLOT..][..SLOT]);
            if found != expected {
                let what = format_args!("on {old:#x}, given {operands:x?}, left {found:02x?} and not {expected:02x?}");
                problems.add(&atomic.name, what);
            }
        });
    }
    problems
}

fn check_family(shmem: &Shmem, family: Family, count: usize) {
    let atomics = functions(shmem, family, &|_| true);
    ensure!(shmem, atomics.len() == count, "{} functions were found", atomics.len());
    shmem.expect_none(&check(shmem, &atomics));
}

pub(crate) fn blocking(shmem: &Shmem) {
    check_family(shmem, Family::Blocking, 2 * (3 * 14 + 5 * 12 + 6 * 7));
}

pub(crate) fn nonblocking(shmem: &Shmem) {
    check_family(shmem, Family::Nonblocking, 2 * (2 * 14 + 3 * 12 + 3 * 7));
}

pub(crate) fn deprecated(shmem: &Shmem) {
    check_family(shmem, Family::Deprecated, 3 * 5 + 5 * 3);
}

pub(crate) fn wide(shmem: &Shmem) {
    let atomics = functions(shmem, Family::Blocking, &|of| ["int64", "double"].contains(&of.name));
    shmem.expect_none(&check(shmem, &atomics));
}
