//! `wait_until` and `test`, in all their forms.

use std::ffi::c_int;
use std::ptr::null;
use std::time::Duration;

use crate::library::{EQ, Function, GE, GT, LE, LT, NE, Problems, Shmem};
use crate::types::{self, AMO, Scalar, Type, instance};

const TYPES: &[&str] = &[AMO, "short ushort"];

fn holds(of: Type, variable: u64, cmp: c_int, value: u64) -> bool {
    let order = of.number(variable).cmp(&of.number(value));
    match cmp {
        EQ => order.is_eq(),
        NE => order.is_ne(),
        GT => order.is_gt(),
        GE => order.is_ge(),
        LT => order.is_lt(),
        _ => order.is_le(),
    }
}

/// The arguments of any form. Each form takes what it needs.
#[derive(Clone, Copy)]
struct Request {
    variables: *mut u8,
    len: usize,
    indices: *mut usize,
    status: *const c_int,
    cmp: c_int,
    value: u64,
    /// Null, except for the vector forms.
    values: *const u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    One,
    All,
    Any,
    Some,
}

#[derive(Clone, Copy)]
struct Waiter {
    function: Function,
    of: Type,
    form: Form,
    waits: bool,
}

impl Waiter {
    /// Also returns its name.
    fn find(shmem: &Shmem, of: Type, waits: bool, form: Form, vector: bool) -> (Self, String) {
        let suffix = ["", "_all", "_any", "_some"][form as usize];
        let [verb, vector] = [if waits { "wait_until" } else { "test" }, if vector { "_vector" } else { "" }];
        let name = format!("{}_{verb}{suffix}{vector}", of.name);
        (Self { function: shmem.get(&name), of, form, waits }, name)
    }

    /// A function that returns nothing gives 1, as its test would.
    fn call(self, request: Request) -> usize {
        let call: fn(Self, Request) -> usize = instance!(call_as for self.of, among i16 u16 i32 u32 i64 u64);
        if request.values.is_null() { call(self, request) } else { call_with(self, request, request.values) }
    }
}

fn call_as<T: Scalar>(waiter: Waiter, request: Request) -> usize {
    call_with(waiter, request, T::of(request.value))
}

fn call_with<T>(Waiter { function, form, waits, .. }: Waiter, request: Request, value: T) -> usize {
    let Request { variables, len, indices, status, cmp, .. } = request;
    match (form, waits) {
        (Form::One, true) => call!(function, variables, cmp, value),
        (Form::All, true) => call!(function, variables, len, status, cmp, value),
        (Form::One, false) => return call!(function, variables, cmp, value => c_int) as usize,
        (Form::All, false) => return call!(function, variables, len, status, cmp, value => c_int) as usize,
        (Form::Any, _) => return call!(function, variables, len, status, cmp, value => usize),
        (Form::Some, _) => return call!(function, variables, len, indices, status, cmp, value => usize),
    }
    1
}

fn request(variables: *mut u8, len: usize, cmp: c_int, value: u64) -> Request {
    Request { variables, len, indices: std::ptr::null_mut(), status: null(), cmp, value, values: null() }
}

fn encoded(of: Type, values: &[u64]) -> Vec<u8> {
    let mut bytes = vec![0; values.len() * of.size];
    values.iter().enumerate().for_each(|(index, &value)| of.encode(value, &mut bytes[index * of.size..]));
    bytes
}

