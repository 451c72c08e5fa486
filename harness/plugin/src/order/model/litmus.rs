//! Runs small programs on the model, and holds it to the published outcomes and to the manuals' axioms.

mod axioms;

use std::collections::HashSet;

use super::*;
use crate::order::zeroed;
use crate::random::Random;

/// A variable: its offset and its size.
type Variable = (u64, u64);
// X and Y share a word. W is both of them.
const X: Variable = (0, 4);
const Y: Variable = (4, 4);
const W: Variable = (0, 8);
const Z: Variable = (8, 8);
/// Has the cell of X.
const RIVAL: Variable = (SPAN, 8);
const SPAN: u64 = 64;

#[derive(Clone, Copy, Debug)]
enum Op {
    Access(Variable, Access),
    Fence(Fence),
}

const FULL: Op = Op::Fence(Fence::FULL);
const LOADS: Op = Op::Fence(Fence::LOADS);
const STORES: Op = Op::Fence(Fence::STORES);

fn op(operation: Operation, variable: Variable) -> Op {
    Op::Access(variable, Access { operation, ..Access::default() })
}

fn load(variable: Variable) -> Op {
    op(Operation::Load, variable)
}

fn store(variable: Variable) -> Op {
    op(Operation::Store, variable)
}

fn swap(variable: Variable) -> Op {
    op(Operation::Update, variable)
}

impl Op {
    fn with(mut self, change: impl FnOnce(&mut Access)) -> Self {
        if let Op::Access(_, access) = &mut self {
            change(access);
        }
        self
    }

    fn acquire(self, acquire: Acquire) -> Self {
        self.with(|access| access.acquire = acquire)
    }

    fn release(self) -> Self {
        self.with(|access| access.release = true)
    }

    /// Its address depends on what the thread's operation `index` loaded.
    fn address(self, index: u8) -> Self {
        self.with(|access| access.address_from = Set::of(index))
    }

    fn data(self, index: u8) -> Self {
        self.with(|access| access.data_from = Set::of(index))
    }
}

/// An operation as it ran. A store writes its own number, counted from 1, to each of its bytes.
struct Event {
    thread: usize,
    index: usize,
    op: Op,
    /// The number in each byte that it loaded.
    read: Vec<u8>,
}

struct Machine {
    memory: Box<Memory>,
    random: Random,
    runs: u64,
}

impl Machine {
    fn new(seed: u64) -> Self {
        // SAFETY: all zeros is a memory.
        Self { memory: unsafe { zeroed() }, random: Random::new(seed, 0), runs: 0 }
    }

    /// Runs threads in a random order, with random old values. Gives the events in the order in which they ran.
    fn run(&mut self, threads: &[Vec<Op>]) -> Vec<Event> {
        self.runs += 1;
        let base = self.runs * SPAN;
        let rival = rival_of(&mut self.memory, base);
        let locate = |(offset, size): Variable| {
            let start = if offset == RIVAL.0 { rival } else { base + offset };
            start..start + size
        };
        let mut contents = [0u64; (SPAN / WORD) as usize + 1];
        let mut harts: Vec<_> = (1..=threads.len() as u32).map(|id| Hart::new(id, self.memory.now())).collect();
        let (mut events, mut next) = (Vec::new(), vec![0; threads.len()]);
        while events.len() < threads.iter().map(Vec::len).sum() {
            let thread = self.random.below(threads.len() as u64) as usize;
            let (index, hart) = (next[thread], &mut harts[thread]);
            let Some(&op) = threads[thread].get(index) else { continue };
            next[thread] += 1;
            let mut read = Vec::new();
            match op {
                Op::Fence(fence) => self.memory.fence(hart, fence),
                Op::Access(variable @ (offset, size), access) => {
                    let word = &mut contents[(offset / WORD) as usize];
                    let bytes = (offset % WORD) as usize..(offset % WORD + size) as usize;
                    let to = Set::of(index as u8).when(access.operation != Operation::Store);
                    let (access, mut seen) = (Access { to, ..access }, *word);
                    if access.operation != Operation::Store {
                        // Half of the loads try the quick way first.
                        let quick =
                            self.random.chance(1, 2) && self.memory.load_familiar(hart, &access, &locate(variable));
                        let take_old = |value: &OldValue| {
                            assert_eq!(value.new & value.mask, seen & value.mask);
                            let takes = self.random.chance(2, 3);
                            seen ^= (value.old ^ seen) & if takes { value.mask } else { 0 };
                            takes
                        };
                        if !quick {
                            self.memory.load(hart, &access, locate(variable), take_old);
                        }
                        read = seen.to_le_bytes()[bytes.clone()].to_vec();
                    }
                    if access.operation != Operation::Load {
                        let mut new = word.to_le_bytes();
                        new[bytes].fill(events.len() as u8 + 1);
                        let old = std::mem::replace(word, u64::from_le_bytes(new));
                        self.memory.store(hart, &access, locate(variable), 0, |_| (Some(old), *word));
                    }
                }
            }
            events.push(Event { thread, index, op, read });
        }
        events
    }

