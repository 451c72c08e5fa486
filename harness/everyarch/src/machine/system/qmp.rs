//! QEMU's monitor protocol, as far as saving and restoring need it.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Monitor(BufReader<UnixStream>);

impl Monitor {
    pub(super) fn connect(socket: UnixStream) -> io::Result<Self> {
        socket.set_read_timeout(Some(PATIENCE))?;
        let mut monitor = Monitor(BufReader::new(socket));
        monitor.0.read_line(&mut String::new())?;
        monitor.execute("qmp_capabilities", json!({}))?;
        Ok(monitor)
    }

    pub(super) fn execute(&mut self, command: &str, arguments: Value) -> io::Result<Value> {
        self.0
            .get_ref()
            .write_all(format!("{}\n", json!({ "execute": command, "arguments": arguments })).as_bytes())?;
        for line in (&mut self.0).lines() {
            let mut reply: Value = serde_json::from_str(&line?)?;
            if let Some(error) = reply.get("error") {
                return Err(io::Error::other(format!("QEMU refused `{command}`: {}", error["desc"])));
            }
            if let Some(result) = reply.get_mut("return") {
                return Ok(result.take());
            }
        }
        Err(io::Error::other("QEMU ended"))
    }

    /// Repeats `query` until the status that it gives is `wanted`.
    pub(super) fn wait_for(&mut self, query: &str, wanted: &str) -> io::Result<()> {
        let started = Instant::now();
        loop {
            let answer = self.execute(query, json!({}))?;
            if answer["status"] == wanted {
                return Ok(());
            }
            if answer["status"] == "failed" || started.elapsed() > PATIENCE {
                return Err(io::Error::other(format!("`{query}` says {answer}")));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
