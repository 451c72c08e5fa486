//! What a handler is told.

use std::ffi::c_int;
use std::fmt;
use std::ops::{BitOr, Range};

/// A call of one of the hooked functions, with its arguments as their manual pages describe them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants are libc's functions, and the fields their arguments")]
pub enum Call {
    Mmap { address: usize, length: usize, protection: c_int, flags: c_int, fd: c_int, offset: i64 },
    Munmap { address: usize, length: usize },
    Mremap { address: usize, old_length: usize, new_length: usize, flags: c_int, new_address: usize },
    Madvise { address: usize, length: usize, advice: c_int },
    Shmat { id: c_int, address: usize, flags: c_int },
    Shmdt { address: usize },
    Brk { address: usize },
    Sbrk { increment: isize },
}

impl Call {
    /// The one kind of event that this call is.
    pub fn kind(&self) -> Kinds {
        match self {
            Self::Mmap { .. } => Kinds::MMAP,
            Self::Munmap { .. } => Kinds::MUNMAP,
            Self::Mremap { .. } => Kinds::MREMAP,
            Self::Madvise { .. } => Kinds::MADVISE,
            Self::Shmat { .. } => Kinds::SHMAT,
            Self::Shmdt { .. } => Kinds::SHMDT,
            Self::Brk { .. } => Kinds::BRK,
            Self::Sbrk { .. } => Kinds::SBRK,
        }
    }
}

/// Something that is happening to the process's memory.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A hooked function was called.
    Call {
        /// A handler of negative priority may change the arguments.
        call: &'a mut Call,
        /// The return value, or `errno`. It is `None` until the call is made, and a handler of negative priority
        /// that sets it takes the place of the real call.
        result: &'a mut Option<Result<usize, c_int>>,
    },
    /// These bytes have just been mapped.
    Mapped(Range<usize>),
    /// These bytes are about to be unmapped, replaced or discarded. They are still there, and the call may yet fail.
    Unmapped(Range<usize>),
}

impl Event<'_> {
    /// The one kind of event that this is.
    pub fn kind(&self) -> Kinds {
        match self {
            Self::Call { call, .. } => call.kind(),
            Self::Mapped(_) => Kinds::MAPPED,
            Self::Unmapped(_) => Kinds::UNMAPPED,
        }
    }
}

/// A set of kinds of event. Join them with `|`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Kinds(pub(super) u32);

impl Kinds {
    /// No kind.
    pub const NONE: Self = Self(0);
    /// [`Call::Mmap`].
    pub const MMAP: Self = Self(1);
    /// [`Call::Munmap`].
    pub const MUNMAP: Self = Self(1 << 1);
    /// [`Call::Mremap`].
    pub const MREMAP: Self = Self(1 << 2);
    /// [`Call::Madvise`].
    pub const MADVISE: Self = Self(1 << 3);
    /// [`Call::Shmat`].
    pub const SHMAT: Self = Self(1 << 4);
    /// [`Call::Shmdt`].
    pub const SHMDT: Self = Self(1 << 5);
    /// [`Call::Brk`].
    pub const BRK: Self = Self(1 << 6);
    /// [`Call::Sbrk`].
    pub const SBRK: Self = Self(1 << 7);
    /// [`Event::Mapped`].
    pub const MAPPED: Self = Self(1 << 8);
    /// [`Event::Unmapped`].
    pub const UNMAPPED: Self = Self(1 << 9);
    /// Every kind.
    pub const ALL: Self = Self((1 << Self::NAMES.len()) - 1);

    const NAMES: [&str; 10] =
        ["mmap", "munmap", "mremap", "madvise", "shmat", "shmdt", "brk", "sbrk", "mapped", "unmapped"];

    /// Whether every kind in `other` is in this set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Debug for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let present = Self::NAMES.iter().enumerate().filter(|(bit, _)| self.0 & 1 << bit != 0);
        f.debug_set().entries(present.map(|(_, name)| fmt::from_fn(move |f| f.write_str(name)))).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_holds_each_kind_once_and_shows_their_names() {
        assert_eq!(format!("{:?}", Kinds::MMAP | Kinds::SBRK | Kinds::MMAP), "{mmap, sbrk}");
        let all = "{mmap, munmap, mremap, madvise, shmat, shmdt, brk, sbrk, mapped, unmapped}";
        assert_eq!(format!("{:?}", Kinds::ALL), all);
    }
}
