//! `cargo xtask oshlib`: installs a target's OpenSHMEM libraries, headers and launcher in a folder.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::{fs, io};

use crate::toolchain::{Stop, Toolchain, crate_dir};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A target, such as riscv64
    target: String,
    /// `native` builds for the host's own CPU
    #[arg(long)]
    mode: Option<String>,
    /// Gets bin/, include/, lib/libshmem.a and lib/libshmem.so
    prefix: PathBuf,
}

/// Exits as the link of the shared library does.
pub(crate) fn run(Args { target, mode, prefix }: Args) -> Result<ExitStatus, Stop> {
    let toolchain = Toolchain::new(target, mode.as_slice());
    let archive = toolchain.archive()?;
    install(&archive, &prefix.join("lib/libshmem.a"))?;
    let launcher = toolchain.launcher()?;
    for name in ["bin/shmemrun", "bin/oshrun"] {
        install(&launcher, &prefix.join(name))?;
    }
    install(&crate_dir().join("oshcc"), &prefix.join("bin/oshcc"))?;
    install(&crate_dir().join("include"), &prefix.join("include"))?;

    // The C compiler links it, since a cdylib exports only what is written in Rust. One object holds every function.
    let mut link = toolchain.compiler(false)?;
    link.args(["-shared", "-Wl,-soname,libshmem.so,--undefined=pshmem_init,--gc-sections,-z,defs"]);
    link.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(crate_dir().join("exports.map"));
    link.arg("-lm").arg(archive).args(["-pthread", "-ldl", "-o"]).arg(prefix.join("lib/libshmem.so"));
    Ok(link.status()?)
}

/// Copies a file, or a folder with all that is in it.
fn install(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            install(&from.join(&name), &to.join(&name))?;
        }
        return Ok(());
    }
    let copied = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::copy(from, to));
    copied.map(drop).map_err(|error| io::Error::other(format!("cannot write {}: {error}", to.display())))
}
