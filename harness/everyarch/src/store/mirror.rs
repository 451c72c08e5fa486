//! Finds a Debian mirror and Debian's signing keys, from what the host's own package manager knows.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::{SHARED, Store};
use crate::model::error::{Error, Result};
use crate::os::console;
use crate::os::files;
use crate::os::process;

pub(super) const KEYRING_PACKAGE: &str = "debian-archive-keyring";
const KEYRINGS: [&str; 2] =
    ["usr/share/keyrings/debian-archive-keyring.gpg", "usr/share/keyrings/debian-archive-keyring.pgp"];
/// Where `python-apt-common`, on Debian and Ubuntu alike, describes Debian's archive.
const ARCHIVE_TEMPLATE: &str = "usr/share/python-apt/templates/Debian.info";

#[derive(Clone)]
pub(super) struct Mirror {
    /// Without a final slash.
    pub(super) address: String,
    pub(super) keyring: Utf8PathBuf,
}

impl Mirror {
    /// `$EVERYARCH_MIRROR`, else the mirror that a Debian host uses, else Debian's default.
    pub(super) fn find(store: &Store) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let address = match variable("EVERYARCH_MIRROR").or_else(hosts_own) {
            Some(address) => address,
            None => {
                let template = host_file(store, "python-apt-common", &[ARCHIVE_TEMPLATE])?;
                default_address(&std::fs::read_to_string(&template).unwrap_or_default()).ok_or_else(|| {
                    Error::unavailable(format!("{template} names no mirror")).help("set EVERYARCH_MIRROR to one")
                })?
            }
        };
        let keyring = match variable("EVERYARCH_KEYRING") {
            Some(path) => files::absolute(path)?,
            None => host_file(store, KEYRING_PACKAGE, &KEYRINGS)?,
        };
        Ok(Mirror { address: address.trim_end_matches('/').to_owned(), keyring })
    }
}

fn hosts_own() -> Option<String> {
    let mut command = Command::new("apt-get");
    command.args(["indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian", "Component: main"]);
    let addresses = process::run(&mut command).ok()?;
    addresses.lines().find(|line| line.starts_with("http://") || line.starts_with("https://")).map(String::from)
}

fn default_address(template: &str) -> Option<String> {
    template.lines().find_map(|line| line.strip_prefix("BaseURI:")).map(|address| address.trim().to_owned())
}

/// The first of `paths` on the host, or else in a private copy of the host's `package`.
fn host_file(store: &Store, package: &str, paths: &[&str]) -> Result<Utf8PathBuf> {
    if let Ok(installed) = first_in("/".as_ref(), paths) {
        return Ok(installed);
    }
    let tree = store.entry(SHARED, package, (), |staging| {
        console::status("Fetching", format_args!("{package} from this system's own archive"));
        let work = store.scratch("apt")?;
        super::apt::with_host_sources("apt-get", &work, &["update"])?;
        super::apt::with_host_sources("apt-get", &work, &["download", package])?;
        unpack_downloads(&work, &staging.dir)
    })?;
    first_in(&tree, paths)
}

fn first_in(root: &Utf8Path, paths: &[&str]) -> Result<Utf8PathBuf> {
    let found = paths.iter().map(|path| root.join(path)).find(|path| path.exists());
    found.ok_or_else(|| Error::unavailable(format!("{root} lacks {}", paths[0])))
}

pub(super) fn keyring_in(tree: &Utf8Path) -> Result<Utf8PathBuf> {
    first_in(tree, &KEYRINGS)
}

/// Unpacks what `apt-get download` has left in `work`.
pub(super) fn unpack_downloads(work: &Utf8Path, into: &Utf8Path) -> Result<()> {
    let debs = files::list(work).into_iter().filter(|file| file.extension() == Some("deb"));
    debs.into_iter().try_for_each(|deb| super::deb::unpack(&deb, into, &[]).map(drop))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_suite_gives_the_default_mirror() {
        let template = "ChangelogURI: x\n\nSuite: {series}\nBaseURI: https://new.example/debian/\n\nBaseURI: old\n";
        assert_eq!(super::default_address(template).unwrap(), "https://new.example/debian/");
    }
}
