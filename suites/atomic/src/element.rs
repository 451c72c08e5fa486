//! The types that symmetric memory can hold, and the cell that holds one.

use std::cell::UnsafeCell;
use std::fmt;

use everyarch_reduce::Datatype;

use crate::collective::integer;

/// A primitive integer of up to 64 bits, `f32` or `f64`. Sealed: any bits that another PE writes must be a valid value.
pub trait Element: Copy + Send + Sync + sealed::Bits {}

/// An [`Element`] that has arithmetic and bitwise atomics.
pub trait Integer: Element {}

pub(crate) mod sealed {
    pub trait Bits {
        type Word: crate::isa::Word;
        const DATATYPE: super::Datatype;
        fn to_word(self) -> Self::Word;
        fn from_word(word: Self::Word) -> Self;
    }
}

macro_rules! elements {
    ($($type:ty: $word:ty = $datatype:expr;)*) => {$(
        impl Element for $type {}

        impl sealed::Bits for $type {
            type Word = $word;
            const DATATYPE: Datatype = $datatype;

            #[inline]
            fn to_word(self) -> $word {
                <$word>::from_ne_bytes(self.to_ne_bytes())
            }

            #[inline]
            fn from_word(word: $word) -> Self {
                Self::from_ne_bytes(word.to_ne_bytes())
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty: $word:ty),*) => {$(
        elements! { $type: $word = integer(size_of::<$type>(), <$type>::MIN != 0); }
        impl Integer for $type {}
    )*};
}

integers!(i8: u8, u8: u8, i16: u16, u16: u16, i32: u32, u32: u32, i64: u64, u64: u64);
#[cfg(target_pointer_width = "32")]
integers!(isize: u32, usize: u32);
#[cfg(target_pointer_width = "64")]
integers!(isize: u64, usize: u64);
elements! {
    f32: u32 = Datatype::F32;
    f64: u64 = Datatype::F64;
}

/// A variable of which every PE has its own copy. [`Pe::at`](crate::Pe::at) reaches any of them.
///
/// It is symmetric as part of a [`Block`](crate::Block), or as a `static` of the executable after
/// [`Pe::join_with_statics`](crate::Pe::join_with_statics).
#[repr(transparent)]
pub struct Symmetric<T>(UnsafeCell<T>);

// SAFETY: the value is only ever reached by atomic operations.
unsafe impl<T: Element> Sync for Symmetric<T> {}

impl<T: Element> Symmetric<T> {
    /// The initial value of a `static`.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }
}

impl<T> fmt::Debug for Symmetric<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Symmetric").finish_non_exhaustive()
    }
}
