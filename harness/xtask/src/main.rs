//! The repository's own commands: `cargo xtask COMMAND`.

mod shmem;

use std::ffi::OsString;
use std::process::ExitCode;

const MANIFEST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../Cargo.toml");

const USAGE: &str = "\
Usage: cargo xtask COMMAND [ARGS]

  test-arch TARGET...   Run the bundled suites; takes the options of `everyarch test`
  oshcc TARGET ...      Compile an OpenSHMEM program
  oshrun TARGET ...     Run an OpenSHMEM program

Any command of everyarch works too: cargo xtask targets, cargo xtask doctor, ...";

fn main() -> ExitCode {
    if let Some(code) = everyarch::run_helper() {
        return code;
    }
    let mut words = std::env::args_os().skip(1);
    let command = words.next().unwrap_or_else(|| "--help".into());
    let rest: Vec<OsString> = words.collect();
    match command.to_str() {
        Some("test-arch") => everyarch(&["test".into(), "--manifest-path".into(), MANIFEST.into()], rest),
        Some("oshcc") => shmem::oshcc(rest),
        Some("oshrun") => shmem::oshrun(rest),
        Some("--help" | "-h" | "help") => {
            println!("{USAGE}");
            ExitCode::SUCCESS
        }
        _ => everyarch(&[command], rest),
    }
}

fn everyarch(start: &[OsString], rest: Vec<OsString>) -> ExitCode {
    everyarch::run(["cargo xtask".into()].into_iter().chain(start.iter().cloned()).chain(rest))
}
