//! The bundled back ends as subjects.

use std::sync::LazyLock;

use everyarch_reduce::{Backend, Datatype, Mask, Op, Reducer};

use crate::subject::{Contract, Subject};

/// One back end over the base, which the overlay of a higher one would hide.
struct Alone {
    backend: Backend,
    vector_bytes: usize,
    reducer: Reducer,
}

static BACKENDS: LazyLock<Vec<Alone>> = LazyLock::new(|| {
    let alone = |backend: Backend| Alone {
        backend,
        // The compiler vectorises the base back end with the target's baseline, which is at most 16 bytes wide.
        vector_bytes: backend.vector_bytes().unwrap_or(16),
        reducer: Reducer::new(Mask::BASE.with(backend)),
    };
    Reducer::new(Mask::ALL).mask().iter().map(alone).collect()
});

/// Every back end of this CPU that has a kernel for the slot.
pub(crate) fn subjects(op: Op, datatype: Datatype) -> Vec<Box<dyn Subject>> {
    let fills_slot = |alone: &&Alone| alone.reducer.backend(op, datatype).unwrap() == alone.backend;
    BACKENDS.iter().filter(fills_slot).map(|alone| Box::new(Bundled { alone, op, datatype }) as _).collect()
}

struct Bundled {
    alone: &'static Alone,
    op: Op,
    datatype: Datatype,
}

impl Subject for Bundled {
    fn name(&self) -> String {
        self.alone.backend.to_string()
    }

    fn slot(&self) -> (Op, Datatype) {
        (self.op, self.datatype)
    }

    fn contract(&self) -> Contract {
        Contract::Full
    }

    fn vector_bytes(&self) -> usize {
        self.alone.vector_bytes
    }

    fn two_buffers(&self, input: &[u8], inout: &mut [u8]) {
        self.alone.reducer.reduce_bytes(self.op, self.datatype, input, inout).unwrap();
    }

    fn three_buffers(&self, a: &[u8], b: &[u8], out: &mut [u8]) {
        self.alone.reducer.reduce_bytes_into(self.op, self.datatype, a, b, out).unwrap();
    }
}
