//! Hooks on functions in the running process, and memory events built on them, for Linux.
//!
//! | What | Sees | Architectures |
//! |---|---|---|
//! | [`InlineHook`] | Every call | x86-64, i686, AArch64, Armv7, RISC-V 64, little-endian POWER, s390x, LoongArch |
//! | [`GotHook`] | Calls by name from any object | Those, older Arm, 32-bit PowerPC and MIPS |
//! | [`events`] | `mmap` and its kin | As for the method chosen |
//!
//! Elsewhere the crate builds, and installing a hook gives [`Error::Unsupported`]. It needs `/proc`.

pub mod events;

mod elf;
mod error;
mod got;
mod inline;
mod isa;
mod original;
mod sys;

pub use elf::Export;
pub use error::Error;
pub use got::{GotHook, exported_functions, find_function};
pub use inline::InlineHook;
pub use original::Original;