    /// Whether the loads, thread by thread, can see a store (1) or the first contents (0) as in `outcome`.
    fn reaches(&mut self, threads: &[&[Op]], outcome: &[u8]) -> bool {
        let threads: Vec<_> = threads.iter().map(|ops| ops.to_vec()).collect();
        (0..1500).any(|_| {
            let mut events = self.run(&threads);
            events.sort_by_key(|event| (event.thread, event.index));
            events
                .iter()
                .filter_map(|event| event.read.first())
                .map(|&number| number.min(1))
                .eq(outcome.iter().copied())
        })
    }
}

/// A distant word that has the same cell.
fn rival_of(memory: &mut Memory, word: Location) -> Location {
    let distant = 1 << 40;
    let [wanted, found] = [word, distant].map(|word| &raw const *memory.cell(word) as usize / size_of::<Cell>());
    distant + (wanted.wrapping_sub(found) % (1 << CELL_BITS)) as u64 * WORD
}

#[test]
fn message_passing_needs_order_on_both_sides() {
    let mut machine = Machine::new(1);
    for (data, flag) in [(X, Z), (X, Y)] {
        let writers: [(&[Op], _); 5] = [
            (&[store(data), store(flag)], false),
            (&[store(data), LOADS, store(flag)], false),
            (&[store(data).release(), STORES, store(flag)], true),
            (&[store(data), STORES, store(flag)], true),
            (&[store(data), store(flag).release()], true),
        ];
        let readers: [(&[Op], _); 6] = [
            (&[load(flag), load(data)], false),
            (&[load(flag), STORES, load(data)], false),
            (&[load(flag), load(data).acquire(Acquire::Strong)], false),
            (&[load(flag), LOADS, load(data)], true),
            (&[load(flag).acquire(Acquire::Weak), load(data)], true),
            (&[load(flag), load(data).address(0)], true),
        ];
        for (writer, releases) in writers {
            for (reader, acquires) in readers {
                assert_eq!(
                    machine.reaches(&[writer, reader], &[1, 0]),
                    !(releases && acquires),
                    "{writer:?} {reader:?}"
                );
            }
        }
    }
}

#[test]
fn store_buffering_needs_a_full_fence_or_a_strong_acquire() {
    let mut machine = Machine::new(2);
    let mut both_old =
        |thread: fn(Variable, Variable) -> Vec<Op>| machine.reaches(&[&thread(X, Z), &thread(Z, X)], &[0, 0]);
    assert!(both_old(|mine, other| vec![store(mine), load(other)]));
    assert!(both_old(|mine, other| vec![store(mine), STORES, LOADS, load(other)]));
    assert!(both_old(|mine, other| vec![store(mine).release(), load(other).acquire(Acquire::Weak)]));
    assert!(!both_old(|mine, other| vec![store(mine).release(), load(other).acquire(Acquire::Strong)]));
    assert!(!both_old(|mine, other| vec![store(mine), FULL, load(other)]));
}

#[test]
fn stores_reach_all_other_threads_at_once() {
    let mut machine = Machine::new(3);
    // IRIW: two readers disagree on the order of two writers.
    let mut disagree = |second: fn(Variable) -> Op| {
        machine.reaches(&[&[store(X)], &[store(Z)], &[load(X), second(Z)], &[load(Z), second(X)]], &[1, 0, 1, 0])
    };
    assert!(disagree(load));
    assert!(!disagree(|variable| load(variable).address(0)));
    // WRC: a store that was seen is passed on.
    let mut lost = |last| machine.reaches(&[&[store(X)], &[load(X), store(Z).data(0)], &[load(Z), last]], &[1, 1, 0]);
    assert!(lost(load(X)));
    assert!(!lost(load(X).address(0)));
}

#[test]
fn one_variable_never_goes_backwards() {
    let mut machine = Machine::new(4);
    assert!(!machine.reaches(&[&[store(X)], &[load(X), load(X)]], &[1, 0]));
    assert!(!machine.reaches(&[&[store(X)], &[load(X), store(RIVAL), load(X)]], &[1, 0]));
    assert!(!machine.reaches(&[&[store(X), load(X)]], &[0]));
    assert!(!machine.reaches(&[&[swap(X)], &[swap(X)]], &[0, 0]));
}

#[test]
fn a_dependency_passes_through_the_stack_and_no_more_than_that() {
    let mut machine = Machine::new(5);
    const SLOT: Variable = (32, 8);
    let mut stale = |spill| {
        let reader = [load(Z), spill, load(SLOT), load(X).address(2)];
        machine.reaches(&[&[store(X), store(Z).release()], &reader], &[1, 1, 0])
    };
    assert!(!stale(store(SLOT).data(0)));
    assert!(stale(store(SLOT)));
}

