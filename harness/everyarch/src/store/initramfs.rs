//! The guest's root file system: BusyBox, a shell, the C library, the kernel's modules and the agent.

use std::io::Write;

use camino::{Utf8Path, Utf8PathBuf};

use super::apt::suite_of;
use super::index::Follow;
use super::runtime::Runtime;
use super::tree::Recipe;
use super::{Kernel, Store};
use crate::catalog::Target;
use crate::model::error::{Context, Error, Result};
use crate::os::files;

/// Nearly every program loads these, and they load faster from memory than from a share.
const IN_MEMORY: [&str; 8] = ["ld", "libc.", "libm.", "libgcc_s.", "libpthread.", "libdl.", "librt.", "libutil."];

const INIT: &str = r#"#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin
set -e
mkdir -p /proc /sys /dev /tmp /run/everyarch /root /usr /var
ln -s /bin /sbin; ln -s /bin /usr/bin; ln -s /bin /usr/sbin; ln -s /tmp /var/tmp
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mkdir /dev/pts /dev/shm
mount -t devpts -o ptmxmode=666 devpts /dev/pts
mount -t tmpfs -o mode=1777 shm /dev/shm
mount -t tmpfs -o mode=1777 tmp /tmp
chmod 1777 /run/everyarch
chmod 755 / /root
ln -s /proc/self/fd /dev/fd; ln -s fd/0 /dev/stdin; ln -s fd/1 /dev/stdout; ln -s fd/2 /dev/stderr
for module in /modules/*.ko; do [ ! -e "$module" ] || insmod "$module" || true; done
rm -rf /modules
hostname everyarch
ifconfig lo up
. /etc/everyarch-setup
exec /agent init
"#;

impl Store {
    /// A static BusyBox for the target.
    pub(crate) fn busybox(&self, target: &Target) -> Result<Utf8PathBuf> {
        match (&target.tools.busybox, &target.debian) {
            (Some(own), _) => Ok(own.clone()),
            (None, Some(debian)) => {
                let (what, packages) = (format!("BusyBox for {}", target.name), vec!["busybox-static".into()]);
                let recipe = Recipe { what, arch: Some(&debian.arch), packages, follow: Follow::Nothing, only: vec![] };
                Ok(self
                    .adjusted_tree(suite_of(target), &target.name, "busybox", &recipe, |_| Ok(()))?
                    .0
                    .join("usr/bin/busybox"))
            }
            (None, None) => Err(Error::usage(format!("a guest of {} needs a shell", target.name))
                .help("name a static BusyBox as `busybox` in the target's `[tools]`")),
        }
    }

    /// Debian's `sh`, where the guest has Debian's glibc. BusyBox is a shell only if it is started under that name, and a
    /// test may give any.
    fn dash(&self, target: &Target, runtime: &Runtime) -> Result<Option<Utf8PathBuf>> {
        let is_debians = target.tools.busybox.is_none() && !runtime.has_own_libc;
        let Some(debian) = target.debian.as_ref().filter(|_| is_debians && target.lacks_packages().is_none()) else {
            return Ok(None);
        };
        let (what, packages) = (format!("a shell for {}", target.name), vec!["dash".into()]);
        let only = vec!["*/bin/dash".into()];
        let recipe = Recipe { what, arch: Some(&debian.arch), packages, follow: Follow::Nothing, only };
        Ok(Some(self.tree_of_either_release(&target.name, "dash", &recipe)?.join("bin/dash")))
    }

    /// Gives the archive. `setup` holds shell commands to run before the agent starts.
    pub(crate) fn initramfs(
        &self,
        target: &Target,
        kernel: &Kernel,
        runtime: &Runtime,
        agent: &Utf8Path,
        setup: &str,
    ) -> Result<Utf8PathBuf> {
        let (busybox, dash) = (self.busybox(target)?, self.dash(target, runtime)?);
        let key = (kernel, &runtime.prefix, agent, setup, INIT, files::stamp(&busybox), &dash);
        let entry = self.entry(&target.name, "initramfs", key, |staging| {
            let mut copied = vec![("bin/busybox".into(), busybox.clone()), ("agent".into(), agent.to_owned())];
            copied.extend(dash.iter().map(|dash| ("bin/sh".into(), dash.clone())));
            copied.extend(
                runtime.loader.iter().map(|path| (path.as_str().trim_start_matches('/').into(), runtime.locate(path))),
            );
            let named =
                |folder: &Utf8Path, file: &Utf8PathBuf| (folder.join(file.file_name().unwrap_or("")), file.clone());
            let common = |file: &&Utf8PathBuf| {
                IN_MEMORY.iter().any(|start| file.file_name().is_some_and(|n| n.starts_with(start)))
            };
            copied.extend(
                files::list(&runtime.libraries()).iter().filter(common).map(|file| named(&runtime.folder, file)),
            );
            copied.extend(kernel.modules.iter().map(|file| named("modules".as_ref(), file)));

            let mut contents = std::collections::BTreeMap::<Utf8PathBuf, Vec<u8>>::new();
            for (name, source) in copied {
                contents.insert(name, std::fs::read(&source).at("read", &source)?);
            }
            let texts = [
                ("init", INIT),
                ("etc/everyarch-setup", setup),
                ("etc/passwd", "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/nonexistent:/bin/false\n"),
                ("etc/group", "root:x:0:\ntty:x:5:\nnogroup:x:65534:\n"),
                ("etc/hosts", "127.0.0.1 localhost everyarch\n::1 localhost\n"),
            ];
            contents.extend(texts.map(|(name, text)| (name.into(), text.into())));
            let path = staging.dir.join("initramfs.cpio");
            files::write(&path, archive(&contents).at("write", &path)?)
        })?;
        Ok(entry.join("initramfs.cpio"))
    }
}

fn archive(contents: &std::collections::BTreeMap<Utf8PathBuf, Vec<u8>>) -> std::io::Result<Vec<u8>> {
    let folders = contents.keys().flat_map(|path| path.ancestors().skip(1)).filter(|folder| *folder != "");
    let folders = folders.collect::<std::collections::BTreeSet<_>>().into_iter().map(|path| (path, 0o040_755, &[][..]));
    let mut archive = Vec::new();
    for (path, mode, bytes) in folders.chain(contents.iter().map(|(path, bytes)| (&**path, 0o100_755, &bytes[..]))) {
        let mut file = cpio::NewcBuilder::new(path.as_str()).mode(mode).write(&mut archive, bytes.len() as u32);
        file.write_all(bytes)?;
        file.finish()?;
    }
    cpio::newc::trailer(&mut archive)?;
    Ok(archive)
}
