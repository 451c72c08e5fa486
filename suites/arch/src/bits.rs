//! Bit operations that are defined for every input, zero and the full width included.
//!
//! The compiler picks the instruction: `lzcnt`, `clz`, `cntlzd` or `flogr`, or a short sequence where the target's
//! baseline has none.

use std::ops::Range;

/// An unsigned integer of any width.
pub trait Word: Copy + sealed::Bits {}

mod sealed {
    pub trait Bits: Sized {
        const WIDTH: u32;
        fn leading(self) -> u32;
        fn trailing(self) -> u32;
        fn ones(self) -> u32;
        /// `start <= end <= WIDTH`.
        fn span(start: u32, end: u32) -> Self;
    }
}

macro_rules! words {
    ($($word:ty)+) => {$(
        impl Word for $word {}

        impl sealed::Bits for $word {
            const WIDTH: u32 = Self::BITS;

            #[inline]
            fn leading(self) -> u32 {
                self.leading_zeros()
            }

            #[inline]
            fn trailing(self) -> u32 {
                self.trailing_zeros()
            }

            #[inline]
            fn ones(self) -> u32 {
                self.count_ones()
            }

            #[inline]
            fn span(start: u32, end: u32) -> Self {
                Self::MAX.unbounded_shl(start) & !Self::MAX.unbounded_shl(end)
            }
        }
    )+};
}

words!(u8 u16 u32 u64 u128 usize);

/// The position of the lowest set bit, counting from 1, or 0 for zero: POSIX `ffs`.
#[inline]
pub fn ffs<W: Word>(word: W) -> u32 {
    let zeros = word.trailing();
    if zeros == W::WIDTH { 0 } else { zeros + 1 }
}

/// The base-2 logarithm, rounded down, or `None` for zero.
#[inline]
pub fn ilog2<W: Word>(word: W) -> Option<u32> {
    (W::WIDTH - 1).checked_sub(word.leading())
}

/// The number of zeros above the highest set bit. For zero it is the width.
#[inline]
pub fn clz<W: Word>(word: W) -> u32 {
    word.leading()
}

/// The number of zeros below the lowest set bit. For zero it is the width.
#[inline]
pub fn ctz<W: Word>(word: W) -> u32 {
    word.trailing()
}

/// The number of set bits.
#[inline]
pub fn popcount<W: Word>(word: W) -> u32 {
    word.ones()
}

/// A word whose lowest `count` bits are set, or `None` if it has fewer bits than that.
#[inline]
pub fn mask<W: Word>(count: u32) -> Option<W> {
    mask_range(0..count)
}

/// A word with the bits of `range` set, or `None` if the range is reversed or runs past the width.
#[inline]
pub fn mask_range<W: Word>(range: Range<u32>) -> Option<W> {
    (range.start <= range.end && range.end <= W::WIDTH).then(|| W::span(range.start, range.end))
}
