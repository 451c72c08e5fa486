//! `everyarch doctor`: checks the host, and a target step by step up to the first step that fails.

use std::process::Command;
use std::time::Duration;

use console::style;

use super::exit::Ending;
use crate::catalog::{Cell, Target};
use crate::machine::{self, Machine, binfmt, probe};
use crate::model::error::{Error, Result};
use crate::model::properties::{MACHINE, PAGE_SIZE, VECTOR_BITS};
use crate::model::text::quote;
use crate::os::launch::Launch;
use crate::os::{files, process};
use crate::run::Session;
use crate::schema::Status;
use crate::store::Tool;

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
    let mut status = host(&session)?;
    for target in targets {
        super::print(&format!("\n{}\n", style(&target.name).bold()))?;
        status = status.max(check_target(&session, target).err().map_or(Status::Green, |error| error.fault.into()));
    }
    Ok(Ending::Status(status))
}

fn line(mark: console::StyledObject<&str>, step: &str, text: &str) -> Result<()> {
    super::print(&format!("  {mark:<5} {step:<10} {}\n", crate::report::printable(text).replace('\n', "\n          ")))
}

/// Shows how a step went. `fix` is the advice for an error that brings none.
fn step<T>(name: &str, fix: &str, outcome: Result<(T, String)>) -> Result<T> {
    match outcome {
        Ok((value, text)) => {
            line(style("ok").green(), name, &text)?;
            Ok(value)
        }
        Err(error) => {
            let error = if error.help.is_none() { error.help(fix) } else { error };
            line(style("FAIL").red().bold(), name, &error.to_string())?;
            Err(error)
        }
    }
}

/// Shows something that everyarch can do without.
fn optional(name: &str, outcome: Result<String>) -> Result<()> {
    match outcome {
        Ok(text) => line(style("ok").green(), name, &text),
        Err(error) => line(style("note").yellow(), name, &error.to_string()),
    }
}

fn host(session: &Session) -> Result<Status> {
    let (store, rustc) = (&session.store, &session.rustc);
    super::print(&format!("{}\n", style("host").bold()))?;
    let age = rustc.check_age().map(|()| ((), format!("{} for {}", rustc.version(), rustc.host())));
    let rust = step("rust", "", age);
    let linker =
        files::which("cc").ok_or_else(|| Error::unavailable("there is no `cc`, so build scripts cannot be linked"));
    let linker = step("linker", "install the package `gcc`", linker.map(|cc| ((), cc.into_string())));
    optional("packages", store.host_arch().map(|arch| format!("fetched from Debian 13 for this {arch} host")))?;
    optional(
        "std",
        match (rustc.installed_source(), files::which("micromamba")) {
            (Some(source), _) => Ok(format!("built from {source} unless the rustup target is installed")),
            (_, Some(_)) => Ok("built from conda-forge's rust-src unless the rustup target is installed".into()),
            _ => Err(Error::unavailable("only installed rustup targets can be used")
                .help("run `rustup component add rust-src`")),
        },
    )?;
    optional(
        "binfmt",
        store
            .scratch("doctor")
            .and_then(|folder| binfmt::check(&folder))
            .map(|()| "starts the programs that a test starts, in user mode".into())
            .map_err(|error| {
                error.help("tests are traced with ptrace instead, so that their children stay on the cell's cpu")
            }),
    )?;
    optional("cache", Ok(format!("{} ({})", store.root(), indicatif::HumanBytes(files::size(store.root())))))?;
    Ok(rust.and(linker).map_or_else(|error| error.fault.into(), |()| Status::Green))
}

fn check_target(session: &Session, target: &Target) -> Result<()> {
    let (store, rustc) = (&session.store, &session.rustc);
    let work = store.scratch("doctor")?;
    files::write(work.join("sample.c"), C_SAMPLE)?;
    files::write(work.join("sample.rs"), RUST_SAMPLE)?;
    let compile = |command: &mut Command, args: &[&str]| process::run(command.args(args).current_dir(&work));

    let compiler = store.compiler(target).and_then(|gcc| {
        compile(&mut gcc.command(), &["-c", "sample.c"])?;
        let text = format!("GCC {}", gcc.versions.get("gcc").map_or("", String::as_str));
        Ok((gcc, text))
    });
    let gcc = step("compiler", "check `gnu-triple` under `[debian]`, or name your own `cc` under `[tools]`", compiler)?;
    let linked = compile(&mut gcc.command(), &["sample.o", "-o", "sample-c"]).map(|_| ((), "links a C program".into()));
    step("linker", "the compiler needs a C library; `sysroot` under `[tools]` names one", linked)?;
    let std = rustc.std_for(store, target).map(|sysroot| ((), sysroot.into_string()));
    step("std", "check `triple` against `rustc --print target-list`", std)?;
    let kit = session.kit(target, false).map(|kit| {
        let loader = kit.runtime.as_ref().map(|runtime| runtime.loader.to_string()).unwrap_or_default();
        (kit, loader)
    });
    let kit = step("loader", "`sysroot` under `[tools]` names the folder that holds the loader", kit)?;
    let qemu = store.qemu_user(target).map(|qemu| (qemu.program, format!("qemu-{} {}", target.qemu, qemu.version)));
    let qemu = step("emulator", "check `qemu`, or name your own `qemu-user` under `[tools]`", qemu)?;

    let prove = |cell: &Cell<'_>, name: &str, fix: &str| {
        let opened = machine::open(store, cell, &kit, &session.options).and_then(|machine| {
            probe::afresh(&*machine)?;
            let found = probe::prove(store, cell, &*machine)?;
            let [pages, vectors] = [PAGE_SIZE, VECTOR_BITS].map(|key| found.number(&key).unwrap_or_default());
            let name = found.text(&MACHINE).unwrap_or_default();
            let text = format!("{}: {name}, {pages}-byte pages, {vectors}-bit vectors", cell.id().label);
            Ok((machine, text))
        });
        step(name, fix, opened)
    };
    let mut last: Option<Box<dyn Machine>> = None;
    for cell in session.catalog.translated_cells(target) {
        let fix =
            format!("check the `qemu` string of the cpu `{}` against `{} -cpu help`", cell.cpu.name, quote(&qemu));
        last = Some(prove(&cell, "probe", &fix)?);
    }
    for (name, fix) in [
        ("threads", "the emulator or the C library cannot start a thread"),
        ("unwinding", "check libgcc_s in the sysroot"),
    ] {
        let Some(machine) = &last else { break };
        let linker = format!("-Clinker={}", kit.tool(Tool::Cc));
        let ran =
            compile(&mut Command::new(kit.tool(Tool::Rustc)), &["sample.rs", "--target", &target.triple, &linker])
                .and_then(|_| {
                    let answer = machine::ask(
                        &**machine,
                        Launch::here(work.join("sample"), [name.into()]),
                        None,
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
    let mut guests = session.catalog.guest_cells(target);
    guests.dedup_by_key(|cell| cell.image.map(|image| &image.name));
    for cell in guests {
        prove(&cell, "kernel", "check the image's `[qemu]` table, and that the kernel has virtio-serial and 9p")?;
    }
    Ok(())
}
