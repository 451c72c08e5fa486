//! This process's part in a job: joining it, finding another PE's memory, and leaving.
//!
//! A job has one nameless shared file: the control block, and then for each PE a slot of global variables, a heap
//! and a row of seats. Every PE maps all of it, so a remote access is a local one at a translated address.

use std::fs::File;
use std::io::Read;
use std::mem::ManuallyDrop;
use std::num::NonZero;
use std::ops::Range;
use std::os::fd::{FromRawFd, RawFd};
use std::ptr::with_exposed_provenance_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::allocator::Allocator;
use crate::control::{GRANULE, Mapped, Stage, Term};
use crate::group::{Function, Group};
use crate::roster::Roster;
use crate::statics::Image;
use crate::{Error, seat, settings, sys};

/// The most that the start of a PE's own heap is aligned to, and so the most that a block can be.
const MAX_HEAP_ALIGN: usize = if usize::BITS < 64 { 16 << 20 } else { 1 << 30 };

/// A symmetric range of this PE's addresses, and where this PE sees every PE's copy of it.
pub(crate) struct Window {
    pub(crate) start: usize,
    len: usize,
    /// The copy of PE 0.
    first: usize,
    stride: usize,
}

impl Window {
    #[inline]
    fn translate(&self, span: Span, pe: usize) -> Option<*mut u8> {
        let offset = span.address.wrapping_sub(self.start);
        (offset < self.len && span.bytes <= self.len - offset)
            .then(|| with_exposed_provenance_mut(self.first + pe * self.stride + offset))
    }
}

/// The bytes that a call wants to reach, on a PE yet to be named.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) address: usize,
    pub(crate) bytes: usize,
    /// A power of two.
    pub(crate) align: usize,
}

impl Span {
    #[inline]
    pub(crate) fn of<T>(first: *const T, len: usize) -> Self {
        Self { address: first.expose_provenance(), bytes: size_of::<T>().saturating_mul(len), align: align_of::<T>() }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        let end = |span: Self| span.address.saturating_add(span.bytes);
        self.address.max(other.address) < end(self).min(end(other))
    }

    #[inline]
    fn is_aligned(self) -> bool {
        self.address & (self.align - 1) == 0
    }
}

/// A joined job. It and its mappings stay until the process ends.
pub(crate) struct Job {
    pub(crate) rank: usize,
    pub(crate) pes: usize,
    pub(crate) heap: Window,
    pub(crate) locks_64_bits: bool,
    /// There are more PEs than cores, so the PE that this one waits for may be waiting for its core.
    pub(crate) crowded: bool,
    pub(crate) control: Mapped,
    pub(crate) allocator: Mutex<Allocator>,
    /// On one node both predefined teams hold every PE. They differ so that two threads can use one each.
    pub(crate) world: Roster,
    pub(crate) shared: Roster,
    /// The address of PE 0's first seat.
    pub(crate) seats: usize,
    variables: Vec<Window>,
    constants: Vec<Range<usize>>,
}

impl Job {
    /// Joins the job that the launcher started this process for, or else a new job of one PE. Collective.
    ///
    /// # Safety
    ///
    /// No other thread may write to a variable of `image` meanwhile.
    pub(crate) unsafe fn join(image: Image) -> Result<&'static Self, Error> {
        static JOINED: AtomicBool = AtomicBool::new(false);
        if JOINED.swap(true, Ordering::SeqCst) {
            return Err(Error::AlreadyJoined);
        }
        let Ticket { rank, memory, control, lifeline } = Ticket::take()?;
        let pes = control.pes();

        let slot = image.slot_bytes.next_multiple_of(GRANULE);
        let wanted = settings::heap_bytes(pes)?;
        let too_large = || Error::Invalid(format!("{pes} symmetric heaps of {wanted} bytes do not fit in memory"));
        let granules = i32::try_from(wanted.div_ceil(GRANULE as u64).max(1)).map_err(|_| too_large())?;
        let heap = (granules as usize).checked_mul(GRANULE).ok_or_else(too_large)?;
        let total = heap.checked_add(slot + seat::BYTES_PER_PE).and_then(|each| each.checked_mul(pes));
        let total = total.filter(|&total| total < usize::MAX / 2).ok_or_else(too_large)?;
        let locks_64_bits = cfg!(not(target_has_atomic = "64")) || settings::lock_64_bits();
        control.agree(Term::HeapGranules, granules as u32)?;
        control.agree(Term::StaticGranules, (slot / GRANULE) as u32)?;
        control.agree(Term::Locks64, locks_64_bits.into())?;

