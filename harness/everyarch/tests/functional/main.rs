//! Runs the real binary, with real compilers, emulators and kernels, on temporary projects. One module a topic.

mod batches;
mod cargo;
mod cmake;
mod debugging;
mod elf;
mod guest;
mod guest_faults;
mod nextest;
mod processes;
mod project;
mod shards;
mod signals;
mod snapshots;
mod store;
mod usage;
