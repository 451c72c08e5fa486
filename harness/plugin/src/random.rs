//! Seeded random numbers, the same on every host.

/// The SplitMix64 generator.
#[derive(Clone)]
pub(crate) struct Random(u64);

/// 2^64 divided by the golden ratio. Its multiples spread evenly.
pub(crate) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

impl Random {
    /// One of the seed's independent streams.
    pub(crate) fn new(seed: u64, stream: u64) -> Self {
        Self(Self(Self(seed).next() ^ stream).next())
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A number below `limit`, all equally likely.
    pub(crate) fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.next()) * u128::from(limit)) >> 64) as u64
    }

    /// True `times` in `out_of`.
    pub(crate) fn chance(&mut self, times: u64, out_of: u64) -> bool {
        self.below(out_of) < times
    }

    /// A positive number of up to `bits` bits, with every length equally likely.
    pub(crate) fn of_any_scale(&mut self, bits: u64) -> u64 {
        let least = 1 << self.below(bits);
        least + self.below(least)
    }
}
