//! Proof that the suite can fail: implementations with one deliberate fault each.

use std::process::Command;

use everyarch_reduce::{Datatype, Op};

use crate::subject::{Contract, Subject};
use crate::value::{Shape, Value};
use crate::{cases, reference};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// The control: it must pass, or catching the others would prove nothing.
    None,
    /// Saturates in the vector loop and wraps in the tail, as Open MPI 5.0.7 does.
    SaturatingAdd,
    DroppedTail,
    /// Steps by the hardware's vector length but fills only 16 bytes of each vector.
    FixedVectorLength,
    SignedComparison,
    /// Drops a NaN in the tail and keeps it in the vector loop.
    NanDependsOnPosition,
    UnorderedZeros,
    FlushedSubnormals,
    /// Ends with a vector that overlaps the one before it, on operands it has already overwritten.
    OverlappedTail,
    /// Starts at the first vector boundary of the output.
    AssumedAlignment,
    WritesPastTheEnd,
    ReadsPastTheEnd,
    ReadsBeforeTheStart,
}

#[derive(Clone, Copy)]
struct Faulty {
    fault: Fault,
    op: Op,
    datatype: Datatype,
    vector_bytes: usize,
}

impl Faulty {
    /// The byte offsets of the elements that get computed, in order.
    fn offsets(&self, out: &[u8]) -> Vec<usize> {
        let (vector, bytes) = (self.vector_bytes, out.len());
        let all = (0..bytes).step_by(self.datatype.size());
        match self.fault {
            Fault::DroppedTail => all.filter(|&at| !self.in_tail(at, bytes)).collect(),
            Fault::FixedVectorLength => all.filter(|at| at % vector < 16).collect(),
            Fault::AssumedAlignment => all.filter(|&at| at >= out.as_ptr().addr().wrapping_neg() % vector).collect(),
            Fault::OverlappedTail if bytes > vector && bytes % vector != 0 => all
                .clone()
                .filter(|&at| !self.in_tail(at, bytes))
                .chain(all.filter(|&at| at >= bytes - vector))
                .collect(),
            _ => all.collect(),
        }
    }

    fn in_tail(&self, at: usize, bytes: usize) -> bool {
        at >= bytes - bytes % self.vector_bytes
    }

    fn element(&self, a: Value, b: Value, in_tail: bool) -> Value {
        let unused = Value::Integer(0);
        let right = reference::apply(self.op, Shape::of(self.datatype), [a, unused], [b, unused])[0];
        match (self.fault, a, b, right) {
            (Fault::SaturatingAdd, .., Value::Integer(sum)) if !in_tail => Value::Integer(sum.min(u8::MAX.into())),
            (Fault::SignedComparison, Value::Integer(x), Value::Integer(y), _) => {
                Value::Integer((x as i64).max(y as i64).into())
            }
            (Fault::NanDependsOnPosition, Value::F32(x), Value::F32(y), _) if in_tail && right.is_nan() => {
                Value::F32(if x.is_nan() { y } else { x })
            }
            (Fault::UnorderedZeros, Value::F32(x), Value::F32(y), _) if x == y => b,
            (Fault::FlushedSubnormals, .., Value::F32(x)) if x.is_subnormal() => Value::F32(0f32.copysign(x)),
            _ => right,
        }
    }

    /// `b` is `None` when it is `out`.
    fn run(&self, a: &[u8], b: Option<&[u8]>, out: &mut [u8]) {
        let shape = Shape::of(self.datatype);
        for at in self.offsets(out) {
            let (x, y) = (shape.read(&a[at..]), shape.read(&b.unwrap_or(out)[at..]));
            let result = self.element(x[0], y[0], self.in_tail(at, out.len()));
            shape.write([result, x[1]], &mut out[at..]);
        }
        // SAFETY: these leave the slice, which is the fault under test, but never the suite's own mapping. The write
        // does not cross into another page, and a read that reaches a guard page ends the process.
        unsafe {
            match self.fault {
                Fault::WritesPastTheEnd if !out.as_ptr_range().end.addr().is_multiple_of(4096) => {
                    out.as_mut_ptr_range().end.write_volatile(0);
                }
                Fault::ReadsPastTheEnd => _ = a.as_ptr_range().end.read_volatile(),
                Fault::ReadsBeforeTheStart => _ = a.as_ptr().wrapping_sub(1).read_volatile(),
                _ => {}
            }
        }
    }
}

