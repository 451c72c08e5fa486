//! The kernel's side: raw system calls, the memory map, page protections, and what machine this is.

pub(crate) mod emulator;
pub(crate) mod maps;
pub(crate) mod protect;
pub(crate) mod raw;