        // An offset into the heap is aligned in every PE only if each PE's own heap is.
        let heap_align = heap.next_power_of_two().min(MAX_HEAP_ALIGN);
        let own_heap = pes * slot + rank * heap;
        let base = map_aligned(&memory, total, own_heap, heap_align)
            .map_err(Error::system("map the symmetric heaps, whose size SHMEM_SYMMETRIC_SIZE sets"))?;
        // SAFETY: this PE has only just claimed its slot, and the caller vouches for the other threads.
        unsafe { image.share(&memory, GRANULE + rank * slot, base.add(rank * slot)) }
            .map_err(Error::system("share the global variables"))?;

        let base = base.expose_provenance();
        let variables = image.variables.iter().map(|segment| Window {
            start: segment.bytes.start,
            len: segment.bytes.len(),
            first: base + segment.first_byte_offset(),
            stride: slot,
        });
        let job: &Self = Box::leak(Box::new(Self {
            rank,
            pes,
            heap: Window { start: base + own_heap, len: heap, first: base + pes * slot, stride: heap },
            locks_64_bits,
            crowded: pes > 1 && pes > std::thread::available_parallelism().map_or(1, NonZero::get),
            control,
            allocator: Mutex::new(Allocator::new(heap, heap_align)),
            world: Roster::predefined(rank, pes, 0),
            shared: Roster::predefined(rank, pes, 1),
            seats: base + pes * (slot + heap),
            variables: variables.collect(),
            constants: image.constants,
        }));
        if let Some(lifeline) = lifeline {
            job.watch(lifeline)?;
        }
        job.introduce();
        job.everyone().barrier()?;
        Ok(job)
    }

    fn introduce(&self) {
        if self.rank == 0 {
            settings::introduce();
        }
        if settings::debug() {
            let ranges = [&self.heap].into_iter().chain(&self.variables).map(|it| it.start..it.start + it.len);
            let ranges: Vec<_> = ranges.collect();
            let line = format!("PE {}: heap {:x?}, variables {:x?}\n", self.rank, ranges[0], &ranges[1..]);
            eprint!("{line}");
        }
    }

    /// Starts the thread that ends this process when the launcher stops the job or dies, whatever the PE is doing.
    fn watch(&'static self, mut lifeline: File) -> Result<(), Error> {
        let watch = move || {
            // Nothing is ever written, so the read returns when the launcher's end is closed.
            if lifeline.read_to_end(&mut Vec::new()).is_ok() && !self.is_leaving() {
                sys::flush_and_exit(self.control.requested_exit().unwrap_or(1).into());
            }
        };
        let thread = std::thread::Builder::new().name("shmem-lifeline".into());
        sys::without_signals(|| thread.spawn(watch)).map(drop).map_err(Error::system("start a thread"))
    }

    /// The usual cases of [`Self::locate`], with no loop and no call.
    #[inline]
    pub(crate) fn locate_quickly(&self, span: Span, pe: usize) -> Option<*mut u8> {
        if pe >= self.pes || !span.is_aligned() {
            return None;
        }
        self.heap.translate(span, pe).or_else(|| self.translate_variable(self.variables.first()?, span, pe))
    }

    /// Where this process sees the copy that `pe` has of `span`.
    #[inline]
    pub(crate) fn locate(&self, span: Span, pe: usize) -> Result<*mut u8, Error> {
        match self.locate_quickly(span, pe) {
            Some(at) => Ok(at),
            None => self.locate_slowly(span.address, span.bytes, span.align, pe),
        }
    }

    /// Takes the span in pieces, so that callers keep it in registers.
    #[cold]
    fn locate_slowly(&self, address: usize, bytes: usize, align: usize, pe: usize) -> Result<*mut u8, Error> {
        self.check_pe(pe)?;
        let span = Span { address, bytes, align };
        if !span.is_aligned() {
            return Err(Error::Misaligned { address, align });
        }
        let found = self.variables.iter().find_map(|window| self.translate_variable(window, span, pe));
        found.ok_or(Error::NotSymmetric { address, bytes })
    }

    /// A PE's own variables are mapped twice. It uses them where the program does.
    #[inline]
    fn translate_variable(&self, window: &Window, span: Span, pe: usize) -> Option<*mut u8> {
        let there = window.translate(span, pe)?;
        Some(if pe == self.rank { with_exposed_provenance_mut(span.address) } else { there })
    }

    /// As [`Self::locate`] for bytes that will only be read, which may be constants of the executable.
    #[inline]
    pub(crate) fn locate_source(&self, span: Span, pe: usize) -> Result<*const u8, Error> {
        let holds = |range: &Range<usize>| range.contains(&span.address) && span.bytes <= range.end - span.address;
        match self.locate(span, pe) {
            Err(Error::NotSymmetric { .. }) if self.constants.iter().any(holds) => {
                Ok(with_exposed_provenance_mut(span.address))
            }
            found => found.map(<*mut u8>::cast_const),
        }
    }

    /// A number for `address` that is the same in every PE if they mean the same symmetric byte. Others give 0.
    pub(crate) fn symmetric_name(&self, address: usize) -> u64 {
        let mut windows = [&self.heap].into_iter().chain(&self.variables);
        let in_first_pe = windows.find_map(|window| window.translate(Span { address, bytes: 0, align: 1 }, 0));
        in_first_pe.map_or(0, |at| (self.seats - at.addr()) as u64)
    }

    pub(crate) fn check_pe(&self, pe: usize) -> Result<(), Error> {
        self.world.members.pe(pe).map(drop)
    }

    pub(crate) fn everyone(&self) -> Group<'_> {
        Group::team(self, &self.world)
    }

    /// Waits for every PE to get this far. From then on this process may exit without failing the job.
    pub(crate) fn finalize(&self) -> Result<(), Error> {
        self.everyone().agree(Function::Finalize, &[])?;
        self.control.set_stage(self.rank, Stage::Leaving);
        Ok(())
    }

    pub(crate) fn is_leaving(&self) -> bool {
        self.control.is_at(self.rank, Stage::Leaving)
    }

    /// Has the launcher end the other PEs. The caller then exits by itself.
    pub(crate) fn request_exit(&self, status: u8) {
        self.control.set_stage(self.rank, Stage::Leaving);
        self.control.request_exit(status);
    }
}

