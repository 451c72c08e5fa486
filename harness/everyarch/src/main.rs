//! The `everyarch` binary.

fn main() -> std::process::ExitCode {
    everyarch::run(std::env::args_os())
}
