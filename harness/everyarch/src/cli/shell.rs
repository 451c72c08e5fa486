//! `everyarch shell`: a shell in a guest, with the project at its usual path.

use std::io::IsTerminal;

use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};

use super::exit::Ending;
use super::options::CellOptions;
use crate::catalog::{Mode, OrAll};
use crate::error::{Context, Error, Result};
use crate::machine::{Launch, Streams};
use crate::util::files;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A name, an alias or a Rust triple
    target: String,
    #[command(flatten)]
    cell: CellOptions,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    let mut options = args.cell.clone();
    if *options.mode.get_or_insert(OrAll::One(Mode::System)) != OrAll::One(Mode::System) {
        return Err(
            Error::usage("only a guest has a shell").help("`everyarch exec TARGET -- sh` gives one on the host")
        );
    }
    let session = options.session(&files::absolute(".")?)?;
    let cell = options.one_cell(&session, &args.target)?;
    let mut launch = Launch::here("/bin/sh", []);
    launch.set("PATH", "/bin");
    launch.set("PS1", format!("{} \\w \\$ ", cell.target.name));
    if !std::io::stdin().is_terminal() {
        return super::run::in_foreground(&session, &cell, launch, Streams::Inherited);
    }
    let size = tcgetwinsize(std::io::stdin()).context(|| "cannot read the terminal's size".into())?;
    let launch = launch.with_args(["-c", &format!("stty rows {} cols {}; exec sh -i", size.ws_row, size.ws_col)]);
    // Fetching and booting print progress and may be interrupted, so they come before the terminal is raw.
    super::run::in_foreground(&session, &cell, Launch::here("/bin/true", []), Streams::Captured)?;
    let _raw = RawTerminal::enter()?;
    super::run::in_foreground(&session, &cell, launch, Streams::Terminal)
}

/// While this lives, every key goes to the guest.
struct RawTerminal(Termios);

impl RawTerminal {
    fn enter() -> Result<Self> {
        let failed = || "cannot set up the terminal".to_owned();
        let before = tcgetattr(std::io::stdin()).context(failed)?;
        let mut raw = before.clone();
        raw.make_raw();
        tcsetattr(std::io::stdin(), OptionalActions::Now, &raw).context(failed)?;
        Ok(RawTerminal(before))
    }
}

impl Drop for RawTerminal {
    fn drop(&mut self) {
        let _ = tcsetattr(std::io::stdin(), OptionalActions::Now, &self.0);
    }
}
