//! A QEMU plugin that finds stale code, misaligned accesses and missing barriers in unchanged machine code.
//!
//! `docs/checkers.md` has each checker's rules, and [`options`] the arguments.
//! [`entry`] receives QEMU's calls and hands
//! them to the checkers. What an instruction means is in [`isa`]. The models know nothing of QEMU.

// Only QEMU calls the entry point, and a test program must not link what lies behind it.
#![cfg_attr(test, allow(dead_code))]

#[cfg(not(all(target_os = "linux", target_pointer_width = "64", target_endian = "little")))]
compile_error!("the plugin needs a 64-bit little-endian Linux host");

mod alignment;
mod check;
mod entry;
mod isa;
mod linux;
mod maps;
mod options;
mod order;
mod os;
mod qemu;
mod random;
mod record;
mod report;
mod stale;
