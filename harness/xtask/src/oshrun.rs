//! `cargo xtask oshrun`: runs an OpenSHMEM program on several PEs, in each cell that is named.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use crate::toolchain::{Stop, Toolchain, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A target, such as riscv64
    target: String,
    /// How many PEs to start; also spelled -np
    #[arg(short, long, value_name = "N", overrides_with = "np")]
    pub(crate) np: Option<String>,
    /// Set a variable in each PE, by default to its value here
    #[arg(short = 'x', value_name = "NAME[=VALUE]")]
    variables: Vec<OsString>,
    /// Run in this mode
    #[arg(long)]
    mode: Vec<String>,
    /// Run on this cpu
    #[arg(long)]
    cpu: Vec<String>,
    /// Run with this page size
    #[arg(long, value_name = "SIZE")]
    pages: Vec<String>,
    /// Run in this guest image
    #[arg(long, value_name = "NAME")]
    image: Vec<String>,
    /// Let a guest see this folder
    #[arg(long, value_name = "DIR")]
    share: Vec<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    pub(crate) program: Vec<OsString>,
}

/// Options that pick cells, each with its value.
type CellOptions = Vec<[String; 2]>;

/// Exits as the first job that fails does.
pub(crate) fn run(args: Args) -> Result<ExitStatus, Stop> {
    let (name, arguments) = args.program.split_first().expect("clap requires a program");
    let program = (Path::new(name).canonicalize())
        .map_err(|error| Stop::Usage(format!("cannot find the program `{}`: {error}", name.display())))?;
    let (toolchain, options) = (Toolchain::new(args.target.clone(), &args.mode), launcher_options(&args)?);
    let cells = cells(&toolchain, &args)?;
    let launcher = toolchain.launcher()?;

    let mut first_failure = None;
    for cell in &cells {
        if cells.len() > 1 {
            eprintln!("{}", cell.as_flattened().join(" "));
        }
        let mut command = toolchain.harness("run")?;
        command.args(cell.as_flattened());
        for folder in args.share.iter().map(PathBuf::as_path).chain(program.parent()) {
            command.arg("--share").arg(folder);
        }
        let status =
            command.arg("--").arg(&launcher).args(&options).arg("--").arg(&program).args(arguments).status()?;
        first_failure = first_failure.or((!status.success()).then_some(status));
    }
    Ok(first_failure.unwrap_or_default())
}

fn launcher_options(args: &Args) -> Result<Vec<OsString>, Stop> {
    // A guest kernel's programs do not inherit this environment, so the launcher is told the library's settings.
    let inherited = std::env::vars_os().map(|(name, _)| name).filter(|name| {
        ["SHMEM_", "SMA_", "EVERYARCH_SHMEM_"].iter().any(|start| name.to_string_lossy().starts_with(start))
    });
    let mut options = Vec::new();
    for variable in inherited.chain(args.variables.iter().cloned()) {
        options.extend(["-x".into(), setting(variable)?]);
    }
    if let Some(count) = &args.np {
        options.extend(["-np".into(), count.into()]);
    }
    Ok(options)
}

/// Completes a bare `NAME` with its value in this environment.
fn setting(mut given: OsString) -> Result<OsString, Stop> {
    if !given.as_encoded_bytes().contains(&b'=') {
        let unset = || Stop::Usage(format!("`-x {0}` needs a value, as {0} is not set", given.display()));
        let value = std::env::var_os(&given).ok_or_else(unset)?;
        given.push("=");
        given.push(value);
    }
    Ok(given)
}

/// The options of each single cell that `args` name, since the harness's `run` takes only one.
fn cells(toolchain: &Toolchain, args: &Args) -> Result<Vec<CellOptions>, Stop> {
    let given = [("--mode", &args.mode), ("--cpu", &args.cpu), ("--pages", &args.pages), ("--image", &args.image)];
    let mut options = CellOptions::new();
    for (name, values) in given {
        options.extend(values.iter().map(|value| [name.into(), value.clone()]));
    }
    if given.iter().all(|(_, values)| values.len() <= 1) && options.iter().all(|[_, value]| value != "all") {
        return Ok(vec![options]);
    }
    if args.cpu.is_empty() {
        options.push(["--cpu".into(), "default".into()]);
    }
    let lines = output(toolchain.harness("matrix")?.args(options.as_flattened()))?;
    Ok(lines.lines().map(options_of_cell).collect())
}

/// From a line of `matrix`: `TARGET native`, `TARGET user/CPU` or `TARGET system/IMAGE/CPU`.
fn options_of_cell(line: &str) -> CellOptions {
    let cell = line.split_once(' ').map_or(line, |(_, cell)| cell);
    let names = if cell.starts_with("system/") { &["--mode", "--image", "--cpu"][..] } else { &["--mode", "--cpu"] };
    names.iter().zip(cell.splitn(names.len(), '/')).map(|(&name, value)| [name.into(), value.into()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_cell_becomes_options() {
        for (line, options) in [
            ("x86_64 native", "--mode native"),
            ("riscv64 user/rv64,v=true", "--mode user --cpu rv64,v=true"),
            ("aarch64 system/aarch64-16k/sve512", "--mode system --image aarch64-16k --cpu sve512"),
        ] {
            assert_eq!(options_of_cell(line).as_flattened().join(" "), options);
        }
    }
}