/// How many old values a load of these bytes is offered.
fn offers(memory: &mut Memory, hart: &mut Hart, bytes: Range<Location>) -> usize {
    let mut offered = 0;
    memory.load(hart, &Access { operation: Operation::Load, ..Access::default() }, bytes, |_| {
        offered += 1;
        true
    });
    offered
}

fn after_store(access: Access, bytes: Range<Location>, test: impl FnOnce(&mut Memory, &mut Hart)) {
    let mut memory = Machine::new(0).memory;
    memory.store(&mut Hart::new(1, 0), &Access { operation: Operation::Store, ..access }, bytes, 0, |_| (Some(0), !0));
    test(&mut memory, &mut Hart::new(2, 0));
}

#[test]
fn a_store_cannot_stay_unseen() {
    let plain = Access::default();
    after_store(plain, 0..8, |memory, hart| assert_eq!([(); 2].map(|()| offers(memory, hart, 0..8)), [1, 0]));
    let ends: [fn(&mut Memory); 3] =
        [Memory::fence_all, |memory| memory.now += LIFETIME, |memory| memory.forget(0..64)];
    for end in ends {
        after_store(plain, 0..8, |memory, hart| {
            end(memory);
            assert_eq!(offers(memory, hart, 0..8), 0);
        });
    }
}

#[test]
fn a_store_that_may_be_atomic_is_not_torn() {
    let pair = Access { atomic_pair: true, ..Access::default() };
    for (access, bytes, tears) in [(pair, 16..32, false), (pair, 8..24, true), (Access::default(), 4..12, false)] {
        after_store(access, bytes.clone(), |memory, hart| assert_eq!(offers(memory, hart, bytes), usize::from(tears)));
    }
}

#[test]
fn every_run_of_a_random_program_satisfies_the_axioms() {
    let mut machine = Machine::new(6);
    let (mut random, mut weak_programs) = (Random::new(6, 1), HashSet::new());
    for program in 0..1500 {
        let threads: Vec<_> = (0..2 + random.below(3)).map(|_| random_thread(&mut random)).collect();
        for _ in 0..8 {
            let events = machine.run(&threads);
            assert!(axioms::allow(&events), "program {program}: {threads:#?}");
            if !axioms::sequentially_consistent(&events) {
                weak_programs.insert(program);
            }
        }
    }
    assert!(weak_programs.len() > 50, "only {} programs showed weak behaviour", weak_programs.len());
}

/// Random programs seldom have a cycle, so these start from ones that do.
#[test]
fn stores_that_crowd_a_cell_break_no_order() {
    const FLAG: Variable = (0, 1);
    let fenced = vec![store(Z), FULL, load(FLAG)];
    let shapes = [
        [vec![store(Z), STORES, store(FLAG)], vec![load(FLAG), LOADS, load(Z)]],
        [vec![store(FLAG), STORES, store(Z)], vec![load(Z), LOADS, load(FLAG)]],
        [fenced.clone(), vec![swap(FLAG).acquire(Acquire::Weak), load(Z)]],
        [fenced, vec![swap(FLAG), load(FLAG), load(Z).address(1)]],
    ];
    let (mut machine, mut random) = (Machine::new(7), Random::new(7, 1));
    for shape in shapes.iter().cycle().take(8000) {
        let mut threads = [shape[0].clone(), shape[1].clone(), Vec::new()];
        for _ in 0..random.below(4) {
            let noise = store([RIVAL, (1, 1), (2, 1), Y][random.below(4) as usize]);
            let thread = &mut threads[random.below(3) as usize];
            // An address names an earlier operation by its index, which must not move.
            let addressed = thread.iter().any(|op| matches!(op, Op::Access(_, it) if it.address_from != Set::NONE));
            thread.insert(if addressed { thread.len() } else { random.below(thread.len() as u64 + 1) as usize }, noise);
        }
        assert!(axioms::allow(&machine.run(&threads)), "{threads:#?}");
    }
}

fn random_thread(random: &mut Random) -> Vec<Op> {
    let mut ops = Vec::new();
    for index in 0..2 + random.below(4) {
        let variable = [X, X, X, Z, Z, Z, Y, W, (1, 1), RIVAL][random.below(10) as usize];
        let mut op = match random.below(12) {
            0..=4 => load(variable),
            5..=8 => store(variable),
            9 => swap(variable),
            _ => [FULL, LOADS, STORES][random.below(3) as usize],
        };
        op = op.with(|access| {
            if access.operation != Operation::Store {
                access.acquire =
                    *[Acquire::Weak, Acquire::Strong].get(random.below(8) as usize).unwrap_or(&Acquire::No);
            }
            access.release = access.operation != Operation::Load && random.chance(1, 4);
            let mut earlier = || Set::of(random.below(index) as u8).when(index > 0 && random.chance(1, 3));
            access.address_from = earlier();
            access.data_from = earlier().when(access.operation == Operation::Store);
        });
        ops.push(op);
    }
    ops
}
