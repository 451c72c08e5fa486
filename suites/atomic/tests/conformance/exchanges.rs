//! Collects and all-to-alls, on teams and on active sets. All of `dest` is compared, the gaps and the end too.

use std::ffi::c_int;
use std::ptr::null;

use crate::collectives::{Set, is_restored};
use crate::library::{Block, Problems, Shmem, WORLD, noise};
use crate::teams::Team;
use crate::transfers::RMA;
use crate::types;

const VERBS: [&str; 4] = ["collect", "fcollect", "alltoall", "alltoalls"];
/// Room for 8 PEs' blocks of [`LONGEST`] elements of 16 bytes, three apart.
const BYTES: usize = 8 * LONGEST * 16 * 3 + 16;
const LONGEST: usize = 5;
const GUARD: u8 = 0xa5;

/// One call.
struct Trial {
    name: String,
    verb: &'static str,
    size: usize,
    len: usize,
    /// Of the destination and of the source.
    strides: [usize; 2],
}

impl Trial {
    fn new(name: String, verb: &'static str, size: usize, (len, strides): (usize, [usize; 2])) -> Self {
        Self { name, verb, size, len, strides: if verb == "alltoalls" { strides } else { [1, 1] } }
    }

    /// In a collect the members bring different numbers of elements, and some none.
    fn len_of(&self, member: usize) -> usize {
        if self.verb == "collect" { (self.len + member) % (self.len + 1) } else { self.len }
    }

    /// What the member at `me` should be left with, given each member's source.
    fn model(&self, me: usize, sources: &[&[u8]]) -> Vec<u8> {
        let (mut dest, mut filled) = (vec![GUARD; BYTES], 0);
        let first = if self.verb.starts_with("alltoall") { me * self.len } else { 0 };
        for (member, source) in sources.iter().enumerate() {
            for index in first..first + self.len_of(member) {
                let element = &source[index * self.strides[1] * self.size..][..self.size];
                dest[filled * self.strides[0] * self.size..][..self.size].copy_from_slice(element);
                filled += 1;
            }
        }
        dest
    }
}

/// The lengths and strides to try.
const SHAPES: [(usize, [usize; 2]); 4] = [(LONGEST, [2, 3]), (1, [3, 1]), (2, [1, 1]), (3, [1, 2])];

struct Bench<'a> {
    shmem: &'a Shmem,
    sources: Vec<Vec<u8>>,
    source: Block,
    dest: Block,
    problems: Problems,
}

impl<'a> Bench<'a> {
    fn new(shmem: &'a Shmem) -> Self {
        let sources: Vec<_> = (0..shmem.pes).map(|pe| noise(pe, BYTES)).collect();
        let (source, dest) = (shmem.symmetric(&sources[shmem.me as usize]), shmem.symmetric(&[GUARD; BYTES]));
        Self { shmem, sources, source, dest, problems: Problems::default() }
    }

    /// `exchange` is given `dest`, `source` and this PE's length, and says whether it succeeded.
    fn check(&mut self, trial: &Trial, members: &[c_int], exchange: &dyn Fn(*mut u8, *mut u8, usize) -> bool) {
        self.dest.write(0, &[GUARD; BYTES]);
        self.shmem.barrier();
        let Some(me) = members.iter().position(|&pe| pe == self.shmem.me) else { return };
        let succeeded = exchange(self.dest.start, self.source.start, trial.len_of(me));
        let sources: Vec<_> = members.iter().map(|&pe| &self.sources[pe as usize][..]).collect();
        if !succeeded || self.dest.read() != trial.model(me, &sources) || self.source.read() != sources[me] {
            let Trial { len, strides, .. } = trial;
            self.problems
                .add(&trial.name, format_args!("{len} elements, {strides:?} apart, went wrong in {members:?}"));
        }
    }
}

/// Each typed function once, and those on bytes and on `long` in every shape on every team.
pub(crate) fn check_teams(shmem: &Shmem, wanted: &dyn Fn(&str) -> bool) -> Problems {
    let (mut bench, teams, mut trials) = (Bench::new(shmem), Team::assorted(shmem), Vec::new());
    for verb in VERBS {
        for (index, of) in types::named(RMA).into_iter().enumerate() {
            let trial = |shape| Trial::new(format!("{}_{verb}", of.name), verb, of.size, shape);
            trials.push((&teams[index % teams.len()], trial(SHAPES[index % SHAPES.len()])));
            trials.extend((of.name == "long").then(|| (&teams[1], trial(SHAPES[0]))));
        }
        for (index, shape) in SHAPES.into_iter().chain([(0, [2, 2])]).enumerate() {
            trials.push((&teams[index % teams.len()], Trial::new(format!("{verb}mem"), verb, 1, shape)));
        }
    }
    for (team, trial) in trials.iter().filter(|(_, trial)| wanted(&trial.name)) {
        let (function, [dst, sst]) = (shmem.get(&trial.name), trial.strides);
        bench.check(trial, &team.members, &|dest, source, len| match trial.verb {
            "alltoalls" => call!(function, team.handle, dest, source, dst, sst, len => c_int) == 0,
            _ => call!(function, team.handle, dest, source, len => c_int) == 0,
        });
    }
    bench.problems
}

pub(crate) fn check_sets(shmem: &Shmem, wanted: &dyn Fn(&str) -> bool) -> Problems {
    let (mut bench, sync, pes) = (Bench::new(shmem), shmem.sync_array(), shmem.pes);
    let half = Set(shmem.me % 2, 1, (pes + 1 - shmem.me % 2) / 2);
    for (verb, size) in VERBS.into_iter().flat_map(|verb| [(verb, 4), (verb, 8)]) {
        for (shape, set) in SHAPES.into_iter().zip([Set(0, 0, pes), half, Set(1, 0, pes - 1), Set(0, 0, pes)]) {
            let trial = Trial::new(format!("{verb}{}", size * 8), verb, size, shape);
            if !wanted(&trial.name) {
                continue;
            }
            let (function, [dst, sst]) = (shmem.get(&trial.name), trial.strides);
            bench.check(&trial, &set.members(), &|dest, source, len| {
                match verb {
                    "alltoalls" => call!(function, dest, source, dst, sst, len, set.0, set.1, set.2, sync.start),
                    _ => call!(function, dest, source, len, set.0, set.1, set.2, sync.start),
                }
                is_restored(&sync)
            });
        }
    }
    bench.problems
}

pub(crate) fn on_teams(shmem: &Shmem) {
    shmem.expect_none(&check_teams(shmem, &|_| true));
    for name in ["collectmem", "fcollectmem", "alltoallmem"] {
        let result = call!(shmem.get(name), WORLD, null::<u8>(), null::<u8>(), 0usize => c_int);
        ensure!(shmem, result == 0, "shmem_{name} of nothing wants addresses");
    }
}

pub(crate) fn on_sets(shmem: &Shmem) {
    shmem.expect_none(&check_sets(shmem, &|_| true));
}
