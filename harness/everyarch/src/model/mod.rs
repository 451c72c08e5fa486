//! The words that every other module speaks: ids, the plan, events and properties. There is no I/O here.

#[path = "../../embedded/plugin/check.rs"]
pub(crate) mod check;
mod clue;
mod digest;
pub(crate) mod error;
mod event;
mod finding;
mod ids;
mod plan;
pub(crate) mod properties;
mod selection;
mod shard;
pub(crate) mod text;

pub(crate) use self::check::Check;
pub(crate) use self::clue::Clue;
pub(crate) use self::digest::digest;
pub(crate) use self::event::{
    Built, Ending, Event, Exit, Listing, Loss, Note, Outcome, Place, Purpose, Reach, Stop, Verdict, Versions,
};
pub(crate) use self::finding::{Finding, Frame, Observation, Schedule};
pub(crate) use self::ids::{AttemptId, BinaryId, CellId, PackageId, TestId};
pub(crate) use self::plan::{BuildName, BuildSpec, CellSpec, Omission, Plan};
pub(crate) use self::properties::{Promise, Properties};
pub(crate) use self::selection::{Ignored, Narrowing, Selection};
pub(crate) use self::shard::Shard;
