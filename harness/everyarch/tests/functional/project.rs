//! A temporary project, and what a run on it gave.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::thread::CapabilitySet;
use serde_json::Value;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_everyarch");
pub(crate) const MANIFEST: &str = "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2024\"\n[workspace]\n";

pub(crate) struct Project {
    _outer: tempfile::TempDir,
    pub(crate) root: PathBuf,
}

impl Project {
    /// An empty folder, with a name that needs quoting everywhere.
    pub(crate) fn empty() -> Self {
        Self::named("größe, it's")
    }

    /// An empty folder, for a build system that cannot work with that name.
    pub(crate) fn named(name: &str) -> Self {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().canonicalize().unwrap().join(name);
        std::fs::create_dir(&root).unwrap();
        Project { _outer: outer, root }
    }

    /// A package named `demo` with this library.
    pub(crate) fn with_lib(source: &str) -> Self {
        let project = Self::empty();
        project.write("Cargo.toml", &format!("{MANIFEST}[lib]\ndoctest = false\n")).write("src/lib.rs", source);
        project
    }

    /// A package named `demo` with this library, and with its doctests.
    pub(crate) fn with_docs(source: &str) -> Self {
        let project = Self::empty();
        project.write("Cargo.toml", MANIFEST).write("src/lib.rs", source);
        project
    }

    pub(crate) fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    pub(crate) fn write_script(&self, path: &str, body: &str) -> &Self {
        self.write(path, &format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(self.root.join(path), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    pub(crate) fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    /// `program` in the project's folder, with nothing of the cargo and the nextest that run these tests.
    pub(crate) fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for (name, _) in std::env::vars() {
            if name.starts_with("CARGO_") && name != "CARGO_HOME" || name.starts_with("NEXTEST") || name == "OUT_DIR" {
                command.env_remove(name);
            }
        }
        command.env("RUST_BACKTRACE", "0").current_dir(&self.root);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// everyarch with the words of `line`. `test` also writes JSON. Root keeps only the first nine capabilities, which
    /// are over files and its own processes, and `SETFCAP`. So it takes the same way to a cell as other users do.
    pub(crate) fn command(&self, line: &str) -> Command {
        let give_up = || {
            let all = (9..64).map(|number| CapabilitySet::from_bits_retain(1 << number));
            for capability in all.filter(|capability| *capability != CapabilitySet::SETFCAP) {
                // It fails for other users, and for a number that this kernel does not know.
                let _ = rustix::thread::remove_capability_from_bounding_set(capability);
            }
            Ok(())
        };
        let mut command = self.command_with_powers(line);
        // SAFETY: the closure only makes system calls.
        unsafe { command.pre_exec(give_up) };
        command
    }

    fn command_with_powers(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        let mut words = line.split_whitespace();
        let first = words.next().unwrap();
        command.arg(first);
        if first == "test" && !line.contains("--json") {
            let _ = std::fs::remove_file(self.root.join("results.json"));
            command.args(["--json", "results.json"]);
        }
        command.args(words);
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        self.finish(self.command(line).spawn().unwrap())
    }

    pub(crate) fn run_command(&self, command: &mut Command) -> Ran {
        self.finish(command.spawn().unwrap())
    }

    pub(crate) fn run_with_input(&self, command: &mut Command, input: &[u8]) -> Ran {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let (mut pipe, input) = (child.stdin.take().unwrap(), input.to_vec());
        std::thread::spawn(move || pipe.write_all(&input));
        self.finish(child)
    }

    pub(crate) fn finish(&self, child: Child) -> Ran {
        let output = child.wait_with_output().unwrap();
        let json = std::fs::read(self.root.join("results.json"))
            .map_or(Value::Null, |json| serde_json::from_slice(&json).unwrap());
        let text = String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()).into_owned();
        Ran { output, text, json }
    }

    /// `test` with `options`, on the host's own cpu, which needs no emulator.
    pub(crate) fn run_natively(&self, options: &str) -> Ran {
        self.run(&format!("test {} --mode native {options}", host()))
    }

    /// Runs `line` in user and mount namespaces of its own, after the shell command `set_up`.
    pub(crate) fn run_confined(&self, set_up: &str, line: &str) -> Ran {
        let (inner, script) = (self.command_with_powers(line), format!("{set_up} && exec \"$0\" \"$@\""));
        self.run_command(self.program("unshare").args(["-Urm", "sh", "-c", &script, BINARY]).args(inner.get_args()))
    }

    /// Adds to `Cargo.toml`.
    pub(crate) fn declare(&self, more: &str) -> &Self {
        self.write("Cargo.toml", &format!("{}{more}\n", self.read("Cargo.toml")))
    }

    /// Runs a shell command with the tools of riscv64.
    pub(crate) fn cross_shell(&self, script: &str) {
        self.run_command(self.command("exec riscv64 -- sh -ec").arg(script)).exits(0);
    }

    /// Waits until a running test has made the file `path`.
    pub(crate) fn wait_for_file(&self, path: &str, harness: &mut Child) {
        wait_until(path, || {
            assert!(harness.try_wait().unwrap().is_none(), "everyarch ended before {path} was made");
            self.has(path)
        });
    }
}

/// The limit is only there to end a test that has already failed, and allows for a cold cache.
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(900), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The target that this machine is.
pub(crate) fn host() -> &'static str {
    std::env::consts::ARCH
}

pub(crate) struct Ran {
    pub(crate) output: Output,
    /// Both streams.
    pub(crate) text: String,
    pub(crate) json: Value,
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.output.status.code(), Some(code), "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn says(&self, words: &str) -> &Self {
        assert!(self.text.contains(words), "no `{words}` in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn does_not_say(&self, words: &str) -> &Self {
        assert!(!self.text.contains(words), "`{words}` is in:\n{}", self.text);
        self
    }

    pub(crate) fn cells(&self) -> &[Value] {
        self.json["cells"].as_array().unwrap_or_else(|| panic!("no results:\n{}", self.text))
    }

    /// The result of a test in the first cell.
    #[track_caller]
    pub(crate) fn test(&self, name: &str) -> &Value {
        let found = self.cells()[0]["tests"].as_array().unwrap().iter().find(|test| test["name"] == name);
        found.unwrap_or_else(|| panic!("no test {name}:\n{}", self.text))
    }

    /// Asserts that every cell has exactly these outcomes.
    #[track_caller]
    pub(crate) fn outcomes(&self, expected: &[(&str, &str)]) -> &Self {
        assert!(!self.cells().is_empty());
        for cell in self.cells() {
            let tests = cell["tests"].as_array().unwrap();
            let found: BTreeMap<_, _> =
                tests.iter().map(|t| (t["name"].as_str().unwrap(), t["outcome"].as_str().unwrap())).collect();
            assert_eq!((found, tests.len()), (expected.iter().copied().collect(), expected.len()), "{}", self.text);
        }
        self
    }
}
