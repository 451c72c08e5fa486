//! Barriers, broadcasts and reductions, on teams and on active sets.

use std::ffi::{c_int, c_long};
use std::ptr::null;

use crate::library::{Block, Problems, SYNC_VALUE, Shmem, WORLD, noise};
use crate::teams::Team;
use crate::transfers::RMA;
use crate::types::{self, AMO, COMPLEX, Kind, NARROW, REAL, Type};

unsafe extern "C" {
    fn fixture_write_long_double(at: *mut u8, value: f64);
    fn fixture_read_long_double(at: *const u8) -> f64;
}

/// `PE_start`, `logPE_stride` and `PE_size`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Set(pub(crate) c_int, pub(crate) c_int, pub(crate) c_int);

impl Set {
    pub(crate) fn members(self) -> Vec<c_int> {
        (0..self.2).map(|index| self.0 + (index << self.1)).collect()
    }

    /// Of four PEs, the even ones or the odd ones: both sets work at once.
    fn half(shmem: &Shmem) -> Self {
        Self(shmem.me % 2, 1, 2)
    }
}

/// No PE leaves a round before all of `members` have entered it.
fn check_barrier(shmem: &Shmem, members: &[c_int], name: &str, barrier: &dyn Fn()) {
    let (arrivals, size) = (shmem.symmetric(&[0; 4]), members.len() as c_int);
    for round in (1..=4).filter(|_| members.contains(&shmem.me)) {
        shmem.add(arrivals.start, 1, members[0]);
        barrier();
        let count = shmem.add(arrivals.start, 0, members[0]);
        ensure!(shmem, (round * size..(round + 1) * size).contains(&count), "shmem_{name}: {count} in round {round}");
    }
}

pub(crate) fn barriers(shmem: &Shmem) {
    let everyone: Vec<_> = (0..shmem.pes).collect();
    for name in ["barrier_all", "sync_all"] {
        check_barrier(shmem, &everyone, name, &|| call!(shmem.get(name)));
    }
}

pub(crate) fn is_restored(sync: &Block) -> bool {
    sync.read() == SYNC_VALUE.to_ne_bytes().repeat(sync.len / size_of::<c_long>())
}

pub(crate) fn set_barriers(shmem: &Shmem) {
    active_sets(shmem, "barrier");
}

pub(crate) fn set_syncs(shmem: &Shmem) {
    active_sets(shmem, "sync");
}

fn active_sets(shmem: &Shmem, name: &str) {
    let sync = shmem.sync_array();
    for set in [Set(0, 0, 4), Set::half(shmem), Set(1, 0, 3), Set(2, 0, 1)] {
        check_barrier(shmem, &set.members(), name, &|| call!(shmem.get(name), set.0, set.1, set.2, sync.start));
        ensure!(shmem, is_restored(&sync), "shmem_{name} on {set:?} left pSync changed");
    }
}

pub(crate) fn set_broadcasts(shmem: &Shmem) {
    let (source, sync) = (shmem.symmetric(&noise(shmem.me, 64)), shmem.sync_array());
    for (size, set, root) in [(4, Set(0, 0, 4), 2), (8, Set::half(shmem), 1), (8, Set(1, 0, 3), 0)] {
        let (dest, members, mut expected) = (shmem.symmetric(&[0; 64]), set.members(), [0; 64]);
        if members.contains(&shmem.me) {
            let function = shmem.get(&format!("broadcast{}", size * 8));
            call!(function, dest.start, source.start, 5usize, root as c_int, set.0, set.1, set.2, sync.start);
            if shmem.me != members[root] {
                expected[..5 * size].copy_from_slice(&noise(members[root], 64)[..5 * size]);
            }
        }
        ensure!(shmem, dest.read() == expected, "the broadcast on {set:?} left PE {} wrong", shmem.me);
    }
    ensure!(shmem, is_restored(&sync));
}

pub(crate) fn team_broadcasts(shmem: &Shmem) {
    let (dest, source) = (shmem.symmetric(&[0; 64]), shmem.symmetric(&noise(shmem.me, 64)));
    let typed = types::named(RMA).into_iter().map(|of| (format!("{}_broadcast", of.name), of.size));
    for (root, (name, size)) in (0..shmem.pes).cycle().zip(typed.chain([("broadcastmem".into(), 1)])) {
        dest.write(0, &[0; 64]);
        ensure!(shmem, call!(shmem.get(&name), WORLD, dest.start, source.start, 3usize, root => c_int) == 0);
        let mut expected = noise(root, 64);
        expected[3 * size..].fill(0);
        ensure!(shmem, dest.read() == expected, "shmem_{name} from PE {root} left PE {} wrong", shmem.me);
    }
    ensure!(shmem, call!(shmem.get("broadcastmem"), WORLD, null::<u8>(), null::<u8>(), 0usize, 0 => c_int) == 0);
    call!(shmem.get("broadcastmem"), WORLD, source.start, source.start, 64usize, 1 => c_int);
    ensure!(shmem, source.read() == noise(1, 64), "a broadcast in place went wrong");
}

