//! The place from which a replacement gets the function that it replaced.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Holds a callable original. `F` is the function-pointer type, such as `unsafe extern "C" fn(c_int) -> c_int`.
///
/// Installing a hook fills this in before any thread can reach the replacement. It stays callable after the hook is
/// removed, so a thread that is still in the replacement is safe.
///
/// Its layout is that of `F`, null until set, so a replacement written in C or assembly can read it.
///
/// It is invariant in `F`, so the type with which a hook is installed is the type that [`get`](Self::get) gives:
///
/// ```compile_fail
/// use everyarch_hook::Original;
///
/// fn shorten<'a>(place: &'a Original<fn() -> &'static u8>) -> &'a Original<fn() -> &'a u8> {
///     place
/// }
/// ```
#[derive(Debug)]
#[repr(transparent)]
pub struct Original<F> {
    address: AtomicUsize,
    signature: PhantomData<fn(F) -> F>,
}

impl<F: Copy> Original<F> {
    /// An empty place, for a `static`.
    pub const fn new() -> Self {
        Self { address: AtomicUsize::new(0), signature: PhantomData }
    }

    /// The function as it was before the hook.
    ///
    /// # Panics
    ///
    /// If no hook has been installed with this place.
    #[inline]
    pub fn get(&self) -> F {
        const { assert!(size_of::<F>() == size_of::<usize>(), "`F` must be a function pointer") };
        let address = self.address.load(Ordering::Acquire);
        assert!(address != 0, "no hook has been installed with this `Original`");
        // SAFETY: only an install stores here, and its caller vouches that `F` is the function's pointer type.
        unsafe { std::mem::transmute_copy(&address) }
    }

    pub(crate) fn place(&self) -> &AtomicUsize {
        &self.address
    }
}

impl<F: Copy> Default for Original<F> {
    fn default() -> Self {
        Self::new()
    }
}

pub(crate) fn address_of<F: Copy>(function: F) -> usize {
    const { assert!(size_of::<F>() == size_of::<usize>(), "`F` must be a function pointer") };
    // SAFETY: the sizes are equal, and the callers' contracts make `F` a function pointer, which has no padding.
    unsafe { std::mem::transmute_copy(&function) }
}
