//! Every PE works on the same variables at once, in such a way that a single lost update shows in the result.

use std::ffi::{c_int, c_long};
use std::time::Duration;

use crate::atomics::{self, Atomic, Family};
use crate::library::{Block, Problems, Shmem, function};
use crate::overlap::{self, LEAST_PASSES, Race};
use crate::types::{self, AMO, Type};

/// The variables of one type, on one PE, and what this PE has done to them.
struct Arena<'a> {
    of: Type,
    /// In the order of [`NAMES`], each in all its forms.
    functions: Vec<Vec<&'a Atomic>>,
    owner: c_int,
    /// Where its four variables start, eight bytes apart.
    start: *mut u8,
    /// The sum of what this PE has swapped out, less what it has swapped in.
    balance: u64,
}

const NAMES: [&str; 14] = [
    "fetch",
    "set",
    "swap",
    "compare_swap",
    "fetch_inc",
    "inc",
    "fetch_add",
    "add",
    "fetch_or",
    "fetch_and",
    "fetch_xor",
    "or",
    "and",
    "xor",
];
const FETCH: usize = 0;
const SET: usize = 1;
const SWAP: usize = 2;
const COMPARE_SWAP: usize = 3;
const FETCH_INC: usize = 4;
const INC: usize = 5;
const FETCH_ADD: usize = 6;
const ADD: usize = 7;
const FETCH_OR: usize = 8;
const FETCH_AND: usize = 9;
const FETCH_XOR: usize = 10;
const OR: usize = 11;
const AND: usize = 12;
const XOR: usize = 13;

/// The offsets of an arena's variables.
const COUNTER: usize = 0;
const SWAPPED: usize = 8;
const BITS: usize = 16;
const WHOLE: usize = 24;
const ARENA: usize = 32;

/// What one pass adds to the counter.
const STEP: u64 = 1 + 1 + 1 + 16 + 256;

impl Arena<'_> {
    /// A carry out of the low 32 bits is on the way.
    fn first_count(&self) -> u64 {
        u64::from(u32::MAX) - STEP * LEAST_PASSES / 2
    }

    fn call(&self, function: usize, pass: u64, variable: usize, operands: [u64; 2]) -> u64 {
        let forms = &self.functions[function];
        forms[pass as usize % forms.len()].call(self.start.wrapping_add(variable), operands, self.owner)
    }

    fn blame(&self, problems: &mut Problems, function: usize, what: std::fmt::Arguments) {
        problems.add(&self.functions[function][0].name, what);
    }

    /// Returns whether another PE has made a pass since this one's last.
    fn pass(&mut self, me: c_int, pass: u64, problems: &mut Problems) -> bool {
        let (mask, half) = (self.of.mask(), 4 * self.of.size);
        let token = (me as u64 + 1) << 9 | (pass % (1 << 9));
        let last_token = self.call(SWAP, pass, SWAPPED, [token, 0]);
        let is_cut_in = last_token >> 9 != token >> 9;
        self.balance = self.balance.wrapping_add(last_token).wrapping_sub(token);

        self.call(SET, pass, WHOLE, [token << half | token, 0]);
        let whole = self.call(FETCH, pass, WHOLE, [0, 0]);
        if whole >> half != whole & mask >> half {
            self.blame(problems, FETCH, format_args!("fetched {whole:#x}, which is halves of two values"));
        }

        if !self.functions[OR].is_empty() {
            // Only this PE changes this bit, so it must be as this PE left it.
            let bit = 1 << (me as usize * self.of.size);
            let steps = [(FETCH_OR, bit), (FETCH_AND, !bit), (FETCH_XOR, bit), (AND, !bit), (OR, bit), (XOR, bit)];
            for (index, (function, operand)) in steps.into_iter().enumerate() {
                let fetched = self.call(function, pass, BITS, [operand & mask, 0]);
                if function <= FETCH_XOR && (fetched & bit != 0) != (index % 2 == 1) {
                    self.blame(problems, function, format_args!("found that bit {bit:#x} had been overwritten"));
                }
                if function > FETCH_XOR {
                    self.complete(function, pass);
                    if (self.call(FETCH, pass, BITS, [0, 0]) & bit != 0) != (index % 2 == 0) {
                        self.blame(problems, function, format_args!("lost its change to bit {bit:#x}"));
                    }
                }
            }
        }

        if self.functions[ADD].is_empty() {
            return is_cut_in;
        }
        self.call(INC, pass, COUNTER, [0, 0]);
        self.call(ADD, pass, COUNTER, [256, 0]);
        self.call(FETCH_INC, pass, COUNTER, [0, 0]);
        let mut guess = self.call(FETCH_ADD, pass, COUNTER, [16, 0]).wrapping_add(16) & mask;
        loop {
            match self.call(COMPARE_SWAP, pass, COUNTER, [guess, guess.wrapping_add(1) & mask]) {
                found if found == guess => return is_cut_in,
                found => guess = found,
            }
        }
    }

    fn complete(&self, function: usize, pass: u64) {
        let forms = &self.functions[function];
        forms[pass as usize % forms.len()].complete();
    }

    /// After the PEs have made `passes` in all, and their balances add up to `balance`.
    fn audit(&self, passes: u64, balance: u64, problems: &mut Problems) {
        let left = self.call(FETCH, 0, SWAPPED, [0, 0]);
        if balance.wrapping_add(left) != 0 {
            self.blame(problems, SWAP, format_args!("lost or repeated a value"));
        }
        if !self.functions[ADD].is_empty() {
            let (count, expected) = (self.call(FETCH, 0, COUNTER, [0, 0]), self.first_count() + passes * STEP);
            let lost = expected.wrapping_sub(count) & self.of.mask();
            if lost != 0 {
                self.blame(problems, FETCH_ADD, format_args!("its counter, shared with the other sums, lost {lost}"));
            }
        }
    }
}

