//! The programs that cargo, `cc` and CMake are pointed at in place of a compiler.
//!
//! Each is a link to this binary, with its settings in a file beside it. They add flags where `RUSTFLAGS` would, because
//! setting that drops the flags of the project's own configuration.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::profiler::{self, Profiler};
use super::toolchain::Invocation;
use super::{Store, packed};
use crate::catalog::Zig;
use crate::model::Exit;
use crate::model::error::{Context, Result};
use crate::os::{elf, files, role};

/// When the target is the host's own architecture, binfmt can tell its programs from the host's only by a mark. The
/// linker's wrapper sets this byte, the last of the ELF header's padding, to 1.
pub(crate) const HOST_MARK_OFFSET: usize = 15;

/// Names the target's linker to a test. A `rustc` that the test itself starts then builds for the cell, as a board's would.
pub(crate) const TESTS_LINKER: &str = "EVERYARCH_TESTS_LINKER";

/// What a wrapper stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tool {
    Cc,
    Cxx,
    Rustc,
    Rustdoc,
}

impl Tool {
    /// rustc tells what kind of linker it has by the end of its name, and clippy knows rustc by its whole name.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Tool::Cc => "target-gcc",
            Tool::Cxx => "target-g++",
            Tool::Rustc => "rustc",
            Tool::Rustdoc => "rustdoc",
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Wrapper {
    /// A C or C++ compiler, which is also the linker.
    Compiler {
        tool: Invocation,
        /// What goes after the caller's arguments.
        flags: Vec<String>,
        /// The target's triple, and the compiler for code that is for the host although its triple is the same.
        for_host: Option<(String, String)>,
        /// Whether programs get the mark at [`HOST_MARK_OFFSET`].
        marks: bool,
        /// The tree whose static libraries may still be [`packed`].
        packed: Option<Utf8PathBuf>,
        for_cxx: Option<ForCxx>,
    },
    /// rustc or rustdoc, which gets `flags` when it is asked for `triple`, and leaves the host's code alone.
    Rust { program: Utf8PathBuf, triple: String, flags: Vec<String>, profiler: Option<Profiler> },
    /// rustc for the standard library. As in an official build, the one crate that aborts is compiled to, or
    /// `panic = "abort"` could not be used.
    RustForStd { program: Utf8PathBuf },
}

/// zig, for a compiler that has no C++ library. It is fetched when it is first needed.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ForCxx {
    pub(super) target: String,
    pub(super) zig: Zig,
    /// Whether the wrapper is that for C++. The one for C gives way only in a link that names the C++ library.
    pub(super) always: bool,
}

impl ForCxx {
    /// zig, if a compiler that has `arguments` is to give way to it.
    fn take_over(&self, arguments: &[OsString]) -> Result<Option<Invocation>> {
        let words = expanded(arguments, quoted_words);
        let has = |names: [&str; 2]| words.iter().any(|word| names.iter().any(|name| word == name));
        if !self.always && !has(["-lstdc++", "-lc++"]) {
            return Ok(None);
        }
        let mut zig = Store::inherited()?.zig(&self.target, &self.zig, "c++")?;
        // Its default for musl is the opposite of GCC's.
        zig.flags.extend(
            (linked_program(arguments).is_some() && !has(["-static", "-static-pie"])).then(|| "-dynamic".into()),
        );
        Ok(Some(zig))
    }
}

impl Wrapper {
    /// Puts the wrapper in `folder`, and gives its path.
    pub(crate) fn write(&self, folder: &Utf8Path, tool: Tool) -> Result<Utf8PathBuf> {
        let link = folder.join(tool.name());
        files::write_json(link.with_added_extension("json"), self)?;
        files::symlink(role::own_path()?, &link).map(|()| link)
    }

    /// The wrapper at `path`, if its name is that of one.
    pub(crate) fn at(path: &Path) -> Option<Result<Self>> {
        let tools = [Tool::Cc, Tool::Cxx, Tool::Rustc, Tool::Rustdoc];
        let is_tool = tools.iter().any(|tool| path.file_name() == Some(tool.name().as_ref()));
        is_tool.then(|| {
            // Build systems like to make links of their own to a compiler.
            let links = std::iter::successors(Some(path.to_owned()), |link| {
                Some(link.with_file_name("").join(link.read_link().ok()?))
            });
            let settings = links.map(|link| link.with_added_extension("json")).find(|settings| settings.exists());
            files::read_json(settings.unwrap_or_else(|| path.with_added_extension("json")))
        })
    }

    /// Runs the real tool, in this process's place unless there is more to do afterwards.
    pub(crate) fn run(&self, arguments: &[OsString]) -> Result<Exit> {
        let mut command = match self {
            Wrapper::Compiler { for_host: Some((triple, hosts)), .. } if builds_for_host(triple) => Command::new(hosts),
            Wrapper::Compiler { tool, flags, marks, packed, for_cxx, .. } => {
                let zig = for_cxx.as_ref().map(|other| other.take_over(arguments)).transpose()?.flatten();
                let tool = zig.as_ref().unwrap_or(tool);
                if let Some(tree) = packed
                    && packed::may_need_archives(&all_words(&tool.leading, arguments, flags))
                {
                    packed::unpack_archives(tree)?;
                }
                let mut command = tool.command(arguments, flags);
                return if *marks {
                    compile_and_mark(command, arguments)
                } else {
                    Err(command.exec()).at("start", &tool.program)
                };
            }
            Wrapper::Rust { program, .. } | Wrapper::RustForStd { program } => Command::new(program),
        };
        command.args(arguments);
        let for_test = std::env::var(TESTS_LINKER).ok().filter(|_| is_tests_own_build(arguments));
        match self {
            Wrapper::Rust { triple, flags, profiler, .. }
                if for_test.is_some() || has_option(arguments, "--target", triple) =>
            {
                if let Some(linker) = for_test {
                    command.args(["--target", triple, &format!("-Clinker={linker}")]);
                }
                command.args(flags);
                if let Some(profiler) = profiler {
                    if profiler::is_needed(&expanded(arguments, lines)) {
                        profiler.provide()?;
                    }
                    command.arg("-L").arg(&profiler.link);
                }
            }
            Wrapper::RustForStd { .. } if has_option(arguments, "--crate-name", "panic_abort") => {
                _ = command.arg("-Cpanic=abort")
            }
            _ => {}
        }
        Err(command.exec()).at("start", command.get_program())
    }
}