/// Maps the `len` bytes after the control block so that the one at `offset` is aligned to `align`.
fn map_aligned(memory: &File, len: usize, offset: usize, align: usize) -> std::io::Result<*mut u8> {
    // Every PE sets the same length, so their order does not matter.
    memory.set_len((GRANULE + len) as u64)?;
    let room = sys::map_private(len + align, libc::PROT_NONE)?;
    let slack = (room.addr() + offset).wrapping_neg() % align;
    // SAFETY: all three ranges lie in the room that was just reserved.
    unsafe {
        sys::unmap(room, slack);
        sys::unmap(room.add(slack + len), align - slack);
        sys::map_shared(room.add(slack), len, sys::READ_WRITE, memory, GRANULE)
    }
}

/// What the launcher hands to a PE.
struct Ticket {
    rank: usize,
    memory: File,
    control: Mapped,
    lifeline: Option<File>,
}

impl Ticket {
    fn take() -> Result<Self, Error> {
        let Some(text) = std::env::var_os(settings::TICKET) else {
            let (memory, control) = Mapped::create(1)?;
            return Ok(Self { rank: 0, memory, control, lifeline: None });
        };
        let foreign = || Error::Invalid(format!("{} is set, but not by a launcher", settings::TICKET));
        let fields: Option<Vec<u32>> = text.to_string_lossy().split(',').map(|field| field.parse().ok()).collect();
        let Some(&[rank, memory, lifeline]) = fields.as_deref() else { return Err(foreign()) };
        let (rank, memory, lifeline) = (rank as usize, memory as RawFd, lifeline as RawFd);

        let open = || {
            sys::set_inherited(memory, false)?;
            // SAFETY: the descriptor is open, and is not closed until it has proved to be the launcher's.
            let file = ManuallyDrop::new(unsafe { File::from_raw_fd(memory) });
            let control = Mapped::open(&file)?;
            sys::set_inherited(lifeline, false)?;
            Ok((ManuallyDrop::into_inner(file), control))
        };
        let (memory, control) = open().map_err(Error::system("open the shared memory that the launcher passed"))?;
        if rank >= control.pes() {
            return Err(foreign());
        }
        if !control.claim(rank) {
            return Err(Error::AlreadyJoined);
        }
        // SAFETY: the launcher opened it for this PE, which joins only once.
        Ok(Self { rank, memory, control, lifeline: Some(unsafe { File::from_raw_fd(lifeline) }) })
    }
}
