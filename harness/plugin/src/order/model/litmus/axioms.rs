//! The axioms of RVWMO and of the Arm model, written from the manuals with no use of the model under test.
//!
//! Where the two differ the stronger rule is taken, so what is allowed here is allowed on both.

use super::{Event, Op};
use crate::isa::effect::{Access, Acquire, Operation, Set};

/// For each event, the set of those after it.
type Order = Vec<u32>;

impl Event {
    fn access(&self) -> Option<Access> {
        match self.op {
            Op::Access(_, access) => Some(access),
            Op::Fence(_) => None,
        }
    }

    fn bytes(&self) -> std::ops::Range<u64> {
        match self.op {
            Op::Access((offset, size), _) => offset..offset + size,
            Op::Fence(_) => 0..0,
        }
    }

    fn loads(&self) -> bool {
        !self.read.is_empty()
    }

    fn stores(&self) -> bool {
        self.access().is_some_and(|access| access.operation != Operation::Load)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.bytes().any(|byte| other.bytes().contains(&byte))
    }

    /// The event from which it read a byte. The first contents are before every event.
    fn source(&self, byte: u64) -> Option<isize> {
        self.read.get(byte.checked_sub(self.bytes().start)? as usize).map(|&number| isize::from(number) - 1)
    }

    fn reads_from(&self, store: usize) -> bool {
        self.read.contains(&(store as u8 + 1))
    }

    fn depends_on(&self, load: &Self, through: impl Fn(Access) -> Set) -> bool {
        load.loads() && self.access().is_some_and(|access| through(access).overlaps(Set::of(load.index as u8)))
    }
}

/// Whether `b` comes after `a` by reads-from, coherence or from-read. Coherence is the order of running.
fn communicates(events: &[Event], a: usize, b: usize, from_own_store: bool) -> bool {
    let (first, second) = (&events[a], &events[b]);
    let reads_from = second.reads_from(a) && (from_own_store || first.thread != second.thread);
    let coherence = first.stores() && second.stores() && first.overlaps(second) && a < b;
    let from_read = second.stores() && second.bytes().any(|byte| first.source(byte).is_some_and(|it| it < b as isize));
    a != b && (reads_from || coherence || from_read)
}

/// Preserved program order, by the numbers of RVWMO's rules.
fn preserved(events: &[Event], a: usize, b: usize) -> bool {
    let (first, second) = (&events[a], &events[b]);
    let (Some(earlier), Some(later)) = (first.access(), second.access()) else { return false };
    let between = || (a + 1..b).filter(|&index| events[index].thread == first.thread);
    let fenced = |index: usize| match events[index].op {
        Op::Fence(fence) => {
            // Every barrier for loads also orders them before later stores, and so is every one for stores taken to.
            first.loads() && (fence.load_load || second.stores())
                || first.stores() && (fence.store_store && second.stores() || fence.store_load && second.loads())
        }
        Op::Access(..) => false,
    };
    let any = |access: Access| access.address_from | access.data_from;
    let differ = |byte| first.source(byte).zip(second.source(byte)).is_some_and(|(one, other)| one != other);
    let rewritten = |byte| between().any(|index| events[index].stores() && events[index].bytes().contains(&byte));
    let rules = [
        // 1 to 3: overlapping addresses
        second.stores() && first.overlaps(second),
        first.bytes().any(|byte| differ(byte) && !rewritten(byte)),
        earlier.operation == Operation::Update && second.reads_from(a),
        // 4 to 7: explicit synchronization
        between().any(fenced),
        earlier.acquire != Acquire::No,
        later.release,
        earlier.release && later.acquire == Acquire::Strong,
        // 9 to 11, and 13. Every store is taken to be after a branch on every load.
        second.depends_on(first, |access| access.address_from),
        first.loads() && second.stores(),
        // 12
        between().any(|index| events[index].depends_on(first, any) && second.reads_from(index)),
    ];
    rules.contains(&true)
}

fn acyclic(events: &[Event], before: impl Fn(usize, usize) -> bool) -> bool {
    let all = 0..events.len();
    let after = |a| all.clone().filter(|&b| before(a, b)).map(|b| 1 << b).sum();
    let mut order: Order = all.clone().map(after).collect();
    for through in all.clone() {
        for a in all.clone() {
            if order[a] & (1 << through) != 0 {
                order[a] |= order[through];
            }
        }
    }
    all.into_iter().all(|a| order[a] & (1 << a) == 0)
}

fn in_program_order(events: &[Event], a: usize, b: usize) -> bool {
    a < b && events[a].thread == events[b].thread
}

/// Whether each thread sees the stores to each byte in their order, and an update reads the latest.
fn coherent(events: &[Event]) -> bool {
    events.iter().enumerate().filter(|(_, event)| event.loads()).all(|(index, load)| {
        load.bytes().all(|byte| {
            let known = events[..index].iter().enumerate().filter_map(|(earlier, event)| match event {
                _ if !event.bytes().contains(&byte) || event.thread != load.thread && !load.stores() => None,
                _ if event.stores() => Some(earlier as isize),
                _ => event.source(byte),
            });
            known.max() <= load.source(byte)
        })
    })
}

/// Whether hardware could give this execution.
pub(super) fn allow(events: &[Event]) -> bool {
    let ordered = |a, b| communicates(events, a, b, false) || in_program_order(events, a, b) && preserved(events, a, b);
    coherent(events) && acyclic(events, ordered)
}

pub(super) fn sequentially_consistent(events: &[Event]) -> bool {
    acyclic(events, |a, b| communicates(events, a, b, true) || in_program_order(events, a, b))
}
