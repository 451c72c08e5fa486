//! The conformance suite of MPI reduction operators.
//!
//! `operators` runs the same cases on each bundled back end or, with the `openmpi` feature, on Open MPI.

mod cases;
mod guarded;
mod operators;
mod reference;
mod subject;
mod value;

#[cfg(not(feature = "openmpi"))]
mod api;
#[cfg(not(feature = "openmpi"))]
mod bundled;
#[cfg(not(feature = "openmpi"))]
mod faulty;
#[cfg(not(feature = "openmpi"))]
mod selection;

#[cfg(feature = "openmpi")]
mod against_openmpi;
#[cfg(feature = "openmpi")]
#[path = "../openmpi/mod.rs"]
mod openmpi;

#[cfg(feature = "openmpi")]
use against_openmpi::subjects;
#[cfg(not(feature = "openmpi"))]
use bundled::subjects;
