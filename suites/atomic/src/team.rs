//! The safe interface to a team and its collectives.

use std::fmt;

use everyarch_reduce::Op;

use crate::group::Group;
use crate::pe::report_from_drop;
use crate::roster::Roster;
use crate::{Element, Error, Pe, Remote, Symmetric};

/// Some PEs of a job, numbered from 0: from [`Pe::world`], or from a split of another team.
///
/// Every member must make the same *collective* calls on it in the same order. Each such call fails in every member
/// with [`Error::Mismatch`] if they do not, and with [`Error::PeEnded`] if one has exited. Dropping a team that came
/// from a split is collective.
///
/// ```
/// use everyarch_atomic::Pe;
///
/// let pe = Pe::join()?;
/// let (row, _column) = pe.world().split_2d(4)?;
/// assert_eq!(row.fcollect(&[pe.rank()])?[row.rank()], pe.rank());
/// # Ok::<(), everyarch_atomic::Error>(())
/// ```
pub struct Team<'a> {
    pe: &'a Pe,
    /// `None` in the team of every PE, whose roster is the job's.
    split: Option<Roster>,
}

impl<'a> Team<'a> {
    pub(crate) fn world(pe: &'a Pe) -> Self {
        Self { pe, split: None }
    }

    /// This PE's number in the team.
    pub fn rank(&self) -> usize {
        self.roster().index
    }

    /// How many PEs the team has.
    pub fn count(&self) -> usize {
        self.roster().members.size
    }

    /// The number in `other` of this team's member `rank`, if both teams hold it.
    pub fn translate(&self, rank: usize, other: &Team) -> Option<usize> {
        other.roster().members.index_of(self.roster().members.pe(rank).ok()?)
    }

    /// The copy of `variable` that the member `rank` has.
    ///
    /// # Errors
    ///
    /// [`Error::NotSymmetric`] or [`Error::NoSuchPe`].
    pub fn at<'b, T: Element>(&'b self, variable: &'b Symmetric<T>, rank: usize) -> Result<Remote<'b, T>, Error> {
        self.pe.at(variable, self.roster().members.pe(rank)?)
    }

    /// Makes a team of the `size` members `start`, `start + stride` and so on. The others get `None`. Collective.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless those are different members and at least one, or [`Error::TooManyTeams`].
    pub fn split_strided(&self, start: usize, stride: isize, size: usize) -> Result<Option<Self>, Error> {
        let roster = self.call(|group| group.split_strided((start, stride, size), true))?;
        Ok(roster.map(|roster| self.child(roster)))
    }

    /// Lays the members out in rows of `width`, and makes teams of this PE's row and of its column. Collective.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `width` is 0, or [`Error::TooManyTeams`].
    pub fn split_2d(&self, width: usize) -> Result<(Self, Self), Error> {
        let [row, column] = self.call(|group| group.split_2d(width, true))?;
        Ok((self.child(row), self.child(column)))
    }

    /// Drops the team, and returns the error that dropping could only print. Collective, except on [`Pe::world`].
    ///
    /// # Errors
    ///
    /// Those of any collective call. The team then still counts towards [`MAX_TEAMS`](crate::MAX_TEAMS).
    pub fn destroy(mut self) -> Result<(), Error> {
        self.leave()
    }

    /// Waits for every member to call it, and makes all their earlier writes visible. Collective.
    ///
    /// # Errors
    ///
    /// Those of any collective call.
    pub fn barrier(&self) -> Result<(), Error> {
        self.call(|group| group.barrier())
    }

    /// Replaces `values` with those of the member `root`. Collective.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchPe`].
    pub fn broadcast<T: Element>(&self, values: &mut [T], root: usize) -> Result<(), Error> {
        self.call(|group| group.broadcast_values(values, root))
    }

    /// Replaces each of `values` with its reduction over all members. Collective.
    ///
    /// # Errors
    ///
    /// [`Error::Reduce`] if `op` is not defined for `T`.
    pub fn reduce<T: Element>(&self, op: Op, values: &mut [T]) -> Result<(), Error> {
        self.call(|group| group.reduce_values(op, values))
    }

    /// Joins the `values` of all members in order of rank. Their lengths may differ. Collective.
    ///
    /// # Errors
    ///
    /// Those of any collective call.
    pub fn collect<T: Element>(&self, values: &[T]) -> Result<Vec<T>, Error> {
        self.call(|group| group.collect_values(values, false))
    }

    /// As [`collect`](Self::collect), for values of one length. Collective.
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`] if the lengths differ.
    pub fn fcollect<T: Element>(&self, values: &[T]) -> Result<Vec<T>, Error> {
        self.call(|group| group.collect_values(values, true))
    }

    /// Cuts `source` into a block for each member, and fills `dest` with the block from each. Collective.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless both have one length, which is a multiple of [`count`](Self::count).
    pub fn alltoall<T: Element>(&self, dest: &mut [T], source: &[T]) -> Result<(), Error> {
        self.alltoalls(dest, source, 1, 1)
    }

    /// As [`alltoall`](Self::alltoall), on the first element of each slice and those a stride apart. Collective.
    ///
    /// # Errors
    ///
    /// As for [`alltoall`](Self::alltoall), counting only those elements, or if a stride is 0.
    pub fn alltoalls<T: Element>(
        &self,
        dest: &mut [T],
        source: &[T],
        dest_stride: usize,
        source_stride: usize,
    ) -> Result<(), Error> {
        self.call(|group| group.all_to_all_values((dest, dest_stride), (source, source_stride)))
    }

    fn roster(&self) -> &Roster {
        self.split.as_ref().unwrap_or(&self.pe.job.world)
    }

    fn child(&self, roster: Roster) -> Self {
        Self { pe: self.pe, split: Some(roster) }
    }

    fn call<R>(&self, collective: impl FnOnce(&Group) -> R) -> R {
        let _turn = self.roster().take_turn();
        collective(&Group::team(self.pe.job, self.roster()))
    }

    fn leave(&mut self) -> Result<(), Error> {
        self.split.take().map_or(Ok(()), |roster| roster.destroy(self.pe.job))
    }
}

impl Drop for Team<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            report_from_drop("Team", self.pe, self.leave());
        }
    }
}

impl fmt::Debug for Team<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Team").field("rank", &self.rank()).field("count", &self.count()).finish()
    }
}
