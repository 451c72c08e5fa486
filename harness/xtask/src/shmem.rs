//! `cargo xtask oshcc` and `cargo xtask oshrun`: compile and run an OpenSHMEM program on a target.
//!
//! Both are built on the harness's public commands, `exec`, `matrix` and `run`, which this binary forwards.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};

const OSHCC_USAGE: &str = "cargo xtask oshcc TARGET [--mode native] COMPILER-ARGUMENT...";
const OSHRUN_USAGE: &str = "cargo xtask oshrun TARGET [-np N] [-x NAME[=VALUE]]... [--mode MODE] [--cpu CPU] \
                            [--pages SIZE] [--image NAME] [--share DIR]... PROGRAM [ARGUMENT]...";
const LAUNCHER: &str = "shmemrun";
const ARCHIVE: &str = "libeveryarch_atomic.a";

/// Compiles, and unless told not to links, a C or C++ program with the target's compiler and OpenSHMEM library.
pub(crate) fn oshcc(args: Vec<OsString>) -> ExitCode {
    finish(OSHCC_USAGE, compile(args))
}

/// Runs a program on several PEs in each cell named, and exits as the first job that fails does.
pub(crate) fn oshrun(args: Vec<OsString>) -> ExitCode {
    finish(OSHRUN_USAGE, launch(args))
}

