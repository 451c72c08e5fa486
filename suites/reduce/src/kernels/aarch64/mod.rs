//! The back ends of little-endian AArch64.

mod neon;
mod sve;

pub(super) static COMPONENTS: &[&super::Component] = &[&neon::NEON, &sve::SVE];
