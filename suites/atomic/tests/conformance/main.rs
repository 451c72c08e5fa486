//! The conformance suite. Each PE is this executable, started again: see `programs`.
//!
//! `cases` lists what is asked of any OpenSHMEM library, through its C functions. The other tests are about the
//! bundled library's launcher, files and Rust interface.

#[macro_use]
mod library;

mod atomics;
mod cases;
mod collectives;
mod contention;
mod emitted;
mod encodings;
mod endings;
mod exchanges;
mod faults;
mod faulty;
mod files;
mod jobs;
mod joining;
mod launcher;
mod memory;
mod openmpi;
mod overlap;
mod programs;
mod rust_api;
mod rust_teams;
mod setup;
mod signals;
mod teams;
mod transfers;
mod types;
mod waits;

// For their unit tests.
#[path = "../../src/allocator.rs"]
mod allocator;
#[path = "../../src/members.rs"]
mod members;
#[path = "../../src/size.rs"]
mod size;

// `members` names it as `crate::Error`.
use everyarch_atomic::Error;
