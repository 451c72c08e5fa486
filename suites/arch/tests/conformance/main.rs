//! The conformance suite of the architecture layer.
//!
//! A check takes the implementation as an argument, so that tests named `catches_…` can hand it a faulty one.

mod abi;
mod bits;
mod cpu;
mod emitted;
mod encodings;
mod memory;
mod timer;
mod vector;
