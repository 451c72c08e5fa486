//! The same program, under the name that makes it `cargo everyarch`.

fn main() -> std::process::ExitCode {
    everyarch::run(std::env::args_os())
}