/// An integer's bits, or a real or complex number that is small enough to stay exact.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Value {
    Bits(u64),
    Number(f64, f64),
}

impl Value {
    fn sample(op: &str, of: Type, pe: c_int, index: usize) -> Self {
        let mut random = fastrand::Rng::with_seed((index * 8) as u64 + pe as u64);
        match of.kind {
            // The specification does not say what a signed overflow gives.
            Kind::Signed if ["sum", "prod"].contains(&op) => Self::Bits(random.i64(-3..=3) as u64 & of.mask()),
            Kind::Signed | Kind::Unsigned => Self::Bits(random.u64(..) & of.mask()),
            Kind::Complex => Self::Number(random.i8(-9..9).into(), random.i8(-9..9).into()),
            _ => Self::Number(f64::from(random.i8(-9..9)) / 2.0, 0.0),
        }
    }

    fn combine(self, op: &str, of: Type, other: Self) -> Self {
        match (self, other) {
            (Self::Bits(a), Self::Bits(b)) => Self::Bits(match op {
                "and" => a & b,
                "or" => a | b,
                "xor" => a ^ b,
                "sum" => a.wrapping_add(b) & of.mask(),
                "prod" => a.wrapping_mul(b) & of.mask(),
                _ if (of.number(a) > of.number(b)) == (op == "max") => a,
                _ => b,
            }),
            (Self::Number(a, i), Self::Number(b, j)) => match op {
                "sum" => Self::Number(a + b, i + j),
                "prod" => Self::Number(a * b - i * j, a * j + b * i),
                _ if (a > b) == (op == "max") => self,
                _ => other,
            },
            _ => unreachable!("both are of one type"),
        }
    }

    /// # Safety
    ///
    /// `at` must be a place for an `of`.
    unsafe fn write(self, of: Type, at: *mut u8) {
        // SAFETY: each arm writes one `of`.
        unsafe {
            match (self, of.name) {
                (Self::Bits(bits), _) => of.encode(bits, std::slice::from_raw_parts_mut(at, of.size)),
                (Self::Number(re, _), "float") => at.cast::<f32>().write(re as f32),
                (Self::Number(re, _), "double") => at.cast::<f64>().write(re),
                (Self::Number(re, im), "complexf") => at.cast::<[f32; 2]>().write([re as f32, im as f32]),
                (Self::Number(re, im), "complexd") => at.cast::<[f64; 2]>().write([re, im]),
                (Self::Number(re, _), _) => fixture_write_long_double(at, re),
            }
        }
    }

    /// # Safety
    ///
    /// `at` must hold an `of`.
    unsafe fn read(of: Type, at: *const u8) -> Self {
        // SAFETY: each arm reads one `of`.
        unsafe {
            match of.name {
                "float" => Self::Number(at.cast::<f32>().read().into(), 0.0),
                "double" => Self::Number(at.cast::<f64>().read(), 0.0),
                "complexf" => Self::Number(at.cast::<f32>().read().into(), at.cast::<f32>().add(1).read().into()),
                "complexd" => Self::Number(at.cast::<f64>().read(), at.cast::<f64>().add(1).read()),
                "longdouble" => Self::Number(fixture_read_long_double(at), 0.0),
                _ => Self::Bits(of.decode(std::slice::from_raw_parts(at, of.size))),
            }
        }
    }
}

/// The buffers of a series of reductions.
struct Bench<'a> {
    shmem: &'a Shmem,
    source: Block,
    dest: Block,
    problems: Problems,
}

/// Enough `double`s that each of three PEs has more than one chunk to reduce.
const LONGEST: usize = 3500;

impl<'a> Bench<'a> {
    fn new(shmem: &'a Shmem) -> Self {
        let [source, dest] = [(); 2].map(|()| shmem.symmetric(&[0; (LONGEST + 2) * 16]));
        Self { shmem, source, dest, problems: Problems::default() }
    }

