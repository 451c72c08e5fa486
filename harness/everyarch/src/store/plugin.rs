//! Compiles the embedded plugin, which holds the checkers.

use std::process::Command;

use camino::Utf8PathBuf;

use super::pins::Portable;
use super::{Rustc, SHARED, Store};
use crate::embedded;
use crate::model::error::Result;
use crate::os::{files, process};

const LIBRARY: &str = "libeveryarch_plugin.so";

impl Store {
    /// Gives the plugin's library.
    pub(crate) fn plugin(&self, rustc: &Rustc) -> Result<Utf8PathBuf> {
        let wanted = Portable { group: SHARED, name: "plugin", identity: embedded::PLUGIN };
        let entry = self.portable_entry(&wanted, rustc, |staging| {
            rustc.check_age()?;
            let work = self.scratch("plugin")?;
            embedded::PLUGIN.iter().try_for_each(|(name, text)| files::write(work.join(name), text))?;
            let mut command = Command::new(rustc.program("rustc"));
            command.args(["lib.rs", "--edition=2021", "--crate-type=cdylib", "--crate-name=everyarch_plugin"]);
            command.args(["--cap-lints=allow", "-Copt-level=3", "-Ccodegen-units=1", "-Cpanic=abort"]);
            process::run(command.arg("-Cstrip=debuginfo").arg("-o").arg(staging.dir.join(LIBRARY)).current_dir(&work))?;
            files::remove_dir(work)
        })?;
        Ok(entry.join(LIBRARY))
    }
}
