//! `cargo xtask oshcc`: compiles a C or C++ program with a target's compiler and OpenSHMEM library.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitStatus;

use crate::toolchain::{Stop, Toolchain, crate_dir};

const CXX_EXTENSIONS: [&str; 4] = ["cc", "cpp", "cxx", "C"];
const STOPS_BEFORE_LINKING: [&str; 6] = ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A target, such as riscv64
    target: String,
    /// `native` builds for the host's own CPU. It comes before the compiler's arguments
    #[arg(long)]
    mode: Option<String>,
    /// Passed to the compiler
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true, value_name = "COMPILER-ARGUMENT")]
    arguments: Vec<OsString>,
}

/// Compiles, and links unless told not to.
pub(crate) fn run(Args { target, mode, arguments }: Args) -> Result<ExitStatus, Stop> {
    let toolchain = Toolchain::new(target, mode.as_slice());
    let mut extensions = arguments.iter().filter_map(|argument| Path::new(argument).extension());
    let mut command = toolchain.compiler(extensions.any(|end| CXX_EXTENSIONS.iter().any(|cxx| end == *cxx)))?;
    command.arg("-I").arg(crate_dir().join("include")).args(&arguments);

    if !arguments.iter().any(|argument| STOPS_BEFORE_LINKING.iter().any(|stop| argument == stop)) {
        // libm comes first, or the program would get Rust's stand-ins for its functions from the archive.
        command.args(["-x", "none", "-lm"]).arg(toolchain.archive()?).args(["-Wl,--gc-sections", "-pthread", "-ldl"]);
    }
    Ok(command.status()?)
}
