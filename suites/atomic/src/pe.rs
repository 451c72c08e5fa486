//! The safe interface to a job.

use std::fmt;
use std::ops::Deref;
use std::ptr::NonNull;

use everyarch_reduce::Op;

use crate::job::{Job, Span};
use crate::place::Place;
use crate::statics::Image;
use crate::sync::TicketLock;
use crate::{Element, Error, Remote, Symmetric, Team, Watch, isa};

/// This process as a processing element (PE) of a job.
///
/// Every PE must make the same *collective* calls in the same order. They fail in every PE with [`Error::Mismatch`] if
/// they do not, and with [`Error::PeEnded`] if a PE has exited instead. Dropping a `Pe` is collective too, and
/// finalizes it.
pub struct Pe {
    pub(crate) job: &'static Job,
}

impl Pe {
    /// Joins the job that [`launch`](crate::launch) started this process for, or else a job of one PE. Collective.
    ///
    /// # Errors
    ///
    /// If this process has joined before, the environment is wrong, or the heaps cannot be mapped.
    pub fn join() -> Result<Self, Error> {
        // SAFETY: an empty image has no variables.
        unsafe { Self::join_with(Image::default()) }
    }

    /// As [`join`](Self::join), and makes the executable's statics symmetric, as `shmem_init` does.
    ///
    /// # Errors
    ///
    /// As for [`join`](Self::join).
    ///
    /// # Safety
    ///
    /// Every PE must run the same executable. No other thread may write to a static during the call, which copies them
    /// all to shared memory: call it at the start of `main`.
    pub unsafe fn join_with_statics() -> Result<Self, Error> {
        // SAFETY: the caller vouches for the other threads.
        unsafe { Self::join_with(Image::of_executable()) }
    }

    unsafe fn join_with(image: Image) -> Result<Self, Error> {
        // SAFETY: the contract is that of `Job::join`.
        Ok(Self { job: unsafe { Job::join(image) }? })
    }

    /// This PE's number, from 0.
    #[inline]
    pub fn rank(&self) -> usize {
        self.job.rank
    }

    /// How many PEs the job has.
    #[inline]
    pub fn count(&self) -> usize {
        self.job.pes
    }

    /// The team of every PE, numbered as in the job.
    pub fn world(&self) -> Team<'_> {
        Team::world(self)
    }

    /// Names what carries out the atomics on a `T`: `portable` (Rust's own), `lse` or `lock`. More may be added.
    pub fn mechanism<T: Element>(&self) -> &'static str {
        if size_of::<T>() == 8 && self.job.locks_64_bits { "lock" } else { isa::name() }
    }

    /// Allocates `len` zeroes in the symmetric heap of every PE. Collective.
    ///
    /// # Errors
    ///
    /// [`Error::HeapFull`], in every PE alike.
    pub fn alloc<T: Element>(&self, len: usize) -> Result<Block<'_, T>, Error> {
        let (_turn, bytes) = (self.job.world.take_turn(), size_of::<T>().saturating_mul(len));
        let start = NonNull::new(self.job.allocate(bytes, align_of::<T>(), true)?).ok_or(Error::HeapFull { bytes })?;
        Ok(Block { pe: self, start: start.cast(), len })
    }

    /// The copy of `variable` that `pe` has.
    ///
    /// # Errors
    ///
    /// [`Error::NotSymmetric`] or [`Error::NoSuchPe`].
    #[inline]
    pub fn at<'a, T: Element>(&'a self, variable: &'a Symmetric<T>, pe: usize) -> Result<Remote<'a, T>, Error> {
        let at = self.job.locate(Span::of(variable, 1), pe)?;
        // SAFETY: `locate` gave it for a `T`, whose word has the same layout.
        Ok(Remote { place: unsafe { Place::new(self.job, at) }, crowded: self.job.crowded })
    }

    /// Writes `source` to the copy of `dest` that `pe` has. Each element is atomic, but not the whole.
    ///
    /// # Errors
    ///
    /// As for [`at`](Self::at), or if the lengths differ.
    pub fn put<T: Element>(&self, dest: &[Symmetric<T>], source: &[T], pe: usize) -> Result<(), Error> {
        self.places(dest, source.len(), pe)?.zip(source).for_each(|(place, value)| place.store(value.to_word()));
        Ok(())
    }

    /// As [`put`](Self::put), and then updates the copy of `signal` that `pe` has. Whoever sees that sees the data.
    ///
    /// [`Remote::fetch`] reads a signal, and [`Remote::wait_until`] waits for one.
    ///
    /// # Errors
    ///
    /// As for [`put`](Self::put). Nothing has then been written.
    pub fn put_signal<T: Element>(
        &self,
        dest: &[Symmetric<T>],
        source: &[T],
        signal: &Symmetric<u64>,
        update: Signal,
        pe: usize,
    ) -> Result<(), Error> {
        let signal = self.at(signal, pe)?;
        self.put(dest, source, pe)?;
        match update {
            Signal::Set(value) => signal.set(value),
            Signal::Add(value) => _ = signal.fetch_add(value),
        }
        Ok(())
    }

    /// Reads the copy of `source` that `pe` has into `dest`. Each element is atomic, but not the whole.
    ///
    /// # Errors
    ///
    /// As for [`put`](Self::put).
    pub fn get<T: Element>(&self, dest: &mut [T], source: &[Symmetric<T>], pe: usize) -> Result<(), Error> {
        self.places(source, dest.len(), pe)?.zip(dest).for_each(|(place, value)| *value = T::from_word(place.load()));
        Ok(())
    }

    /// Prepares to wait on this PE's copy of `variables`. `condition` is given an index and the value there.
    ///
    /// # Errors
    ///
    /// [`Error::NotSymmetric`].
    pub fn watch<'a, T: Element, F: Fn(usize, T) -> bool>(
        &'a self,
        variables: &'a [Symmetric<T>],
        condition: F,
    ) -> Result<Watch<'a, T, F>, Error> {
        self.places(variables, variables.len(), self.rank()).map(drop)?;
        Ok(Watch { pe: self, variables, condition, excluded: &[] })
    }

    /// Takes a lock of the whole job, first come, first served. `lock` must start as 0 and serve no other purpose.
    ///
    /// # Errors
    ///
    /// [`Error::NotSymmetric`].
    pub fn lock<'a>(&'a self, lock: &'a Symmetric<u32>) -> Result<LockGuard<'a>, Error> {
        let lock = TicketLock::at(self.job, Span::of(lock, 1))?;
        lock.acquire();
        Ok(LockGuard(lock))
    }

    /// As [`lock`](Self::lock), but gives `None` at once if the lock is held.
    ///
    /// # Errors
    ///
    /// [`Error::NotSymmetric`].
    pub fn try_lock<'a>(&'a self, lock: &'a Symmetric<u32>) -> Result<Option<LockGuard<'a>>, Error> {
        let lock = TicketLock::at(self.job, Span::of(lock, 1))?;
        Ok(lock.try_acquire().then(|| LockGuard(lock)))
    }

    /// Waits for every PE to call it, and makes all their earlier writes visible. Collective.
    ///
    /// # Errors
    ///
    /// [`Error::PeEnded`].
    pub fn barrier(&self) -> Result<(), Error> {
        self.world().barrier()
    }

    /// Replaces `values` with those of `root`. Collective.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchPe`].
    pub fn broadcast<T: Element>(&self, values: &mut [T], root: usize) -> Result<(), Error> {
        self.world().broadcast(values, root)
    }

    /// Replaces each of `values` with its reduction over all PEs. Collective.
    ///
    /// # Errors
    ///
    /// [`Error::Reduce`] if `op` is not defined for `T`.
    pub fn reduce<T: Element>(&self, op: Op, values: &mut [T]) -> Result<(), Error> {
        self.world().reduce(op, values)
    }

    /// Ends every PE, and makes `status` the job's exit status.
    pub fn exit_all(&self, status: u8) -> ! {
        self.job.request_exit(status);
        std::process::exit(status.into())
    }

    fn places<T: Element>(
        &self,
        variables: &[Symmetric<T>],
        len: usize,
        pe: usize,
    ) -> Result<impl Iterator<Item = Place<'_, T::Word>>, Error> {
        if variables.len() != len {
            return Err(Error::Invalid(format!("the lengths differ: {} symmetric and {len} local", variables.len())));
        }
        self.job.check_pe(pe)?;
        let first =
            if len == 0 { std::ptr::null_mut() } else { self.job.locate(Span::of(variables.as_ptr(), len), pe)? };
        // SAFETY: `locate` gave the address for `len` elements.
        Ok((0..len).map(move |index| unsafe { Place::new(self.job, first.add(index * size_of::<T>())) }))
    }
}

