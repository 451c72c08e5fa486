//! The features of the running CPU.

use std::fmt;
use std::sync::OnceLock;

use crate::{Feature, isa};

const WORDS: usize = Feature::ALL.len().div_ceil(32);

/// A set of CPU features: those of the running CPU, or any that a test collects from an iterator.
///
/// Only [`Cpu::current`] proves that an instruction may be executed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Cpu {
    bits: [u32; WORDS],
}

impl Cpu {
    /// The features that the CPU has and the kernel supports. They are detected once, and never by trying an instruction.
    #[inline]
    pub fn current() -> &'static Self {
        static CURRENT: OnceLock<Cpu> = OnceLock::new();
        CURRENT.get_or_init(isa::detect)
    }

    /// Whether the set holds `feature`. A feature of another architecture is simply absent.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.bits[feature as usize / 32] >> (feature as usize % 32) & 1 == 1
    }

    /// The features of the set, in the order of [`Feature::ALL`].
    pub fn features(&self) -> impl Iterator<Item = Feature> + use<> {
        let cpu = *self;
        Feature::ALL.iter().copied().filter(move |&feature| cpu.has(feature))
    }
}

impl FromIterator<Feature> for Cpu {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        let mut cpu = Self::default();
        for feature in features {
            cpu.bits[feature as usize / 32] |= 1 << (feature as usize % 32);
        }
        cpu
    }
}

impl fmt::Debug for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.features()).finish()
    }
}

/// The width in bytes of the widest vector register, or `None` on a CPU with no vector unit that this crate knows.
///
/// It is read afresh on each call, because a thread can change its own SVE length.
pub fn vector_bytes() -> Option<usize> {
    isa::vector_bytes()
}
