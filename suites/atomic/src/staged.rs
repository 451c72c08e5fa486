//! Collectives on a team's private slices. The values pass through the members' stages, a window at a time.
//!
//! Arguments are judged only once the members have agreed on them, so a call fails in all of them or in none.

use std::ops::Range;

use everyarch_reduce::Op;

use crate::collective::kernel;
use crate::group::{Argument, Function, Group};
use crate::seat::STAGE_BYTES;
use crate::{Element, Error};

fn element<T: Element>() -> Argument {
    ("the element type", T::DATATYPE as u64)
}

fn length(len: usize) -> Argument {
    ("the number of elements", len as u64)
}

fn zeroes<T: Element>(len: usize) -> Vec<T> {
    vec![T::from_word(crate::isa::Word::truncate(0)); len]
}

/// What to copy from one member: a range of what it sends, and the index at which that lands.
type Share = (Range<usize>, usize);

impl Group<'_> {
    pub(crate) fn broadcast_values<T: Element>(&self, values: &mut [T], root: usize) -> Result<(), Error> {
        self.agree(Function::StagedBroadcast, &[element::<T>(), length(values.len()), ("the root", root as u64)])?;
        self.members.pe(root)?;
        let len = values.len();
        if self.index == root {
            return self.exchange(&mut [], values, len, &|_| (0..0, 0));
        }
        self.exchange(values, &[], len, &|member| (0..if member == root { len } else { 0 }, 0))
    }

    pub(crate) fn reduce_values<T: Element>(&self, op: Op, values: &mut [T]) -> Result<(), Error> {
        self.agree(Function::StagedReduce, &[element::<T>(), length(values.len()), ("the operator", op as u64)])?;
        let combine = kernel(op, T::DATATYPE)?;
        let stages: Vec<_> = self.seats().map(|seat| (seat.stage(), seat.stage().cast_const())).collect();
        let stage = self.own_seat.stage().cast::<T>();
        for window in values.chunks_mut(STAGE_BYTES / size_of::<T>()) {
            // SAFETY: a stage is aligned and holds a window. Other members use it only between the two meetings, as
            // `reduce_share` needs, and any bits that they leave are a valid `T`.
            unsafe {
                stage.copy_from_nonoverlapping(window.as_ptr(), window.len());
                self.meet()?;
                self.reduce_share(&stages, size_of_val(window), size_of::<T>(), &combine);
                self.meet()?;
                stage.copy_to_nonoverlapping(window.as_mut_ptr(), window.len());
            }
        }
        Ok(())
    }

    pub(crate) fn collect_values<T: Element>(&self, values: &[T], is_fixed: bool) -> Result<Vec<T>, Error> {
        self.own_seat.offers[0].set(values.len() as u64);
        if is_fixed {
            self.agree(Function::StagedFixedCollect, &[element::<T>(), length(values.len())])?;
        } else {
            self.agree(Function::StagedCollect, &[element::<T>()])?;
        }
        let (mut shares, mut total, mut longest) = (Vec::new(), 0_usize, 0);
        for seat in self.seats() {
            let len = seat.offers[0].get() as usize;
            shares.push((0..len, total));
            (total, longest) = (total.saturating_add(len), longest.max(len));
        }
        // With nothing to exchange, a quick member could otherwise make its next offer before this one was read.
        self.meet()?;
        let mut all = zeroes(total);
        self.exchange(&mut all, values, longest, &|member| shares[member].clone())?;
        Ok(all)
    }

    /// Takes every `source_stride`th element of `source`, and fills every `dest_stride`th of `dest`.
    pub(crate) fn all_to_all_values<T: Element>(
        &self,
        (dest, dest_stride): (&mut [T], usize),
        (source, source_stride): (&[T], usize),
    ) -> Result<(), Error> {
        let count = |len: usize, stride: usize| if stride == 0 { 0 } else { len.div_ceil(stride) };
        let (len, room) = (count(source.len(), source_stride), count(dest.len(), dest_stride));
        let arguments = [
            element::<T>(),
            ("the stride of dest", dest_stride as u64),
            ("the stride of source", source_stride as u64),
            length(len),
            ("the length of dest", room as u64),
        ];
        self.agree(Function::StagedAllToAll, &arguments)?;
        if dest_stride == 0 || source_stride == 0 {
            return Err(Error::Invalid("the strides must be at least 1".into()));
        }
        let size = self.members.size;
        if len != room || !len.is_multiple_of(size) {
            return Err(Error::Invalid(format!("{size} PEs cannot share {len} elements evenly into {room} places")));
        }
        let sent: Vec<T> = source.iter().step_by(source_stride).copied().collect();
        let (mut received, each) = (zeroes(len), len / size);
        self.exchange(&mut received, &sent, len, &|member| {
            (self.index * each..(self.index + 1) * each, member * each)
        })?;
        for (place, value) in dest.iter_mut().step_by(dest_stride).zip(received) {
            *place = value;
        }
        Ok(())
    }

    /// Shows `sent` to every member, and copies the `share` of each into `received`. No member sends over `longest`.
    fn exchange<T: Element>(
        &self,
        received: &mut [T],
        sent: &[T],
        longest: usize,
        share: &dyn Fn(usize) -> Share,
    ) -> Result<(), Error> {
        let step = STAGE_BYTES / size_of::<T>();
        let mut windows = sent.chunks(step);
        for start in (0..longest).step_by(step) {
            let window = windows.next().unwrap_or_default();
            // SAFETY: the stage is aligned and holds a window, and no member reads it before the meeting.
            unsafe { self.own_seat.stage().cast::<T>().copy_from_nonoverlapping(window.as_ptr(), window.len()) };
            self.meet()?;
            for (member, seat) in self.seats().enumerate() {
                let (wanted, lands_at) = share(member);
                let shown = wanted.start.max(start)..wanted.end.min(start + step);
                if !shown.is_empty() {
                    let into = &mut received[lands_at + (shown.start - wanted.start)..][..shown.len()];
                    // SAFETY: the range is within the stage, which its owner leaves alone until the next meeting.
                    unsafe {
                        let from = seat.stage().cast::<T>().add(shown.start - start);
                        from.copy_to_nonoverlapping(into.as_mut_ptr(), into.len());
                    }
                }
            }
            self.meet()?;
        }
        Ok(())
    }
}
