//! Open MPI as a subject, and as facts what it does where MPI defines nothing.

use std::sync::LazyLock;

use everyarch_reduce::{Backend, Datatype, Op};
use everyarch_support::fact;

use crate::guarded::Guarded;
use crate::openmpi::{OpenMpi, Reduction};
use crate::reference;
use crate::subject::{Contract, Subject};
use crate::value::{Fields, Shape, Value};

/// Open MPI does not say which vectors it uses, so assume the widest that the CPU has.
static VECTOR_BYTES: LazyLock<usize> =
    LazyLock::new(|| Backend::ALL.iter().filter_map(|backend| backend.vector_bytes()).max().unwrap_or(16));

pub(crate) fn subjects(op: Op, datatype: Datatype) -> Vec<Box<dyn Subject>> {
    ReduceLocal::new(op, datatype).into_iter().map(|subject| Box::new(subject) as _).collect()
}

struct ReduceLocal {
    op: Op,
    datatype: Datatype,
    reduction: Reduction,
}

impl ReduceLocal {
    fn new(op: Op, datatype: Datatype) -> Option<Self> {
        Some(Self { op, datatype, reduction: OpenMpi::lock().reduction(op, datatype)? })
    }

    fn try_run(&self, input: &[u8], inout: &mut [u8]) -> Result<(), i32> {
        assert_eq!(input.len(), inout.len());
        let count = input.len() / self.datatype.size();
        // SAFETY: the slices are distinct and hold that many elements, and the MPI contract keeps them aligned.
        unsafe { self.reduction.run(&OpenMpi::lock(), input.as_ptr(), inout.as_mut_ptr(), count) }
    }
}

impl Subject for ReduceLocal {
    fn name(&self) -> String {
        OpenMpi::lock().version()
    }

    fn slot(&self) -> (Op, Datatype) {
        (self.op, self.datatype)
    }

    fn contract(&self) -> Contract {
        Contract::Mpi
    }

    fn vector_bytes(&self) -> usize {
        *VECTOR_BYTES
    }

    fn two_buffers(&self, input: &[u8], inout: &mut [u8]) {
        self.try_run(input, inout).expect("MPI_Reduce_local refused a valid call");
    }

    fn three_buffers(&self, _: &[u8], _: &[u8], _: &mut [u8]) {
        unreachable!("MPI has no three-buffer form");
    }
}

/// Reduces 67 copies of one pair, which reaches both a vector loop and its tail, and describes the results.
fn observe(op: Op, datatype: Datatype, a: Fields, b: Fields) -> String {
    const LEN: usize = 67;
    let (shape, size) = (Shape::of(datatype), datatype.size());
    let [input, mut inout] = [a, b].map(|fields| {
        let mut buffer = Guarded::at_least(LEN * size);
        buffer.chunks_mut(size).take(LEN).for_each(|element| shape.write(fields, element));
        buffer
    });
    ReduceLocal::new(op, datatype).unwrap().two_buffers(&input[..LEN * size], &mut inout[..LEN * size]);
    let results: Vec<_> = inout.chunks(size).take(LEN).map(|element| shape.show(shape.read(element))).collect();
    let runs: Vec<_> = results.chunk_by(|x, y| x == y).collect();
    match runs[..] {
        [run] => run[0].clone(),
        _ => runs.iter().map(|run| format!("{} x{}", run[0], run.len())).collect::<Vec<_>>().join(" then "),
    }
}

/// Records one fact for an operator and datatype, with a result for each pair as `input, inout -> result`.
fn record(op: Op, datatype: Datatype, pairs: &[(Fields, Fields)]) {
    let shape = Shape::of(datatype);
    let show = |&(a, b)| format!("{}, {} -> {}", shape.show(a), shape.show(b), observe(op, datatype, a, b));
    fact(&format!("{op}.{datatype}"), pairs.iter().map(show).collect::<Vec<_>>().join("; "));
}

fn plain(a: Value, b: Value) -> (Fields, Fields) {
    ([a, Value::Integer(0)], [b, Value::Integer(0)])
}

#[test]
fn overflow_is_recorded() {
    for (op, datatype, a, b) in [
        (Op::Sum, Datatype::U8, 200, 100),
        (Op::Sum, Datatype::U16, 60_000, 10_000),
        (Op::Sum, Datatype::I8, 100, 100),
        (Op::Sum, Datatype::I16, 30_000, 10_000),
        (Op::Sum, Datatype::I32, i32::MAX.into(), 1),
        (Op::Sum, Datatype::I64, i64::MAX.into(), 1),
        (Op::Prod, Datatype::I8, 100, 3),
        (Op::Prod, Datatype::I32, i32::MAX.into(), 3),
    ] {
        record(op, datatype, &[plain(Value::Integer(a), Value::Integer(b))]);
    }
}

#[test]
fn nan_and_signed_zero_are_recorded() {
    let pairs = [(f32::NAN, 1.0), (1.0, f32::NAN), (0.0, -0.0), (-0.0, 0.0)];
    for op in [Op::Max, Op::Min] {
        record(op, Datatype::F32, &pairs.map(|(a, b)| plain(Value::F32(a), Value::F32(b))));
        record(op, Datatype::F64, &pairs.map(|(a, b)| plain(Value::F64(a.into()), Value::F64(b.into()))));
    }
    let located = pairs.map(|(a, b)| ([Value::F32(a), Value::Integer(1)], [Value::F32(b), Value::Integer(2)]));
    record(Op::MaxLoc, Datatype::LocatedF32, &located[..2]);
}

#[test]
fn complex_rounding_and_infinities_are_recorded() {
    // The real part of this square is zero unless a multiply is fused with the subtraction.
    let inexact = [Value::F32(0.1), Value::F32(0.1)];
    let (infinite, one) = ([Value::F32(f32::INFINITY); 2], [Value::F32(1.0), Value::F32(0.0)]);
    record(Op::Prod, Datatype::ComplexF32, &[(inexact, inexact), (infinite, one)]);
}

/// MPI calls an invalid pair erroneous, but does not oblige a library to notice.
#[test]
fn accepted_invalid_pairs_are_recorded() {
    let (input, mut inout) = (Guarded::at_least(1), Guarded::at_least(1));
    let mut accepted = Vec::new();
    for &op in Op::ALL {
        for &datatype in Datatype::ALL {
            let size = datatype.size();
            if !reference::is_valid(op, datatype)
                && let Some(subject) = ReduceLocal::new(op, datatype)
                && subject.try_run(&input[..size], &mut inout[..size]).is_ok()
            {
                accepted.push(format!("{op}.{datatype}"));
            }
        }
    }
    fact("accepted", if accepted.is_empty() { "none".to_owned() } else { accepted.join(" ") });
}