/// Works on each type that is `wanted` until the PEs have overlapped that often.
pub(crate) fn check(shmem: &Shmem, overlaps: c_int, wanted: &dyn Fn(Type) -> bool) -> Problems {
    let mut atomics = atomics::functions(shmem, Family::Blocking, wanted);
    if shmem.version >= (1, 5) {
        atomics.extend(atomics::functions(shmem, Family::Nonblocking, wanted));
    }
    let types: Vec<_> = types::named(&[AMO, "float double"]).into_iter().filter(|&of| wanted(of)).collect();
    let (block, tallies) =
        (shmem.symmetric(&vec![0; types.len() * ARENA]), shmem.symmetric(&vec![0; types.len() * 16]));
    let mut arenas = Vec::new();
    for (index, &of) in types.iter().enumerate() {
        let forms = |name| atomics.iter().filter(|it| it.of.name == of.name && it.operation.name == name).collect();
        let (functions, owner) = (NAMES.into_iter().map(forms).collect(), index as c_int % shmem.pes);
        let arena = Arena { of, functions, owner, start: block.at(index * ARENA), balance: 0 };
        let mut first = vec![0; of.size];
        of.encode(arena.first_count(), &mut first);
        block.write(index * ARENA + COUNTER, &first);
        arenas.push(arena);
    }

    let (mut problems, race) = (Problems::default(), Race::new(shmem, arenas.len(), overlaps));
    for (index, arena) in arenas.iter_mut().enumerate() {
        let passes = race.run(index, &mut |pass| arena.pass(shmem.me, pass, &mut problems));
        tallies.write(index * 16, &[passes, arena.balance].map(u64::to_ne_bytes).concat());
    }
    race.finish();
    let get = shmem.get("uint64_g");
    let total = |at| (0..shmem.pes).map(|pe| call!(get, tallies.at(at), pe => u64)).fold(0, u64::wrapping_add);
    for (index, arena) in arenas.iter().enumerate() {
        arena.audit(total(index * 16), total(index * 16 + 8), &mut problems);
    }
    problems
}

