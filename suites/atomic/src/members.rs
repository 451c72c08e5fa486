//! Which PEs a team or an active set holds. A split of evenly spaced PEs is evenly spaced too, so three numbers do.

use crate::Error;

/// The PEs `start`, `start + stride` and so on. The stride may be negative, and is never zero.
#[derive(Clone, Copy)]
pub(crate) struct Members {
    start: usize,
    stride: isize,
    pub(crate) size: usize,
}

impl Members {
    pub(crate) fn all(pes: usize) -> Self {
        Self { start: 0, stride: 1, size: pes }
    }

    /// The job's number for the member at `index`, which may be a negative C `int` that was sign-extended.
    pub(crate) fn pe(self, index: usize) -> Result<usize, Error> {
        if index >= self.size {
            return Err(Error::NoSuchPe { pe: index as isize as i64, pes: self.size });
        }
        Ok(self.nth(index))
    }

    /// The place of the job's PE `pe`, if it is a member.
    pub(crate) fn index_of(self, pe: usize) -> Option<usize> {
        let distance = pe as isize - self.start as isize;
        usize::try_from(distance / self.stride).ok().filter(|&index| index < self.size && distance % self.stride == 0)
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = usize> + Clone {
        (0..self.size).map(move |index| self.nth(index))
    }

    /// The members at the places `start`, `start + stride` and so on, if those are all there and all differ.
    pub(crate) fn subset(self, start: usize, stride: isize, size: usize) -> Option<Self> {
        let stride = if size == 1 { 1 } else { stride };
        let last = start.checked_add_signed(stride.checked_mul(size.checked_sub(1)?.try_into().ok()?)?)?;
        (stride != 0 && start.max(last) < self.size).then(|| Self {
            start: self.nth(start),
            stride: if size == 1 { 1 } else { self.stride * stride },
            size,
        })
    }

    /// The row and the column of the member at `index`, when all are laid out in rows of `width`.
    pub(crate) fn row_and_column(self, index: usize, width: usize) -> Option<[Self; 2]> {
        let width = width.min(self.size);
        let x = index.checked_rem(width)?;
        let row = self.subset(index - x, 1, width.min(self.size - (index - x)))?;
        Some([row, self.subset(x, width as isize, (self.size - x).div_ceil(width))?])
    }

    fn nth(self, index: usize) -> usize {
        self.start.wrapping_add_signed(index as isize * self.stride)
    }
}
