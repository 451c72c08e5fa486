//! Bit operations against references that look at one bit at a time.

use std::hint::black_box;

use everyarch_arch::bits;

/// The operations on one width, with words widened so that one check serves them all.
#[derive(Clone, Copy)]
struct Operations {
    width: u32,
    ffs: fn(u128) -> u32,
    ilog2: fn(u128) -> Option<u32>,
    clz: fn(u128) -> u32,
    ctz: fn(u128) -> u32,
    popcount: fn(u128) -> u32,
    mask: fn(u32) -> Option<u128>,
    mask_range: fn(u32, u32) -> Option<u128>,
}

macro_rules! operations {
    ($word:ty) => {
        Operations {
            width: <$word>::BITS,
            ffs: |word| bits::ffs(word as $word),
            ilog2: |word| bits::ilog2(word as $word),
            clz: |word| bits::clz(word as $word),
            ctz: |word| bits::ctz(word as $word),
            popcount: |word| bits::popcount(word as $word),
            mask: |count| bits::mask::<$word>(count).map(|mask| mask as u128),
            mask_range: |start, end| bits::mask_range::<$word>(start..end).map(|mask| mask as u128),
        }
    };
}

const WIDTHS: [Operations; 6] =
    [operations!(u8), operations!(u16), operations!(u32), operations!(u64), operations!(u128), operations!(usize)];

/// Every byte, every single bit with its neighbours and complement, and random words of every magnitude.
fn words(width: u32) -> Vec<u128> {
    let mut random = fastrand::Rng::with_seed(width.into());
    let mut words: Vec<u128> = (0..256).collect();
    for bit in 0..width {
        let power = 1u128 << bit;
        words.extend([power, power - 1, power + 1, !power, !(power - 1)]);
        words.extend((0..4).flat_map(|_| [random.u128(..) << bit, random.u128(..power)]));
    }
    words.into_iter().map(|word| word & u128::MAX >> (128 - width)).collect()
}

fn same<T: PartialEq + std::fmt::Debug>(what: std::fmt::Arguments, got: T, expected: T) -> Result<(), String> {
    if got == expected { Ok(()) } else { Err(format!("{what} is {got:?}, not {expected:?}")) }
}

fn check_counts(operations: Operations) -> Result<(), String> {
    let Operations { width, ffs, ilog2, clz, ctz, popcount, .. } = black_box(operations);
    for word in words(width) {
        let set: Vec<u32> = (0..width).filter(|bit| word >> bit & 1 == 1).collect();
        let (lowest, highest) = (set.first().copied(), set.last().copied());
        same(format_args!("ffs({word:#x}u{width})"), ffs(word), lowest.map_or(0, |bit| bit + 1))?;
        same(format_args!("ilog2({word:#x}u{width})"), ilog2(word), highest)?;
        same(format_args!("clz({word:#x}u{width})"), clz(word), highest.map_or(width, |bit| width - 1 - bit))?;
        same(format_args!("ctz({word:#x}u{width})"), ctz(word), lowest.unwrap_or(width))?;
        same(format_args!("popcount({word:#x}u{width})"), popcount(word), set.len() as u32)?;
    }
    Ok(())
}

fn check_masks(operations: Operations) -> Result<(), String> {
    let Operations { width, mask, mask_range, .. } = black_box(operations);
    let naive = |start: u32, end: u32| {
        (start <= end && end <= width).then(|| (start..end).fold(0u128, |mask, bit| mask | 1 << bit))
    };
    let positions = || (0..=width + 1).chain([2 * width, u32::MAX]);
    for end in positions() {
        same(format_args!("mask::<u{width}>({end})"), mask(end), naive(0, end))?;
        for start in positions() {
            same(format_args!("mask_range::<u{width}>({start}..{end})"), mask_range(start, end), naive(start, end))?;
        }
    }
    Ok(())
}

#[test]
fn ffs_ilog2_clz_ctz_popcount() {
    assert_eq!(WIDTHS.into_iter().try_for_each(check_counts), Ok(()));
}

#[test]
fn masks() {
    assert_eq!(WIDTHS.into_iter().try_for_each(check_masks), Ok(()));
}

#[test]
fn catches_faulty_operations() {
    let good = operations!(u64);
    let faulty = [
        ("ffs counts from 0", Operations { ffs: |word| (word as u64).trailing_zeros(), ..good }),
        ("ilog2 rounds up", Operations { ilog2: |word| (word != 0).then(|| word.next_power_of_two().ilog2()), ..good }),
        ("clz of zero is 63", Operations { clz: |word| (word as u64 | 1).leading_zeros(), ..good }),
        ("ctz sees the low half only", Operations { ctz: |word| (word as u64 & 0xffff_ffff).trailing_zeros(), ..good }),
        ("popcount drops the top bit", Operations { popcount: |word| ((word as u64) << 1).count_ones(), ..good }),
        ("mask shifts by the width", Operations { mask: |n| (n <= 64).then(|| (1 << (n % 64)) - 1), ..good }),
    ];
    for (fault, operations) in faulty {
        assert!(check_counts(operations).and(check_masks(operations)).is_err(), "not caught: {fault}");
    }
}
