//! The conformance suite of the hook subsystem.
//!
//! Hooks change the whole process, so each case runs in a forked child. With the feature `ucx`, UCX has hooked this
//! process before `main`, and only the memory-event cases run.

// Every case calls foreign code through raw addresses, in a child process that exists to be broken.
#![allow(clippy::undocumented_unsafe_blocks)]
#![cfg_attr(feature = "ucx", allow(dead_code))]

mod child;
mod events;
mod fixture;
#[cfg(all(target_arch = "powerpc64", target_endian = "little"))]
mod reserve;
mod room;

#[cfg(all(armv7, not(feature = "ucx")))]
mod armv7;
#[cfg(not(feature = "ucx"))]
mod faulty;
#[cfg(not(feature = "ucx"))]
mod got;
#[cfg(not(feature = "ucx"))]
mod inline;
#[cfg(not(feature = "ucx"))]
mod libc_sweep;
#[cfg(not(feature = "ucx"))]
mod own_events;
#[cfg(not(feature = "ucx"))]
mod removal;
#[cfg(not(feature = "ucx"))]
mod threads;
#[cfg(feature = "ucx")]
mod ucx;
