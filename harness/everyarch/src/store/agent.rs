//! Compiles the embedded agent for a target, with the probe code of the target's file.

use std::fmt::Write;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::toolchain::Compiler;
use super::{Rustc, Store};
use crate::catalog::Target;
use crate::embedded;
use crate::model::error::Result;
use crate::model::properties::{VECTOR_BITS, ZEROING_BLOCK};
use crate::os::files;
use crate::os::process;

/// Lies beside the agent.
pub(super) const TRAP_LIBRARY: &str = "libeveryarch-trap.so";

const PRELUDE: &str = r#"#define _GNU_SOURCE
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <stdlib.h>
void everyarch_measure(void);
#define hwcap(bit) (getauxval(AT_HWCAP) >> (bit) & 1)
#define hwcap2(bit) (getauxval(AT_HWCAP2) >> (bit) & 1)
"#;

fn probe_source(target: &Target) -> String {
    let probe = &target.probe;
    let mut code = format!("{PRELUDE}{}\n__attribute__((constructor)) static void probe(void) {{\n", probe.prelude);
    code += "    if (!getenv(\"EVERYARCH_PROBE\")) return;\n";
    code += "    everyarch_measure();\n";
    for (key, expression) in [(VECTOR_BITS, &probe.vector_bits), (ZEROING_BLOCK, &probe.zeroing_block)] {
        let (key, expression) = (key.as_str(), expression.as_deref().unwrap_or("0"));
        let _ = writeln!(code, "    printf(\"{key}=%ld\\n\", (long)({expression}));");
    }
    for (name, test) in &probe.features {
        let _ = writeln!(code, "    printf(\"feature.{name}=%s\\n\", ({test}) ? \"true\" : \"false\");");
    }
    code + "    fflush(stdout);\n}\n"
}

/// Gives the agent's executable. `std` is the Rust sysroot for the target, and `link` has more for the linker.
pub(super) fn build(
    store: &Store,
    target: &Target,
    rustc: &Rustc,
    std: &Utf8Path,
    compiler: &Compiler,
    link: &[String],
) -> Result<Utf8PathBuf> {
    let probe = probe_source(target);
    let key = (embedded::AGENT, &probe, &target.triple, &target.rustflags, rustc, std, compiler, link);
    let entry = store.entry(&target.name, "agent", key, |staging| {
        let work = store.scratch("agent")?;
        embedded::AGENT.iter().try_for_each(|(name, text)| files::write(work.join(name), text))?;
        files::write(work.join("isa.c"), &probe)?;
        let hint = format!("`everyarch doctor {}` checks the compiler and the target's `[probe]`", target.name);
        process::run(compiler.command().args(["-c", "-fPIC", "isa.c"]).current_dir(&work))
            .map_err(|e| e.help(&hint))?;
        // Where a conversion is a call, C gets libgcc's routine. Left to the last link, this would get Rust's.
        let measures = ["-r", "-nostdlib", "-fPIC", "-O2", "probe.c", "-lgcc", "-o", "probe.o"];
        process::run(compiler.command().args(measures).current_dir(&work))?;
        let trap = staging.dir.join(TRAP_LIBRARY);
        process::run(
            compiler.command().args(["-shared", "-fPIC", "trap.c", "-ldl", "-o", trap.as_str()]).current_dir(&work),
        )?;
        let linker = format!("-Clinker={}", compiler.write_linker(&work)?);
        let mut command = Command::new(rustc.program("rustc"));
        command.args([
            "main.rs",
            "--edition=2021",
            "--cap-lints=allow",
            "-Copt-level=1",
            "-Cpanic=abort",
            "-Cstrip=symbols",
        ]);
        command.args(["-Ctarget-feature=-crt-static", &linker, "-Clink-args=isa.o probe.o -lgcc"]);
        command.args(&target.rustflags);
        command.args(link.iter().map(|flag| format!("-Clink-arg={flag}")));
        command.args(["--target", &target.triple, "--sysroot", std.as_str(), "-o", staging.dir.join("agent").as_str()]);
        process::run(command.current_dir(&work)).map_err(|error| error.help(hint))?;
        files::remove_dir(work)
    })?;
    Ok(entry.join("agent"))
}
