//! The entry point of the helper processes.

use std::ffi::OsString;
use std::process::ExitCode;

use super::exit::{self, Ending};
use crate::build;
use crate::error::{Error, Result};
use crate::machine::attach::Ticket;
use crate::machine::{Exit, Launch, binfmt};
use crate::util::janitor;
use crate::util::role::Role;

/// Does the job of the role that this process was started in, if any.
pub(crate) fn helper() -> Option<ExitCode> {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    Some(exit::finish(perform(Role::of(arguments.first()?)?, &arguments)))
}

fn perform(role: Role, arguments: &[OsString]) -> Result<Ending> {
    match (role, &arguments[1..]) {
        (Role::Janitor, [scratch]) => janitor::main(scratch),
        (Role::Namespace, [mount_point, rule]) => binfmt::namespace_main(mount_point, rule),
        (Role::Launch, _) => match binfmt::launch_main(arguments)? {},
        (Role::Record, [program, ..]) => build::record_main(program)?,
        (Role::Keep, [program, ..]) => build::keep_main(program)?,
        (Role::Rustdoc, rest) => return Ok(Ending::Like(Exit::Code((!build::rustdoc_main(rest)?).into()))),
        (Role::Runner, [program, rest @ ..]) => {
            let ticket =
                Ticket::inherited().ok_or_else(|| Error::usage("this runner works only under `everyarch exec`"))?;
            let mut launch = Launch::here(super::run::locate(program), rest.to_vec());
            crate::run::note_records_file(&mut launch);
            return ticket.run(launch).map(Ending::Like);
        }
        _ => return Err(Error::usage("only everyarch starts this helper")),
    }
    Ok(Ending::GREEN)
}
