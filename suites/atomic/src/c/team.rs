//! Teams and contexts, and the handles that name them.

use std::ffi::{c_int, c_long};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, PoisonError, RwLock};

use super::{Call, index, ordering, setup};
use crate::group::Group;
use crate::job::Job;
use crate::members::Members;
use crate::roster::Roster;
use crate::{Error, seat};

/// `SHMEM_CTX_SERIALIZED`, `SHMEM_CTX_PRIVATE` and `SHMEM_CTX_NOSTORE`.
const CONTEXT_OPTIONS: c_long = 7;
/// `SHMEM_TEAM_NUM_CONTEXTS`.
const NUM_CONTEXTS: c_long = 1;

/// A `shmem_team_t` or a `shmem_ctx_t`. A team is one more than the number of this PE's seat in it, so 0 is invalid.
///
/// Every operation completes before it returns, so a context has no state. It is its team in the low byte, and its
/// other bits only tell it from the rest.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Handle(*const u8);

impl Handle {
    const INVALID: Self = Self::new(0);
    const WORLD: Self = Self::new(1);
    const SHARED: Self = Self::new(2);
    const DEFAULT_CONTEXT: Self = Self::WORLD;

    const fn new(bits: usize) -> Self {
        Self(std::ptr::without_provenance(bits))
    }

    #[inline]
    fn team_of_context(self) -> Self {
        Self::new(self.0.addr() & 0xff)
    }

    /// Whether this context numbers the PEs as the job does.
    #[inline]
    pub(super) fn is_on_every_pe(self) -> bool {
        let team = self.team_of_context();
        team == Self::WORLD || team == Self::SHARED
    }

    fn entry(self) -> Option<&'static RwLock<Option<Arc<Split>>>> {
        SPLITS.get(self.0.addr().checked_sub(1 + seat::FOR_TEAMS.start)?)
    }

    fn split(self) -> Option<Arc<Split>> {
        self.entry()?.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn replace(self, split: Option<Split>) {
        let entry = self.entry().expect("the handle is that of a split");
        *entry.write().unwrap_or_else(PoisonError::into_inner) = split.map(Arc::new);
    }

    /// Gives `None` if this is no team.
    pub(super) fn with_roster<R>(self, job: &Job, work: impl FnOnce(&Roster) -> R) -> Option<R> {
        match self {
            Self::WORLD => Some(work(&job.world)),
            Self::SHARED => Some(work(&job.shared)),
            _ => self.split().map(|split| work(&split.roster)),
        }
    }

    fn members(self, job: &Job) -> Option<Members> {
        self.with_roster(job, |roster| roster.members)
    }

    /// The job's number for what this context calls `pe`.
    #[cold]
    pub(super) fn translate(self, pe: c_int, call: &Call) -> usize {
        let members = self.team_of_context().members(call.job());
        call.must(members.unwrap_or_else(|| call.fault(&"the context is not valid")).pe(index(pe)))
    }
}

/// A team that the program has made.
struct Split {
    roster: Roster,
    config: Config,
}

/// In the order of their seats.
static SPLITS: [RwLock<Option<Arc<Split>>>; seat::MAX_TEAMS] = [const { RwLock::new(None) }; _];

/// A `shmem_team_config_t`. Contexts cost nothing, so their number is only remembered.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Config {
    num_contexts: c_int,
}

impl Config {
    /// Gives `None` for a request that makes no sense.
    ///
    /// # Safety
    ///
    /// If `mask` names a field, `config` must be null or readable.
    unsafe fn read(config: *const Self, mask: c_long) -> Option<Self> {
        match mask {
            0 => Some(Self::default()),
            // SAFETY: the caller vouches for it.
            NUM_CONTEXTS => unsafe { config.as_ref() }.copied().filter(|config| config.num_contexts >= 0),
            _ => None,
        }
    }
}

fn register(roster: Roster, config: Option<Config>) -> Handle {
    let handle = Handle::new(roster.seat(roster.index) + 1);
    handle.replace(Some(Split { roster, config: config.expect("a split with a bad configuration fails") }));
    handle
}