/// Every comparison of every pair of boundary values. A wait is tried only where it must return.
pub(crate) fn check_comparisons(shmem: &Shmem, types: &[&'static str]) -> Problems {
    let (mut problems, block) = (Problems::default(), shmem.symmetric(&[0; 64]));
    for of in types::named(types) {
        let [(test, name), (wait, _)] = [false, true].map(|waits| Waiter::find(shmem, of, waits, Form::One, false));
        block.write(0, &encoded(of, &of.boundaries()));
        for (index, variable) in of.boundaries().into_iter().enumerate() {
            for (cmp, value) in (0..6).flat_map(|cmp| of.boundaries().map(|value| (cmp, value))) {
                let (request, expected) =
                    (request(block.at(index * of.size), 1, cmp, value), holds(of, variable, cmp, value));
                if test.call(request) != usize::from(expected) {
                    problems
                        .add(&name, format_args!("comparison {cmp} of {variable:#x} with {value:#x} is {expected}"));
                } else if expected {
                    wait.call(request);
                }
            }
        }
    }
    problems
}

pub(crate) fn comparisons(shmem: &Shmem) {
    shmem.expect_none(&check_comparisons(shmem, TYPES));
}

/// Random arrays, masks and comparisons, among them empty sets of both kinds.
pub(crate) fn arrays(shmem: &Shmem) {
    let (mut problems, block) = (Problems::default(), shmem.symmetric(&[0; 64]));
    let mut random = fastrand::Rng::with_seed(shmem.me as u64);
    for (of, vector) in types::named(TYPES).into_iter().flat_map(|of| [(of, false), (of, true)]) {
        let forms = [Form::All, Form::Any, Form::Some];
        let waiters = forms.map(|form| [false, true].map(|waits| Waiter::find(shmem, of, waits, form, vector)));
        for trial in 0..30 {
            let (len, cmp) = (trial / 6, [EQ, NE, GT, GE, LT, LE][trial % 6]);
            let mut draw = || -> [u64; 4] { std::array::from_fn(|_| of.boundaries()[random.usize(..8)]) };
            let (variables, values) = (draw(), draw());
            let status: Option<[c_int; 4]> = random.bool().then(|| std::array::from_fn(|_| random.i32(-1..3) / 2 * 7));
            block.write(0, &encoded(of, &variables));
            block.write(32, &encoded(of, &values));

            let members: Vec<_> = (0..len).filter(|&index| status.is_none_or(|status| status[index] == 0)).collect();
            let satisfied = |&index: &usize| holds(of, variables[index], cmp, values[if vector { index } else { 0 }]);
            let ready: Vec<_> = members.iter().copied().filter(satisfied).collect();
            let mut indices = [usize::MAX; 5];
            let request = Request {
                indices: indices.as_mut_ptr(),
                status: status.as_ref().map_or(null(), |status| status.as_ptr()),
                values: if vector { block.at(32) } else { null() },
                ..request(block.start, len, cmp, values[0])
            };
            for (waiter, name) in waiters.as_flattened() {
                let returns =
                    if waiter.form == Form::All { ready == members } else { !ready.is_empty() || members.is_empty() };
                if waiter.waits && !returns {
                    continue;
                }
                let answer = waiter.call(request);
                let right = match waiter.form {
                    Form::Any if ready.is_empty() => answer == usize::MAX,
                    Form::Any => ready.contains(&answer),
                    Form::Some => answer == ready.len() && ready.iter().all(|it| indices[..answer].contains(it)),
                    _ => answer == usize::from(ready == members),
                };
                if !right || indices[len] != usize::MAX {
                    problems.add(name, format_args!("gave {answer} when {ready:?} of {members:?} were ready"));
                }
            }
        }
    }
    shmem.expect_none(&problems);
}

/// Every ready index comes up, also when calls with another array or condition come in between.
pub(crate) fn fairness(shmem: &Shmem) {
    let of = Type::named("int");
    let block = shmem.symmetric(&encoded(of, &[1, 1, 2, 1, 2, 1, 1, 1]));
    let (ones, twos, others) =
        (request(block.start, 6, EQ, 1), request(block.start, 6, EQ, 2), request(block.at(24), 2, EQ, 1));
    for waits in [false, true] {
        let (any, name) = Waiter::find(shmem, of, waits, Form::Any, false);
        for series in
            [&[(ones, 0b101011)][..], &[(ones, 0b101011), (others, 0b11)], &[(ones, 0b101011), (twos, 0b10100)]]
        {
            let mut seen = [0; 2];
            for (turn, (request, _)) in series.iter().enumerate().cycle().take(2000) {
                seen[turn] |= 1u32 << any.call(*request).min(31);
            }
            let fair = series.iter().zip(seen).all(|((_, ready), seen)| *ready == seen);
            ensure!(shmem, fair, "shmem_{name} returned only the indices {:#b} and {:#b}", seen[0], seen[1]);
        }
    }
}

/// PE 0 satisfies each form of wait only after the kernel has shown the waiters to be asleep in it.
pub(crate) fn blocking(shmem: &Shmem) {
    let (of, forms) = (Type::named("uint64"), [Form::One, Form::All, Form::Any, Form::Some]);
    let (block, entered) = (shmem.symmetric(&[0; 32]), shmem.symmetric(&[0; 4]));
    let pid = shmem.symmetric(&std::process::id().to_ne_bytes());
    for (round, (form, vector)) in (1..).zip(forms.into_iter().flat_map(|form| [(form, false), (form, true)])) {
        let (wanted, vector) = ((round as u64) << 40, vector && form != Form::One);
        if shmem.me == 0 {
            shmem.wait(entered.start, round * (shmem.pes - 1));
            for pe in 1..shmem.pes {
                let stat = format!("/proc/{}/stat", shmem.add(pid.start, 0, pe));
                while !std::fs::read_to_string(&stat).unwrap().rsplit(") ").next().unwrap().starts_with('S') {
                    std::thread::sleep(Duration::from_micros(500));
                }
                // One comes by put and one by an atomic.
                call!(shmem.get("uint64_p"), block.at(8), wanted, pe);
                call!(shmem.get("uint64_atomic_set"), block.at(0), wanted, pe);
            }
        } else {
            let (waiter, name) = Waiter::find(shmem, of, true, form, vector);
            let (mut indices, values) = ([0; 2], [wanted; 2]);
            let values = if vector { values.as_ptr().cast() } else { null() };
            shmem.add(entered.start, 1, 0);
            waiter.call(Request { indices: indices.as_mut_ptr(), values, ..request(block.start, 2, GE, wanted) });
            let at = if matches!(form, Form::One | Form::All) { 0 } else { 8 };
            let now = call!(shmem.get("uint64_atomic_fetch"), block.at(at), shmem.me => u64);
            ensure!(shmem, now == wanted, "shmem_{name} returned too soon");
        }
        shmem.barrier();
    }
}

/// Only one PE can go on at a time, so the others must let it. The second lap polls with `test`.
pub(crate) fn ring(shmem: &Shmem) {
    let token = shmem.symmetric(&[0; 4]);
    for lap in 0..3 {
        let turn = lap * shmem.pes + shmem.me;
        while lap == 1 && call!(shmem.get("int_test"), token.start, GE, turn => c_int) == 0 {}
        shmem.wait(token.start, turn);
        let found = shmem.add(token.start, 0, shmem.me);
        ensure!(shmem, found == turn, "the token is {found} in turn {turn}");
        call!(shmem.get("int_atomic_set"), token.start, turn + 1, shmem.next());
        shmem.quiet();
    }
}
