//! What a call does to `errno`.

use std::fmt;

/// A value that no function sets, so that leaving `errno` alone can be told from clearing it.
const UNTOUCHED: i32 = 12345;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Errno(pub(crate) i32);

impl Errno {
    pub(crate) const UNCHANGED: Self = Self(UNTOUCHED);
    pub(crate) const EINVAL: Self = Self(libc::EINVAL);
    pub(crate) const ERANGE: Self = Self(libc::ERANGE);
}

pub(crate) fn after<T>(call: impl FnOnce() -> T) -> (T, Errno) {
    // SAFETY: the location is this thread's own.
    unsafe { libc::__errno_location().write(UNTOUCHED) };
    let value = call();
    // SAFETY: as above.
    (value, Errno(unsafe { libc::__errno_location().read() }))
}

/// By name where it may become a fact, since the numbers differ between architectures.
impl fmt::Debug for Errno {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UNCHANGED => f.write_str("errno unchanged"),
            Self::EINVAL => f.write_str("EINVAL"),
            Self::ERANGE => f.write_str("ERANGE"),
            Self(number) => write!(f, "errno {number}"),
        }
    }
}
