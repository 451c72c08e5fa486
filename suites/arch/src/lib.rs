//! The architecture layer of a Linux communication library: CPU features, fences, instruction-cache flush, a cycle
//! timer, page and cache-line size, and bit operations.
//!
//! ```
//! use everyarch_arch::{Cpu, Feature};
//!
//! if Cpu::current().has(Feature::Sve) {
//!     assert!(everyarch_arch::vector_bytes() >= Some(16));
//! }
//! ```
//!
//! x86-64, i686, AArch64, Armv7, RISC-V 64, POWER, s390x and LoongArch each have their own instructions. Any other
//! architecture takes a portable path. Nothing here allocates, so it can be called from a memory hook.

pub mod bits;
pub mod fence;
pub mod timer;

mod cpu;
mod feature;
mod isa;
mod memory;
mod os;

pub use cpu::{Cpu, vector_bytes};
pub use feature::Feature;
pub use memory::{cache_line_size, flush_icache, page_size};
