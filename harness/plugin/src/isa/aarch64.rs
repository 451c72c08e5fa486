//! AArch64, by the Arm Architecture Reference Manual for A-profile (DDI 0487).
//!
//! - "Concurrent modification and execution of instructions": `dc cvau`, `dsb`, `ic ivau`, `dsb`, and then a context
//!   synchronization event, such as `isb` or a return from the kernel, on each core that runs the code.
//! - "CTR_EL0": the line sizes, and whether `dc cvau` may be left out. qemu-user never says that `ic ivau` may be.
//! - "A64 instruction set encoding": the diagrams.

use super::word::{pattern, Pattern};
use super::{membarrier_synchronizes, CodeRules, Isa, ReadNamedRegister, ReadRegister, Word};
use crate::linux::{generic_name, Abi};
use crate::stale::cache::{Lines, Maintenance, Missing, Protocol};

pub(super) static ISA: Isa = Isa {
    abi: Abi { name: generic_name, pointer_bits: 64 },
    link_register: "x30",
    code: CodeRules {
        protocol,
        may_maintain: |word| maintenance(word, &|_| 0).is_some(),
        maintenance,
        call: membarrier_synchronizes,
        vdso_flush: None,
        missing: |missing| match missing {
            Missing::Clean => "`dc cvau` for its address",
            Missing::CleanBarrier => "`dsb` after the `dc cvau`",
            Missing::InvalidateBarrier => "`dsb` after the `ic ivau`",
            Missing::Synchronize => "`isb` on the thread that runs it",
            _ => "`ic ivau` for its address, after `dc cvau` and `dsb`",
        },
        help: "call `__builtin___clear_cache(start, end)` on the whole range, after the last store and before the \
               code runs. Another thread also needs an `isb`, or a `membarrier` with `SYNC_CORE`",
    },
    alignment: None,
};

/// Linux lets a program keep a tag in the top byte of an address.
const ADDRESS: u64 = u64::MAX >> 8;

/// `dc cvac`, `cvau`, `cvap`, `cvadp` and `civac`, which all clean at least to the point of unification.
const DC_CLEAN: Pattern = pattern("1101010100 0 01 011 0111 1... 001 ttttt");
const IC_IVAU: Pattern = pattern("1101010100 0 01 011 0111 0101 001 ttttt");
const DSB: Pattern = pattern("1101010100 0 00 011 0011 oooo 100 11111");
const DSB_NXS: Pattern = pattern("1101010100 0 00 011 0011 ..10 001 11111");
const ISB: Pattern = pattern("1101010100 0 00 011 0011 .... 110 11111");

fn protocol(register: ReadNamedRegister) -> Protocol {
    let Some(ctr) = register("CTR_EL0").map(|value| Word(value as u32)) else {
        return Protocol::ByLine(Lines { data: Some(64), instruction: 64 });
    };
    let (idc, d_min_line, i_min_line) = (ctr.bit(28), ctr.bits(19, 16), ctr.bits(3, 0));
    Protocol::ByLine(Lines { data: (!idc).then_some(4 << d_min_line), instruction: 4 << i_min_line })
}

fn maintenance(word: Word, register: ReadRegister) -> Option<Maintenance> {
    let address = || register(word.register(0)) & ADDRESS;
    // Only a `dsb` of both reads and writes waits for cache maintenance.
    let reads_and_writes = word.bits(9, 8) == 0b11;
    if word.is(DC_CLEAN) {
        Some(Maintenance::Clean(address()))
    } else if word.is(IC_IVAU) {
        Some(Maintenance::Invalidate(address()))
    } else if word.is(DSB) && reads_and_writes || word.is(DSB_NXS) {
        Some(Maintenance::Complete)
    } else {
        word.is(ISB).then_some(Maintenance::Synchronize)
    }
}
