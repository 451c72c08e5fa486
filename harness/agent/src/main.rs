//! What everyarch runs inside a cell.
//!
//! `agent probe` prints what the cell is. `agent init` is a guest's first process, and runs programs for the host.

mod init;
mod probe;
mod process;
mod sys;
mod wire;

use std::process::ExitCode;

fn main() -> ExitCode {
    let result = match std::env::args().nth(1).as_deref() {
        Some("probe") => probe::run(),
        Some("init") => init::run(),
        _ => Err(std::io::Error::other("usage: agent probe|init")),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("everyarch agent: {error}");
            ExitCode::FAILURE
        }
    }
}
