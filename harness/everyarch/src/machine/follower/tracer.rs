//! The helper's side: one thread for each process that asked, which traces it and its descendants.

use std::collections::HashMap;
use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::fs::Access;

use super::sys::{self, News, Tracee};
use super::{NOW_TRACED, Subject, TRACED_BEFORE, interpreter_of, note_of};
use crate::machine::emulator::Emulator;
use crate::machine::relay::{listen, own_peer};
use crate::model::error::{Context, Result};
use crate::os::role::Role;
use crate::os::threads::lock;

struct Tracer {
    folder: PathBuf,
    /// The processes that became programs of the cell while a command of the host was being followed.
    tests: Mutex<HashMap<i32, PathBuf>>,
}

/// Serves requests until the harness closes standard input, by ending or otherwise.
pub(crate) fn follow_main(folder: &Path, socket: &str) -> Result<()> {
    let listener = listen(socket)?;
    let tracer = Arc::new(Tracer { folder: folder.to_owned(), tests: Mutex::default() });
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let tracer = tracer.clone();
            // A client that gets no answer fails its own start.
            std::thread::spawn(move || tracer.serve(client));
        }
    });
    let talk = io::stdout().write_all(b"\n").and_then(|()| io::stdin().read_to_end(&mut Vec::new()));
    talk.map(drop).context(|| "cannot talk to the harness".into())
}

/// A number from the status of a process or a thread.
fn status(id: i32, field: &str) -> Option<i32> {
    let status = fs::read(format!("/proc/{id}/status")).ok()?;
    String::from_utf8_lossy(&status).lines().find_map(|line| line.strip_prefix(field)?.trim().parse().ok())
}

impl Tracer {
    fn serve(&self, mut client: UnixStream) -> Option<()> {
        let first = Tracee(own_peer(&client)?.as_raw_pid());
        let subject: Subject = serde_json::from_reader(io::BufReader::new(&client)).ok()?;
        let test = subject.test.map(PathBuf::from);
        let tracing_thread = status(first.0, "TracerPid:")?;
        if Path::new(&format!("/proc/self/task/{tracing_thread}")).exists() {
            lock(&self.tests).extend(test.map(|test| (first.0, test)));
            return client.write_all(&[TRACED_BEFORE]).ok();
        }
        let emulator = Emulator::load(&self.folder).ok()?;
        first.seize().and_then(|()| client.write_all(&[NOW_TRACED])).ok()?;
        drop(client);
        while let Some((tracee, news)) = sys::wait() {
            match news {
                News::Gone if tracee == first && subject.sweeps => break,
                News::Gone => _ = lock(&self.tests).remove(&tracee.0),
                News::Suspended => tracee.leave_suspended(),
                News::Paused(signal) => tracee.resume(signal),
                News::Exec => {
                    // The path could not be read, and so the kernel will refuse it too; or the process is gone.
                    let _ = self.redirect(tracee, &emulator, test.clone());
                    tracee.resume(0);
                }
            }
        }
        Some(())
    }

    /// The program of the cell that `process` descends from.
    fn test_above(&self, process: i32) -> Option<PathBuf> {
        let mut ancestors = std::iter::successors(Some(process), |&child| status(child, "PPid:"));
        ancestors.find_map(|ancestor| lock(&self.tests).get(&ancestor).cloned())
    }

    /// If the tracee is about to start a program of the target, has it start our helper instead.
    fn redirect(&self, tracee: Tracee, emulator: &Emulator, test: Option<PathBuf>) -> io::Result<()> {
        let (exec, own) = (tracee.exec()?, PathBuf::from(format!("/proc/{}", tracee.0)));
        let memory = File::options().read(true).write(true).open(own.join("mem"))?;
        let mut bytes = [0; libc::PATH_MAX as usize];
        let count = memory.read_at(&mut bytes, exec.path_address())?;
        let given = CStr::from_bytes_until_nul(&bytes[..count]).map_err(io::Error::other)?;
        let given = Path::new(OsStr::from_bytes(given.to_bytes()));

        let base = exec.base.map_or_else(|| own.join("cwd"), |fd| own.join(format!("fd/{fd}")));
        let through_proc = (given.strip_prefix("/proc/self").map(|rest| own.join(rest)))
            .or_else(|_| given.strip_prefix("/dev/fd").map(|rest| own.join("fd").join(rest)));
        let is_indirect = through_proc.is_ok() || exec.base.is_some();
        let seen = through_proc.unwrap_or_else(|_| if given == Path::new("") { base } else { base.join(given) });
        if !seen.is_file() || rustix::fs::access(&seen, Access::EXEC_OK).is_err() {
            return Ok(());
        }
        let process = status(tracee.0, "Tgid:").ok_or(io::ErrorKind::NotFound)?;
        let interpreter = interpreter_of(&seen).and_then(|words| words.into_iter().next());
        let program = interpreter.map_or_else(|| seen.clone(), |interpreter| own.join("cwd").join(interpreter));
        if !emulator.takes(&program, test.or_else(|| self.test_above(process)).as_deref()) {
            return Ok(());
        }

        lock(&self.tests).insert(process, program.canonicalize().unwrap_or(program));
        let divert = || {
            // A descriptor may be closed by the start, and `/proc/self/exe` will be our helper.
            let meant = if is_indirect { seen.canonicalize()? } else { given.to_owned() };
            fs::write(note_of(&self.folder, &own)?, meant.as_os_str().as_bytes())?;
            let helper = [self.folder.join(Role::Enter.name()).as_os_str().as_bytes(), b"\0"].concat();
            let address = exec.spare_address(helper.len());
            memory.write_all_at(&helper, address).map(|()| address)
        };
        // A program that cannot be diverted must not run on the host's cpu. With no path, its start fails.
        let address = divert().unwrap_or(0);
        exec.set_path_address(address)
    }
}
