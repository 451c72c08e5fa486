//! The interface that the suite tests.

use everyarch_reduce::{Datatype, Op};

/// What a subject is held to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contract {
    /// This crate's: both forms, any alignment, and one answer for every pair of operands.
    Full,
    /// The two-buffer form on aligned elements, where MPI defines the answer.
    Mpi,
}

/// One operator on one datatype, in one implementation.
pub(crate) trait Subject {
    fn name(&self) -> String;

    fn slot(&self) -> (Op, Datatype);

    fn contract(&self) -> Contract;

    /// The widest vector it may use, which decides how long the buffers get.
    fn vector_bytes(&self) -> usize;

    /// `inout = input op inout`.
    fn two_buffers(&self, input: &[u8], inout: &mut [u8]);

    /// `out = a op b`. Only called under [`Contract::Full`].
    fn three_buffers(&self, a: &[u8], b: &[u8], out: &mut [u8]);
}
