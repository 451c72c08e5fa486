//! The cases that every subject must pass. Each compares every element with the reference.

use everyarch_reduce::{Datatype, Op};

use crate::guarded::Guarded;
use crate::reference;
use crate::subject::{Contract, Subject};
use crate::value::{Fields, Scalar, Shape, Value};

/// Every length is tried up to one element past this many vectors.
const EVERY_LENGTH_VECTORS: usize = 5;
/// Then the lengths next to each whole number of vectors are, up to past two rounds of a loop unrolled eight times.
const LONG_VECTORS: usize = 20;
/// Whatever the vector length, a few buffers reach this size, for code that treats long ones differently.
const LONGEST_BYTES: usize = 2048;
/// The length of a run of ordinary values with one special pair in it.
const ORDINARY_BYTES: usize = 3000;
/// Fills the padding of elements and the bytes around a buffer.
const CANARY: u8 = 0xc5;
const CANARIES: [u8; 64] = [CANARY; _];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Placement {
    /// The buffers start right after a guard page.
    AfterGuard,
    /// The buffers end right before a guard page.
    BeforeGuard,
    /// Each buffer has its own offset from a vector boundary. The full contract includes offsets inside an element.
    Misaligned,
}

/// Operands and the reference's answers, as bytes.
struct Table {
    a: Vec<u8>,
    b: Vec<u8>,
    expected: Vec<u8>,
}

/// Runs every case on `subjects`, which share a slot and a contract. Gives each failing subject's first failure.
pub(crate) fn check(subjects: &[Box<dyn Subject>]) -> Vec<String> {
    let Some(first) = subjects.first() else { return Vec::new() };
    let (op, datatype) = first.slot();
    let longest = subjects.iter().map(|subject| subject.vector_bytes()).max().unwrap() * (LONG_VECTORS + 1);
    let (table, edge_pairs) =
        Table::new(op, datatype, first.contract(), longest.max(LONGEST_BYTES).div_ceil(datatype.size()));
    let mut buffers = [(); 3].map(|()| Guarded::at_least(table.a.len().max(ORDINARY_BYTES) + 1024));
    let failures = subjects.iter().filter_map(|subject| {
        let mut run = Run { subject: subject.as_ref(), buffers: &mut buffers, rng: fastrand::Rng::with_seed(1) };
        let outcome = run.every_length(&table).and_then(|()| run.every_position(&table, edge_pairs));
        outcome.err().map(|failure| format!("{} {op} of {datatype}: {failure}", subject.name()))
    });
    failures.collect()
}

impl Table {
    /// Every pair of edge values, for floats an ordinary pair, then a random mix up to at least `count` elements. Also counts the edge pairs.
    fn new(op: Op, datatype: Datatype, contract: Contract, count: usize) -> (Self, usize) {
        let (shape, size) = (Shape::of(datatype), datatype.size());
        let mut table = Self { a: Vec::new(), b: Vec::new(), expected: Vec::new() };
        let mut push = |a: Fields, b: Fields| {
            if contract == Contract::Mpi && !reference::mpi_defines(op, shape, a, b) {
                return 0;
            }
            let expected = reference::apply(op, shape, a, b);
            for (bytes, fields) in [(&mut table.a, a), (&mut table.b, b), (&mut table.expected, expected)] {
                let end = bytes.len();
                bytes.extend_from_slice(&CANARIES[..size]);
                shape.write(fields, &mut bytes[end..]);
            }
            1
        };

        let (scalar, edges, mut rng) = (shape.scalar(), shape.scalar().edges(), fastrand::Rng::with_seed(7));
        let mixed = |rng: &mut fastrand::Rng| match rng.u8(..4) {
            0 => edges[rng.usize(..edges.len())],
            1 => small(scalar, rng),
            _ => scalar.random(rng),
        };
        let element = |first: Value, rng: &mut fastrand::Rng| match shape {
            Shape::Plain(_) => [first, Value::Integer(0)],
            Shape::Complex(_) => [first, mixed(rng)],
            Shape::Located(_) => [first, Value::Integer(rng.i32(..).into())],
        };
        let mut edge_pairs = 0;
        for &a in &edges {
            for &b in &edges {
                edge_pairs += push(element(a, &mut rng), element(b, &mut rng));
            }
        }
        let mut len = edge_pairs;
        if let Some((one, two)) = ordinary_floats(scalar) {
            len += push(element(one, &mut rng), element(two, &mut rng));
        }
        while len < count.max(edge_pairs + 128) {
            len += push(element(mixed(&mut rng), &mut rng), element(mixed(&mut rng), &mut rng));
        }
        (table, edge_pairs)
    }
}

