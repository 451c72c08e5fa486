//! The objects that the dynamic loader has mapped, read in place.

mod dynamic;
mod lookup;
mod object;
mod unwind;

pub(crate) use dynamic::{Dynamic, Symbol};
pub(crate) use lookup::{Definition, exports};
pub(crate) use object::Object;

pub use lookup::Export;
