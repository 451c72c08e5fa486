//! The launcher: runs an OpenSHMEM program as several processes on this machine.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, ExitCode, Stdio};

use everyarch_atomic::{Error, launch};

const USAGE: &str = "usage: shmemrun [-np N] [-x NAME=VALUE]... [--] PROGRAM [ARGUMENT]...";

struct Request {
    pes: usize,
    variables: Vec<(OsString, OsString)>,
    program: OsString,
    args: Vec<OsString>,
}

/// Gives `None` for a request for help.
fn parse(mut args: impl Iterator<Item = OsString>) -> Result<Option<Request>, String> {
    let (mut pes, mut variables) = (1, Vec::new());
    let mut next = |what: &str| args.next().ok_or_else(|| format!("{what} is missing"));
    let program = loop {
        let arg = next("the program")?;
        match arg.as_bytes() {
            b"-np" | b"--np" | b"-n" => {
                let text = next("the number of PEs")?;
                pes =
                    text.to_string_lossy().parse().map_err(|_| format!("`{}` is no number of PEs", text.display()))?;
            }
            b"-x" => {
                let setting = next("the variable to set")?;
                let mut parts = setting.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
                match (parts.next(), parts.next()) {
                    (Some(name), Some(value)) if !name.is_empty() => variables.push((name.into(), value.into())),
                    _ => return Err(format!("`-x {}` is not of the form NAME=VALUE", setting.display())),
                }
            }
            b"-h" | b"--help" => return Ok(None),
            b"--" => break next("the program")?,
            [b'-', ..] => return Err(format!("unknown option `{}`", arg.display())),
            _ => break arg,
        }
    };
    Ok(Some(Request { pes, variables, program, args: args.collect() }))
}

fn run(request: &Request) -> Result<u8, Error> {
    let ending = launch(request.pes, |pe| {
        let mut command = Command::new(&request.program);
        command.args(&request.args).envs(request.variables.iter().cloned());
        if pe > 0 {
            command.stdin(Stdio::null());
        }
        command
    })?;
    if ending.code() != 0 {
        eprintln!("shmemrun: {ending}");
    }
    Ok(ending.code())
}

fn main() -> ExitCode {
    let result = match parse(std::env::args_os().skip(1)) {
        Ok(Some(request)) => run(&request),
        Ok(None) => {
            println!("{USAGE}");
            Ok(0)
        }
        Err(problem) => Err(Error::Invalid(problem)),
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        eprintln!("shmemrun: {error}");
        if let Error::Invalid(_) = error {
            eprintln!("{USAGE}");
            return 2;
        }
        127
    }))
}