fn ordinary_floats(scalar: Scalar) -> Option<(Value, Value)> {
    match scalar {
        Scalar::F32 => Some((Value::F32(2.0), Value::F32(-3.0))),
        Scalar::F64 => Some((Value::F64(2.0), Value::F64(-3.0))),
        _ => None,
    }
}

/// A small whole number: these tie, and neither overflow nor round.
fn small(scalar: Scalar, rng: &mut fastrand::Rng) -> Value {
    let value = rng.i8(-11..=11);
    match scalar {
        Scalar::Signed(_) => Value::Integer(value.into()),
        Scalar::Unsigned(_) => Value::Integer(value.abs().into()),
        Scalar::Bool => Value::Integer((value > 0).into()),
        Scalar::F32 => Value::F32(value.into()),
        Scalar::F64 => Value::F64(value.into()),
    }
}

struct Run<'a> {
    subject: &'a dyn Subject,
    buffers: &'a mut [Guarded; 3],
    rng: fastrand::Rng,
}

impl Run<'_> {
    fn size(&self) -> usize {
        self.subject.slot().1.size()
    }

    fn every_length(&mut self, table: &Table) -> Result<(), String> {
        let size = self.size();
        let (lanes, all) = (self.subject.vector_bytes().div_ceil(size), table.a.len() / size);
        let short = 0..=EVERY_LENGTH_VECTORS * lanes + 1;
        let long =
            (EVERY_LENGTH_VECTORS + 1..=LONG_VECTORS).flat_map(|vectors| vectors * lanes - 1..=vectors * lanes + 1);
        for len in short.chain(long).chain([all / 3, all / 2, all - 1, all]) {
            for placement in [Placement::AfterGuard, Placement::BeforeGuard, Placement::Misaligned] {
                let start = self.rng.usize(..=all - len);
                let window = start * size..(start + len) * size;
                self.compare(placement, &table.a[window.clone()], &table.b[window.clone()], &table.expected[window])?;
            }
        }
        Ok(())
    }

    /// Fills whole buffers with each pair of special floats, so that the pair meets every lane, and the tail too. Then
    /// hides the pair in a long run of ordinary ones, for code that takes a shortcut while it sees nothing special.
    fn every_position(&mut self, table: &Table, edge_pairs: usize) -> Result<(), String> {
        if !matches!(Shape::of(self.subject.slot().1), Shape::Plain(scalar) if scalar.is_float()) {
            return Ok(());
        }
        let size = self.size();
        let len = 2 * self.subject.vector_bytes() / size - 1;
        (0..edge_pairs).try_for_each(|pair| {
            let [a, b, expected] =
                [&table.a, &table.b, &table.expected].map(|all| all[pair * size..][..size].repeat(len));
            self.compare(Placement::BeforeGuard, &a, &b, &expected)?;
            let place = self.rng.usize(..ORDINARY_BYTES / size) * size;
            let [a, b, expected] = [&table.a, &table.b, &table.expected].map(|all| {
                let mut run = all[edge_pairs * size..][..size].repeat(ORDINARY_BYTES / size);
                run[place..][..size].copy_from_slice(&all[pair * size..][..size]);
                run
            });
            self.compare(Placement::Misaligned, &a, &b, &expected)
        })
    }

    /// Runs each form of the contract once.
    fn compare(&mut self, placement: Placement, a: &[u8], b: &[u8], expected: &[u8]) -> Result<(), String> {
        let (subject, size, bytes) = (self.subject, self.size(), a.len());
        let [first, second, third] = self.buffers.each_mut().map(|buffer| {
            let offset = match (placement, subject.contract()) {
                (Placement::AfterGuard, _) => 0,
                (Placement::BeforeGuard, _) => buffer.len() - bytes,
                (Placement::Misaligned, Contract::Full) if self.rng.bool() => self.rng.usize(1..256),
                (Placement::Misaligned, _) => self.rng.usize(1..32) * size,
            };
            Placed { buffer, offset, bytes }
        });
        let (mut first, mut second, mut third) = (first.filled(a), second.filled(b), third);
        let context =
            |form: &str, failure: String| format!("{failure} ({form}, length {}, {placement:?})", bytes / size);

        if subject.contract() == Contract::Full {
            third.fence();
            third.contents().fill(CANARY);
            subject.three_buffers(first.contents(), second.contents(), third.contents());
            judge(subject, a, b, expected, &mut third).map_err(|failure| context("three buffers", failure))?;
            if second.contents() != b {
                return Err(context("three buffers", "changed an input".to_owned()));
            }
        }
        second.fence();
        subject.two_buffers(first.contents(), second.contents());
        judge(subject, a, b, expected, &mut second).map_err(|failure| context("two buffers", failure))?;
        if first.contents() == a { Ok(()) } else { Err(context("either form", "changed an input".to_owned())) }
    }
}

