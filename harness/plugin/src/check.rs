//! The checkers. The plugin and the harness both compile this one file.

/// A checker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Check {
    StaleCode,
    Alignment,
    MemoryOrder,
}

impl Check {
    pub(crate) const ALL: [Self; 3] = [Self::StaleCode, Self::Alignment, Self::MemoryOrder];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::StaleCode => "stale-code",
            Self::Alignment => "alignment",
            Self::MemoryOrder => "memory-order",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|check| check.name() == name)
    }

    /// What follows `qemu-` in the names of the emulators that it works in.
    pub(crate) fn emulators(self) -> &'static [&'static str] {
        match self {
            Self::StaleCode => &["riscv64", "aarch64", "arm", "ppc64le", "loongarch64"],
            Self::Alignment => &["riscv64"],
            Self::MemoryOrder => &["riscv64", "aarch64"],
        }
    }
}
