//! The correctly rounded encoding of a number in each floating-point format, by long division of big integers.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Binary32,
    Binary64,
    /// 80 bits, with the leading bit of the significand stored.
    X87,
    /// IBM's: a binary64 in the upper half, and the rest of 106 bits in another. A zero lower half is taken as +0.
    DoubleDouble,
    Binary128,
    /// The 68881's. It is as `X87`, but an exponent of 0 is one below that of 1, and so reaches one bit further down.
    Motorola,
}

impl Format {
    pub(crate) const ALL: [Self; 6] =
        [Self::Binary32, Self::Binary64, Self::X87, Self::DoubleDouble, Self::Binary128, Self::Motorola];

    pub(crate) fn name(self) -> &'static str {
        ["binary32", "binary64", "x87 extended", "double-double", "binary128", "Motorola extended"][self as usize]
    }

    /// The bits of the significand: C's `MANT_DIG`.
    pub(crate) fn precision(self) -> i32 {
        [24, 53, 64, 106, 113, 64][self as usize]
    }

    fn exponent_bits(self) -> i32 {
        [8, 11, 15, 11, 15, 15][self as usize]
    }

    /// Every finite number is below two to this power.
    pub(crate) fn limit(self) -> i32 {
        1 << (self.exponent_bits() - 1)
    }

    /// The least positive number is two to this power.
    pub(crate) fn least(self) -> i32 {
        match self {
            Self::DoubleDouble => Self::Binary64.least(),
            Self::Motorola => Self::X87.least() - 1,
            _ => 3 - self.limit() - self.precision(),
        }
    }

    fn significand_bits(self) -> i32 {
        if matches!(self, Self::X87 | Self::Motorola) { 64 } else { self.precision() - 1 }
    }

    pub(crate) fn infinity(self, negative: bool) -> u128 {
        self.encode(negative, 1 << (self.precision() - 1), self.limit())
    }

    pub(crate) fn is_nan(self, bits: u128) -> bool {
        let sign = self.infinity(true) ^ self.infinity(false);
        let ignored = if self == Self::DoubleDouble { u64::MAX.into() } else { 0 };
        bits & !sign & !ignored > self.infinity(false)
    }

    /// The nearest number to `text`, with ties to even. The text is a plain decimal or hexadecimal C constant.
    pub(crate) fn nearest(self, text: &str) -> u128 {
        let (negative, text) = text.strip_prefix('-').map_or((false, text), |text| (true, text));
        let (radix, mark, text) = text.strip_prefix("0x").map_or((10, 'e', text), |text| (16, 'p', text));
        let (digits, exponent) =
            text.split_once(mark).map_or((text, 0), |(digits, power)| (digits, power.parse().unwrap()));
        let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);

        let (mut numerator, mut denominator) = (Big::new(0), Big::new(1));
        digits.chars().filter(|&c| c != '.').for_each(|c| numerator.scale(radix, c.to_digit(radix).unwrap()));
        let (twos, fives) =
            if radix == 16 { (exponent - 4 * places, 0) } else { (exponent - places, exponent - places) };
        if fives < 0 { &mut denominator } else { &mut numerator }.times_power(5, fives.unsigned_abs());
        let (significand, unit) = self.round(numerator, denominator, twos);
        self.encode(negative, significand, unit)
    }

    /// `numerator / denominator * 2^twos`, as a significand and the power of two of its last bit.
    fn round(self, mut numerator: Big, mut denominator: Big, twos: i32) -> (u128, i32) {
        if numerator.bits() == 0 {
            return (0, self.least());
        }
        // Scale the ratio into [1, 2), so that the number's first bit is worth 2^first.
        let gap = numerator.bits() - denominator.bits();
        if gap < 0 { &mut numerator } else { &mut denominator }.shift(gap.unsigned_abs());
        let mut first = twos + gap;
        if numerator < denominator {
            numerator.shift(1);
            first -= 1;
        }
        let unit = (first + 1 - self.precision()).max(self.least());
        // One bit more than is kept. Whatever remains after that breaks a tie.
        let mut bits = 0u128;
        for _ in unit - 1..=first {
            let fits = numerator >= denominator;
            if fits {
                numerator.subtract(&denominator);
            }
            bits = bits << 1 | u128::from(fits);
            numerator.shift(1);
        }
        let rounds_up = bits & 1 == 1 && (numerator.bits() > 0 || bits & 2 != 0);
        let significand = (bits >> 1) + u128::from(rounds_up);
        if significand >> self.precision() == 0 { (significand, unit) } else { (significand >> 1, unit + 1) }
    }

    fn encode(self, negative: bool, significand: u128, unit: i32) -> u128 {
        if self == Self::DoubleDouble {
            return Self::split(negative, significand, unit);
        }
        let (leading, all_ones) = (1 << (self.precision() - 1), 2 * self.limit() - 1);
        let (exponent, significand) = match unit - self.least() + i32::from(self != Self::Motorola) {
            _ if significand < leading => (0, significand),
            exponent if exponent >= all_ones => (all_ones, leading),
            exponent => (exponent, significand),
        };
        let sign_and_exponent = u128::from(negative) << self.exponent_bits() | exponent as u128;
        sign_and_exponent << self.significand_bits() | significand & ((1 << self.significand_bits()) - 1)
    }

    fn split(negative: bool, significand: u128, unit: i32) -> u128 {
        let half = Self::Binary64;
        let (upper, upper_unit) = half.round(Big::new(significand), Big::new(1), unit);
        let upper_bits = half.encode(negative, upper, upper_unit);
        if upper == 0 || upper_bits == half.infinity(negative) {
            return upper_bits << 64;
        }
        let rest = significand as i128 - (upper << (upper_unit - unit)) as i128;
        let (lower, lower_unit) = half.round(Big::new(rest.unsigned_abs()), Big::new(1), unit);
        upper_bits << 64 | half.encode(rest != 0 && negative != (rest < 0), lower, lower_unit)
    }
}

/// An unsigned integer, lowest limb first, with no zero limb at the top.
#[derive(PartialEq)]
struct Big(Vec<u32>);

impl Big {
    fn new(value: u128) -> Self {
        Self((0..4).map(|limb| value >> (32 * limb)).take_while(|&rest| rest != 0).map(|rest| rest as u32).collect())
    }

    fn bits(&self) -> i32 {
        self.0.last().map_or(0, |top| 32 * self.0.len() as i32 - top.leading_zeros() as i32)
    }

    /// Multiplies by `factor`, which is not zero, and adds `carry`.
    fn scale(&mut self, factor: u32, mut carry: u32) {
        for limb in &mut self.0 {
            (*limb, carry) = limb.carrying_mul(factor, carry);
        }
        self.0.extend((carry != 0).then_some(carry));
    }

    fn times_power(&mut self, base: u32, power: u32) {
        let step = u32::MAX.ilog(base);
        (0..power / step).for_each(|_| self.scale(base.pow(step), 0));
        self.scale(base.pow(power % step), 0);
    }

    fn shift(&mut self, bits: u32) {
        self.times_power(2, bits);
    }

    fn subtract(&mut self, lesser: &Self) {
        let mut borrow = false;
        for (index, limb) in self.0.iter_mut().enumerate() {
            (*limb, borrow) = limb.borrowing_sub(lesser.0.get(index).copied().unwrap_or(0), borrow);
        }
        while self.0.pop_if(|top| *top == 0).is_some() {}
    }
}

impl PartialOrd for Big {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.0.len().cmp(&other.0.len()).then_with(|| self.0.iter().rev().cmp(other.0.iter().rev())))
    }
}
