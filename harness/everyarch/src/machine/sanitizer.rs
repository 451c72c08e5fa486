//! AddressSanitizer, which needs an address space of a shape that not every cell has.

use std::time::Duration;

use camino::Utf8Path;

use super::{Machine, ask};
use crate::catalog::Cell;
use crate::model::error::{Error, Result};
use crate::os::launch::Launch;
use crate::os::{elf, files, process};
use crate::store::{Kit, Staging, Store, Tool};

/// A correct program that uses the heap and a thread.
const TRIAL: &str = "#include <pthread.h>
#include <stdlib.h>
static void *work(void *block) { free(block); return 0; }
int main(void) { pthread_t thread; return pthread_create(&thread, 0, work, malloc(8)) || pthread_join(thread, 0); }
";

/// Whether a program or a library was built with the sanitizer.
pub(crate) fn is_in(linkage: &elf::Linkage) -> bool {
    // A program that holds it has both of these names, and one with another sanitizer has only one.
    let has = |name: &&str| memchr::memmem::find(&linkage.names, name.as_bytes()).is_some();
    linkage.libraries.iter().any(|name| name.starts_with("libasan.") || name.starts_with("libclang_rt.asan"))
        || ["__lsan_is_turned_off", "__interceptor_strlen"].iter().all(has)
}

/// Refuses a cell in which the sanitizer would fail a correct program.
pub(crate) fn try_in(store: &Store, cell: &Cell<'_>, kit: &Kit, machine: &dyn Machine) -> Result<()> {
    let build = |staging: &Staging| {
        files::write(staging.dir.join("trial.c"), TRIAL)?;
        let mut compile = std::process::Command::new(kit.tool(Tool::Cc));
        process::run(
            compile.args(["-fsanitize=address", "-pthread", "-o", "trial", "trial.c"]).current_dir(&staging.dir),
        )
        .map(drop)
    };
    let program = store.entry(&cell.target.name, "sanitizer", (kit.id(), TRIAL), build)?.join("trial");
    let launch = Launch { folder: Utf8Path::new("/").into(), ..Launch::here(program, []) };
    let answer = ask(machine, launch, None, Duration::from_secs(60))?;
    if answer.succeeded() {
        return Ok(());
    }
    let said = answer.failure("a correct program that was built with it");
    let error = Error::unavailable(format!("AddressSanitizer does not work in {}: {}", cell.id(), said.message()));
    Err(Error { output: said.output, ..error }
        .help("try another mode or cpu, or build without -fsanitize=address here"))
}