    /// `reduce` is given `dest` and `source`.
    fn check(&mut self, trial: &Trial, members: &[c_int], reduce: &dyn Fn(*mut u8, *mut u8)) {
        let &Trial { ref name, op, of, len, in_place } = trial;
        let dest = if in_place { &self.source } else { &self.dest };
        for index in 0..len {
            // SAFETY: the blocks have room for the longest trial.
            unsafe { Value::sample(op, of, self.shmem.me, index).write(of, self.source.at(index * of.size)) };
        }
        dest.write(len * of.size, &[0xa5; 8]);
        reduce(dest.start, self.source.start);
        for index in 0..len {
            let expected =
                members.iter().map(|&pe| Value::sample(op, of, pe, index)).reduce(|a, b| a.combine(op, of, b));
            // SAFETY: as above.
            let found = unsafe { Value::read(of, dest.at(index * of.size)) };
            if Some(found) != expected {
                self.problems.add(name, format_args!("element {index} of {len} is {found:x?}, not {expected:x?}"));
            }
        }
        // SAFETY: as above.
        if unsafe { dest.at(len * of.size).cast::<[u8; 8]>().read() } != [0xa5; 8] {
            self.problems.add(name, format_args!("wrote past element {len}"));
        }
    }
}

struct Trial {
    name: String,
    op: &'static str,
    of: Type,
    len: usize,
    in_place: bool,
}

/// One trial of each function, from the types of the bitwise, the ordering and the arithmetic operators.
fn trials(suffix: &str, types: [&[&'static str]; 3]) -> Vec<Trial> {
    let mut trials = Vec::new();
    for (ops, types) in [&["and", "or", "xor"][..], &["max", "min"], &["sum", "prod"]].into_iter().zip(types) {
        for (&op, of) in ops.iter().flat_map(|op| types::named(types).into_iter().map(move |of| (op, of))) {
            let len = if (op, of.name) == ("sum", "double") { LONGEST } else { [37, 13, 70][trials.len() % 3] };
            trials.push(Trial {
                name: format!("{}_{op}_{suffix}", of.name),
                op,
                of,
                len,
                in_place: trials.len() % 2 == 1,
            });
        }
    }
    trials
}

pub(crate) fn team_reductions(shmem: &Shmem) {
    const BITWISE: &str = "char schar short int long longlong ptrdiff \
        uchar ushort uint ulong ulonglong int8 int16 int32 int64 uint8 uint16 uint32 uint64 size";
    let (mut bench, everyone): (_, Vec<_>) = (Bench::new(shmem), (0..shmem.pes).collect());
    let mut trials = trials("reduce", [&[BITWISE], RMA, &[REAL, NARROW, AMO, COMPLEX]]);
    // Fewer elements than PEs.
    let short = |len| Trial { name: "int_sum_reduce".into(), op: "sum", of: Type::named("int"), len, in_place: false };
    trials.extend([0, 1, 2].map(short));
    for trial in &trials {
        bench.check(trial, &everyone, &|dest, source| {
            ensure!(shmem, call!(shmem.get(&trial.name), WORLD, dest, source, trial.len => c_int) == 0);
        });
    }
    shmem.expect_none(&bench.problems);
}

/// The root of a broadcast is a number in the team, and a reduction leaves the other PEs out.
pub(crate) fn on_split_teams(shmem: &Shmem) {
    let (mut bench, source) = (Bench::new(shmem), shmem.symmetric(&noise(shmem.me, 24)));
    for Team { handle, members, .. } in &Team::assorted(shmem)[1..] {
        check_barrier(shmem, members, "team_sync", &|| call!(shmem.get("team_sync"), *handle));
        for root in [0, members.len() - 1] {
            let dest = shmem.symmetric(&[0; 24]);
            call!(shmem.get("int64_broadcast"), *handle, dest.start, source.start, 3usize, root as c_int);
            ensure!(shmem, dest.read() == noise(members[root], 24), "member {root} of {members:?} did not broadcast");
        }
        for trial in trials("reduce", [&["uchar"], &["long"], &["int"]]) {
            shmem.barrier();
            bench.check(&trial, members, &|dest, source| {
                call!(shmem.get(&trial.name), *handle, dest, source, trial.len)
            });
        }
    }
    shmem.expect_none(&bench.problems);
}

pub(crate) fn set_reductions(shmem: &Shmem) {
    const INTEGERS: &str = "short int long longlong";
    let (mut bench, work, sync) = (Bench::new(shmem), shmem.symmetric(&[0; LONGEST * 16]), shmem.sync_array());
    for (index, trial) in
        trials("to_all", [&[INTEGERS], &[INTEGERS, REAL], &[INTEGERS, REAL, COMPLEX]]).iter().enumerate()
    {
        let set = if index % 5 < 3 { Set(0, 0, 4) } else { Set::half(shmem) };
        bench.check(trial, &set.members(), &|dest, source| {
            // The specification wants every PE to be done with the work arrays, and ready for the result.
            shmem.barrier();
            call!(
                shmem.get(&trial.name),
                dest,
                source,
                trial.len as c_int,
                set.0,
                set.1,
                set.2,
                work.start,
                sync.start
            );
        });
    }
    shmem.barrier();
    shmem.expect_none(&bench.problems);
    ensure!(shmem, is_restored(&sync));
}