pub(crate) fn between_pes(shmem: &Shmem) {
    shmem.expect_none(&check(shmem, overlap::ENOUGH, &|_| true));
    match shmem.take_skip() {
        // The audit held for all the passes that were made, and an outcome must not depend on the host's load.
        Some(overlap::TOO_BUSY) => eprintln!("{}", overlap::TOO_BUSY),
        Some(reason) => shmem.skip(reason),
        None => {}
    }
}

/// Each thread has a private context.
pub(crate) fn between_threads(shmem: &Shmem) {
    const EACH: c_int = 5000;
    const PRIVATE: c_long = 2;
    let counter = shmem.symmetric(&[0; 4]);
    let address = counter.start.expose_provenance();
    let count = move || {
        let (mut ctx, inc) = (0usize, function("shmem_ctx_int_atomic_inc"));
        ensure!(shmem, call!(shmem.get("ctx_create"), PRIVATE, &raw mut ctx => c_int) == 0);
        (0..EACH).for_each(|_| call!(inc, ctx, address, 0));
        call!(shmem.get("ctx_destroy"), ctx);
    };
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(count))));
    shmem.barrier();
    let total = shmem.add(counter.start, 0, 0);
    ensure!(shmem, total == 3 * EACH * shmem.pes, "the count is {total}");
}

/// A count that only the lock protects, with a yield in the middle of some updates.
pub(crate) fn lock(shmem: &Shmem) {
    const EACH: c_int = 24;
    let (lock, counter) = (shmem.symmetric(&[0; 8]), shmem.symmetric(&[0; 4]));
    let [set, test, clear] = ["set_lock", "test_lock", "clear_lock"].map(|name| shmem.get(name));
    for turn in 0..EACH {
        if turn % 2 == 0 || call!(test, lock.start => c_int) != 0 {
            call!(set, lock.start);
        }
        let count = call!(shmem.get("int_g"), counter.start, 1 => c_int);
        if turn % 8 == 0 {
            std::thread::sleep(Duration::from_micros(200));
        }
        call!(shmem.get("int_p"), counter.start, count + 1, 1);
        call!(clear, lock.start);
    }
    shmem.barrier();
    let total = shmem.add(counter.start, 0, 1);
    ensure!(shmem, total == EACH * shmem.pes, "the count is {total}");

    ensure!(shmem, shmem.me != 2 || call!(test, lock.start => c_int) == 0, "a free lock was refused");
    shmem.barrier();
    ensure!(shmem, shmem.me == 2 || call!(test, lock.start => c_int) == 1, "a held lock was granted");
    shmem.barrier();
    if shmem.me == 2 {
        call!(clear, lock.start);
    }
}

/// PE 0 holds the lock, and sends the others to it one by one. It knows that one has arrived when the lock changes.
pub(crate) fn lock_order(shmem: &Shmem) {
    const ORDER: [c_int; 3] = [3, 1, 2];
    let [lock, go, served]: [Block; 3] = std::array::from_fn(|_| shmem.symmetric(&[0; 8]));
    if shmem.me == 0 {
        call!(shmem.get("set_lock"), lock.start);
        for pe in ORDER {
            let before = call!(shmem.get("long_g"), lock.start, 0 => c_long);
            shmem.add(go.start, 1, pe);
            call!(shmem.get("long_wait"), lock.start, before);
        }
    } else {
        shmem.wait(go.start, 1);
        call!(shmem.get("set_lock"), lock.start);
        let place = shmem.add(served.start, 1, 0);
        ensure!(shmem, ORDER[place as usize] == shmem.me, "PE {} was served in place {place}", shmem.me);
    }
    call!(shmem.get("clear_lock"), lock.start);
    shmem.barrier();
    ensure!(shmem, lock.read() == [0; 8], "a free lock is zero again");
}
