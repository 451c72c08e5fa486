//! Instruments a block. Instructions that only compute get no callback: their flows go with the next that has one.

use std::ffi::c_uint;

use super::{host, process, thread};
use crate::isa::effect::{Access, Effect, Flow, Operation};
use crate::maps::Maps;
use crate::os;
use crate::qemu::ffi::{OnAccess, OnRun};
use crate::qemu::{self, AccessInfo, Block, Direction, Registers};

/// An instruction with a callback.
pub(super) struct Step<T> {
    /// Of the instructions since the last step.
    pub(super) flows: Box<[Flow]>,
    pub(super) effect: T,
    /// See [`super::sites`]. One in an accessor has none, and goes by the call that led there.
    pub(super) site: Option<u64>,
}

/// A block with a callback.
pub(super) struct Entry {
    pub(super) pc: u64,
    /// Of its last instruction, which may be a call. A block of an accessor has none.
    pub(super) last_site: Option<u64>,
    /// The flows after its last step.
    pub(super) tail: Box<[Flow]>,
}

/// Makes a callback's argument. It is never freed, since QEMU does not say when it drops a translation.
fn argument<T>(value: T) -> usize {
    Box::into_raw(Box::new(value)) as usize
}

/// # Safety
///
/// `data` is from [`argument`] with the same type.
unsafe fn from_argument<T>(data: usize) -> &'static T {
    // SAFETY: the caller vouches for the pointer, and the value is never changed or freed.
    unsafe { &*(data as *const T) }
}

fn site_of(pc: u64) -> u64 {
    let place = {
        let code = &mut os::lock(&process().books).code;
        if code.find(pc).is_none() {
            *code = Maps::read();
        }
        code.place(pc)
    };
    process().world.files.with(host::thread_id(), |files| files.site(&place)).unwrap_or(pc)
}

/// Whether a function is one of those through which a build with no optimisation makes every atomic access, in Rust or
/// in C++. Its own place would tell a user nothing.
fn is_accessor(symbol: &str) -> bool {
    ["4core4sync6atomic", "4core3ptr", "4core4cell", "4core3mem", "St6atomic", "St13__atomic_base"]
        .iter()
        .any(|part| symbol.contains(part))
}

pub(super) fn instrument(block: &Block) {
    let pc = block.range().start;
    let in_accessor = block.instructions.first().and_then(|first| first.symbol()).is_some_and(is_accessor);
    let first_site = (!in_accessor).then(|| site_of(pc));
    let (mut flows, mut site) = (Vec::new(), None);
    for instruction in &block.instructions {
        site = first_site.map(|first| first + (instruction.address - pc));
        match (process().rules.effect)(instruction.word) {
            Effect::None => {}
            Effect::Flow(flow) => flows.push(flow),
            Effect::Access(effect) => {
                let step = argument(Step { flows: flows.drain(..).collect(), effect, site });
                let (before, after): (OnRun, OnAccess) = match effect.operation {
                    Operation::Load => (before_load, after_load),
                    Operation::Store => (before_access, after_store),
                    _ => (before_access, after_access),
                };
                instruction.before(before, Registers::Read, step);
                instruction.after_access(after, Direction::Both, step);
            }
            effect => {
                let step = argument(Step { flows: flows.drain(..).collect(), effect, site });
                instruction.before(before_other, Registers::Read, step);
            }
        }
    }
    block.on_entry(entered, Registers::Unread, argument(Entry { pc, last_site: site, tail: flows.into() }));
}

extern "C" fn entered(_: c_uint, entry: usize) {
    // SAFETY: `instrument` registers this callback with an `Entry`.
    thread::with(|thread| thread.enter(unsafe { from_argument(entry) }));
}

extern "C" fn before_load(_: c_uint, step: usize) {
    // SAFETY: `instrument` registers this callback with a `Step<Access>`.
    thread::if_watched(|thread| thread.before_load(unsafe { from_argument(step) }));
}

extern "C" fn after_load(_: c_uint, info: AccessInfo, address: u64, _: usize) {
    if thread::is_lending() {
        thread::with(|thread| thread.after_load(address + qemu::access_size(info)));
    }
}

extern "C" fn after_store(_: c_uint, info: AccessInfo, address: u64, step: usize) {
    // SAFETY: `instrument` registers this callback with a `Step<Access>`.
    let step: &Step<Access> = unsafe { from_argument(step) };
    thread::if_watched(|thread| thread.store(step, address..address + qemu::access_size(info)));
}

extern "C" fn before_access(_: c_uint, step: usize) {
    // SAFETY: `instrument` registers this callback with a `Step<Access>`.
    thread::if_watched(|thread| thread.before_access(unsafe { from_argument(step) }));
}

extern "C" fn after_access(_: c_uint, info: AccessInfo, address: u64, step: usize) {
    // SAFETY: `instrument` registers this callback with a `Step<Access>`.
    let step: &Step<Access> = unsafe { from_argument(step) };
    thread::if_watched(|thread| thread.after_access(step, address..address + qemu::access_size(info), info));
}

extern "C" fn before_other(_: c_uint, step: usize) {
    // SAFETY: `instrument` registers this callback with a `Step<Effect>`.
    thread::if_watched(|thread| thread.before_other(unsafe { from_argument(step) }));
}
