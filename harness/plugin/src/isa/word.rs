//! An instruction's bits, named as the manuals name them.

/// The first four bytes of an instruction as a little-endian number. A shorter one is filled up with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Word(pub(crate) u32);

impl Word {
    /// Bits `high` down to `low`.
    pub(super) fn bits(self, high: u32, low: u32) -> u32 {
        (self.0 << (31 - high)) >> (31 - high + low)
    }

    /// Bits `high` down to `low`, with the first as the sign.
    pub(super) fn signed(self, high: u32, low: u32) -> i32 {
        ((self.0 << (31 - high)) as i32) >> (31 - high + low)
    }

    pub(super) fn bit(self, index: u32) -> bool {
        self.bits(index, index) == 1
    }

    /// The register number in the five bits from `low` up.
    pub(super) fn register(self, low: u32) -> u8 {
        self.bits(low + 4, low) as u8
    }

    pub(super) fn is(self, pattern: Pattern) -> bool {
        self.0 & pattern.fixed == pattern.ones
    }
}

/// An encoding diagram.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    fixed: u32,
    ones: u32,
}

/// Reads 32 bits, the highest first. `0` and `1` are fixed, a space is nothing, and any other character is free.
pub(super) const fn pattern(diagram: &str) -> Pattern {
    let (mut fixed, mut ones, mut count, mut rest) = (0, 0, 0, diagram.as_bytes());
    while let [symbol, tail @ ..] = rest {
        if *symbol != b' ' {
            fixed = (fixed << 1) | matches!(*symbol, b'0' | b'1') as u32;
            ones = (ones << 1) | (*symbol == b'1') as u32;
            count += 1;
        }
        rest = tail;
    }
    assert!(count == 32, "a diagram has 32 bits");
    Pattern { fixed, ones }
}
