//! Servers that a test starts on loopback.

use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal};

use crate::project::wait_until;

/// Ends with this value, or with the thread that started it.
pub(crate) struct Daemon {
    child: Child,
    log: PathBuf,
}

impl Daemon {
    pub(crate) fn start(command: &mut Command, log: &Path) -> Self {
        let file = std::fs::File::create(log).unwrap();
        command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        // SAFETY: the closure only makes a system call.
        unsafe { command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?)) };
        let child =
            command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/bootstrap --tests"));
        Daemon { child, log: log.to_owned() }
    }

    pub(crate) fn wait_until(&mut self, what: &str, mut holds: impl FnMut() -> bool) {
        wait_until(what, || {
            assert!(self.child.try_wait().unwrap().is_none(), "{}", std::fs::read_to_string(&self.log).unwrap());
            holds()
        });
    }

    pub(crate) fn wait_for_port(&mut self, port: u16) {
        self.wait_until("a server to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = rustix::process::kill_process(Pid::from_child(&self.child), Signal::TERM);
            let _ = self.child.wait();
        }
    }
}

/// Ports that were free a moment ago.
pub(crate) fn free_ports<const N: usize>() -> [u16; N] {
    [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).each_ref().map(|port| port.local_addr().unwrap().port())
}
