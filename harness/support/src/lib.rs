//! What a test may link to tell `everyarch` more than pass or fail.
//!
//! ```
//! everyarch_support::fact("pointer_width", usize::BITS);
//! ```
//!
//! Under plain `cargo test`, facts and skips are printed with the test's output and a skipped test passes.
//!
//! [`assert_once!`] is for tests in which many threads or processes fail together. It alone remains when the default
//! `std` feature is off.
#![cfg_attr(not(feature = "std"), no_std)]

#[cfg(unix)]
mod once;
#[cfg(feature = "std")]
mod record;

#[cfg(unix)]
pub use once::OnceFlag;
#[cfg(feature = "std")]
pub use record::{fact, record_skip};
