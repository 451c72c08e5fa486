//! 32-bit Arm, by the Arm Architecture Reference Manual for ARMv7-A (DDI 0406).
//!
//! - "Cache and branch predictor maintenance operations": they are privileged, so a program has to ask the kernel.
//! - Linux does them in the private call `cacheflush(start, end, 0)`, for every line of the range and on every core.
//!   QEMU 10.0 answers that call before its system-call hook, so the `svc` itself is watched.

use super::word::{pattern, Pattern};
use super::{membarrier_synchronizes, CodeRules, Isa, ReadRegister, Word};
use crate::linux::{Abi, Name};
use crate::stale::cache::{Maintenance, Protocol};

pub(super) static ISA: Isa = Isa {
    abi: Abi { name: call_name, pointer_bits: 32 },
    link_register: "lr",
    code: CodeRules {
        protocol: |_| Protocol::Flush,
        may_maintain: |word| word.is(SVC_ARM) || word.is(SVC_THUMB),
        maintenance,
        call: membarrier_synchronizes,
        vdso_flush: None,
        missing: |_| "`cacheflush` call for its address",
        help: "call `__builtin___clear_cache(start, end)` on the whole range, after the last store and before the \
               code runs",
    },
    alignment: None,
    order: None,
};

// Neither can be the start of a 32-bit Thumb instruction, so the instruction set need not be known.
const SVC_ARM: Pattern = pattern("cccc 1111 000000000000000000000000");
const SVC_THUMB: Pattern = pattern("0000000000000000 1101 1111 00000000");

const CALL_NUMBER: u8 = 7;
const CACHEFLUSH: u64 = 0x0f_0002;
/// The longest line of the cores that are emulated, the Cortex-A15's.
const LINE: u64 = 64;

fn maintenance(_: Word, register: ReadRegister) -> Option<Maintenance> {
    let (start, end) = (register(0), register(1));
    // Linux refuses a backward range and any flag.
    (register(CALL_NUMBER) == CACHEFLUSH && start <= end && register(2) == 0)
        .then(|| Maintenance::FlushRange(start / LINE * LINE..end.next_multiple_of(LINE)))
}

/// From Linux's `arch/arm/tools/syscall.tbl`.
fn call_name(number: i64) -> Option<Name> {
    Some(match number {
        3 | 180 | 291 | 292 => Name::Read,
        11 | 387 => Name::Exec,
        91 => Name::Munmap,
        125 => Name::Mprotect,
        163 => Name::Mremap,
        172 => Name::Prctl,
        192 => Name::Mmap,
        220 => Name::Madvise,
        305 | 306 => Name::Shm,
        389 => Name::Membarrier,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cacheflush_covers_whole_lines_in_both_instruction_sets() {
        let (arm, thumb) = (Word(0xef00_0000), Word(0xdf00));
        assert!((ISA.code.may_maintain)(arm) && (ISA.code.may_maintain)(thumb));
        let call = |number, flags| maintenance(arm, &|index| [70, 130, flags, 0, 0, 0, 0, number][usize::from(index)]);
        assert_eq!(call(CACHEFLUSH, 0), Some(Maintenance::FlushRange(64..192)));
        assert_eq!(call(CACHEFLUSH, 1), None);
        assert_eq!(call(4, 0), None);
    }
}