/// A buffer's place in guarded memory.
struct Placed<'a> {
    buffer: &'a mut [u8],
    offset: usize,
    bytes: usize,
}

impl Placed<'_> {
    fn contents(&mut self) -> &mut [u8] {
        &mut self.buffer[self.offset..][..self.bytes]
    }

    fn filled(mut self, contents: &[u8]) -> Self {
        self.contents().copy_from_slice(contents);
        self
    }

    fn margins(&mut self) -> [&mut [u8]; 2] {
        let (before, rest) = self.buffer.split_at_mut(self.offset);
        let after = &mut rest[self.bytes..];
        let after_len = after.len().min(CANARIES.len());
        [&mut before[self.offset.saturating_sub(CANARIES.len())..], &mut after[..after_len]]
    }

    fn fence(&mut self) {
        self.margins().into_iter().for_each(|margin| margin.fill(CANARY));
    }
}

fn judge(subject: &dyn Subject, a: &[u8], b: &[u8], expected: &[u8], out: &mut Placed<'_>) -> Result<(), String> {
    if out.margins().iter().any(|margin| **margin != CANARIES[..margin.len()]) {
        return Err("wrote outside the output".to_owned());
    }
    let actual = out.contents();
    if actual == expected {
        return Ok(());
    }
    let (shape, size) = (Shape::of(subject.slot().1), subject.slot().1.size());
    for (index, (actual, expected)) in actual.chunks(size).zip(expected.chunks(size)).enumerate() {
        if actual == expected {
            continue;
        }
        let (got, wanted) = (shape.read(actual), shape.read(expected));
        if !(got[0].agrees(wanted[0]) && got[1].agrees(wanted[1])) {
            let [a, b] = [a, b].map(|operands| shape.show(shape.read(&operands[index * size..])));
            let (got, wanted) = (shape.show(got), shape.show(wanted));
            return Err(format!("element {index} is {got}, but {a} and {b} give {wanted}"));
        }
        if subject.contract() == Contract::Full && matches!(shape, Shape::Located(_)) {
            let mut padding = (0..size).filter(|byte| !shape.layout().any(|(_, field)| field.contains(byte)));
            if padding.any(|byte| actual[byte] != CANARY) {
                return Err(format!("changed the padding of element {index}"));
            }
        }
    }
    Ok(())
}
