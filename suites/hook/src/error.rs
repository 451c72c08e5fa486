//! Why a hook was refused.

use std::{fmt, io};

/// Why a hook could not be installed or removed. An install that fails has changed no byte of its target.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// This architecture has no such hooks.
    Unsupported {
        /// `"inline"` or `"GOT"`.
        method: &'static str,
    },
    /// No loaded object exports a function of this name.
    NotFound {
        /// The name that was looked up.
        name: String,
    },
    /// The address is not aligned, or not in readable, executable memory.
    NotCode {
        /// The address that was given.
        address: usize,
    },
    /// The address is in the middle of a function.
    NotAnEntry {
        /// The address that was given.
        address: usize,
        /// Where that function starts.
        entry: usize,
    },
    /// The address is a PLT stub. Patching it would catch the calls of one object only.
    PltStub {
        /// The stub.
        address: usize,
    },
    /// The function ends, or returns, before the patch would.
    TooShort {
        /// The function.
        address: usize,
        /// The bytes that it has.
        length: usize,
        /// The bytes that it would need.
        needed: usize,
    },
    /// A branch, or the return from a call, would land in the patch.
    BranchIntoPatch {
        /// The function.
        address: usize,
        /// The branch or call.
        from: usize,
    },
    /// An instruction under the patch is unknown, or would not work at another address.
    Unrelocatable {
        /// The instruction.
        address: usize,
    },
    /// No page is free within a branch's reach of the function.
    NoRoomNearby {
        /// The function.
        address: usize,
    },
    /// The kernel refused to make a page writable.
    NotWritable {
        /// The page.
        address: usize,
        /// The error of `mprotect`.
        source: io::Error,
    },
    /// This library has already hooked the function.
    AlreadyHooked {
        /// The function.
        address: usize,
    },
    /// Other code has rewritten the bytes of the patch, so they were left alone.
    Overwritten {
        /// The function.
        address: usize,
    },
    /// A thread neither answered the stop signal nor slept outside the patch.
    ThreadNotStopped {
        /// Its kernel thread id.
        thread: i32,
    },
    /// A fixed resource has run out.
    Exhausted {
        /// Which one.
        resource: &'static str,
    },
    /// A system call failed.
    Os {
        /// What was being done.
        action: &'static str,
        /// The kernel's answer.
        source: io::Error,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported { method } => write!(f, "{method} hooks are not supported on {}", std::env::consts::ARCH),
            Self::NotFound { name } => write!(f, "no loaded object exports a function named `{name}`"),
            Self::NotCode { address } => write!(f, "{address:#x} is not the address of an instruction"),
            Self::NotAnEntry { address, entry } => write!(f, "{address:#x} is inside the function at {entry:#x}"),
            Self::PltStub { address } => {
                write!(f, "{address:#x} is a PLT stub; `find_function` gives the function behind it")
            }
            Self::TooShort { address, length, needed } => {
                write!(f, "the function at {address:#x} has {length} bytes to patch, and {needed} are needed")
            }
            Self::BranchIntoPatch { address, from } => {
                write!(f, "the instruction at {from:#x} leads into the bytes to be patched at {address:#x}")
            }
            Self::Unrelocatable { address } => write!(f, "the instruction at {address:#x} cannot be moved"),
            Self::NoRoomNearby { address } => write!(f, "no page is free within a branch's reach of {address:#x}"),
            Self::NotWritable { address, .. } => write!(f, "the page at {address:#x} cannot be made writable"),
            Self::AlreadyHooked { address } => write!(f, "the function at {address:#x} is already hooked"),
            Self::Overwritten { address } => write!(f, "other code has rewritten the entry of {address:#x}"),
            Self::ThreadNotStopped { thread } => {
                write!(f, "thread {thread} did not stop for the patch; it may be running with signals blocked")
            }
            Self::Exhausted { resource } => write!(f, "out of {resource}"),
            Self::Os { action, .. } => write!(f, "cannot {action}"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::NotWritable { source, .. } | Self::Os { source, .. } => Some(source),
            _ => None,
        }
    }
}

impl Error {
    /// From the negated `errno` that a raw system call returns.
    pub(crate) fn os(action: &'static str, status: isize) -> Self {
        Self::Os { action, source: io::Error::from_raw_os_error(-status as i32) }
    }

    /// Says on standard error that `what` could not be removed, for a drop, which has no caller to tell.
    pub(crate) fn report_from_drop(&self, what: fmt::Arguments<'_>) {
        let cause = std::error::Error::source(self).map(|source| format!(": {source}")).unwrap_or_default();
        let line = format!("everyarch-hook: cannot remove {what}: {self}{cause}\n");
        // Not `eprintln!`, which panics if it cannot write, and takes a lock that may have been held at a fork.
        // SAFETY: the kernel only reads the line.
        unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
    }
}
