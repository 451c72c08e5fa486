//! The emulators: Debian's, or the user's own.

use camino::{Utf8Path, Utf8PathBuf};

use super::apt::SUITE;
use super::index::Follow;
use super::tree::{Recipe, version_line, without_qemu_settings};
use super::{Staging, Store, Versions, own_tool};
use crate::catalog::{Image, Target};
use crate::model::digest;
use crate::model::error::{Context, Error, Result};
use crate::os::{files, process};

/// How the names of the larger firmware start, with a part of the names of the emulators that load it.
const FIRMWARE: [(&str, &str); 5] =
    [("skiboot", "ppc"), ("slof", "ppc"), ("openbios-ppc", "ppc"), ("u-boot", "ppc"), ("openbios-sparc", "sparc")];

#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Qemu {
    pub(crate) program: Utf8PathBuf,
    /// Options that say where its firmware is.
    pub(crate) args: Vec<String>,
    pub(crate) version: String,
    /// Changes when a build of the user's does.
    identity: String,
}

impl Store {
    pub(crate) fn qemu_user(&self, target: &Target) -> Result<Qemu> {
        if let Some(own) = &target.tools.qemu_user {
            return self.own_qemu(target, own, "qemu-user");
        }
        let qemu = self.debians_qemu_user(target, &format!("qemu-{}", target.qemu))?;
        // Debian also has links under its own names for the architectures.
        match qemu.program.read_link_utf8() {
            Ok(real) => self.debians_qemu_user(target, real.file_name().unwrap_or_default()),
            Err(_) => Ok(qemu),
        }
    }

    fn debians_qemu_user(&self, target: &Target, program: &str) -> Result<Qemu> {
        let file = format!("usr/bin/{program}");
        let recipe = Recipe {
            what: program.to_owned(),
            arch: None,
            packages: vec!["qemu-user".into()],
            follow: Follow::Nothing,
            only: vec![format!("./{file}")],
        };
        let lacking = |error: Error| match error.output.as_ref().is_some_and(|said| said.contains(&file)) {
            true => Error::usage(format!("Debian's QEMU has no `{program}`")),
            false => error,
        };
        let quieten = |staging: &Staging| quieten(&staging.dir.join(&file));
        let (tree, versions) =
            self.adjusted_tree(SUITE, &target.name, "quiet-qemu-user", &recipe, quieten).map_err(lacking)?;
        Ok(Qemu::debians(tree.join(file), Vec::new(), versions.get("qemu-user")))
    }

    pub(crate) fn qemu_system(&self, target: &Target, image: &Image) -> Result<Qemu> {
        self.qemu_system_from(target, &image.qemu.program, &image.qemu.debian_packages)
    }

    /// The emulator `program`, from Debian's `packages` or with none, from the `PATH`.
    pub(crate) fn qemu_system_from(&self, target: &Target, program: &str, packages: &[String]) -> Result<Qemu> {
        if let Some(own) = &target.tools.qemu_system {
            return self.own_qemu(target, own, "qemu-system");
        }
        let Some(main) = packages.first() else {
            return self.own_qemu(target, program.as_ref(), "qemu-system");
        };
        let packages = packages.to_vec();
        let recipe = Recipe { what: program.to_owned(), arch: None, packages, follow: Follow::Libraries, only: vec![] };
        // A package has the emulators of a whole family, and one has the firmware of all.
        let drop_others = |staging: &Staging| {
            let is_other = |path: &Utf8PathBuf| {
                let name = path.file_name().unwrap_or_default();
                name.starts_with("qemu-system-")
                    && name.ends_with(".real")
                    && !is_or_leads_to(&staging.dir, program, path)
            };
            let is_for_other = |path: &Utf8PathBuf| {
                let name = path.file_name().unwrap_or_default();
                FIRMWARE.iter().any(|(start, family)| name.starts_with(start) && !program.contains(family))
            };
            let firmware = files::list(&staging.dir.join("usr/share/qemu")).into_iter().filter(is_for_other);
            let mut others = files::list(&staging.dir.join("usr/bin")).into_iter().filter(is_other).chain(firmware);
            others.try_for_each(|path| std::fs::remove_file(&path).at("remove", &path))
        };
        let (tree, versions) = self.adjusted_tree(SUITE, &target.name, program, &recipe, drop_others)?;
        let firmware = ["usr/share/qemu", "usr/share/seabios"].map(|folder| ["-L".into(), tree.join(folder).into()]);
        Ok(Qemu::debians(tree.join("usr/bin").join(program), firmware.concat(), versions.get(main)))
    }

    fn own_qemu(&self, target: &Target, path: &Utf8Path, key: &str) -> Result<Qemu> {
        let (program, identity) = own_tool(path, key)?;
        let identity = digest(identity);
        let entry = self.entry(&target.name, "own-qemu", &identity, |staging| {
            super::write_versions(&staging.dir, &Versions::from([("qemu".into(), version_line(&program)?)]))
        })?;
        let version = super::read_versions(&entry)?.remove("qemu").unwrap_or_default();
        Ok(Qemu { program, args: Vec::new(), version, identity })
    }
}

/// Empties the line that the qemu-user at `program` prints when a signal kills its program. It goes to that program's
/// standard error, which a death test reads, and QEMU has no option for it.
pub(super) fn quieten(program: &Utf8Path) -> Result<()> {
    if program.is_symlink() {
        return Ok(());
    }
    let mut bytes = std::fs::read(program).at("read", program)?;
    if let Some(at) = memchr::memmem::find(&bytes, b"qemu: uncaught target signal %d") {
        bytes[at] = 0;
    }
    std::fs::write(program, bytes).at("write", program)
}

/// Whether `real` is the file behind the script that `program` in `tree` is, or is a link to.
fn is_or_leads_to(tree: &Utf8Path, program: &str, real: &Utf8Path) -> bool {
    let script = tree.join("usr/bin").join(program).canonicalize_utf8();
    script.is_ok_and(|script| script.file_name() == real.file_stem())
}

impl Qemu {
    pub(super) fn debians(program: Utf8PathBuf, args: Vec<String>, version: Option<&String>) -> Self {
        Qemu { program, args, version: version.cloned().unwrap_or_default(), identity: String::new() }
    }

    /// Whether the model that starts the `-cpu` string `cpu` is one that this emulator lists.
    pub(crate) fn knows_model(&self, cpu: &str) -> Result<bool> {
        let mut command = without_qemu_settings(&self.program);
        let output = process::capture(command.args(["-cpu", "help"]), || {})?;
        if output.stdout.is_empty() {
            return Err(Error::unavailable(format!("{} does not start", self.program)).output(output.stderr));
        }
        let model = cpu.split(',').next().unwrap_or_default();
        let listing = String::from_utf8_lossy(&output.stdout);
        Ok(listing.lines().any(|line| line.split_whitespace().take(2).any(|word| word.eq_ignore_ascii_case(model))))
    }
}
