//! The block at the start of a job's shared memory, through which its PEs and its launcher work together.
//!
//! It holds only 32-bit atomics, which every target has, and all zeroes is its state at the start of a job.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::os::unix::fs::FileExt;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use crate::{Error, sys};

/// The most PEs that a job may have.
pub const MAX_PES: usize = 1024;

/// The parts of the shared memory are multiples of this, the largest page size of any target.
pub(crate) const GRANULE: usize = 64 << 10;

/// Change it whenever the layout changes: a program carries its own copy of the library, and may meet any launcher.
const MAGIC: u32 = u32::from_be_bytes(*b"Shm2");

const EXIT_REQUESTED: u32 = 1 << 8;

/// A word with a cache line to itself.
#[repr(C, align(128))]
pub(crate) struct Line(pub(crate) AtomicU32);

#[repr(C)]
pub(crate) struct Control {
    magic: AtomicU32,
    pes: AtomicU32,
    /// One more than each of the [`Term`]s, once a PE has stated it.
    terms: [AtomicU32; 3],
    /// [`EXIT_REQUESTED`] with an exit status, once a PE has asked for the job to end.
    exit: AtomicU32,
    /// Spin locks for the 64-bit operations that no instruction can do.
    pub(crate) stripes: [Line; 64],
    stages: [AtomicU32; MAX_PES],
}

const _: () = assert!(size_of::<Control>() <= GRANULE);

/// Something that must be the same in every PE.
#[derive(Clone, Copy)]
pub(crate) enum Term {
    HeapGranules,
    StaticGranules,
    Locks64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Starting,
    Running,
    /// It has finalized, or is the one that ends the job.
    Leaving,
    /// Its process has exited with status 0. After any other end the whole job stops.
    Ended,
}

impl Control {
    pub(crate) fn pes(&self) -> usize {
        self.pes.load(SeqCst) as usize
    }

    pub(crate) fn agree(&self, term: Term, value: u32) -> Result<(), Error> {
        match self.terms[term as usize].compare_exchange(0, value + 1, SeqCst, SeqCst) {
            Err(stated) if stated != value + 1 => Err(Error::Disagreement(match term {
                Term::HeapGranules => "SHMEM_SYMMETRIC_SIZE",
                Term::StaticGranules => "the size of their global variables: they must all run the same executable",
                Term::Locks64 => "EVERYARCH_SHMEM_LOCK64",
            })),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_at(&self, pe: usize, stage: Stage) -> bool {
        self.stages[pe].load(SeqCst) == stage as u32
    }

    pub(crate) fn set_stage(&self, pe: usize, stage: Stage) {
        self.stages[pe].store(stage as u32, SeqCst);
    }

    /// Takes the place of `pe`, unless another process has.
    pub(crate) fn claim(&self, pe: usize) -> bool {
        self.stages[pe].compare_exchange(Stage::Starting as u32, Stage::Running as u32, SeqCst, SeqCst).is_ok()
    }

    /// The first request decides the job's exit status.
    pub(crate) fn request_exit(&self, status: u8) {
        let _ = self.exit.compare_exchange(0, EXIT_REQUESTED | u32::from(status), SeqCst, SeqCst);
    }

    pub(crate) fn requested_exit(&self) -> Option<u8> {
        let exit = self.exit.load(SeqCst);
        (exit != 0).then_some(exit as u8)
    }
}

/// A [`Control`] block mapped into this process.
pub(crate) struct Mapped(NonNull<Control>);

// SAFETY: the block holds only atomics, and the mapping belongs to the whole process.
unsafe impl Send for Mapped {}
// SAFETY: as above.
unsafe impl Sync for Mapped {}

impl Mapped {
    /// Makes the shared memory of a new job.
    pub(crate) fn create(pes: usize) -> Result<(File, Self), Error> {
        if !(1..=MAX_PES).contains(&pes) {
            return Err(Error::Invalid(format!("a job has from 1 to {MAX_PES} PEs, not {pes}")));
        }
        let create = || {
            let file = sys::nameless_file()?;
            file.set_len(GRANULE as u64)?;
            let control = Self::map(&file)?;
            control.magic.store(MAGIC, SeqCst);
            control.pes.store(pes as u32, SeqCst);
            Ok((file, control))
        };
        create().map_err(Error::system("create the job's shared memory"))
    }

    /// Maps the block of an existing job, having checked that `file` holds one.
    pub(crate) fn open(file: &File) -> io::Result<Self> {
        let mut magic = [0; 4];
        file.read_exact_at(&mut magic, 0)?;
        if magic != MAGIC.to_ne_bytes() {
            return Err(io::Error::other("the launcher is of another version or byte order than the program"));
        }
        Self::map(file)
    }

    fn map(file: &File) -> io::Result<Self> {
        // SAFETY: a null address replaces nothing.
        let at = unsafe { sys::map_shared(null_mut(), GRANULE, sys::READ_WRITE, file, 0) }?;
        Ok(Self(NonNull::new(at.cast()).expect("the kernel does not choose address 0")))
    }
}

impl Deref for Mapped {
    type Target = Control;

    #[inline]
    fn deref(&self) -> &Control {
        // SAFETY: the mapping lives as long as `self`, is page-aligned, and any bytes are valid atomics.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // SAFETY: every reference to the block borrowed `self`.
        unsafe { sys::unmap(self.0.as_ptr().cast(), GRANULE) };
    }
}
