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

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists of PEs are the reference.
    #[test]
    fn every_subset_of_a_subset_is_the_list_that_its_numbers_describe() {
        let splits = || (0..7).flat_map(|start| (-3..4).flat_map(move |by| (0..7).map(move |size| (start, by, size))));
        let check = |parent: Members, (start, stride, size): (usize, isize, usize)| {
            let all: Vec<usize> = parent.iter().collect();
            let member = |index: usize| all.get(start.checked_add_signed(index as isize * stride)?).copied();
            let wanted: Option<Vec<usize>> = (0..size).map(member).collect();
            let wanted = wanted.filter(|_| size == 1 || (size > 1 && stride != 0));
            let subset = parent.subset(start, stride, size);
            assert_eq!(subset.map(|subset| subset.iter().collect()), wanted, "{start} {stride} {size} of {all:?}");
            for pe in 0..7 {
                assert_eq!(subset?.index_of(pe), wanted.as_ref()?.iter().position(|&member| member == pe));
            }
            assert!(subset?.pe(size - 1).ok() == wanted?.pop() && subset?.pe(size).is_err());
            subset
        };
        for parent in splits().filter_map(|split| check(Members::all(6), split)) {
            splits().for_each(|split| _ = check(parent, split));
        }
    }

    #[test]
    fn a_row_and_a_column_hold_the_members_that_share_a_coordinate() {
        for (width, index) in (1..9).flat_map(|width| (0..7).map(move |index| (width, index))) {
            let [row, column] = Members::all(7).row_and_column(index, width).unwrap();
            assert!(row.iter().eq((0..7).filter(|pe| pe / width == index / width)), "{index} by {width}");
            assert!(column.iter().eq((0..7).filter(|pe| pe % width == index % width)), "{index} by {width}");
        }
    }
}
