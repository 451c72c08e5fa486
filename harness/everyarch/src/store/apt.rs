//! Downloads from Debian with the host's apt, which checks signatures and checksums, and touches nothing of the host.

use std::collections::HashMap;
use std::fs;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use indicatif::ProgressBar;

use super::Store;
use super::index::{Index, Package};
use super::mirror::Mirror;
use crate::model::error::{Context, Error, Result};
use crate::os::console::{self, Meter};
use crate::os::files;
use crate::os::process;
use crate::os::threads::lock;

/// The Debian release that everything comes from.
pub(super) const SUITE: &str = "trixie";
pub(super) const SUITE_BEFORE: &str = "bookworm";
/// The newest release that the keys of Ubuntu 22.04 vouch for. It has one that signs both of those above.
const SUITE_WITH_KEYS: &str = "bullseye";
/// Older lists may name packages that the mirror no longer has.
const LIST_LIFETIME: Duration = Duration::from_secs(6 * 60 * 60);
const HELPER: &str = "/usr/lib/apt/apt-helper";

/// What this process has found out so far.
#[derive(Default)]
pub(super) struct Cache {
    mirror: OnceLock<Result<Mirror>>,
    indexes: Mutex<HashMap<String, Arc<Index>>>,
}

impl Store {
    /// Debian's name for this machine's architecture. It fails on a host that packages cannot be fetched on.
    pub(crate) fn host_arch(&self) -> Result<String> {
        self.need_apt("Debian's packages")?;
        match std::env::consts::ARCH {
            "x86_64" => Ok("amd64".into()),
            "aarch64" => Ok("arm64".into()),
            "x86" => Ok("i386".into()),
            "powerpc64" => Ok("ppc64el".into()),
            "arm" => Ok("armhf".into()),
            same => Ok(same.into()),
        }
    }

    fn need_apt(&self, what: &str) -> Result<()> {
        match ["apt-get", HELPER].iter().find(|tool| files::which(tool).is_none()) {
            Some(tool) => Err(Error::unavailable(format!("cannot fetch {what}: `{tool}` is missing")).help(
                "run `everyarch fetch --export FILE` on a host with apt, and `everyarch fetch --import FILE` here; \
                 or name your own tools under `[tools]` in .everyarch/targets/NAME.toml",
            )),
            None => Ok(()),
        }
    }

    /// Fails if apt cannot be asked for `what`.
    pub(super) fn need_network(&self, what: &str) -> Result<()> {
        self.need_online(what).and_then(|()| self.need_apt(what))
    }

    fn mirror(&self) -> Result<Mirror> {
        self.apt.mirror.get_or_init(|| Mirror::find(self)).clone()
    }

    /// The packages of one Debian architecture in the release `suite`.
    pub(super) fn index_of(&self, suite: &str, arch: &str) -> Result<Arc<Index>> {
        let name = format!("{suite}-{arch}");
        self.host_arch()?;
        let mut indexes = lock(&self.apt.indexes);
        if let Some(index) = indexes.get(&name) {
            return Ok(index.clone());
        }
        let mirror = self.mirror()?;
        let list = self
            .root
            .join("debian")
            .join(format!("{name}-{}.lz4", crate::model::digest((&mirror.address, super::index::FIELDS))));
        let _lock = self.lock_beside(&list)?;
        let kept = fs::metadata(&list).ok().filter(|found| found.len() > 0);
        let age = kept.and_then(|found| found.modified().ok()?.elapsed().ok());
        if age.is_none_or(|age| age > LIST_LIFETIME) {
            self.fetch_list(suite, arch, &list)?;
        }
        let condensed =
            lz4_flex::block::decompress_size_prepended(&fs::read(&list).at("read", &list)?).at("read", &list)?;
        let index = Arc::new(Index::parse(arch, &String::from_utf8_lossy(&condensed)));
        indexes.insert(name, index.clone());
        Ok(index)
    }

