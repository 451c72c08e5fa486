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

/// How a program holds the sanitizer. A cell may run one form and not the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub(crate) enum Sanitizer {
    Shared,
    Static,
}

impl Sanitizer {
    /// The form that a program or a library was built with, if any.
    pub(crate) fn of(linkage: &elf::Linkage) -> Option<Self> {
        if linkage.libraries.iter().any(|name| name.starts_with("libasan.") || name.starts_with("libclang_rt.asan")) {
            return Some(Sanitizer::Shared);
        }
        // LeakSanitizer alone lacks the second, a function that it intercepts, and ThreadSanitizer the first.
        let names = linkage.symbol_names();
        let has = |name: &&str| memchr::memmem::find(&names, name.as_bytes()).is_some();
        ["__lsan_is_turned_off", "process_vm_readv"].iter().all(has).then_some(Sanitizer::Static)
    }

    /// Refuses a cell in which it would fail a correct program.
    pub(crate) fn try_in(self, store: &Store, cell: &Cell<'_>, kit: &Kit, machine: &dyn Machine) -> Result<()> {
        let build = |staging: &Staging| {
            files::write(staging.dir.join("trial.c"), TRIAL)?;
            let compile = |form: Option<&str>| {
                let mut command = std::process::Command::new(kit.tool(Tool::Cc));
                command.args(["-fsanitize=address", "-pthread", "-o", "trial", "trial.c"]).args(form);
                process::run(command.current_dir(&staging.dir)).map(drop)
            };
            // clang links it statically unasked, and does not know GCC's option.
            compile((self == Sanitizer::Static).then_some("-static-libasan")).or_else(|_| compile(None))
        };
        let program = store.entry(&cell.target.name, "sanitizer", (kit.id(), TRIAL, self), build)?.join("trial");
        let launch = Launch { folder: Utf8Path::new("/").into(), ..Launch::here(program, []) };
        let answer = ask(machine, launch, None, Duration::from_secs(60))?;
        if answer.succeeded() {
            return Ok(());
        }
        let (form, advice) = match self {
            Sanitizer::Shared => ("", "try another mode or cpu, or build without -fsanitize=address here"),
            Sanitizer::Static => (", linked statically,", "try another mode or cpu, or link its shared library"),
        };
        let said = answer.failure("a correct program that was built with it");
        let text = format!("AddressSanitizer{form} does not work in {}: {}", cell.id(), said.message());
        Err(Error { output: said.output, ..Error::unavailable(text) }.help(advice))
    }
}
