//! Teams from splits, against a model that lists their PEs.

use std::ffi::{c_int, c_long};
use std::ptr::null;

use everyarch_atomic::MAX_TEAMS;

use crate::library::{Handle, INVALID, Problems, SHARED, Shmem, WORLD};

const NO_FIELDS: c_long = 0;
const NUM_CONTEXTS: c_long = 1;

/// A team and the PEs that it should hold. Dropping it is collective.
pub(crate) struct Team<'a> {
    shmem: &'a Shmem,
    pub(crate) handle: Handle,
    pub(crate) members: Vec<c_int>,
}

impl<'a> Team<'a> {
    pub(crate) fn world(shmem: &'a Shmem) -> Self {
        Self { shmem, handle: WORLD, members: (0..shmem.pes).collect() }
    }

    /// Teams that between them hold every PE: the world, the world backwards, and its even or its odd PEs.
    pub(crate) fn assorted(shmem: &'a Shmem) -> [Self; 3] {
        let world = Self::world(shmem);
        let ((_, backwards), (_, [_, half])) = (world.strided([shmem.pes - 1, -1, shmem.pes]), world.grid(2));
        [world, backwards, half]
    }

    pub(crate) fn index_of(&self, pe: c_int) -> c_int {
        self.members.iter().position(|&member| member == pe).map_or(-1, |index| index as c_int)
    }

    fn size(&self) -> c_int {
        self.members.len() as c_int
    }

    fn child(&self, handle: Handle, places: impl Iterator<Item = c_int>) -> Self {
        Self { shmem: self.shmem, handle, members: places.map(|place| self.members[place as usize]).collect() }
    }

    /// The call's result, and the team. It has no members if the triplet is not valid.
    fn strided(&self, triplet: [c_int; 3]) -> (c_int, Self) {
        self.configured(triplet, null(), NO_FIELDS)
    }

    fn configured(&self, [start, stride, size]: [c_int; 3], config: *const c_int, mask: c_long) -> (c_int, Self) {
        let (split, mut handle) = (self.shmem.get("team_split_strided"), Handle::MAX);
        let result = call!(split, self.handle, start, stride, size, config, mask, &raw mut handle => c_int);
        let place = |index: c_int| i64::from(start) + i64::from(index) * i64::from(stride);
        let is_valid =
            (stride != 0 || size == 1) && (0..size).all(|index| (0..self.size().into()).contains(&place(index)));
        (result, self.child(handle, (0..if is_valid { size } else { 0 }).map(|index| place(index) as c_int)))
    }

    /// The call's result, and this PE's row and column. They ask for 3 and for 5 contexts.
    fn grid(&self, width: c_int) -> (c_int, [Self; 2]) {
        let (split, [mut x, mut y]) = (self.shmem.get("team_split_2d"), [Handle::MAX; 2]);
        let result =
            call!(split, self.handle, width, &3, NUM_CONTEXTS, &raw mut x, &5, NUM_CONTEXTS, &raw mut y => c_int);
        let (me, places) = (self.index_of(self.shmem.me), 0..if width > 0 { self.size() } else { 0 });
        let row = self.child(x, places.clone().filter(|place| place / width == me / width));
        (result, [row, self.child(y, places.filter(|place| place % width == me % width))])
    }

    /// Compares what a split returned, and all that the queries say of the team, with the model.
    fn audit(&self, result: c_int, name: &str, given: std::fmt::Arguments, problems: &mut Problems) {
        let (shmem, me) = (self.shmem, self.index_of(self.shmem.me));
        let translate =
            |from: Handle, pe: c_int, to: Handle| call!(shmem.get("team_translate_pe"), from, pe, to => c_int);
        let ask = |query| call!(shmem.get(query), self.handle => c_int);
        let (mut found, mut expected) = (vec![(result != 0).into(), (self.handle == INVALID).into()], Vec::new());
        found.extend([ask("team_my_pe"), ask("team_n_pes")]);
        expected.extend([self.members.is_empty().into(), (me < 0).into(), me, if me < 0 { -1 } else { self.size() }]);
        for pe in -1..=shmem.pes {
            found.extend([translate(WORLD, pe, self.handle), translate(self.handle, pe, SHARED)]);
            let member = self.members.get(pe as usize).copied().unwrap_or(-1);
            expected.extend(if me < 0 { [-1, -1] } else { [self.index_of(pe), member] });
        }
        if found != expected {
            problems.add(name, format_args!("{given} of {:?} gave {found:?}, not {expected:?}", self.members));
        }
    }

