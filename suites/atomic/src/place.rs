//! One word of some PE's memory, and the atomic operations on it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::isa::{self, Update, Word};
use crate::job::Job;
use crate::wait::Backoff;

#[derive(Clone, Copy)]
pub(crate) struct Place<'a, W> {
    at: *mut W,
    /// The lock that every PE takes for this word, if no instruction can update it.
    lock: Option<&'a AtomicU32>,
}

impl<'a, W: Word> Place<'a, W> {
    /// # Safety
    ///
    /// `at` must be what [`Job::locate`] gave for a `W`.
    #[inline]
    pub(crate) unsafe fn new(job: &'a Job, at: *mut u8) -> Self {
        // i686 aligns a `long long` in a struct to 4 bytes, where an atomic instruction could span two cache lines.
        let straddles = align_of::<W>() < size_of::<W>() && !at.addr().is_multiple_of(size_of::<W>());
        let lock = (size_of::<W>() == 8 && (job.locks_64_bits || straddles)).then(|| {
            // These bits are within a page, so they are the same in every PE's view of the word.
            let stripes = &job.control.stripes;
            &stripes[at.addr() / 8 % stripes.len()].0
        });
        Self { at: at.cast(), lock }
    }

    #[inline]
    pub(crate) fn is_lock_free(self) -> bool {
        self.lock.is_none()
    }

    #[inline]
    pub(crate) fn load(self) -> W {
        match self.lock {
            Some(lock) => locked(lock, self.at, |_| None),
            // SAFETY: the word is mapped, and `new` found that it needs no lock.
            None => unsafe { W::load(self.at) },
        }
    }

    #[inline]
    pub(crate) fn store(self, value: W) {
        match self.lock {
            Some(_) => _ = self.update(Update::Swap, value),
            // SAFETY: as in `load`.
            None => unsafe { W::store(self.at, value) },
        }
    }

    /// Returns the old value.
    #[inline]
    pub(crate) fn update(self, update: Update, operand: W) -> W {
        match self.lock {
            Some(lock) => locked(lock, self.at, move |old| Some(W::truncate(update.apply(old.into(), operand.into())))),
            // SAFETY: as in `load`.
            None => unsafe { isa::update(self.at, update, operand) },
        }
    }

    /// Returns the old value.
    #[inline]
    pub(crate) fn compare_swap(self, expected: W, new: W) -> W {
        match self.lock {
            Some(lock) => locked(lock, self.at, move |old| (old == expected).then_some(new)),
            // SAFETY: as in `load`.
            None => unsafe { isa::compare_swap(self.at, expected, new) },
        }
    }
}

/// The slow way to update the word of a [`Place`]. Returns the old value.
#[cold]
#[inline(never)]
fn locked<W: Word>(lock: &AtomicU32, at: *mut W, change: impl FnOnce(W) -> Option<W>) -> W {
    let mut backoff = Backoff::new(false);
    while lock.load(Relaxed) != 0 || lock.swap(1, Acquire) != 0 {
        backoff.pause();
    }
    // SAFETY: the word is mapped and aligned for its type, and every atomic access to it holds the lock.
    let old = unsafe { at.read_volatile() };
    if let Some(new) = change(old) {
        // SAFETY: as above.
        unsafe { at.write_volatile(new) };
    }
    lock.store(0, Release);
    old
}
