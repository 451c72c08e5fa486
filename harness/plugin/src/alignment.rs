//! Counts misaligned accesses, and tells the program that they are slow.

use std::cell::RefCell;
use std::ffi::c_uint;

use crate::check::Check;
use crate::entry::Checker;
use crate::isa::{Alignment, Word};
use crate::linux::Call;
use crate::maps::Maps;
use crate::qemu::{self, AccessInfo, Block, Direction, Guest};
use crate::record::{Event, Record};
use crate::{isa, os, report};

const HELP: &str = "many cores trap on this and have it emulated, hundreds of times slower. Align the data, or tell \
                    the compiler that it is not aligned: `memcpy`, a packed struct or `read_unaligned`";

/// `struct riscv_hwprobe` is a key and a value of 64 bits each.
const PAIR_SIZE: u64 = 16;

struct AlignmentChecker {
    needs: fn(Word) -> Option<Alignment>,
}

thread_local! {
    /// The pairs of the `riscv_hwprobe` in progress that are to be answered here: address, key and value.
    static ANSWERS: RefCell<Vec<(u64, [u64; 2])>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn checker(needs: fn(Word) -> Option<Alignment>) -> &'static dyn Checker {
    Box::leak(Box::new(AlignmentChecker { needs }))
}

impl Checker for AlignmentChecker {
    fn translate(&self, block: &Block) {
        for instruction in &block.instructions {
            let callback = match (self.needs)(instruction.word) {
                None | Some(Alignment::Bytes(1)) => continue,
                Some(Alignment::Bytes(2)) => accessed::<2>,
                Some(Alignment::Bytes(4)) => accessed::<4>,
                Some(Alignment::Bytes(8)) => accessed::<8>,
                Some(Alignment::Bytes(_) | Alignment::OfEachAccess) => accessed::<16>,
            };
            instruction.after_access(callback, Direction::Both, instruction.address as usize);
        }
    }

    fn before_call(&self, call: &Call) {
        // The keys are read now, because QEMU overwrites those that it does not know.
        if let Call::Hwprobe { pairs, count } = *call {
            let guest = Guest::new();
            let addresses = (0..count).map(|index| pairs.wrapping_add(index * PAIR_SIZE));
            let keys = addresses.map_while(|address| Some((address, guest.read_u64(address)?)));
            let answer = |(address, key)| Some((address, [key, isa::slow_misaligned_answer(key)?]));
            ANSWERS.set(keys.filter_map(answer).collect());
        }
    }

    fn after_call(&self, call: &Call, result: Option<u64>) {
        if let (Call::Hwprobe { .. }, Some(_)) = (call, result) {
            for (address, pair) in ANSWERS.take() {
                // SAFETY: the call succeeded, so QEMU has just written this pair.
                unsafe { (qemu::host_address(address) as *mut [u64; 2]).write_unaligned(pair) };
            }
        }
    }
}

/// An access needs the alignment of its size, and at most `MOST`.
extern "C" fn accessed<const MOST: u64>(_: c_uint, info: AccessInfo, address: u64, pc: usize) {
    if address % MOST != 0 {
        count(qemu::access_size(info).min(MOST), address, pc as u64);
    }
}

#[cold]
#[inline(never)]
fn count(size: u64, address: u64, pc: u64) {
    let excess = address % size;
    if excess != 0 {
        let key = report::Key { check: Check::Alignment, identity: [pc, 0, 0], thread: os::thread_name() };
        report::count(key, || Record {
            access: Some(Maps::read().place(pc)),
            text: format!("an access of {size} bytes is at an address that is {excess} past a multiple of {size}"),
            help: HELP.into(),
            ..Record::new(Event::Fault, Check::Alignment)
        });
    }
}