    /// What `shmem_team_get_config` returns, and what it leaves in a structure that held -7.
    fn contexts(&self, mask: c_long) -> (c_int, c_int) {
        let mut config = -7;
        (call!(self.shmem.get("team_get_config"), self.handle, mask, &raw mut config => c_int), config)
    }
}

impl Drop for Team<'_> {
    fn drop(&mut self) {
        if ![WORLD, SHARED].contains(&self.handle) {
            call!(self.shmem.get("team_destroy"), self.handle);
        }
    }
}

/// Each triplet and width at and just past the ends of what is valid, on the world and on teams from it.
pub(crate) fn check_splits(shmem: &Shmem) -> Problems {
    let mut problems = Problems::default();
    for parent in &Team::assorted(shmem) {
        let (n, last, max, min) = (parent.size(), parent.size() - 1, c_int::MAX, c_int::MIN);
        let whole =
            [[0, 1, n], [last, -1, n], [0, 2, (n + 1) / 2], [last, -3, (n + 2) / 3], [0, last, 2], [1, 1, last]];
        let single = [[0, 1, 1], [last, 0, 1], [last, max, 1], [0, min, 1]];
        let wrong = [
            [0, 1, n + 1],
            [n, -1, 2],
            [-1, 1, 2],
            [0, -1, 2],
            [0, 1, 0],
            [0, 1, -1],
            [0, 0, 2],
            [0, min, 3],
            [1, max, max],
        ];
        for triplet in whole.into_iter().chain(single).chain(wrong) {
            let (result, team) = parent.strided(triplet);
            team.audit(result, "team_split_strided", format_args!("{triplet:?}"), &mut problems);
        }
        for width in [1, 2, 3, n, n + 1, max, 0, -1] {
            let (result, teams) = parent.grid(width);
            for team in &teams {
                team.audit(result, "team_split_2d", format_args!("width {width}"), &mut problems);
            }
        }
    }
    let nobody = Team { shmem, handle: INVALID, members: Vec::new() };
    let ((strided, team), (grid, [row, column])) = (nobody.strided([0, 1, 1]), nobody.grid(1));
    for (result, team, name) in [(strided, team, "strided"), (grid, row, "2d"), (grid, column, "2d")] {
        team.audit(result, &format!("team_split_{name}"), format_args!("no parent"), &mut problems);
    }
    problems
}

pub(crate) fn check_configs(shmem: &Shmem) -> Problems {
    let (world, everyone, mut problems) = (Team::world(shmem), [0, 1, shmem.pes], Problems::default());
    let mut expect = |team: &Team, mask, expected| {
        if team.contexts(mask) != (0, expected) {
            problems.add("team_get_config", format_args!("gave {:?}, not {expected} contexts", team.contexts(mask)));
        }
    };
    for (asked, mask, expected) in [(0, NUM_CONTEXTS, 0), (c_int::MAX, NUM_CONTEXTS, c_int::MAX), (9, NO_FIELDS, 0)] {
        let (_, team) = world.configured(everyone, &asked, mask);
        expect(&team, NUM_CONTEXTS, expected);
        expect(&team, NO_FIELDS, -7);
    }
    for (team, expected) in world.grid(2).1.iter().zip([3, 5]) {
        expect(team, NUM_CONTEXTS, expected);
    }
    expect(&world, NUM_CONTEXTS, 0);

    // One PE's bad request fails the split in all.
    let (result, team) = world.configured(everyone, &(shmem.me - 1), NUM_CONTEXTS);
    if result == 0 || team.handle != INVALID {
        problems.add("team_split_strided", format_args!("made a team with -1 contexts"));
    }
    if team.contexts(NUM_CONTEXTS).0 == 0 {
        problems.add("team_get_config", format_args!("succeeded on no team"));
    }
    problems
}

