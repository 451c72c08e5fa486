//! Builds for a target, through the harness's public commands, which this binary forwards.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

use cargo_metadata::Message;

/// Why a command stopped before its last step.
pub(crate) enum Stop {
    Usage(String),
    /// The harness or cargo failed and has said why.
    Build(ExitStatus),
    Io(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// The status of a command's last step, or the harness's code for what stopped it.
pub(crate) fn exit_code(result: Result<ExitStatus, Stop>) -> ExitCode {
    ExitCode::from(match result {
        Ok(status) => status.code().map_or(1, |code| code as u8),
        Err(Stop::Usage(problem)) => {
            eprintln!("error: {problem}");
            2
        }
        // 101 is cargo's. The others are the harness's own.
        Err(Stop::Build(status)) => status.code().filter(|&code| code != 101).map_or(3, |code| code as u8),
        Err(Stop::Io(error)) => {
            eprintln!("error: {error}");
            4
        }
    })
}

/// A target, and whether its programs are for the host's own CPU.
pub(crate) struct Toolchain {
    target: String,
    native: bool,
}

impl Toolchain {
    pub(crate) fn new(target: String, modes: &[String]) -> Self {
        Self { target, native: modes.iter().any(|mode| mode == "native") }
    }

    /// A command of the harness, on this target.
    pub(crate) fn harness(&self, subcommand: &str) -> io::Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(subcommand).arg(&self.target);
        Ok(command)
    }

    /// The target's C or C++ compiler.
    pub(crate) fn compiler(&self, is_cxx: bool) -> io::Result<Command> {
        let script = if is_cxx { r#"exec "${CXX:-c++}" "$@""# } else { r#"exec "${CC:-cc}" "$@""# };
        let mut command = self.exec()?;
        command.args(["sh", "-c", script, "oshcc"]);
        Ok(command)
    }

    /// Builds the OpenSHMEM library as a static archive.
    pub(crate) fn archive(&self) -> Result<PathBuf, Stop> {
        self.build(&["rustc", "--lib", "--crate-type", "staticlib"], "libeveryarch_atomic.a")
    }

    /// Builds the program that starts a job.
    pub(crate) fn launcher(&self) -> Result<PathBuf, Stop> {
        self.build(&["build", "--bin", "shmemrun"], "shmemrun")
    }

    fn exec(&self) -> io::Result<Command> {
        let mut command = self.harness("exec")?;
        if self.native {
            command.args(["--mode", "native"]);
        }
        command.arg("--");
        Ok(command)
    }

    /// Runs a cargo command on the atomic crate, and returns where it wrote the file called `name`.
    fn build(&self, cargo: &[&str], name: &str) -> Result<PathBuf, Stop> {
        let mut command = self.exec()?;
        command.arg("cargo").args(cargo).args(["--release", "--quiet", "--message-format=json-render-diagnostics"]);
        let messages = output(command.arg("--manifest-path").arg(crate_dir().join("Cargo.toml")))?;
        for message in Message::parse_stream(messages.as_bytes()) {
            if let Message::CompilerArtifact(artifact) = message?
                && let Some(path) = artifact.filenames.into_iter().find(|path| path.file_name() == Some(name))
            {
                return Ok(path.into());
            }
        }
        Err(io::Error::other(format!("cargo did not say where it built {name}")).into())
    }
}

/// What a step that must succeed prints.
pub(crate) fn output(command: &mut Command) -> Result<String, Stop> {
    let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(Stop::Build(output.status));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The folder of the atomic crate.
pub(crate) fn crate_dir() -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    workspace.expect("xtask lies two folders below the workspace").join("suites/atomic")
}
