//! What users keep: the result JSON and the text of snapshots, as types of their own, with their migrations.

mod explanation;
mod migrate;
pub(crate) mod records;
mod results;
pub(crate) mod snapshot;

pub(crate) use self::explanation::{Cause, Explanation, Language, Trial};
pub(crate) use self::results::{
    CellError, CellName, CellResult, Difference, ErrorKind, Probe, Problem, Results, ShardOf, Status, TestResult,
    Unavailable, package_of,
};