/// Pointers, contexts and the team's barrier all count PEs as the team does.
pub(crate) fn check_numbering(shmem: &Shmem) -> Problems {
    let (mut problems, own) = (Problems::default(), shmem.symmetric(&shmem.me.to_ne_bytes()));
    let pointer = |team: Handle, at: *mut u8, pe: c_int| call!(shmem.get("team_ptr"), team, at, pe => *mut c_int);
    for team in &Team::assorted(shmem) {
        let (sums, mut ctx, mut owner) = (shmem.symmetric(&[0; 8]), INVALID, INVALID);
        call!(shmem.get("team_create_ctx"), team.handle, NO_FIELDS, &raw mut ctx);
        call!(shmem.get("ctx_get_team"), ctx, &raw mut owner);
        ensure!(shmem, owner == team.handle, "a context forgot its team");
        for (index, &pe) in (0..).zip(&team.members) {
            if pointer(team.handle, own.start, index) != call!(shmem.get("ptr"), own.start, pe => *mut c_int) {
                problems.add("team_ptr", format_args!("missed member {index} of {:?}", team.members));
            }
            if call!(shmem.get("ctx_int_g"), ctx, own.start, index => c_int) != pe {
                problems.add("ctx_int_g", format_args!("missed member {index} of {:?}", team.members));
            }
            call!(shmem.get("ctx_int_atomic_add"), ctx, sums.start, pe + 1, index);
        }
        let next = (team.index_of(shmem.me) + 1) % team.size();
        call!(shmem.get("ctx_int_iput"), ctx, sums.at(4), &team.members[next as usize], 1isize, 1isize, 1usize, next);
        call!(shmem.get("ctx_destroy"), ctx);
        call!(shmem.get("team_sync"), team.handle);
        if sums.read() != [(shmem.me + 1) * team.size(), shmem.me].map(c_int::to_ne_bytes).concat() {
            problems.add("team_create_ctx", format_args!("its writes went astray in {:?}", team.members));
        }
        let private = (&raw mut owner).cast();
        let nowhere = [(team.handle, own.start, -1), (team.handle, own.start, team.size()), (team.handle, private, 0)];
        if nowhere.into_iter().chain([(INVALID, own.start, 0)]).any(|(team, at, pe)| !pointer(team, at, pe).is_null()) {
            problems.add("team_ptr", format_args!("gave a pointer to nothing"));
        }
    }
    problems
}

/// PE 0 joins all the teams that it can. A split that needs it then fails in every PE, until it leaves one.
pub(crate) fn check_limit(shmem: &Shmem) -> Problems {
    let (world, mut problems) = (Team::world(shmem), Problems::default());
    let mut teams: Vec<_> = (0..MAX_TEAMS).map(|_| world.strided([0, 1, 1])).collect();
    let succeeds = |triplet| world.strided(triplet).0 == 0;
    if teams.iter().any(|(result, _)| *result != 0) || succeeds([0, 1, shmem.pes]) || !succeeds([1, 1, 1]) {
        problems.add("team_split_strided", format_args!("does not allow each PE {MAX_TEAMS} teams"));
    }
    teams.pop();
    // This needs two, and must give back the one that it gets.
    if world.grid(1).0 == 0 {
        problems.add("team_split_2d", format_args!("made two teams with room for one"));
    }
    if !succeeds([0, 1, shmem.pes]) {
        problems.add("team_destroy", format_args!("did not make room for another team"));
    }
    problems
}

pub(crate) fn splits(shmem: &Shmem) {
    for check in [check_splits, check_configs, check_numbering, check_limit] {
        shmem.expect_none(&check(shmem));
    }
}

/// Two threads of each PE split a predefined team each, over and over, and use what they get.
pub(crate) fn in_threads(shmem: &Shmem) {
    let churn = |handle| {
        let parent = Team { shmem, handle, members: (0..shmem.pes).collect() };
        let mut problems = Problems::default();
        for _ in 0..20 {
            let (result, team) = parent.strided([shmem.pes - 1, -1, shmem.pes]);
            call!(shmem.get("team_sync"), team.handle);
            team.audit(result, "team_split_strided", format_args!("a thread's split"), &mut problems);
        }
        shmem.expect_none(&problems);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| churn(SHARED));
        churn(WORLD);
    });
}
