//! What instructions mean to the checkers. Each ISA has one file, and one line in [`for_target`].

mod aarch64;
mod armv7;
pub(crate) mod effect;
mod loongarch64;
mod ppc64le;
mod riscv64;
mod word;

pub(crate) use riscv64::slow_misaligned_answer;
pub(crate) use word::Word;

use self::effect::Effect;
use crate::linux::{Abi, Call};
use crate::stale::cache::{Maintenance, Missing, Protocol};

/// All that the checkers know of an ISA.
pub(crate) struct Isa {
    pub(crate) abi: Abi,
    /// QEMU's name for the register that holds a return address.
    pub(crate) link_register: &'static str,
    pub(crate) code: CodeRules,
    /// The alignment that an instruction's accesses need, where misaligned ones are worth reporting.
    pub(crate) alignment: Option<fn(Word) -> Option<Alignment>>,
    pub(crate) order: Option<OrderRules>,
}

/// How accesses are ordered. The ISA must be multi-copy atomic, as the memory model is.
pub(crate) struct OrderRules {
    pub(crate) effect: fn(Word) -> Effect,
    pub(crate) stack_pointer: u8,
}

/// The ISA of `qemu-TARGET`.
pub(crate) fn for_target(target: &str) -> Option<&'static Isa> {
    Some(match target {
        "aarch64" => &aarch64::ISA,
        "arm" => &armv7::ISA,
        "loongarch64" => &loongarch64::ISA,
        "ppc64le" => &ppc64le::ISA,
        "riscv64" => &riscv64::ISA,
        _ => return None,
    })
}

/// What the address of an access must be a multiple of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Alignment {
    Bytes(u32),
    /// The size that QEMU reports, where the instruction does not give it.
    OfEachAccess,
}

/// Gives the value of a general register.
pub(crate) type ReadRegister<'a> = &'a dyn Fn(u8) -> u64;
/// Gives the value of the register that has this name in QEMU.
pub(crate) type ReadNamedRegister<'a> = &'a dyn Fn(&str) -> Option<u64>;

/// How stores become instructions.
pub(crate) struct CodeRules {
    pub(crate) protocol: fn(ReadNamedRegister) -> Protocol,
    /// Whether an instruction can be maintenance. It is asked at translation, so that only those cost anything.
    pub(crate) may_maintain: fn(Word) -> bool,
    /// What such an instruction does, given the registers before it.
    pub(crate) maintenance: fn(Word, ReadRegister) -> Option<Maintenance>,
    /// What a system call does, besides its return from the kernel. It is asked even if QEMU refused the call.
    pub(crate) call: fn(&Call) -> Option<Maintenance>,
    pub(crate) vdso_flush: Option<VdsoFlush>,
    /// The name of what is missing, in the ISA's words.
    pub(crate) missing: fn(Missing) -> &'static str,
    pub(crate) help: &'static str,
}

/// A function in the vDSO that is maintenance, although QEMU's version of it does nothing.
pub(crate) struct VdsoFlush {
    pub(crate) symbol: &'static str,
    /// What it does, given the registers at its start.
    pub(crate) maintenance: fn(ReadRegister) -> Maintenance,
}

/// [`CodeRules::call`] where `membarrier` makes other cores fetch again and leaves their caches alone.
fn membarrier_synchronizes(call: &Call) -> Option<Maintenance> {
    (*call == Call::Membarrier { cores: true }).then_some(Maintenance::SynchronizeAll)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Check;

    #[test]
    fn the_harness_is_told_of_just_the_checkers_that_exist() {
        for name in Check::StaleCode.emulators() {
            let isa = for_target(name).unwrap();
            assert_eq!(isa.alignment.is_some(), Check::Alignment.emulators().contains(name), "{name}");
            assert_eq!(isa.order.is_some(), Check::MemoryOrder.emulators().contains(name), "{name}");
        }
    }
}
