//! Collectives on symmetric memory, straight between the PEs' buffers.

use everyarch_reduce::{Datatype, Op, Reducer};

use crate::Error;
use crate::group::{Argument, Function, Group};
use crate::job::Span;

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

fn size_in_bytes(span: Span) -> Argument {
    ("the number of bytes", span.bytes as u64)
}

/// One array of an all-to-all: its first element, and how many elements it is from one to the next.
#[derive(Clone, Copy)]
pub(crate) struct Strided {
    pub(crate) first: Span,
    pub(crate) stride: usize,
}

impl Strided {
    /// From the first of `len` elements to the last.
    fn span(self, len: usize) -> Span {
        let elements = len.checked_sub(1).map_or(0, |steps| steps.saturating_mul(self.stride).saturating_add(1));
        Span { bytes: elements.saturating_mul(self.first.bytes), ..self.first }
    }
}

impl Group<'_> {
    /// Copies the `source` of the member at `root` to `dest`. An active set leaves the root's own `dest` alone.
    ///
    /// # Safety
    ///
    /// The spans must be of one size, and nothing else may use them during the call.
    pub(crate) unsafe fn broadcast(&self, dest: Span, source: Span, root: usize, to_root: bool) -> Result<(), Error> {
        let root_pe = self.members.pe(root)?;
        let [dest_name, source_name] = self.buffers(dest, source);
        self.agree(Function::Broadcast, &[size_in_bytes(dest), ("the root", root as u64), dest_name, source_name])?;
        if dest.bytes == 0 {
            return Ok(());
        }
        let (to, from) = (self.job.locate(dest, self.job.rank)?, self.job.locate_source(source, root_pe)?);
        if self.index != root {
            // SAFETY: both are mapped for that many bytes, and the root does not return before the next meeting.
            unsafe { to.copy_from(from, dest.bytes) };
        }
        self.meet()?;
        if self.index == root && to_root {
            // SAFETY: as above. It comes last in case the root's two buffers overlap.
            unsafe { to.copy_from(from, dest.bytes) };
        }
        Ok(())
    }

    /// Reduces every `source` into every `dest`, which may be `source`. `method` stands for what `combine` does.
    ///
    /// # Safety
    ///
    /// As for [`Self::broadcast`]. The spans must hold whole elements of `size` bytes.
    pub(crate) unsafe fn reduce(
        &self,
        dest: Span,
        source: Span,
        size: usize,
        (method, combine): (u64, Combine),
    ) -> Result<(), Error> {
        let [dest_name, source_name] = self.buffers(dest, source);
        self.agree(Function::Reduce, &[("the operator or type", method), size_in_bytes(dest), dest_name, source_name])?;
        if dest.bytes == 0 {
            return Ok(());
        }
        let locate = |pe| Ok((self.job.locate(dest, pe)?, self.job.locate_source(source, pe)?));
        let buffers = self.members.iter().map(locate).collect::<Result<Vec<_>, Error>>()?;
        if dest.overlaps(source) && dest.address != source.address {
            return Err(Error::Invalid("dest and source overlap without being the same array".into()));
        }
        // SAFETY: the buffers are located, and this is between two meetings.
        unsafe { self.reduce_share(&buffers, dest.bytes, size, combine) };
        self.meet()
    }

    /// Reduces this member's slice of all the sources, in order of rank, and writes it to every destination.
    ///
    /// So the work is shared, every PE gets the same bits, and a destination may be its source.
    ///
    /// # Safety
    ///
    /// `buffers` must be the destination and the source of each member, of `bytes` bytes in elements of `size`. Only
    /// the other members' calls of this function may use them meanwhile.
    pub(crate) unsafe fn reduce_share(
        &self,
        buffers: &[(*mut u8, *const u8)],
        bytes: usize,
        size: usize,
        combine: Combine,
    ) {
        let share = (bytes / size).div_ceil(self.members.size) * size;
        let mine = self.index * share..bytes.min((self.index + 1) * share);
        let step = CHUNK_BYTES / size * size;
        let mut chunk = Chunk([0; CHUNK_BYTES]);
        for start in mine.clone().step_by(step) {
            let total = &mut chunk.0[..step.min(mine.end - start)];
            for (index, &(_, source)) in buffers.iter().enumerate() {
                // SAFETY: only this member touches this slice of any buffer.
                let input = unsafe { std::slice::from_raw_parts(source.add(start), total.len()) };
                if index == 0 { total.copy_from_slice(input) } else { combine(input, total) }
            }
            for &(dest, _) in buffers {
                // SAFETY: as above.
                unsafe { dest.add(start).copy_from_nonoverlapping(total.as_ptr(), total.len()) };
            }
        }
    }

    /// Writes `source` into every member's array at `dest`, after the sources of the members before this one.
    ///
    /// # Safety
    ///
    /// That array must have room for all the sources, and nothing else may use it or them during the call.
    pub(crate) unsafe fn collect(&self, dest: usize, source: Span, is_fixed: bool) -> Result<(), Error> {
        let (job, dest_name) = (self.job, ("dest", self.job.symmetric_name(dest)));
        self.own_seat.offers[0].set(source.bytes as u64);
        if is_fixed {
            self.agree(Function::FixedCollect, &[size_in_bytes(source), dest_name])?;
        } else {
            self.agree(Function::Collect, &[dest_name])?;
        }
        if source.bytes > 0 {
            let offers = |count| self.seats().take(count).map(|seat| seat.offers[0].get() as usize);
            let [offset, bytes] =
                [self.index, self.members.size].map(|count| offers(count).fold(0, usize::saturating_add));
            let (dest, from) = (Span { address: dest, bytes, ..source }, job.locate_source(source, job.rank)?);
            job.locate(dest, job.rank)?;
            if dest.overlaps(source) && source.address != dest.address + offset {
                return Err(Error::Invalid("source overlaps the part of dest that other PEs fill".into()));
            }
            for pe in self.members.iter() {
                // SAFETY: both are mapped, and between the meetings only this member touches this part of any `dest`.
                unsafe { job.locate(dest, pe)?.add(offset).copy_from(from, source.bytes) };
            }
        }
        self.meet()
    }

    /// Both arrays are a block of `len` elements for each member. Fills each of `dest` from that member's `source`.
    ///
    /// # Safety
    ///
    /// The elements must be of one size, and nothing else may use them during the call.
    pub(crate) unsafe fn all_to_all(&self, dest: Strided, source: Strided, len: usize) -> Result<(), Error> {
        let (size, count) = (dest.first.bytes, len.saturating_mul(self.members.size));
        let (dest_span, source_span) = (dest.span(count), source.span(count));
        let [dest_name, source_name] = self.buffers(dest_span, source_span);
        let arguments = [
            ("the element size", size as u64),
            ("the number of elements", len as u64),
            ("the stride of dest", dest.stride as u64),
            ("the stride of source", source.stride as u64),
            dest_name,
            source_name,
        ];
        self.agree(Function::AllToAll, &arguments)?;
        if len == 0 {
            return Ok(());
        }
        // Strided arrays may interleave, so only contiguous ones are known to collide.
        let is_contiguous = dest.stride == 1 && source.stride == 1;
        if is_contiguous && self.members.size > 1 && dest_span.overlaps(source_span) {
            return Err(Error::Invalid("dest and source overlap".into()));
        }
        let to = self.job.locate(dest_span, self.job.rank)?;
        let (runs, run_bytes) = if is_contiguous { (1, len * size) } else { (len, size) };
        for (member, pe) in self.members.iter().enumerate() {
            let from = self.job.locate_source(source_span, pe)?;
            for run in 0..runs {
                // SAFETY: both indices are below `count`, for which the spans were located, and no member returns
                // before the next meeting.
                unsafe {
                    let from = from.add((self.index * len + run) * source.stride * size);
                    to.add((member * len + run) * dest.stride * size).copy_from(from, run_bytes);
                }
            }
        }
        self.meet()
    }

    /// The addresses of a call, which matter only if it moves something.
    fn buffers(&self, dest: Span, source: Span) -> [Argument; 2] {
        let name = |span: Span| if span.bytes == 0 { 0 } else { self.job.symmetric_name(span.address) };
        [("dest", name(dest)), ("source", name(source))]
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