    /// Has apt read a release's list of the `kind` `deb` or `deb-src` into `work`. Gives the maker of its further commands.
    pub(super) fn updated_apt<'w>(
        &self,
        work: &'w Utf8Path,
        kind: &str,
        suite: &str,
        arch: &str,
    ) -> Result<impl Fn() -> Result<Command> + use<'w>> {
        let mut mirror = self.mirror()?;
        update(work, &mirror, kind, suite, arch).or_else(|refusal| {
            let lacks_key =
                refusal.output.as_ref().is_some_and(|said| said.contains("NO_PUBKEY") || said.contains("Missing key"));
            if !lacks_key {
                return Err(refusal);
            }
            mirror.keyring = self.newer_keyring(&mirror).or(Err(refusal))?;
            update(work, &mirror, kind, suite, arch)
        })
    }

    /// Debian's keys from the last update of [`SUITE_WITH_KEYS`].
    fn newer_keyring(&self, mirror: &Mirror) -> Result<Utf8PathBuf> {
        let tree = self.entry(super::SHARED, "newer-keyring", SUITE_WITH_KEYS, |staging| {
            console::status("Fetching", format_args!("newer keys from Debian {SUITE_WITH_KEYS}"));
            let work = self.scratch("apt")?;
            let apt = update(&work, mirror, "deb", SUITE_WITH_KEYS, &self.host_arch()?)?;
            process::run(apt()?.args(["download", super::mirror::KEYRING_PACKAGE]))?;
            super::mirror::unpack_downloads(&work, &staging.dir)
        })?;
        super::mirror::keyring_in(&tree)
    }

    fn fetch_list(&self, suite: &str, arch: &str, list: &Utf8Path) -> Result<()> {
        let _bar = console::bar("Fetching", format!("Debian's package list for {arch}"), Meter::Time);
        let work = self.scratch("apt")?;
        self.updated_apt(&work, "deb", suite, arch).map(drop)?;
        let fetched = files::list(&work.join("lists"));
        let fetched = fetched.iter().find(|file| file.as_str().ends_with(&format!("binary-{arch}_Packages")));
        let fetched = fetched.ok_or_else(|| no_packages(suite, arch))?;
        let condensed = Index::condense(&fs::read_to_string(fetched).at("read", fetched)?);
        files::write(list, lz4_flex::block::compress_prepend_size(condensed.as_bytes()))?;
        files::remove_dir(work)
    }

    /// Gives the file of `package` and the lock on it, fetched unless this run has done so. Adds its size to `bar`.
    pub(super) fn download(&self, package: &Package, bar: &ProgressBar) -> Result<(Utf8PathBuf, fs::File)> {
        let kept = self.scratch.join("debs").join(format!("{}_{:.16}.deb", package.name, package.sha256));
        let in_use = self.lock_beside(&kept)?;
        let mut counted = 0;
        if files::stamp(&kept).is_none_or(|found| found.size != package.size) {
            let work = self.scratch("download")?;
            let partial = work.join("package.deb");
            let address = format!("{}/{}", self.mirror()?.address, package.file.replace('+', "%2b"));
            let mut command = apt(HELPER, &work, "")?;
            command.args(["download-file", &address, partial.as_str(), &format!("SHA256:{}", package.sha256)]);
            let output = process::capture(&mut command, || {
                let size = files::stamp(&partial).map_or(0, |found| found.size).clamp(counted, package.size);
                bar.inc(size - std::mem::replace(&mut counted, size));
            })?;
            if !output.status.success() {
                let error = Error::unavailable(format!("cannot download {} {}", package.name, package.version));
                return Err(error
                    .output(output.stderr)
                    .help("try again, or name another Debian mirror in EVERYARCH_MIRROR"));
            }
            fs::rename(&partial, &kept).at("create", &kept)?;
            files::remove_dir(work)?;
        }
        bar.inc(package.size - counted);
        Ok((kept, in_use))
    }
}

/// The release that has the packages of the target's own architecture.
pub(super) fn suite_of(target: &crate::catalog::Target) -> &str {
    target.debian.as_ref().and_then(|debian| debian.suite.as_deref()).unwrap_or(SUITE)
}

/// See [`Store::updated_apt`].
fn update<'w>(
    work: &'w Utf8Path,
    mirror: &Mirror,
    kind: &str,
    suite: &str,
    arch: &str,
) -> Result<impl Fn() -> Result<Command> + use<'w>> {
    files::create_dir(work.join("parts"))?;
    // The sources format splits at spaces, so the keyring is named in the settings instead.
    files::write(work.join("sources.list"), format!("{kind} [arch={arch}] {} {suite} main\n", mirror.address))?;
    fs::copy(&mirror.keyring, work.join("parts/debian.gpg")).at("read", &mirror.keyring)?;
    let sources = format!(
        "Dir::Etc::SourceList \"{work}/sources.list\";\nDir::Etc::SourceParts \"{work}/none\";\n\
         Dir::Etc::Trusted \"{work}/none.gpg\";\nDir::Etc::TrustedParts \"{work}/parts\";\n\
         APT::Architecture \"{arch}\";\nAPT::Architectures \"{arch}\";\n"
    );
    let command = move || apt("apt-get", work, &sources);
    process::run(command()?.args(["update", "--error-on=any"])).map_err(|error| {
        error.help("EVERYARCH_MIRROR names another Debian mirror, and EVERYARCH_KEYRING a newer keyring")
    })?;
    Ok(command)
}

/// The error for an architecture that a release does not have.
pub(super) fn no_packages(suite: &str, arch: &str) -> Error {
    Error::unavailable(format!("Debian {suite} has no packages for {arch}"))
}

/// Runs a `program` of apt's in `work` on the host's own sources, with lists of its own. Gives what it printed.
pub(super) fn with_host_sources(program: &str, work: &Utf8Path, args: &[&str]) -> Result<String> {
    process::run(apt(program, work, "")?.args(args))
}

/// A command of apt's that keeps its state in `work`. Of the host's settings it has those for the network alone, so
/// none of the host's hooks run.
fn apt(program: &str, work: &Utf8Path, more: &str) -> Result<Command> {
    static NETWORK: OnceLock<String> = OnceLock::new();
    let network = NETWORK.get_or_init(|| {
        let wanted = ["Acquire::http", "Acquire::https", "Acquire::Check-Valid-Until", "Acquire::Check-Date"];
        let dump = process::run(Command::new("apt-config").args(["dump", "--no-empty"]).args(wanted));
        dump.unwrap_or_default()
    });
    ["none", "lists/partial", "cache"].iter().try_for_each(|folder| files::create_dir(work.join(folder)))?;
    files::write(work.join("status"), "")?;
    let settings = format!(
        "{network}{more}Dir::Etc::Parts \"{work}/none\";\nDir::Etc::Main \"{work}/status\";\n\
         Dir::State::Lists \"{work}/lists\";\nDir::State::Status \"{work}/status\";\nDir::Cache \"{work}/cache\";\n\
         Dir::Cache::pkgcache \"\";\nDir::Cache::srcpkgcache \"\";\n\
         Acquire::Languages \"none\";\nAcquire::Retries \"3\";\nAPT::Sandbox::User \"root\";\n"
    );
    files::write(work.join("apt.conf"), settings)?;
    let mut command = Command::new(program);
    command.current_dir(work).env("APT_CONFIG", work.join("apt.conf")).env("TMPDIR", work).env("LC_ALL", "C");
    Ok(command)
}