/// Why a command stopped before its last step.
enum Stop {
    Help,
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

fn finish(usage: &str, result: Result<ExitStatus, Stop>) -> ExitCode {
    ExitCode::from(match result {
        Ok(status) => status.code().map_or(1, |code| code as u8),
        Err(Stop::Help) => {
            println!("usage: {usage}");
            0
        }
        Err(Stop::Usage(problem)) => {
            eprintln!("error: {problem}\nusage: {usage}");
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
struct Toolchain {
    target: OsString,
    native: bool,
}

impl Toolchain {
    fn new(target: Option<OsString>) -> Result<Self, Stop> {
        match target {
            Some(word) if word == "--help" || word == "-h" => Err(Stop::Help),
            Some(target) if !is_option(&target) => Ok(Self { target, native: false }),
            _ => Err(Stop::Usage("the first argument must name a target, such as riscv64".into())),
        }
    }

    fn exec(&self) -> io::Result<Command> {
        let mut command = harness("exec", &self.target)?;
        if self.native {
            command.args(["--mode", "native"]);
        }
        command.arg("--");
        Ok(command)
    }

    /// Runs a cargo command on the atomic crate, and returns where it wrote the file called `artifact`.
    fn build(&self, cargo: &[&str], artifact: &str) -> Result<PathBuf, Stop> {
        let mut command = self.exec()?;
        command.arg("cargo").args(cargo).args(["--release", "--quiet", "--message-format=json-render-diagnostics"]);
        let messages = output(command.arg("--manifest-path").arg(crate_dir().join("Cargo.toml")))?;
        find_artifact(&messages, artifact)
            .ok_or_else(|| io::Error::other(format!("cargo did not say where it built {artifact}")).into())
    }
}

fn compile(args: Vec<OsString>) -> Result<ExitStatus, Stop> {
    let mut args = args.into_iter();
    let mut toolchain = Toolchain::new(args.next())?;
    let mut rest = Vec::new();
    while let Some(arg) = args.next() {
        match split_option(&arg) {
            ("--mode", inline) => toolchain.native = value("--mode", inline, &mut args)? == "native",
            _ => rest.push(arg),
        }
    }
    if rest.is_empty() {
        return Err(Stop::Usage("there is nothing to compile".into()));
    }

    let is_cxx = |arg: &OsString| {
        Path::new(arg).extension().is_some_and(|end| ["cc", "cpp", "cxx", "C"].iter().any(|cxx| end == *cxx))
    };
    let script = if rest.iter().any(is_cxx) { r#"exec "${CXX:-c++}" "$@""# } else { r#"exec "${CC:-cc}" "$@""# };
    let mut command = toolchain.exec()?;
    command.args(["sh", "-c", script, "oshcc", "-I"]).arg(crate_dir().join("include")).args(&rest);

    if !rest.iter().any(|arg| ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"].iter().any(|stop| arg == stop)) {
        let archive = toolchain.build(&["rustc", "--lib", "--crate-type", "staticlib"], ARCHIVE)?;
        // libm comes first, or the program would get Rust's stand-ins for its functions from the archive.
        command.args(["-x", "none", "-lm"]).arg(archive).args(["-Wl,--gc-sections", "-pthread", "-ldl"]);
    }
    Ok(command.status()?)
}

fn launch(args: Vec<OsString>) -> Result<ExitStatus, Stop> {
    let mut args = args.into_iter();
    let mut toolchain = Toolchain::new(args.next())?;
    let (mut cells, mut shares) = (Vec::new(), Vec::new());

    // A guest kernel's programs do not inherit this environment, so the launcher is told the library's settings.
    let mut for_launcher: Vec<OsString> = Vec::new();
    for (name, _) in std::env::vars_os() {
        if ["SHMEM_", "SMA_", "EVERYARCH_SHMEM_"].iter().any(|start| name.to_string_lossy().starts_with(start)) {
            for_launcher.extend(["-x".into(), setting(name)?]);
        }
    }

    let no_program = || Stop::Usage("there is no program to run".into());
    let program = loop {
        let arg = args.next().ok_or_else(no_program)?;
        match split_option(&arg) {
            ("--", _) => break args.next().ok_or_else(no_program)?,
            ("--help" | "-h", _) => return Err(Stop::Help),
            (name @ ("-np" | "--np" | "-n"), inline) => {
                for_launcher.extend(["-np".into(), value(name, inline, &mut args)?]);
            }
            ("-x", inline) => for_launcher.extend(["-x".into(), setting(value("-x", inline, &mut args)?)?]),
            ("--share", inline) => shares.push(value("--share", inline, &mut args)?),
            (name @ ("--mode" | "--cpu" | "--pages" | "--image"), inline) => {
                let value = value(name, inline, &mut args)?;
                toolchain.native |= name == "--mode" && value == "native";
                cells.push([name.into(), value]);
            }
            _ if is_option(&arg) => return Err(Stop::Usage(format!("unknown option `{}`", arg.display()))),
            _ => break arg,
        }
    };
    let program = (Path::new(&program).canonicalize())
        .map_err(|error| Stop::Usage(format!("cannot find the program `{}`: {error}", program.display())))?;

    shares.extend(program.parent().map(OsString::from));
    for_launcher.extend(["--".into(), program.into()].into_iter().chain(args));

    let cells = expand(&toolchain.target, cells)?;
    let launcher = toolchain.build(&["build", "--bin", LAUNCHER], LAUNCHER)?;
    let mut first_failure = None;
    for cell in &cells {
        if cells.len() > 1 {
            eprintln!("{}", cell.as_flattened().join(OsStr::new(" ")).display());
        }
        let mut command = harness("run", &toolchain.target)?;
        command.args(cell.as_flattened()).args(shares.iter().flat_map(|folder| ["--share".as_ref(), &**folder]));
        let status = command.arg("--").arg(&launcher).args(&for_launcher).status()?;
        first_failure = first_failure.or((!status.success()).then_some(status));
    }
    Ok(first_failure.unwrap_or_default())
}

/// Options that pick cells, each with its value.
type CellOptions = Vec<[OsString; 2]>;

/// The options of each single cell that `options` name, since `run` takes only one.
fn expand(target: &OsStr, mut options: CellOptions) -> Result<Vec<CellOptions>, Stop> {
    let times = |wanted: &OsStr| options.iter().filter(|[name, _]| name == wanted).count();
    if options.iter().all(|[name, value]| value != "all" && times(name) == 1) {
        return Ok(vec![options]);
    }
    if times("--cpu".as_ref()) == 0 {
        options.push(["--cpu".into(), "default".into()]);
    }
    let lines = output(harness("matrix", target)?.args(options.as_flattened()))?;
    Ok(lines.lines().map(options_of_cell).collect())
}

/// From a line of `matrix`: `TARGET native`, `TARGET user/CPU` or `TARGET system/IMAGE/CPU`.
fn options_of_cell(line: &str) -> CellOptions {
    let cell = line.split_once(' ').map_or(line, |(_, cell)| cell);
    let names = if cell.starts_with("system/") { &["--mode", "--image", "--cpu"][..] } else { &["--mode", "--cpu"] };
    names.iter().zip(cell.splitn(names.len(), '/')).map(|(name, value)| [name.into(), value.into()]).collect()
}

/// What a step that must succeed prints.
fn output(command: &mut Command) -> Result<String, Stop> {
    let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(Stop::Build(output.status));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// Completes a bare `NAME` with its value in this environment.
fn setting(mut given: OsString) -> Result<OsString, Stop> {
    if !given.as_encoded_bytes().contains(&b'=') {
        let unset = || Stop::Usage(format!("`-x {0}` needs a value, as {0} is not set", given.display()));
        let value = std::env::var_os(&given).ok_or_else(unset)?;
        given.push("=");
        given.push(value);
    }
    Ok(given)
}

fn harness(subcommand: &str, target: &OsStr) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(subcommand).arg(target);
    Ok(command)
}

fn crate_dir() -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    workspace.expect("xtask lies two folders below the workspace").join("suites/atomic")
}

fn is_option(arg: &OsStr) -> bool {
    arg.as_encoded_bytes().starts_with(b"-")
}

/// Splits `--name=value`. Any other argument is all name.
fn split_option(arg: &OsStr) -> (&str, Option<&str>) {
    let text = arg.to_str().unwrap_or_default();
    text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)))
}

fn value(name: &str, inline: Option<&str>, args: &mut impl Iterator<Item = OsString>) -> Result<OsString, Stop> {
    inline.map(OsString::from).or_else(|| args.next()).ok_or_else(|| Stop::Usage(format!("`{name}` needs a value")))
}

/// Finds, among the strings of cargo's JSON messages, the last absolute path whose file name is `name`.
fn find_artifact(messages: &str, name: &str) -> Option<PathBuf> {
    let (mut found, mut string) = (None, None::<String>);
    let mut chars = messages.chars();
    while let Some(char) = chars.next() {
        match (char, &mut string) {
            ('"', None) => string = Some(String::new()),
            ('"', Some(_)) => {
                let path = string.take().map(PathBuf::from);
                found = path.filter(|path| path.is_absolute() && path.ends_with(name)).or(found);
            }
            ('\\', Some(text)) => text.extend(chars.next()),
            (_, Some(text)) => text.push(char),
            (_, None) => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_cell_becomes_options() {
        for (line, options) in [
            ("x86_64 native", "--mode native"),
            ("riscv64 user/rv64,v=true", "--mode user --cpu rv64,v=true"),
            ("aarch64 system/aarch64-16k/sve512", "--mode system --image aarch64-16k --cpu sve512"),
        ] {
            assert_eq!(options_of_cell(line).as_flattened().join(OsStr::new(" ")), options);
        }
    }

    #[test]
    fn an_artifact_is_found_by_its_path_and_not_by_its_target_name() {
        let messages = r#"{"target":{"name":"run"},"executable":"/a \"b\"/run","x":"/a/rerun"}{"name":"run"}"#;
        assert_eq!(find_artifact(messages, "run"), Some(PathBuf::from(r#"/a "b"/run"#)));
        assert_eq!(find_artifact(messages, "walk"), None);
    }
}
