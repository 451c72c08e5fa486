//! Broadcast and reduction, straight between the PEs' buffers.

use everyarch_reduce::{Datatype, Op, Reducer};

use crate::Error;
use crate::job::Span;
use crate::sync::Group;

/// A reduction works on this much at a time, so that its running result stays in the first-level cache.
const CHUNK_BYTES: usize = 8192;

#[repr(align(64))]
struct Chunk([u8; CHUNK_BYTES]);

/// Folds its first buffer into its second, element by element.
pub(crate) type Combine<'a> = &'a dyn Fn(&[u8], &mut [u8]);

/// The kernel that `everyarch-reduce` picks for this CPU.
pub(crate) fn kernel(op: Op, datatype: Datatype) -> Result<impl Fn(&[u8], &mut [u8]), Error> {
    let reducer = Reducer::global().and_then(|reducer| reducer.backend(op, datatype).map(|_| reducer));
    let reducer = reducer.map_err(Error::Reduce)?;
    Ok(move |input: &[u8], total: &mut [u8]| {
        reducer.reduce_bytes(op, datatype, input, total).expect("the buffers hold equally many whole elements");
    })
}

impl Group<'_> {
    /// Copies the `source` of the member at `root` to `dest`. An active set leaves the root's own `dest` alone.
    ///
    /// # Safety
    ///
    /// The spans must be of one size, and nothing else may use them during the call.
    pub(crate) unsafe fn broadcast(&self, dest: Span, source: Span, root: usize, to_root: bool) -> Result<(), Error> {
        let root_pe = self.member(root)?;
        if dest.bytes == 0 {
            return self.barrier();
        }
        let (to, from) = (self.job.locate(dest, self.job.rank)?, self.job.locate_source(source, root_pe)?);
        self.barrier()?;
        if self.index != root {
            // SAFETY: both are mapped for that many bytes, and the root does not return before the next barrier.
            unsafe { to.copy_from(from, dest.bytes) };
        }
        self.barrier()?;
        if self.index == root && to_root {
            // SAFETY: as above. It comes last in case the root's two buffers overlap.
            unsafe { to.copy_from(from, dest.bytes) };
        }
        Ok(())
    }

    /// Each member reduces one slice of all the sources, in order of rank, and writes it to every `dest`.
    ///
    /// So the work is shared, every PE gets the same bits, and `dest` may be `source`.
    ///
    /// # Safety
    ///
    /// As for [`Self::broadcast`]. The spans must hold whole elements of `size` bytes.
    pub(crate) unsafe fn reduce(&self, dest: Span, source: Span, size: usize, combine: Combine) -> Result<(), Error> {
        let job = self.job;
        if dest.bytes == 0 {
            return self.barrier();
        }
        job.locate(dest, job.rank)?;
        job.locate_source(source, job.rank)?;
        if (1..dest.bytes).contains(&dest.address.abs_diff(source.address)) {
            return Err(Error::Invalid("dest and source overlap without being the same array".into()));
        }
        let share = (dest.bytes / size).div_ceil(self.size) * size;
        let mine = self.index * share..dest.bytes.min((self.index + 1) * share);
        let step = CHUNK_BYTES / size * size;

        self.barrier()?;
        let mut chunk = Chunk([0; CHUNK_BYTES]);
        for start in mine.clone().step_by(step) {
            let total = &mut chunk.0[..step.min(mine.end - start)];
            for (index, pe) in self.members().enumerate() {
                let from = job.locate_source(source, pe)?;
                // SAFETY: between the barriers only this PE touches this slice of any buffer.
                let input = unsafe { std::slice::from_raw_parts(from.add(start), total.len()) };
                if index == 0 { total.copy_from_slice(input) } else { combine(input, total) }
            }
            for pe in self.members() {
                // SAFETY: as above.
                unsafe { job.locate(dest, pe)?.add(start).copy_from_nonoverlapping(total.as_ptr(), total.len()) };
            }
        }
        self.barrier()
    }
}

/// The integer type of that size.
pub(crate) const fn integer(size: usize, signed: bool) -> Datatype {
    match (size, signed) {
        (1, true) => Datatype::I8,
        (1, false) => Datatype::U8,
        (2, true) => Datatype::I16,
        (2, false) => Datatype::U16,
        (4, true) => Datatype::I32,
        (4, false) => Datatype::U32,
        (8, true) => Datatype::I64,
        (8, false) => Datatype::U64,
        _ => panic!("no integer has that size"),
    }
}
