//! What a PE knows of a team that it is in, and how teams are made and destroyed.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Error;
use crate::group::{Argument, Function, Group};
use crate::job::Job;
use crate::members::Members;
use crate::seat;

pub(crate) struct Roster {
    pub(crate) members: Members,
    /// This PE's place among them.
    pub(crate) index: usize,
    /// The number of each member's seat.
    seats: Vec<u8>,
    turn: Mutex<()>,
}

impl Roster {
    /// A team of every PE, in which each has the seat of that number.
    pub(crate) fn predefined(rank: usize, pes: usize, seat: u8) -> Self {
        Self { members: Members::all(pes), index: rank, seats: vec![seat; pes], turn: Mutex::new(()) }
    }

    pub(crate) fn seat(&self, index: usize) -> usize {
        self.seats[index].into()
    }

    /// Keeps the calls of this process's threads on the team apart. In C that is the program's duty.
    pub(crate) fn take_turn(&self) -> MutexGuard<'_, ()> {
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Frees this PE's seat. Collective. The roster must not be used afterwards.
    pub(crate) fn destroy(&self, job: &Job) -> Result<(), Error> {
        let group = Group::team(job, self);
        group.agree(Function::Destroy, &[])?;
        group.own_seat.vacate();
        Ok(())
    }
}

/// What a member offers in a split in place of a seat's number.
const NOT_A_MEMBER: u64 = 1 << 8;
const NO_SEAT: u64 = 2 << 8;
const REFUSAL: u64 = 3 << 8;

/// A split succeeds or fails in every member of the parent alike. A member that is not `willing` makes it fail.
impl Group<'_> {
    /// Gives `None` to a PE that is not in the new team.
    pub(crate) fn split_strided(
        &self,
        (start, stride, size): (usize, isize, usize),
        willing: bool,
    ) -> Result<Option<Roster>, Error> {
        let arguments = [("the start", start as u64), ("the stride", stride as u64), ("the size", size as u64)];
        let teams = self.members.subset(start, stride, size).filter(|_| willing).map(|members| [members]);
        let [team] = self.split(Function::SplitStrided, &arguments, teams)?;
        Ok(team)
    }

    /// Gives this PE's row and its column.
    pub(crate) fn split_2d(&self, width: usize, willing: bool) -> Result<[Roster; 2], Error> {
        let teams = self.members.row_and_column(self.index, width).filter(|_| willing);
        let teams = self.split(Function::Split2d, &[("the width", width as u64)], teams)?;
        Ok(teams.map(|team| team.expect("a PE is in its own row and column")))
    }

    /// Each PE takes a seat for each of `teams` that holds it, and then all read one another's.
    fn split<const N: usize>(
        &self,
        function: Function,
        arguments: &[Argument],
        teams: Option<[Members; N]>,
    ) -> Result<[Option<Roster>; N], Error> {
        let job = self.job;
        let offer = |members: Members| match members.index_of(job.rank) {
            Some(_) => job.take_seat(seat::FOR_TEAMS).map_or(NO_SEAT, |number| number as u64),
            None => NOT_A_MEMBER,
        };
        let offers = teams.map_or([REFUSAL; N], |teams| teams.map(offer));
        for (word, offer) in self.own_seat.offers.iter().zip(offers) {
            word.set(offer);
        }
        let rosters = self.exchange_offers::<N>(function, arguments).and_then(|all| {
            let refused = || Error::Invalid("the arguments of the split describe no team".into());
            let teams = teams.filter(|_| !all.as_flattened().contains(&REFUSAL)).ok_or_else(refused)?;
            if all.as_flattened().contains(&NO_SEAT) {
                return Err(Error::TooManyTeams);
            }
            Ok(std::array::from_fn(|team| {
                let members = teams[team];
                let index = members.index_of(job.rank)?;
                let seats = members.iter().map(|pe| self.members.index_of(pe).map(|parent| all[parent][team] as u8));
                Some(Roster { members, index, seats: seats.collect::<Option<_>>()?, turn: Mutex::new(()) })
            }))
        });
        if rosters.is_err() {
            for number in offers.into_iter().filter(|&offer| offer < NOT_A_MEMBER) {
                job.seat(job.rank, number as usize).vacate();
            }
        }
        rosters
    }

    fn exchange_offers<const N: usize>(
        &self,
        function: Function,
        arguments: &[Argument],
    ) -> Result<Vec<[u64; N]>, Error> {
        self.agree(function, arguments)?;
        let all = self.seats().map(|seat| std::array::from_fn(|team| seat.offers[team].get())).collect();
        self.meet()?;
        Ok(all)
    }
}