/// Gives `None` for the failures that the specification has a split return. Any other is a fault.
fn try_split<R>(parent: Handle, call: &Call, split: impl FnOnce(&Group) -> Result<R, Error>) -> Option<R> {
    let job = call.job();
    match parent.with_roster(job, |roster| split(&Group::team(job, roster)))? {
        Err(Error::Invalid(_) | Error::TooManyTeams) => None,
        result => Some(call.must(result)),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_split_strided(
    parent: Handle,
    start: c_int,
    stride: c_int,
    size: c_int,
    config: *const Config,
    mask: c_long,
    team: *mut Handle,
    call: &Call,
) -> c_int {
    call.refuse_null(team, "new_team");
    // SAFETY: the program passes what its mask names.
    let config = unsafe { Config::read(config, mask) };
    let triplet = (index(start), stride as isize, index(size));
    let made = try_split(parent, call, |group| group.split_strided(triplet, config.is_some()));
    let failed = made.is_none();
    // SAFETY: the program passes a place for the handle.
    unsafe { team.write(made.flatten().map_or(Handle::INVALID, |roster| register(roster, config))) };
    failed.into()
}

/// The arguments of `shmem_team_split_2d` for one axis.
#[repr(C)]
struct Axis {
    config: *const Config,
    mask: c_long,
    team: *mut Handle,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_split_2d(parent: Handle, width: c_int, axes: &[Axis; 2], call: &Call) -> c_int {
    call.refuse_null(axes[0].team, "xaxis_team");
    call.refuse_null(axes[1].team, "yaxis_team");
    // SAFETY: the program passes what its masks name.
    let [x, y] = axes.each_ref().map(|axis| unsafe { Config::read(axis.config, axis.mask) });
    let made = try_split(parent, call, |group| group.split_2d(index(width), width > 0 && x.is_some() && y.is_some()));
    let teams = made.map(|[row, column]| [register(row, x), register(column, y)]);
    for (axis, team) in axes.iter().zip(teams.unwrap_or([Handle::INVALID; 2])) {
        // SAFETY: the program passes a place for each handle.
        unsafe { axis.team.write(team) };
    }
    teams.is_none().into()
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_team_destroy(team: Handle, call: &Call) {
    if team == Handle::INVALID {
        return;
    }
    let split = team.split().unwrap_or_else(|| call.fault(&"the team is predefined or not valid"));
    // First, since another thread's split may take the seat, and so the handle, as soon as it is free.
    team.replace(None);
    call.must(split.roster.destroy(call.job()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_get_config(team: Handle, mask: c_long, config: *mut Config, call: &Call) -> c_int {
    if team.members(call.job()).is_none() || mask & !NUM_CONTEXTS != 0 || (mask != 0 && config.is_null()) {
        return 1;
    }
    if mask != 0 {
        // SAFETY: the program passes a place for what its mask names.
        unsafe { config.write(team.split().map_or(Config::default(), |split| split.config)) };
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_my_pe(team: Handle, call: &Call) -> c_int {
    team.with_roster(setup::joined(call), |roster| roster.index as c_int).unwrap_or(-1)
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_n_pes(team: Handle, call: &Call) -> c_int {
    team.members(setup::joined(call)).map_or(-1, |members| members.size as c_int)
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_translate_pe(from: Handle, pe: c_int, to: Handle, call: &Call) -> c_int {
    let job = setup::joined(call);
    let translate = || to.members(job)?.index_of(from.members(job)?.pe(index(pe)).ok()?);
    translate().map_or(-1, |index| index as c_int)
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_ptr(team: Handle, dest: *const u8, pe: c_int, call: &Call) -> *const u8 {
    let job = call.job();
    let locate = || job.locate_source(call.span(dest, 1), team.members(job)?.pe(index(pe)).ok()?).ok();
    locate().unwrap_or(std::ptr::null())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_ctx_create(team: Handle, options: c_long, ctx: *mut Handle, call: &Call) -> c_int {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    let valid = team.members(call.job()).is_some() && options & !CONTEXT_OPTIONS == 0;
    call.refuse_null(ctx, "ctx");
    // Serial 0 is the default context's.
    let serial = MADE.fetch_add(1, Relaxed) % (usize::MAX >> 8) + 1;
    // SAFETY: the program passes a place for the handle.
    unsafe { ctx.write(if valid { Handle::new(serial << 8 | team.0.addr()) } else { Handle::INVALID }) };
    c_int::from(!valid)
}

#[unsafe(no_mangle)]
extern "C" fn everyarch_shmem_ctx_destroy(ctx: Handle, call: &Call) {
    if ctx == Handle::DEFAULT_CONTEXT {
        call.fault(&"the default context cannot be destroyed");
    }
    ordering::everyarch_shmem_quiet();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn everyarch_shmem_ctx_get_team(ctx: Handle, team: *mut Handle, call: &Call) -> c_int {
    call.refuse_null(team, "team");
    // SAFETY: the program passes a place for the handle.
    unsafe { team.write(ctx.team_of_context()) };
    c_int::from(ctx.team_of_context() == Handle::INVALID)
}
