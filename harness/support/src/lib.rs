//! What a test may link to tell `everyarch` more than pass or fail.
//!
//! ```
//! everyarch_support::fact("pointer_width", usize::BITS);
//! ```
//!
//! Under plain `cargo test`, facts and skips are printed with the test's output and a skipped test passes.
#![cfg_attr(not(feature = "std"), no_std)]

#[cfg(feature = "std")]
mod record;

#[cfg(feature = "std")]
pub use record::{fact, record_skip};