/// Whether rustc is to compile a file with no word on its target, and neither for cargo nor for a build script.
fn is_tests_own_build(arguments: &[OsString]) -> bool {
    let words = || arguments.iter().map(|word| word.to_string_lossy());
    words().any(|word| word.ends_with(".rs"))
        && !words().any(|word| word.starts_with("--target") || word.ends_with("proc-macro"))
        && ["CARGO_CRATE_NAME", "CARGO_CFG_TARGET_ARCH"].iter().all(|name| std::env::var_os(name).is_none())
}

/// The `cc` crate asks for one compiler a triple, also for code that only a build script will run.
fn builds_for_host(triple: &str) -> bool {
    let folder = std::env::var_os("OUT_DIR").filter(|folder| !folder.is_empty());
    folder.is_some_and(|folder| Path::new(&folder).iter().all(|part| part != triple))
}

/// `arguments`, with those of each `@FILE` in its place. `split` takes such a file apart.
pub(super) fn expanded(arguments: &[OsString], split: fn(&str) -> Vec<String>) -> Vec<OsString> {
    let mut all = Vec::new();
    for word in arguments {
        match word.to_str().and_then(|word| std::fs::read_to_string(word.strip_prefix('@')?).ok()) {
            Some(text) => all.extend(split(&text).into_iter().map(OsString::from)),
            None => all.push(word.clone()),
        }
    }
    all
}

/// All that a C compiler is told.
fn all_words(leading: &[String], arguments: &[OsString], flags: &[String]) -> Vec<OsString> {
    let given = expanded(arguments, quoted_words);
    leading.iter().map(OsString::from).chain(given).chain(flags.iter().map(OsString::from)).collect()
}

/// A C compiler's files of arguments are quoted as a shell's words are.
pub(super) fn quoted_words(text: &str) -> Vec<String> {
    shlex::split(text).unwrap_or_default()
}

/// rustc's files of arguments have one on each line.
fn lines(text: &str) -> Vec<String> {
    text.lines().map(String::from).collect()
}

/// Whether the arguments of rustc or rustdoc give the option `name` this value.
fn has_option(arguments: &[OsString], name: &str, value: &str) -> bool {
    let words = expanded(arguments, lines);
    words.windows(2).any(|pair| pair == [name, value]) || words.contains(&format!("{name}={value}").into())
}

/// The program that a compiler makes when it has `arguments`, if it makes one.
fn linked_program(arguments: &[OsString]) -> Option<OsString> {
    const NO_PROGRAM: [&str; 8] = ["-c", "-S", "-E", "-M", "-MM", "-r", "-shared", "-fsyntax-only"];
    let mut words = expanded(arguments, quoted_words).into_iter();
    let mut output = OsString::from("a.out");
    while let Some(word) = words.next() {
        match word.to_str() {
            Some(word) if NO_PROGRAM.contains(&word) => return None,
            Some("-o") => output = words.next()?,
            Some(word) if word.starts_with("-o") => output = word[2..].into(),
            _ => {}
        }
    }
    Some(output)
}

fn compile_and_mark(mut compiler: Command, arguments: &[OsString]) -> Result<Exit> {
    let program = linked_program(arguments);
    let before = program.as_ref().and_then(files::stamp);
    let status = compiler.status().at("start", compiler.get_program())?;
    // After `cc --version`, an `a.out` that lies about is somebody else's.
    let is_new =
        |path: &OsString| Path::new(path).is_file() && files::stamp(path) != before && elf::kind_of(path).is_some();
    if let Some(program) = program.filter(|path| status.success() && is_new(path)) {
        let file = File::options().write(true).open(&program);
        file.and_then(|file| file.write_all_at(&[1], HOST_MARK_OFFSET as u64)).at("write", &program)?;
    }
    Ok(status.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        shlex::split(line).unwrap().into_iter().map(Into::into).collect()
    }

    #[test]
    fn only_the_option_itself_counts_and_not_text_that_looks_like_it() {
        assert!(
            has_option(&words("a.rs --target t"), "--target", "t") && has_option(&words("--target=t"), "--target", "t")
        );
        assert!(!has_option(&words("--cfg 'a --target t b' --target tt"), "--target", "t"));
    }

    #[test]
    fn the_output_is_found_in_every_spelling() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "a.o\n-o\nmy\\ tool\n").unwrap();
        let from_file = format!("@{}", file.path().display());
        for (line, program) in [
            ("a.c", Some("a.out")),
            ("-o b a.c", Some("b")),
            ("-ob", Some("b")),
            ("-o b -c", None),
            (&from_file, Some("my tool")),
        ] {
            assert_eq!(linked_program(&words(line)), program.map(Into::into), "{line}");
        }
    }
}
