//! 64-bit little-endian Power, by the Power ISA, Book II.
//!
//! - "Instruction Storage": the general sequence is `dcbst`, `sync` and `icbi` for each block, then `isync`.
//! - Every core that runs this ABI (POWER8 and later) has a coherent instruction cache. There Linux itself runs only
//!   `sync`, one `icbi` of any address and `isync`, and so that is all that is asked for here. libffi has its `sync`
//!   after the `icbi`, so either order will do.

use super::word::{pattern, Pattern};
use super::{membarrier_synchronizes, CodeRules, Isa, Word};
use crate::linux::{Abi, Name};
use crate::stale::cache::{Maintenance, Missing, Protocol};

pub(super) static ISA: Isa = Isa {
    abi: Abi { name: call_name, pointer_bits: 64 },
    link_register: "lr",
    code: CodeRules {
        protocol: |_| Protocol::Snooping,
        may_maintain: |word| maintenance(word).is_some(),
        maintenance: |word, _| maintenance(word),
        call: membarrier_synchronizes,
        vdso_flush: None,
        missing: |missing| match missing {
            Missing::Synchronize => "`isync` on the thread that runs it",
            _ => "`sync` and `icbi`",
        },
        help: "after the last store run `dcbst` on each block, `sync`, `icbi` on each block and `isync`. GCC's \
               `__builtin___clear_cache` does nothing on Power",
    },
    alignment: None,
    order: None,
};

/// With L = 0. `lwsync` does not order instruction fetches.
const SYNC: Pattern = pattern("011111 ...00 ..... ..... 1001010110 .");
const ICBI: Pattern = pattern("011111 ..... aaaaa bbbbb 1111010110 .");
const ISYNC: Pattern = pattern("010011 ..... ..... ..... 0010010110 .");

fn maintenance(word: Word) -> Option<Maintenance> {
    let all = [(SYNC, Maintenance::Complete), (ICBI, Maintenance::InvalidateAny), (ISYNC, Maintenance::Synchronize)];
    all.into_iter().find(|&(pattern, _)| word.is(pattern)).map(|(_, maintenance)| maintenance)
}

/// From Linux's `arch/powerpc/kernel/syscalls/syscall.tbl`.
fn call_name(number: i64) -> Option<Name> {
    Some(match number {
        3 | 179 | 336 | 337 => Name::Read,
        11 | 362 => Name::Exec,
        90 => Name::Mmap,
        91 => Name::Munmap,
        125 => Name::Mprotect,
        163 => Name::Mremap,
        171 => Name::Prctl,
        205 => Name::Madvise,
        365 => Name::Membarrier,
        397 | 398 => Name::Shm,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lwsync_is_no_maintenance() {
        let (sync, lwsync, icbi, isync) = (0x7c00_04ac, 0x7c20_04ac, 0x7c00_1fac, 0x4c00_012c);
        let expected =
            [Some(Maintenance::Complete), None, Some(Maintenance::InvalidateAny), Some(Maintenance::Synchronize)];
        assert_eq!([sync, lwsync, icbi, isync].map(|word| maintenance(Word(word))), expected);
    }
}
