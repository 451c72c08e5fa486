//! The specification's types, written out here again so that the suite does not take the library's word for them.

use std::ffi::{c_char, c_long};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Signed,
    Unsigned,
    Float,
    Complex,
    LongDouble,
}

#[derive(Clone, Copy)]
pub(crate) struct Type {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) size: usize,
    pub(crate) align: usize,
}

pub(crate) const AMO: &str = "int long longlong uint ulong ulonglong int32 int64 uint32 uint64 size ptrdiff";
pub(crate) const BITWISE_AMO: &str = "uint ulong ulonglong int32 int64 uint32 uint64";
pub(crate) const NARROW: &str = "char schar short uchar ushort int8 int16 uint8 uint16";
pub(crate) const REAL: &str = "float double longdouble";
pub(crate) const COMPLEX: &str = "complexf complexd";

unsafe extern "C" {
    safe static fixture_long_double_size: u8;
    safe static fixture_long_double_align: u8;
}

/// The types in some lists of `TYPENAME`s.
pub(crate) fn named(lists: &[&'static str]) -> Vec<Type> {
    lists.iter().flat_map(|list| list.split(' ')).map(Type::named).collect()
}

impl Type {
    pub(crate) fn named(name: &'static str) -> Self {
        const fn layout<T>() -> (usize, usize) {
            (size_of::<T>(), align_of::<T>())
        }
        let kind = match name {
            "float" | "double" => Kind::Float,
            "longdouble" => Kind::LongDouble,
            "complexf" | "complexd" => Kind::Complex,
            "char" if c_char::MIN == 0 => Kind::Unsigned,
            _ if name == "size" || name.starts_with('u') => Kind::Unsigned,
            _ => Kind::Signed,
        };
        let (size, align) = match name.trim_start_matches('u') {
            "char" | "schar" | "int8" => layout::<u8>(),
            "short" | "int16" => layout::<u16>(),
            "int" | "int32" | "float" => layout::<u32>(),
            "longlong" | "int64" | "double" => layout::<u64>(),
            "long" => layout::<c_long>(),
            "size" | "ptrdiff" => layout::<usize>(),
            "complexf" => layout::<[f32; 2]>(),
            "complexd" => layout::<[f64; 2]>(),
            "longdouble" => (fixture_long_double_size.into(), fixture_long_double_align.into()),
            _ => panic!("no type is named {name}"),
        };
        Self { name, kind, size, align }
    }

    /// Of a type of up to eight bytes, whose values the suite holds as their bits in a `u64`.
    pub(crate) fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.size)
    }

    /// The number that the bits of an integer stand for.
    pub(crate) fn number(self, bits: u64) -> i128 {
        let negative = self.kind == Kind::Signed && bits > self.mask() >> 1;
        i128::from(bits) - if negative { i128::from(self.mask()) + 1 } else { 0 }
    }

    /// Values at which carries, signs and halves go wrong.
    pub(crate) fn boundaries(self) -> [u64; 8] {
        let (all, half) = (self.mask(), self.mask() >> (4 * self.size));
        match (self.kind, self.size) {
            (Kind::Float, 4) => [0, 1, 1 << 31, 0x3fc0_0000, 0x7f7f_ffff, 0x7f80_0000, 0xff80_0000, 0x7fc1_2345],
            (Kind::Float, _) => {
                [0, 1, 1 << 63, 0x3ff8 << 48, 0x7fef_ffff_ffff_ffff, 0x7ff << 52, 0xfff << 52, 0x7ff8_1234_5678_9abc]
            }
            _ => [0, 1, half, half + 1, all >> 1, (all >> 1) + 1, all, 0x0123_4567_89ab_cdef & all],
        }
    }

    pub(crate) fn encode(self, bits: u64, into: &mut [u8]) {
        let at_start = if cfg!(target_endian = "big") { bits << (64 - 8 * self.size) } else { bits };
        into[..self.size].copy_from_slice(&at_start.to_ne_bytes()[..self.size]);
    }

    pub(crate) fn decode(self, from: &[u8]) -> u64 {
        let mut bytes = [0; 8];
        bytes[..self.size].copy_from_slice(&from[..self.size]);
        u64::from_ne_bytes(bytes) >> if cfg!(target_endian = "big") { 64 - 8 * self.size } else { 0 }
    }
}

/// A Rust type that is passed as some C type is.
pub(crate) trait Scalar: Copy {
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! scalars {
    ($($type:ty: $word:ty),*) => {$(
        impl Scalar for $type {
            fn of(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $word).to_ne_bytes())
            }
            fn bits(self) -> u64 {
                <$word>::from_ne_bytes(self.to_ne_bytes()).into()
            }
        }
    )*};
}

scalars!(i8: u8, u8: u8, i16: u16, u16: u16, i32: u32, u32: u32, i64: u64, u64: u64, f32: u32, f64: u64);

/// The instance of a generic function for the [`Scalar`] of a type, among those listed.
macro_rules! instance {
    ($function:ident for $type:expr, among $($scalar:ident)*) => {
        match ($type.kind, $type.size) {
            $((instance!(@kind $scalar), size) if size == size_of::<$scalar>() => $function::<$scalar>,)*
            _ => panic!("{} cannot be passed by value", $type.name),
        }
    };
    (@kind f32) => { $crate::types::Kind::Float };
    (@kind f64) => { $crate::types::Kind::Float };
    (@kind i8) => { $crate::types::Kind::Signed };
    (@kind i16) => { $crate::types::Kind::Signed };
    (@kind i32) => { $crate::types::Kind::Signed };
    (@kind i64) => { $crate::types::Kind::Signed };
    (@kind $unsigned:ident) => { $crate::types::Kind::Unsigned };
}
pub(crate) use instance;
