//! `everyarch doctor`: checks the host, and a target step by step up to the first step that fails.

use std::process::Command;
use std::time::Duration;

use console::style;

use super::exit::Ending;
use crate::catalog::{Cell, Mode, Target};
use crate::error::{Error, Result};
use crate::machine::{self, Launch, Machine, Probe, binfmt};
use crate::results::Verdict;
use crate::run::Session;
use crate::util::{files, process, quote};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Check these targets too, fetching what they need
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Fetch nothing
    #[arg(long)]
    offline: bool,
}

const C_SAMPLE: &str = "int main(void) { return 0; }\n";
const RUST_SAMPLE: &str = r#"fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("threads") => assert_eq!(std::thread::spawn(|| 7).join().unwrap(), 7),
        _ => assert!(std::panic::catch_unwind(|| panic!("on purpose")).is_err()),
    }
}"#;

pub(super) fn run(args: &Args) -> Result<Ending> {
    let session = Session::open(&files::absolute(".")?, None, None, args.offline)?;
    let targets = session.catalog.select(&args.targets)?;
    let mut verdict = host(&session);
    for target in targets {
        super::print(&format!("\n{}\n", style(&target.name).bold()));
        verdict = verdict.max(check_target(&session, target).err().map_or(Verdict::Green, |error| error.kind.into()));
    }
    Ok(Ending::Verdict(verdict))
}

fn line(mark: console::StyledObject<&str>, step: &str, text: &str) {
    super::print(&format!("  {mark:<5} {step:<10} {}\n", crate::report::printable(text).replace('\n', "\n          ")));
}

/// Shows how a step went. `fix` is the advice for an error that brings none.
fn step<T>(name: &str, fix: &str, outcome: Result<(T, String)>) -> Result<T> {
    match outcome {
        Ok((value, text)) => {
            line(style("ok").green(), name, &text);
            Ok(value)
        }
        Err(error) => {
            let error = if error.help.is_none() { error.help(fix) } else { error };
            line(style("FAIL").red().bold(), name, &error.to_string());
            Err(error)
        }
    }
}

/// Shows something that everyarch can do without.
fn optional(name: &str, outcome: Result<String>) {
    match outcome {
        Ok(text) => line(style("ok").green(), name, &text),
        Err(error) => line(style("note").yellow(), name, &error.to_string()),
    }
}

fn host(session: &Session) -> Verdict {
    let (store, rustc) = (&session.store, &session.rustc);
    super::print(&format!("{}\n", style("host").bold()));
    optional("rust", Ok(format!("{} for {}", rustc.version(), rustc.host())));
    let linker =
        files::which("cc").ok_or_else(|| Error::unavailable("there is no `cc`, so build scripts cannot be linked"));
    let linker = step("linker", "install the package `gcc`", linker.map(|cc| ((), cc.into_string())));
    optional("packages", store.host_arch().map(|arch| format!("fetched from Debian 13 for this {arch} host")));
    optional(
        "std",
        match (rustc.installed_source(), files::which("micromamba")) {
            (Some(source), _) => Ok(format!("built from {source} unless the rustup target is installed")),
            (_, Some(_)) => Ok("built from conda-forge's rust-src unless the rustup target is installed".into()),
            _ => Err(Error::unavailable("only installed rustup targets can be used")
                .help("run `rustup component add rust-src`")),
        },
    );
    optional(
        "binfmt",
        store
            .scratch("doctor")
            .and_then(|folder| binfmt::check(&folder))
            .map(|()| "tests can start other programs in user mode".into()),
    );
    optional("cache", Ok(format!("{} ({})", store.root(), indicatif::HumanBytes(files::size(store.root())))));
    linker.map_or(Verdict::DidNotRun, |()| Verdict::Green)
}

