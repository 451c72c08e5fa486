//! Fetches single packages from conda-forge, with the host's micromamba.

use std::process::Command;

use camino::Utf8PathBuf;

use super::Store;
use crate::model::error::{Error, Result};
use crate::os::console::{self, Meter};
use crate::os::{files, process};

impl Store {
    /// Gives a scratch folder with the files of one version of `package`, and with none of what that depends on.
    pub(super) fn conda_package(&self, package: &str, version: &str) -> Result<Utf8PathBuf> {
        let what = format!("{package} {version}");
        self.need_online(&what)?;
        let micromamba = files::which("micromamba").ok_or_else(|| {
            Error::unavailable(format!("{what} comes from conda-forge, and micromamba is not installed"))
                .help("install it, or import a bundle that `everyarch fetch --export` wrote elsewhere")
        })?;
        console::status("Fetching", format_args!("{what} from conda-forge"));
        let (_bar, work) = (console::bar("Downloading", package, Meter::Time), self.scratch("conda")?);
        let mut command = Command::new(micromamba);
        command.args(["create", "--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge"]);
        command.args(["--prefix", work.join("env").as_str(), &format!("{package}=={version}")]);
        command.env("MAMBA_ROOT_PREFIX", work.join("root")).env("CONDA_PKGS_DIRS", work.join("root/packages"));
        process::run(command.env("MAMBA_REGISTER_ENVS", "false").env("XDG_CACHE_HOME", work.join("root")))?;
        files::remove_dir(work.join("root")).map(|()| work.join("env"))
    }
}
