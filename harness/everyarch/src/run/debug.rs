//! Stops one test under gdb, with its symbols and the target's libraries.

use std::process::Command;
use std::time::Duration;

use camino::Utf8Path;
use rustix::process::Signal;

use super::cell::{CellRun, DEFAULT_TIMEOUT};
use super::{Built, Run};
use crate::catalog::{Cell, Mode};
use crate::error::{Context, Error, Result};
use crate::framework::{self, Batch};
use crate::machine::{self, Channel, Exit, Foreground, Job, Launch, Local, Machine, Streams, Watcher};
use crate::util::role::Role;
use crate::util::{count, join, quote_all};

impl Run<'_> {
    /// Gives how gdb ended.
    pub(crate) fn debug(&self, cells: &[Cell<'_>]) -> Result<Exit> {
        let [cell] = cells else {
            return Err(Error::usage(format!("--gdb works in one cell, and the options name {}", cells.len()))
                .help("add --gdb to the `rerun` command of a failure"));
        };
        if cell.mode == Mode::Ssh {
            return Err(Error::usage("--gdb does not work on a board").help("use `--mode user` or `--mode system`"));
        }
        let built = self.build(cells)?;
        let launch = self.only_test(cell, &built)?;
        let store = &self.session.store;
        let gdb = store.host_program("gdb-multiarch", &["gdb-multiarch", "gdb"])?;
        let mut command = Command::new(&gdb);
        if let Some(usr) = gdb.ancestors().nth(2).filter(|usr| usr.starts_with(store.root())) {
            command.env("PYTHONHOME", usr).arg(format!("--data-directory={usr}/share/gdb"));
        }
        command.args(["--quiet", "-iex", "set debuginfod enabled off"]).current_dir(&launch.folder);
        command.envs(launch.env.iter().cloned());
        if cell.mode == Mode::Native {
            return machine::in_foreground(
                command.args(["-ex", "starti", "--args"]).arg(&launch.program).args(&launch.args),
            );
        }
        if let Some(runtime) = &built.kit.runtime {
            command.args(["-iex", &format!("set sysroot {}", runtime.prefix)]);
            command.args(["-iex", &format!("set solib-search-path {}", runtime.libraries())]);
        }
        command.arg(&launch.program).arg("-ex");
        if cell.mode == Mode::User {
            self.under_qemu(cell, &built, launch, command)
        } else {
            self.in_guest(cell, &built, &launch, command)
        }
    }

    /// How to start the one test that the filter leaves.
    fn only_test(&self, cell: &Cell<'_>, built: &Built) -> Result<Launch> {
        let session = self.session;
        let machine = machine::open(&session.store, cell, &built.kit, &session.guest_with(&built.build.folders))?;
        let run = CellRun { session, settings: self.settings, source: self.source, cell, built };
        let mut found = Vec::new();
        for binary in built.build.binaries.iter().filter(|binary| !binary.on_host) {
            let framework = framework::of(binary, &self.settings.filter);
            let tests = run.list(binary, &*framework, &*machine, DEFAULT_TIMEOUT)?;
            for test in
                tests.iter().filter(|test| self.settings.filter.takes(test) && framework.settled(test).is_none())
            {
                let batch =
                    Batch { tests: &[test], whole: false, threads: 1, verdict_file: Utf8Path::new("/dev/null") };
                found.push(framework.start(&batch).0);
            }
        }
        match <[Launch; 1]>::try_from(found) {
            Ok([launch]) => Ok(launch),
            Err(found) => Err(Error::usage(format!(
                "--gdb works on one test, and the filter leaves {}",
                count(found.len(), "test")
            ))
            .help("name it after `--`, with --exact")),
        }
    }

    /// QEMU is its own gdb server.
    fn under_qemu(&self, cell: &Cell<'_>, built: &Built, launch: Launch, mut gdb: Command) -> Result<Exit> {
        // A socket's path must be short, and one in the cache may not be.
        let folder = tempfile::tempdir_in("/tmp").at("write to", "/tmp")?;
        let socket = folder.path().join("gdb");
        let mut machine = Local::open(&self.session.store, cell, &built.kit)?;
        machine.wait_for_debugger(&socket.to_string_lossy());
        let (gdb_running, gdb_ended) = std::sync::mpsc::channel::<()>();
        let job = Job { launch, side_files: Vec::new(), streams: Streams::Captured };
        let test = move || machine.run(&job, &mut Debugged(gdb_ended));
        let debugger = move || {
            let _running = gdb_running;
            (0..500).take_while(|_| !socket.exists()).for_each(|_| std::thread::sleep(Duration::from_millis(20)));
            machine::in_foreground(gdb.arg(format!("target remote {}", socket.display())))
        };
        let (test, debugger) = join(test, debugger);
        test.and(debugger)
    }

    /// gdb talks to a `gdbserver` in the guest over the standard streams of our runner.
    fn in_guest(&self, cell: &Cell<'_>, built: &Built, launch: &Launch, mut gdb: Command) -> Result<Exit> {
        let store = &self.session.store;
        let runner = store.role_folder(&[Role::Runner])?.join(Role::Runner.name());
        let mut words =
            vec![runner.into_string(), store.gdbserver(cell.target)?.into_string(), "--once".into(), "-".into()];
        let program = [launch.program.as_os_str()].into_iter().chain(launch.args.iter().map(AsRef::as_ref));
        words.extend(program.map(|word| word.to_string_lossy().into_owned()));
        gdb.arg(format!("target remote | {}", quote_all(words))).env("SHELL", "/bin/sh");
        self.session.with_cell(cell, &built.kit, &built.build.folders, |attach, _| {
            attach(&mut gdb);
            machine::in_foreground(&mut gdb)
        })
    }
}

/// Shows the test's output, and ends the test when gdb has gone.
struct Debugged(std::sync::mpsc::Receiver<()>);

impl Watcher for Debugged {
    fn data(&mut self, channel: Channel, bytes: &[u8]) {
        Foreground.data(channel, bytes);
    }

    fn poll(&mut self) -> Result<Option<Signal>> {
        Ok((self.0.try_recv() == Err(std::sync::mpsc::TryRecvError::Disconnected)).then_some(Signal::KILL))
    }
}
