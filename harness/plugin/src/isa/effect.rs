//! What an instruction means for the order of memory accesses.
//!
//! A decoder may claim more order than the manual gives, which can only hide a fault. It must never claim less.

use std::ops::BitOr;

/// A set of registers through which a dependency can pass.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Set(u64);

impl Set {
    /// The general registers are 0 to 31.
    pub(crate) const CAPACITY: usize = 34;
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const FLAGS: Self = Self(1 << 32);
    /// All floating-point, vector and control registers as one. Writing it keeps the dependencies that it has.
    pub(crate) const OTHERS: Self = Self(1 << 33);

    pub(crate) const fn of(number: u8) -> Self {
        Self(1 << number)
    }

    pub(crate) fn when(self, condition: bool) -> Self {
        if condition {
            self
        } else {
            Self::NONE
        }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Indices below [`Self::CAPACITY`].
    #[inline]
    pub(crate) fn indices(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let index = (self.0 != 0).then(|| self.0.trailing_zeros() as usize);
            self.0 &= self.0.wrapping_sub(1);
            index
        })
    }
}

impl BitOr for Set {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The registers in `to` are computed from those in `from`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Flow {
    pub(crate) to: Set,
    pub(crate) from: Set,
}

/// What a barrier orders. Loads before stores is left out, since the model never changes that order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Fence {
    pub(crate) load_load: bool,
    pub(crate) store_store: bool,
    pub(crate) store_load: bool,
}

impl Fence {
    pub(crate) const FULL: Self = Self { load_load: true, store_store: true, store_load: true };
    pub(crate) const LOADS: Self = Self { load_load: true, store_store: false, store_load: false };
    pub(crate) const STORES: Self = Self { load_load: false, store_store: true, store_load: false };
}

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Operation {
    Load,
    Store,
    /// An atomic read, change and write.
    Update,
    LoadReserved,
    StoreConditional,
    /// Any number of plain loads and stores.
    #[default]
    Several,
}

/// Whether later accesses wait for a load.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Acquire {
    #[default]
    No,
    /// RCpc: the load itself may pass an earlier release.
    Weak,
    /// RCsc: it may not.
    Strong,
}

impl Acquire {
    pub(crate) fn strong_if(condition: bool) -> Self {
        if condition {
            Self::Strong
        } else {
            Self::No
        }
    }
}

/// How much of an index register counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Extend {
    UnsignedWord,
    SignedWord,
    Whole,
}

/// A register that is added to an address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Index {
    pub(crate) register: u8,
    pub(crate) extend: Extend,
    pub(crate) shift: u8,
}

/// The bytes that an instruction is about to access.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Operand {
    pub(crate) base: u8,
    pub(crate) index: Option<Index>,
    pub(crate) offset: i32,
    pub(crate) size: u32,
}

impl Operand {
    /// The most bytes that one has.
    pub(crate) const WIDEST: usize = 32;

    pub(crate) fn at(base: u8, offset: i32, size: u32) -> Self {
        Self { base, index: None, offset, size }
    }

    /// Its address, without the tag that the top byte may hold.
    #[inline(always)]
    pub(crate) fn address(&self, register: impl Fn(u8) -> u64) -> u64 {
        let index = self.index.map_or(0, |Index { register: number, extend, shift }| {
            let value = register(number);
            let extended = match extend {
                Extend::UnsignedWord => (value as u32).into(),
                Extend::SignedWord => value as i32 as u64,
                Extend::Whole => value,
            };
            extended << shift
        });
        register(self.base).wrapping_add(index).wrapping_add_signed(self.offset.into()) & (u64::MAX >> 8)
    }
}

/// An instruction that accesses memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Access {
    pub(crate) operation: Operation,
    pub(crate) acquire: Acquire,
    /// Whether it waits for all earlier accesses.
    pub(crate) release: bool,
    /// Without one, the instruction neither gets an old value nor leaves one.
    pub(crate) operand: Option<Operand>,
    /// Whether its 16 bytes are one atomic access when they are aligned.
    pub(crate) atomic_pair: bool,
    pub(crate) address_from: Set,
    pub(crate) data_from: Set,
    pub(crate) to: Set,
}

/// All that an instruction does, for the order of accesses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effect {
    None,
    Flow(Flow),
    Fence(Fence),
    Access(Access),
    /// Clears the aligned block around the operand, which is at most as large as it says. QEMU reports no access.
    ClearBlock(Operand),
    /// May access anything without QEMU reporting it.
    Unknown,
}

impl Effect {
    pub(crate) fn flow(to: Set, from: Set) -> Self {
        if to == Set::NONE || to == from && to.0.is_power_of_two() {
            Self::None
        } else {
            Self::Flow(Flow { to, from: from | Set::OTHERS.when(to.overlaps(Set::OTHERS)) })
        }
    }
}
