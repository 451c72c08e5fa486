//! LoongArch, by the LoongArch Reference Manual, volume 1.
//!
//! - "Memory Access Types" and "IBAR": hardware keeps the instruction caches coherent, but only `ibar 0` makes sure
//!   that the fetches after it see the stores before it.
//! - Linux runs `ibar` on the writing core alone when it changes its own code, so one counts for every thread.

use super::word::{pattern, Pattern};
use super::{membarrier_synchronizes, CodeRules, Isa};
use crate::linux::{generic_name, Abi};
use crate::stale::cache::{Maintenance, Protocol};

pub(super) static ISA: Isa = Isa {
    abi: Abi { name: generic_name, pointer_bits: 64 },
    link_register: "r1",
    code: CodeRules {
        protocol: |_| Protocol::Flush,
        may_maintain: |word| word.is(IBAR),
        maintenance: |_, _| Some(Maintenance::Flush),
        call: membarrier_synchronizes,
        vdso_flush: None,
        missing: |_| "`ibar 0`",
        help: "run `ibar 0`, or call `__builtin___clear_cache(start, end)`, after the last store and before the code \
               runs",
    },
    alignment: None,
    order: None,
};

const IBAR: Pattern = pattern("00111000011100101 hhhhhhhhhhhhhhh");

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::Word;

    #[test]
    fn dbar_is_no_ibar() {
        let (ibar, dbar) = (Word(0x3872_8000), Word(0x3872_0000));
        assert!((ISA.code.may_maintain)(ibar) && !(ISA.code.may_maintain)(dbar));
    }
}