/// How [`Pe::put_signal`] updates its signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Writes the value.
    Set(u64),
    /// Adds the value, and wraps.
    Add(u64),
}

/// A drop cannot return a mismatch, and a panic would hide the error that made this PE leave early, so it prints.
pub(crate) fn report_from_drop(dropped: &str, pe: &Pe, result: Result<(), Error>) {
    if let Err(error @ Error::Mismatch { .. }) = result {
        // In one piece, so that the lines of several PEs do not mix.
        let line = format!("dropping a {dropped} on PE {}: {error}\n", pe.rank());
        eprint!("{line}");
    }
}

/// A PE that panics waits for nobody: its exit status ends the job.
impl Drop for Pe {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            report_from_drop("Pe", self, self.job.finalize());
        }
    }
}

impl fmt::Debug for Pe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pe").field("rank", &self.rank()).field("count", &self.count()).finish()
    }
}

/// An array in the symmetric heap, from [`Pe::alloc`]. Dropping it is collective.
#[derive(Debug)]
pub struct Block<'a, T: Element> {
    pe: &'a Pe,
    start: NonNull<Symmetric<T>>,
    len: usize,
}

// SAFETY: it owns a slice of `Symmetric`s, which are `Send` and `Sync`, as `Pe` is.
unsafe impl<T: Element> Send for Block<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Element> Sync for Block<'_, T> {}

impl<T: Element> Deref for Block<'_, T> {
    type Target = [Symmetric<T>];

    #[inline]
    fn deref(&self) -> &[Symmetric<T>] {
        // SAFETY: the block holds that many until it is dropped, and any bits are a valid `T`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T: Element> Drop for Block<'_, T> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let _turn = self.pe.job.world.take_turn();
            // SAFETY: every reference into the block borrowed `self`. On an error the block is merely leaked.
            report_from_drop("Block", self.pe, unsafe { self.pe.job.free(self.start.as_ptr().cast()) });
        }
    }
}

/// Holds a lock of the whole job, from [`Pe::lock`]. Dropping it publishes this PE's writes and releases the lock.
#[must_use]
pub struct LockGuard<'a>(TicketLock<'a>);

impl Drop for LockGuard<'_> {
    fn drop(&mut self) {
        // It fails only if the program overwrote the lock, which is then free already.
        let _ = self.0.release();
    }
}
