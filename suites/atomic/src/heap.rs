//! The collective calls of the symmetric heap.

use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::{MutexGuard, PoisonError};

use crate::Error;
use crate::allocator::Allocator;
use crate::group::Function;
use crate::job::Job;

/// The PEs agree on a call before any changes its books, so the books stay alike.
///
/// Those that allocate give a null pointer when there is no room.
impl Job {
    pub(crate) fn allocate(&self, bytes: usize, align: usize, zeroed: bool) -> Result<*mut u8, Error> {
        let arguments = [("the size", bytes as u64), ("the alignment", align as u64), ("zeroing", zeroed.into())];
        self.everyone().agree(Function::Allocate, &arguments)?;
        let block = self.pointer(self.books().allocate(bytes, align));
        if zeroed && !block.is_null() {
            // SAFETY: the block is in this PE's heap, and no PE may use it before the meeting.
            unsafe { block.write_bytes(0, bytes) };
            self.everyone().meet()?;
        }
        Ok(block)
    }

    /// # Safety
    ///
    /// The block must no longer be in use in this process.
    pub(crate) unsafe fn free(&self, block: *mut u8) -> Result<(), Error> {
        self.everyone().agree(Function::Free, &[("the block", self.symmetric_name(block.addr()))])?;
        self.books().free(self.offset(block)).map(drop).ok_or_else(|| not_a_block(block))
    }

    /// # Safety
    ///
    /// As for [`Self::free`], and `bytes` must not be zero.
    pub(crate) unsafe fn reallocate(&self, block: *mut u8, bytes: usize) -> Result<*mut u8, Error> {
        let arguments = [("the block", self.symmetric_name(block.addr())), ("the size", bytes as u64)];
        self.everyone().agree(Function::Reallocate, &arguments)?;
        let mut books = self.books();
        let old_bytes = books.free(self.offset(block)).ok_or_else(|| not_a_block(block))?;
        let new = self.pointer(books.retake(self.offset(block), old_bytes, bytes));
        drop(books);
        if !new.is_null() && new != block {
            // SAFETY: both blocks are in this PE's heap, which no PE touches between the barriers. They may overlap.
            unsafe { new.copy_from(block, old_bytes.min(bytes)) };
        }
        self.everyone().meet().map(|()| new)
    }

    fn books(&self) -> MutexGuard<'_, Allocator> {
        self.allocator.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn offset(&self, block: *mut u8) -> usize {
        block.addr().wrapping_sub(self.heap.start)
    }

    fn pointer(&self, offset: Option<usize>) -> *mut u8 {
        offset.map_or(null_mut(), |offset| with_exposed_provenance_mut(self.heap.start + offset))
    }
}

fn not_a_block(block: *mut u8) -> Error {
    Error::Invalid(format!("address {block:p} is not an allocated block of the symmetric heap"))
}
