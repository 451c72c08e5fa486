//! The project's Rust toolchain, and its standard library for a target.

use std::io::IsTerminal;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_build_sysroot::{SysrootBuilder, SysrootConfig};

use super::{SHARED, Store};
use crate::catalog::Target;
use crate::error::{Context, Error, Result};
use crate::util::console::{self, Meter};
use crate::util::{files, process};

const SOURCE: &str = "lib/rustlib/src/rust/library";

#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Rustc {
    pub(crate) sysroot: Utf8PathBuf,
    /// All that `rustc -vV` prints.
    details: String,
}

impl Rustc {
    /// The toolchain that cargo would use in `folder`.
    pub(crate) fn locate(folder: &Utf8Path) -> Result<Self> {
        let help = "everyarch needs a Rust toolchain; `rustup show` names the one that this project asks for";
        let mut command = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        command.args(["--print", "sysroot"]).current_dir(folder).env("RUSTUP_AUTO_INSTALL", "0");
        let sysroot = process::run(&mut command).map_err(|error| error.help(help))?;
        let mut rustc = Rustc { sysroot: sysroot.trim_end().into(), details: String::new() };
        rustc.details = process::run(Command::new(rustc.program("rustc")).arg("-vV"))?;
        Ok(rustc)
    }

    /// One of the toolchain's programs, past rustup's proxy.
    pub(crate) fn program(&self, name: &str) -> Utf8PathBuf {
        Some(self.sysroot.join("bin").join(name)).filter(|path| path.exists()).unwrap_or_else(|| name.into())
    }

    fn detail(&self, key: &str) -> &str {
        self.details.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default()
    }

    pub(crate) fn host(&self) -> &str {
        self.detail("host: ")
    }

    pub(crate) fn version(&self) -> &str {
        self.detail("rustc ")
    }

    /// Whether rustup or the distribution has installed the standard library for `target`.
    pub(crate) fn has_std(&self, target: &Target) -> bool {
        let installed = files::list(&self.sysroot.join("lib/rustlib").join(&target.triple).join("lib"));
        installed.iter().any(|file| file.file_name().is_some_and(|name| name.starts_with("libstd-")))
    }

    pub(crate) fn installed_source(&self) -> Option<Utf8PathBuf> {
        Some(self.sysroot.join(SOURCE)).filter(|source| source.join("std/Cargo.toml").exists())
    }

    /// The sysroot that holds the standard library for `target`: the toolchain's own, or one built from source.
    pub(crate) fn std_for(&self, store: &Store, target: &Target) -> Result<Utf8PathBuf> {
        if self.has_std(target) {
            return Ok(self.sysroot.clone());
        }
        let mut installed = false;
        let how = format!("{}{}", target.triple, target.rustflags.join(" "));
        let built =
            store.entry(&target.name, "std", (&self.details, how), |staging| match self.source(store, target)? {
                Some(source) => self.build_std(store, target, &source, &staging.dir),
                None => {
                    let error = self.ask_for_rustup(target);
                    installed = self.has_std(target);
                    Err(error)
                }
            });
        if installed { Ok(self.sysroot.clone()) } else { built }
    }

    fn source(&self, store: &Store, target: &Target) -> Result<Option<Utf8PathBuf>> {
        if let Some(source) = self.installed_source() {
            return Ok(Some(source));
        }
        let release = self.detail("release: ");
        // conda-forge has the source of stable releases only.
        let Some(micromamba) = files::which("micromamba").filter(|_| !release.contains('-')) else { return Ok(None) };
        let entry = store.entry(SHARED, "rust-src", release, |staging| {
            store.need_network(&format!("Rust's standard library for {}", target.name))?;
            console::status("Fetching", format_args!("rust-src {release} from conda-forge"));
            let _bar = console::bar("Downloading", "rust-src", Meter::Time);
            let work = store.scratch("conda")?;
            let mut command = Command::new(micromamba);
            command.args([
                "create",
                "--yes",
                "--quiet",
                "--no-deps",
                "--override-channels",
                "--channel",
                "conda-forge",
            ]);
            command.args(["--prefix", work.join("env").as_str(), &format!("rust-src=={release}")]);
            command.env("MAMBA_ROOT_PREFIX", work.join("root")).env("CONDA_PKGS_DIRS", work.join("packages"));
            command.env("MAMBA_REGISTER_ENVS", "false").env("XDG_CACHE_HOME", &work);
            process::run(&mut command).map_err(|error| error.help(format!("or run `{}`", self.rustup_line(target))))?;
            std::fs::rename(work.join("env").join(SOURCE), staging.dir.join("library"))
                .at("find Rust's source in", &work)?;
            files::remove_dir(work)
        })?;
        Ok(Some(entry.join("library")))
    }

