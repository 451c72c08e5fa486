//! Child processes, signals, whole files and the janitor. Nothing here knows who calls it.

pub(crate) mod ancestors;
pub(crate) mod capture;
pub(crate) mod console;
pub(crate) mod elf;
pub(crate) mod files;
pub(crate) mod interrupt;
pub(crate) mod janitor;
pub(crate) mod launch;
pub(crate) mod process;
pub(crate) mod role;
pub(crate) mod symbols;
pub(crate) mod threads;
