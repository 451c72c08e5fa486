//! Runs the real binary, with real compilers, emulators and kernels, on temporary projects. One module a topic.

mod action;
mod batches;
mod cargo;
mod cmake;
mod daemon;
mod debugging;
mod elf;
mod guest;
mod guest_faults;
mod nextest;
mod porting;
mod processes;
mod project;
mod shards;
mod signals;
mod slurm;
mod snapshots;
mod ssh;
mod store;
mod usage;