impl Subject for Faulty {
    fn name(&self) -> String {
        format!("{:?}", self.fault)
    }

    fn slot(&self) -> (Op, Datatype) {
        (self.op, self.datatype)
    }

    fn contract(&self) -> Contract {
        Contract::Full
    }

    fn vector_bytes(&self) -> usize {
        self.vector_bytes
    }

    fn two_buffers(&self, input: &[u8], inout: &mut [u8]) {
        self.run(input, None, inout);
    }

    fn three_buffers(&self, a: &[u8], b: &[u8], out: &mut [u8]) {
        self.run(a, Some(b), out);
    }
}

fn failure(fault: Fault, op: Op, datatype: Datatype, vector_bytes: usize) -> Option<String> {
    cases::check(&[Box::new(Faulty { fault, op, datatype, vector_bytes })]).pop()
}

#[track_caller]
fn assert_caught(fault: Fault, op: Op, datatype: Datatype, evidence: &str) {
    let failure = failure(fault, op, datatype, 32).expect("the suite missed the fault");
    assert!(failure.contains(evidence), "caught, but for the wrong reason: {failure}");
}

#[test]
fn without_a_fault_the_model_passes() {
    assert_eq!(failure(Fault::None, Op::Sum, Datatype::U32, 16), None);
    assert_eq!(failure(Fault::None, Op::Max, Datatype::F32, 16), None);
}

#[test]
fn saturating_add_is_caught() {
    assert_caught(Fault::SaturatingAdd, Op::Sum, Datatype::U8, "is 255");
}

#[test]
fn a_dropped_tail_is_caught() {
    assert_caught(Fault::DroppedTail, Op::Bxor, Datatype::U16, "length 1,");
}

#[test]
fn a_fixed_vector_length_is_caught_on_any_other_length() {
    assert_eq!(failure(Fault::FixedVectorLength, Op::Sum, Datatype::U64, 16), None);
    for vector_bytes in [32, 64, 128, 256] {
        let failure = failure(Fault::FixedVectorLength, Op::Sum, Datatype::U64, vector_bytes).unwrap();
        assert!(failure.contains("element 2 "), "{failure}");
    }
}

#[test]
fn a_signed_comparison_of_unsigned_values_is_caught() {
    assert_caught(Fault::SignedComparison, Op::Max, Datatype::U64, "element");
}

#[test]
fn float_faults_are_caught() {
    assert_caught(Fault::NanDependsOnPosition, Op::Max, Datatype::F32, "give NaN");
    assert_caught(Fault::UnorderedZeros, Op::Min, Datatype::F32, "give -0.0");
    assert_caught(Fault::FlushedSubnormals, Op::Sum, Datatype::F32, "0.0, but");
}

#[test]
fn addressing_faults_are_caught() {
    assert_caught(Fault::OverlappedTail, Op::Sum, Datatype::U32, "two buffers");
    assert_caught(Fault::AssumedAlignment, Op::Sum, Datatype::U32, "element 0 ");
    assert_caught(Fault::WritesPastTheEnd, Op::Sum, Datatype::U32, "wrote outside");
}

/// A stray read changes no result, so only a guard page shows it. The test runs itself again to do the dying.
#[test]
fn stray_reads_hit_a_guard_page() {
    const CHILD: &str = "EVERYARCH_REDUCE_TEST_FAULT";
    const FAULTED: i32 = 42;
    extern "C" fn on_fault(_: i32) {
        // SAFETY: `_exit` is async-signal-safe.
        unsafe { libc::_exit(FAULTED) }
    }

    let faults = [Fault::ReadsPastTheEnd, Fault::ReadsBeforeTheStart];
    if let Ok(index) = std::env::var(CHILD) {
        // SAFETY: the handler only exits, which also spares a core dump.
        unsafe { libc::signal(libc::SIGSEGV, on_fault as *const () as libc::sighandler_t) };
        failure(faults[index.parse::<usize>().unwrap()], Op::Sum, Datatype::U32, 16);
        return;
    }
    for (index, fault) in faults.iter().enumerate() {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "faulty::stray_reads_hit_a_guard_page"]).env(CHILD, index.to_string());
        let output = child.output().unwrap();
        assert_eq!(output.status.code(), Some(FAULTED), "{fault:?}: {output:?}");
    }
}
