//! Runs a project's tests on other CPU architectures under QEMU, with no Docker and no root.
//!
//! The interface is the command line; [`run`] lets another binary, such as an `xtask`, offer it.

// A module imports only from those above it, which `tests/layers.rs` checks. The blank lines keep the order.
mod embedded {
    include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
}

mod model;

mod schema;

mod judge;

mod report;

mod os;

mod catalog;

mod store;

mod machine;

mod framework;

mod project;

mod run;

mod cli;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs a command line, whose first word is the program's name, and gives its exit code.
///
/// The harness starts the calling binary again, under other names, as its helper processes. So a binary that has
/// arguments of its own must call [`run_helper`] first.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    run_helper().unwrap_or_else(|| cli::main(arguments.into_iter().collect()))
}

/// If the harness started this process as one of its helpers, does that job and gives its exit code.
pub fn run_helper() -> Option<ExitCode> {
    cli::helper()
}
