//! The kernel's side: raw system calls, the memory map, and page protections.

pub(crate) mod maps;
pub(crate) mod protect;
pub(crate) mod raw;
