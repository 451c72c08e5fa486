//! OpenSHMEM 1.5 on one node: atomics, waits, teams and collectives between processes that share memory.
//!
//! Each process of a job is a processing element, a [`Pe`]. Start them with [`launch`] or with the `shmemrun`
//! program. A process that was started alone is a job of one.
//!
//! ```
//! use everyarch_atomic::Pe;
//!
//! let pe = Pe::join()?;
//! let counter = pe.alloc::<usize>(1)?;
//! pe.at(&counter[0], 0)?.fetch_add(1);
//! pe.barrier()?;
//! assert_eq!(pe.at(&counter[0], 0)?.fetch(), pe.count());
//! # Ok::<(), everyarch_atomic::Error>(())
//! ```
//!
//! Built as a `staticlib`, the crate is the C library that `include/shmem.h` and `include/pshmem.h` declare.
//! `exports.map` lists what a shared library made from that archive should export.

mod allocator;
mod c;
mod collective;
mod control;
mod element;
mod error;
mod group;
mod heap;
mod isa;
mod job;
mod launch;
mod members;
mod pe;
mod place;
mod remote;
mod roster;
mod seat;
mod settings;
mod size;
mod staged;
mod statics;
mod sync;
mod sys;
mod team;
mod wait;
mod watch;

pub use control::MAX_PES;
pub use element::{Element, Integer, Symmetric};
pub use error::Error;
pub use everyarch_reduce::Op;
pub use launch::{Ending, launch};
pub use pe::{Block, LockGuard, Pe, Signal};
pub use remote::Remote;
pub use seat::MAX_TEAMS;
pub use team::Team;
pub use watch::Watch;