fn check_target(session: &Session, target: &Target) -> Result<()> {
    let (store, rustc) = (&session.store, &session.rustc);
    let work = store.scratch("doctor")?;
    files::write(work.join("sample.c"), C_SAMPLE)?;
    files::write(work.join("sample.rs"), RUST_SAMPLE)?;
    let compile = |command: &mut Command, args: &[&str]| process::run(command.args(args).current_dir(&work));

    let compiler = store.gcc(target).and_then(|gcc| {
        compile(&mut gcc.command(), &["-c", "sample.c"])?;
        let text = format!("GCC {}", gcc.versions.get("gcc").map_or("", String::as_str));
        Ok((gcc, text))
    });
    let gcc = step("compiler", "check `gnu-triple` under `[debian]`, or name your own `cc` under `[tools]`", compiler)?;
    let linked = compile(&mut gcc.command(), &["sample.o", "-o", "sample-c"]).map(|_| ((), "links a C program".into()));
    step("linker", "the compiler needs a C library; `sysroot` under `[tools]` names one", linked)?;
    let std = rustc.std_for(store, target).map(|sysroot| ((), sysroot.into_string()));
    step("std", "check `triple` against `rustc --print target-list`", std)?;
    let kit = session.kit(target, Mode::User).map(|kit| {
        let loader = kit.runtime.as_ref().map(|runtime| runtime.loader.to_string()).unwrap_or_default();
        (kit, loader)
    });
    let kit = step("loader", "`sysroot` under `[tools]` names the folder that holds the loader", kit)?;
    let qemu = store.qemu_user(target).map(|qemu| (qemu.program, format!("qemu-{} {}", target.qemu, qemu.version)));
    let qemu = step("emulator", "check `qemu`, or name your own `qemu-user` under `[tools]`", qemu)?;

    let probe = |cell: &Cell<'_>, name: &str, fix: &str| {
        let opened = machine::open(store, cell, &kit, &session.guest).and_then(|machine| {
            Probe::ask(&*machine)?;
            let found = Probe::of(store, cell, &*machine)?;
            let text = format!(
                "{}: {}, {}-byte pages, {}-bit vectors",
                cell.label(),
                found.machine,
                found.page_size,
                found.vector_bits
            );
            Ok((machine, text))
        });
        step(name, fix, opened)
    };
    let mut last: Option<Box<dyn Machine>> = None;
    for cpu in target.cpus.iter().filter(|cpu| cpu.runs_in(Mode::User)) {
        let cell = Cell { target, mode: Mode::User, cpu: cpu.clone(), image: None };
        let fix = format!("check the `qemu` string of the cpu `{}` against `{} -cpu help`", cpu.name, quote(&qemu));
        last = Some(probe(&cell, "probe", &fix)?);
    }
    for (name, fix) in [
        ("threads", "the emulator or the C library cannot start a thread"),
        ("unwinding", "check libgcc_s in the sysroot"),
    ] {
        let Some(machine) = &last else { break };
        let linker = format!("-Clinker={}", kit.script("gcc"));
        let ran = compile(&mut Command::new(kit.script("rustc")), &["sample.rs", "--target", &target.triple, &linker])
            .and_then(|_| {
                let answer = machine::ask(
                    &**machine,
                    Launch::here(work.join("sample"), [name.into()]),
                    Duration::from_secs(60),
                )?;
                if answer.succeeded() {
                    Ok(((), "works in a Rust program".into()))
                } else {
                    Err(answer.failure("the sample"))
                }
            });
        step(name, fix, ran)?;
    }
    for image in session.catalog.images_of(target) {
        let Some(cpu) = target.cpus.iter().find(|cpu| cpu.runs_in(Mode::System) && image.lists(&cpu.name)) else {
            continue;
        };
        let cell = Cell { target, mode: Mode::System, cpu: cpu.clone(), image: Some(image) };
        probe(&cell, "kernel", "check the image's `[qemu]` table, and that the kernel has virtio-serial and 9p")?;
    }
    Ok(())
}