    fn build_std(&self, store: &Store, target: &Target, source: &Utf8Path, into: &Utf8Path) -> Result<()> {
        let work = store.scratch("std")?;
        let linker = store.gcc(target)?.write_linker(&work)?;
        let what = format!("Rust's standard library for {}", target.name);
        console::status("Building", format_args!("{what} (once for rustc {})", self.detail("release: ")));
        let _bar = console::bar("Building", &what, Meter::Time);
        let mut cargo = Command::new(self.program("cargo"));
        // The project's settings are for its own code. Unstable features are allowed for this one build.
        for (name, _) in std::env::vars_os() {
            let name = name.to_string_lossy();
            if ["CARGO_PROFILE_", "CARGO_TARGET_", "CARGO_BUILD_", "CARGO_INCREMENTAL"]
                .iter()
                .any(|s| name.starts_with(s))
            {
                cargo.env_remove(&*name);
            }
        }
        // As in an official build, the one crate that aborts is compiled to, or `panic = "abort"` could not be used.
        let rustc = work.join("rustc");
        let script = "case \" $* \" in *' --crate-name panic_abort '*) set -- \"$@\" -Cpanic=abort;; esac";
        files::write_script(&rustc, &format!("{script}\nexec {} \"$@\"", crate::util::quote(self.program("rustc"))))?;
        cargo.current_dir(work).env("RUSTC", rustc).env("RUSTC_BOOTSTRAP", "1");
        cargo.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
        if store.is_offline() {
            cargo.env("CARGO_NET_OFFLINE", "true");
        }
        let version =
            rustc_version::version_meta_for(&self.details).context(|| "cannot read rustc's version".into())?;
        let std_features = ["panic-unwind", "backtrace"].map(String::from).to_vec();
        SysrootBuilder::new(into.as_std_path(), &target.triple)
            .sysroot_config(SysrootConfig::WithStd { std_features })
            .rustflag(format!("-Clinker={linker}"))
            .rustflag("--cap-lints=warn")
            .rustflag("-Cembed-bitcode=yes")
            .rustflag("-Cforce-unwind-tables=yes")
            .rustflags(&target.rustflags)
            .rustc_version(version)
            .cargo(cargo)
            .build_from_source(source.as_std_path())
            .map(drop)
            .map_err(|cause| Error::unavailable(format!("cannot build {what}")).output(format!("{cause:#}")))
    }

    /// What rustup calls the toolchain, if it is one of rustup's.
    pub(crate) fn rustup_name(&self) -> Option<&str> {
        self.sysroot.file_name().filter(|_| self.sysroot.parent().and_then(Utf8Path::file_name) == Some("toolchains"))
    }

    fn rustup_arguments<'a>(&'a self, target: &'a Target) -> Vec<&'a str> {
        let toolchain = self.rustup_name().into_iter().flat_map(|name| ["--toolchain", name]);
        ["target", "add"].into_iter().chain(toolchain).chain([&*target.triple]).collect()
    }

    /// The command that installs the standard library for `target`.
    pub(crate) fn rustup_line(&self, target: &Target) -> String {
        format!("rustup {}", crate::util::quote_all(self.rustup_arguments(target)))
    }

    /// Offers to run rustup, on a terminal only. The error is for when the library is still missing afterwards.
    fn ask_for_rustup(&self, target: &Target) -> Error {
        let line = self.rustup_line(target);
        let missing =
            format!("Rust's standard library for {} is not installed, and neither is its source", target.name);
        if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && files::which("rustup").is_some() {
            console::suspend(|| {
                eprint!("{missing}.\nRun `{line}`? [y/N] ");
                let mut answer = String::new();
                if std::io::stdin().read_line(&mut answer).is_ok() && answer.trim().to_lowercase().starts_with('y') {
                    let _ = Command::new("rustup").args(self.rustup_arguments(target)).status();
                }
            });
        }
        Error::unavailable(missing).help(format!("run `{line}`"))
    }
}
