//! What everyarch runs inside a cell.
//!
//! `agent probe` prints what the cell is. `agent init` is a guest's first process, and runs programs for the host.
//! `agent serve` does the same on a real machine, at the far end of ssh.

mod board;
mod init;
mod probe;
mod process;
mod sys;
mod view;
mod wire;

use std::process::ExitCode;

fn main() -> ExitCode {
    let result = match std::env::args().nth(1).as_deref() {
        Some("probe") => probe::run(),
        Some("init") => init::run(),
        Some("serve") => board::run(),
        _ => Err(std::io::Error::other("usage: agent probe|init|serve")),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("everyarch agent: {error}");
            ExitCode::FAILURE
        }
    }
}
