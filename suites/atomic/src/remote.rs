//! The safe interface to one PE's copy of a variable.

use std::fmt;

use crate::isa::Update;
use crate::place::Place;
use crate::wait::Backoff;
use crate::{Element, Integer};

/// One PE's copy of a [`Symmetric`](crate::Symmetric) variable, from [`Pe::at`](crate::Pe::at).
///
/// Every operation is atomic and complete when it returns. Reads acquire, writes release, and integers wrap.
#[derive(Clone, Copy)]
pub struct Remote<'a, T: Element> {
    pub(crate) place: Place<'a, T::Word>,
    pub(crate) crowded: bool,
}

// SAFETY: the place is shared memory that is only reached by atomic operations.
unsafe impl<T: Element> Send for Remote<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Element> Sync for Remote<'_, T> {}

impl<T: Element> Remote<'_, T> {
    /// Reads the value.
    #[inline]
    pub fn fetch(self) -> T {
        T::from_word(self.place.load())
    }

    /// Writes the value.
    #[inline]
    pub fn set(self, value: T) {
        self.place.store(value.to_word());
    }

    /// Writes the value, and returns the old one.
    #[inline]
    pub fn swap(self, value: T) -> T {
        self.update(Update::Swap, value)
    }

    /// Waits for a value that satisfies `condition`, and returns it. Other PEs get the core meanwhile.
    pub fn wait_until(self, mut condition: impl FnMut(T) -> bool) -> T {
        let mut backoff = Backoff::new(self.crowded);
        loop {
            let value = self.fetch();
            if condition(value) {
                return value;
            }
            backoff.pause();
        }
    }

    #[inline]
    fn update(self, update: Update, operand: T) -> T {
        T::from_word(self.place.update(update, operand.to_word()))
    }
}

impl<T: Integer> Remote<'_, T> {
    /// Writes `new` if the value is `expected`. Returns the old value either way.
    #[inline]
    pub fn compare_swap(self, expected: T, new: T) -> T {
        T::from_word(self.place.compare_swap(expected.to_word(), new.to_word()))
    }

    /// Adds, and returns the old value.
    #[inline]
    pub fn fetch_add(self, value: T) -> T {
        self.update(Update::Add, value)
    }

    /// Keeps only the bits of `value`, and returns the old value.
    #[inline]
    pub fn fetch_and(self, value: T) -> T {
        self.update(Update::And, value)
    }

    /// Sets the bits of `value`, and returns the old value.
    #[inline]
    pub fn fetch_or(self, value: T) -> T {
        self.update(Update::Or, value)
    }

    /// Flips the bits of `value`, and returns the old value.
    #[inline]
    pub fn fetch_xor(self, value: T) -> T {
        self.update(Update::Xor, value)
    }
}

impl<T: Element + fmt::Debug> fmt::Debug for Remote<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Remote").field(&self.fetch()).finish()
    }
}
