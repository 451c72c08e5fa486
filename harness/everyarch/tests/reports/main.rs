//! The reports, as the real binary writes them from result files and from tiny projects in native mode.

mod diff;
mod explain;
mod fixture;
mod formats;
mod page;
mod table;
