//! `everyarch shell`: a shell in a guest, with the project at its usual path.

use std::io::IsTerminal;

use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};

use super::exit::Ending;
use super::options::CellOptions;
use super::run::OpenCell;
use crate::machine::Streams;
use crate::model::error::{Context, Error, Result};
use crate::os::files;
use crate::os::launch::Launch;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A name, an alias or a Rust triple
    target: String,
    #[command(flatten)]
    cell: CellOptions,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    let Some(choice) = args.cell.choice.among_guests() else {
        return Err(
            Error::usage("only a guest has a shell").help("`everyarch exec TARGET -- sh` gives one on the host")
        );
    };
    let mut options = args.cell.clone();
    options.choice = choice;
    let session = options.session(&files::absolute(".")?)?;
    let cell = options.one_cell(&session, &args.target)?;
    let open = OpenCell::new(&session, &cell, &[])?;
    let mut launch = Launch::here("/bin/sh", []);
    launch.set("PATH", "/bin");
    launch.set("PS1", format!("{} \\w \\$ ", cell.target.name));
    if !std::io::stdin().is_terminal() {
        return open.run(launch, Streams::Inherited);
    }
    let size = tcgetwinsize(std::io::stdin()).context(|| "cannot read the terminal's size".into())?;
    let launch =
        launch.with_args(["-c", &format!("stty rows {} cols {}; exec busybox sh -i", size.ws_row, size.ws_col)]);
    // Fetching and booting print progress and may be interrupted, so they come before the terminal is raw.
    open.run(Launch::here("/bin/true", []), Streams::Captured)?;
    let _raw = RawTerminal::enter()?;
    open.run(launch, Streams::Terminal)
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
