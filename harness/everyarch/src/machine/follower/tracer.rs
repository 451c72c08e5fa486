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

use super::sys::{self, Call, News, Tracee};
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

fn memory_of(tracee: Tracee) -> io::Result<File> {
    File::options().read(true).write(true).open(format!("/proc/{}/mem", tracee.0))
}

/// The path that `call` is given.
fn path_in(memory: &File, call: &Call) -> io::Result<PathBuf> {
    let mut bytes = [0; libc::PATH_MAX as usize];
    let count = memory.read_at(&mut bytes, call.path_address())?;
    let path = CStr::from_bytes_until_nul(&bytes[..count]).map_err(io::Error::other)?;
    Ok(OsStr::from_bytes(path.to_bytes()).into())
}

/// Puts `path` on the stack of the tracee that makes `call`, and gives its address.
fn place_path(memory: &File, call: &Call, path: &Path) -> io::Result<u64> {
    let bytes = [path.as_os_str().as_bytes(), b"\0"].concat();
    let address = call.spare_address(bytes.len());
    memory.write_all_at(&bytes, address).map(|()| address)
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
                News::Gone => {
                    lock(&self.tests).remove(&tracee.0);
                    let _ = fs::remove_file(self.status_copy(tracee));
                }
                News::Suspended => tracee.leave_suspended(),
                News::Paused(signal) => tracee.resume(signal),
                News::Call => {
                    // The path could not be read, and so the kernel will refuse it too; or the process is gone.
                    let _ = tracee.call().and_then(|call| match call.is_exec {
                        true => self.redirect(tracee, call, &emulator, test.clone()),
                        false => self.stay_unseen(tracee, call),
                    });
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

    fn status_copy(&self, tracee: Tracee) -> PathBuf {
        self.folder.join(format!("status-{}", tracee.0))
    }

    /// If the tracee is about to open its own status, has it open a copy that names no tracer. Test frameworks look there
    /// for a debugger, and doctest then stops at a breakpoint.
    fn stay_unseen(&self, tracee: Tracee, open: Call) -> io::Result<()> {
        let memory = memory_of(tracee)?;
        if path_in(&memory, &open)? != Path::new("/proc/self/status") {
            return Ok(());
        }
        let process = status(tracee.0, "Tgid:").ok_or(io::ErrorKind::NotFound)?;
        let real = fs::read(format!("/proc/{process}/status"))?;
        let lines = real.split_inclusive(|byte| *byte == b'\n');
        let lines = lines.map(|line| if line.starts_with(b"TracerPid:") { b"TracerPid:\t0\n" } else { line });
        // An earlier copy may still be open.
        let copy = self.status_copy(tracee);
        let _ = fs::remove_file(&copy);
        fs::write(&copy, lines.collect::<Vec<_>>().concat())?;
        // The ids in it would be wrong in another namespace, and the file may be out of reach there.
        let own = PathBuf::from(format!("/proc/{}", tracee.0));
        let is_beside_us = own.join("ns/pid").read_link()? == Path::new("/proc/self/ns/pid").read_link()?;
        if !is_beside_us || !own.join("root").join(copy.strip_prefix("/").unwrap_or(&copy)).exists() {
            return Ok(());
        }
        let address = place_path(&memory, &open, &copy)?;
        open.set_path_address(address)
    }

    /// If the tracee is about to start a program of the target, has it start our helper instead.
    fn redirect(&self, tracee: Tracee, exec: Call, emulator: &Emulator, test: Option<PathBuf>) -> io::Result<()> {
        let (memory, own) = (memory_of(tracee)?, PathBuf::from(format!("/proc/{}", tracee.0)));
        let given = &*path_in(&memory, &exec)?;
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
            place_path(&memory, &exec, &self.folder.join(Role::Enter.name()))
        };
        // A program that cannot be diverted must not run on the host's cpu. With no path, its start fails.
        let address = divert().unwrap_or(0);
        exec.set_path_address(address)
    }
}
