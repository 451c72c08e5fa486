//! What this executable does when it is started as a PE.
//!
//! It takes over before `main`, while there is one thread, as a C program is when it calls `shmem_init`.

use std::io;
use std::process::Command;
use std::thread;

use everyarch_atomic::{Ending, launch};

use crate::{cases, endings, faults, joining, launcher, openmpi, rust_api, rust_teams};

/// Holds a program's name, a space, and its argument.
const VARIABLE: &str = "EVERYARCH_ATOMIC_PROGRAM";

/// No step of a program takes this long, and it is less than the harness allows a test.
const SECONDS_UNTIL_HUNG: u32 = 50;

#[used]
#[unsafe(link_section = ".init_array")]
static ENTRY: extern "C" fn() = enter;

extern "C" fn enter() {
    openmpi::become_launcher();
    let Ok(request) = std::env::var(VARIABLE) else { return };
    // SAFETY: the limit is valid. A PE that aborts has said why, and an emulator's core file is huge.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
    restart_watchdog();
    match request.split_once(' ').expect("a program has an argument") {
        ("cases", names) => cases::program(names),
        ("echo", _) => launcher::echo_program(),
        ("ending", how) => endings::program(how),
        ("faults", _) => faults::program(),
        ("join", how) => joining::program(how),
        ("rust", _) => rust_api::program(),
        ("rust-teams", "deserted") => rust_teams::deserted_program(),
        ("rust-teams", _) => rust_teams::program(),
        (other, _) => panic!("no program is named {other}"),
    }
    std::process::exit(0)
}

pub(crate) fn restart_watchdog() {
    // SAFETY: it takes a number. The signal's default action ends the PE, and with it the job.
    unsafe { libc::alarm(SECONDS_UNTIL_HUNG) };
}

/// Makes `command`, which is or starts this executable, run a program with the library's default settings.
pub(crate) fn select(command: &mut Command, program: &str) {
    for name in ["SYMMETRIC_SIZE", "VERSION", "INFO", "DEBUG"] {
        command.env_remove(format!("SHMEM_{name}")).env_remove(format!("SMA_{name}"));
    }
    command.env_remove("EVERYARCH_SHMEM_LOCK64").env(VARIABLE, program);
}

pub(crate) fn command(program: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    select(&mut command, program);
    command
}

/// Runs a job, and returns how it ended and all that it printed. It returns only once every PE is gone.
pub(crate) fn run(pes: usize, program: &str, variables: &[(&str, &str)]) -> (Ending, String) {
    let (reader, writer) = io::pipe().unwrap();
    let output = thread::spawn(move || io::read_to_string(reader).unwrap());
    let ending = launch(pes, |_| {
        let mut command = command(program);
        command.envs(variables.iter().copied()).stdout(writer.try_clone().unwrap()).stderr(writer.try_clone().unwrap());
        command
    });
    drop(writer);
    (ending.unwrap(), output.join().unwrap())
}
