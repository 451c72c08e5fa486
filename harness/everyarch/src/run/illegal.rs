//! Finds the function in which a test met an illegal instruction.

use std::path::{Path, PathBuf};

use super::attempt::Starter;
use crate::build::elf;
use crate::error::Result;
use crate::store::Kit;

pub(super) struct IllegalInstructions<'a> {
    pub(super) kit: &'a Kit,
    pub(super) cpu: &'a str,
}

impl IllegalInstructions<'_> {
    /// Runs the test once more with the trap library preloaded, and completes "the process was killed by SIGILL".
    /// That run has no say in the outcome.
    pub(super) fn describe(&self, starter: &Starter<'_>, test: &str) -> Result<String> {
        let mut program = PathBuf::new();
        let attempt = starter.attempt(&[test], false, |launch| {
            // The loader splits this variable at spaces, but not the search path.
            let library = self.kit.trap_library();
            let search =
                launch.variable("LD_LIBRARY_PATH").into_iter().chain(library.parent().map(|folder| folder.as_str()));
            launch.set("LD_LIBRARY_PATH", search.collect::<Vec<_>>().join(":"));
            launch.set("LD_PRELOAD", library.file_name().unwrap_or_default());
            program.clone_from(&launch.program);
        })?;
        let place = attempt.records.trap.map(|(address, file)| {
            let file = if file.is_empty() { program } else { self.on_host(file.as_ref()) };
            let unnamed = || format!("{}+{address:#x}", file.file_name().unwrap_or_default().display());
            format!(" in `{}`", elf::function_at(&file, address).unwrap_or_else(unnamed))
        });
        Ok(format!(": an instruction{} is illegal on the cpu {}", place.unwrap_or_default(), self.cpu))
    }

    fn on_host(&self, library: &Path) -> PathBuf {
        let in_runtime = self
            .kit
            .runtime
            .as_ref()
            .zip(library.file_name())
            .map(|(runtime, name)| runtime.libraries().as_std_path().join(name));
        in_runtime.filter(|path| path.exists()).unwrap_or_else(|| library.to_owned())
    }
}
