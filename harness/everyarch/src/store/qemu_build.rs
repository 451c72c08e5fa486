//! Builds a qemu-user that loads plugins. Debian's is linked statically, and so cannot.
//!
//! It is compiled by the host's `cc` against Debian 13's C library and GLib, which stay beside it in the cache.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::apt::SUITE;
use super::index::Follow;
use super::tree::{Recipe, without_qemu_settings};
use super::{Qemu, SHARED, Staging, Store, Versions, packages, source};
use crate::catalog::Target;
use crate::model::error::{Context, Error, Result};
use crate::model::text::quote;
use crate::os::console::{self, Meter};
use crate::os::threads::lock;
use crate::os::{elf, files, process};

const LIBRARIES: [&str; 12] = [
    "libc6",
    "libc6-dev",
    "linux-libc-dev",
    "libgcc-s1",
    "libatomic1",
    "libglib2.0-0t64",
    "libgio-2.0-dev",
    "libpcre2-8-0",
    "libpcre2-dev",
    "libsysprof-capture-4-dev",
    "zlib1g",
    "zlib1g-dev",
];

const OPTIONS: [&str; 11] = [
    "--without-default-features",
    "--enable-plugins",
    "--disable-download",
    "--disable-install-blobs",
    "--disable-docs",
    "--disable-tools",
    "--disable-werror",
    "--disable-debug-info",
    "--disable-containers",
    // Each read of a register by the plugin would check the types of several objects.
    "--disable-qom-cast-debug",
    // It runs as fast as at the usual level, and builds sooner.
    "-Doptimization=1",
];

impl Store {
    /// The target's qemu-user for the checkers: the user's own, or a build of Debian's source.
    pub(crate) fn qemu_with_plugins(&self, target: &Target) -> Result<Qemu> {
        // A build that has failed would fail for each cell again, and take as long.
        let mut known = lock(&self.qemus_with_plugins);
        known.entry(target.name.clone()).or_insert_with(|| self.find_qemu_with_plugins(target)).clone()
    }

    fn find_qemu_with_plugins(&self, target: &Target) -> Result<Qemu> {
        if target.tools.qemu_user.is_some() {
            let own = self.qemu_user(target)?;
            let help = process::capture(without_qemu_settings(&own.program).arg("-help"), || {})?;
            if !String::from_utf8_lossy(&help.stdout).contains("QEMU_PLUGIN") {
                return Err(Error::unavailable(format!("{} cannot load plugins, so it has no checkers", own.program))
                    .help("configure it with --enable-plugins and without --static, or take it out of `[tools]`"));
            }
            return Ok(own);
        }
        let (name, sysroot) = (format!("qemu-{}", target.qemu), self.sysroot_for_qemu()?);
        let entry = self.entry(SHARED, &format!("{name}-with-plugins"), (SUITE, &sysroot, OPTIONS), |staging| {
            self.need_network(&format!("a {name} that loads plugins"))?;
            self.build_qemu(&target.qemu, &sysroot, staging)
        })?;
        Ok(Qemu::debians(entry.join(name), Vec::new(), super::read_versions(&entry)?.get("qemu")))
    }

    fn sysroot_for_qemu(&self) -> Result<Utf8PathBuf> {
        let (arch, packages) = (self.host_arch()?, LIBRARIES.map(String::from).into());
        let recipe =
            Recipe { what: "GLib for QEMU".into(), arch: Some(&arch), packages, follow: Follow::Nothing, only: vec![] };
        let drop_unused = |staging: &Staging| {
            files::remove_dir(library_folder(&staging.dir).join("gconv"))?;
            let is_static = |file: &Utf8PathBuf| file.extension() == Some("a") && file.with_extension("so").exists();
            let mut archives = files::list(&library_folder(&staging.dir)).into_iter().filter(is_static);
            archives.try_for_each(|file| std::fs::remove_file(&file).at("remove", &file))
        };
        Ok(self.adjusted_tree(SUITE, SHARED, "qemu-sysroot", &recipe, drop_unused)?.0)
    }

    fn build_qemu(&self, arch: &str, sysroot: &Utf8Path, staging: &Staging) -> Result<()> {
        let (name, work) = (format!("qemu-{arch}"), self.scratch("qemu")?);
        // QEMU's `configure` refuses a path with a space.
        let elsewhere = work.as_str().contains(char::is_whitespace).then(|| tempfile::tempdir_in("/tmp"));
        let elsewhere = elsewhere.transpose().at("write to", "/tmp")?;
        let base = elsewhere.as_ref().map_or(Ok(work.clone()), |folder| files::absolute(folder.path()))?;
        let (source, build) = (base.join("source"), base.join("build"));
        let version = self.unpack_qemu(&source)?;
        files::symlink(sysroot, base.join("sysroot"))?;
        let tools = self.write_tools(&source, &build, sysroot, &base)?;

        console::status("Building", format_args!("{name} {version} with plugins (once; it takes a few minutes)"));
        let _bar = console::bar("Building", &name, Meter::Time);
        let search_path = format!("{}:{base}", std::env::var("PATH").unwrap_or_default());
        let command = |program: &Utf8Path| {
            let mut command = Command::new(program);
            // The user's flags and compilers are meant for their own project.
            command.env_clear().env("PATH", &search_path).current_dir(&build);
            command.env("PYTHONPATH", &tools.python_modules).env("PYTHONPYCACHEPREFIX", base.join("bytecode"));
            command.env("PKG_CONFIG", &tools.pkg_config).env("PKG_CONFIG_SYSROOT_DIR", base.join("sysroot"));
            command.env("PKG_CONFIG_LIBDIR", library_folder(&base.join("sysroot")).join("pkgconfig"));
            command
        };
        let mut configure = command(&source.join("configure"));
        configure.arg(format!("--target-list={arch}-linux-user")).args(OPTIONS).arg("--cxx=false");
        for (option, tool) in
            [("cc", &tools.cc), ("host-cc", &tools.cc), ("python", &tools.python), ("ninja", &tools.ninja)]
        {
            configure.arg(format!("--{option}={tool}"));
        }
        process::run(&mut configure)?;
        process::run(command(&tools.ninja).arg(&name))?;
        std::fs::copy(build.join(&name), staging.dir.join(&name)).at("copy", &name)?;
        super::qemu::quieten(&staging.dir.join(&name))?;
        super::write_versions(&staging.dir, &Versions::from([("qemu".into(), version)]))?;
        files::remove_dir(work)
    }

    /// Unpacks Debian's source with its patches, and gives its version.
    fn unpack_qemu(&self, into: &Utf8Path) -> Result<String> {
        let description = self.download_source("qemu")?;
        let downloads = files::list(description.parent().unwrap_or(into));
        files::create_dir(into)?;
        let unpack = |part: &str, into: &Utf8Path| {
            let path = downloads.iter().find(|file| file.as_str().ends_with(part));
            let path = path.ok_or_else(|| Error::unavailable(format!("the source of QEMU has no {part}")))?;
            let tar = std::fs::File::open(path).and_then(|file| super::archive::decompressed(part, file));
            tar.and_then(|tar| super::archive::unpack(tar, into)).at("unpack", path)
        };
        // Upstream's archive has one folder at its top.
        let outer = self.scratch("qemu-source")?;
        unpack(".orig.tar.xz", &outer)?;
        files::list(&outer).iter().try_for_each(|top| std::fs::rename(top, into)).at("create", into)?;
        unpack(".debian.tar.xz", into)?;
        let (patch, patches) = (self.host_program("patch", &["patch"])?, into.join("debian/patches"));
        let series = files::read_text(patches.join("series"))?;
        for name in series.lines().filter_map(|line| line.split('#').next()?.split_whitespace().next()) {
            process::run(
                Command::new(&patch).args(["-p1", "--batch", "-i"]).arg(patches.join(name)).current_dir(into),
            )?;
        }
        Ok(source::version_of(&description).to_owned())
    }

    /// Fetches the tools that the host lacks, and gives each a plain name in `base`.
    fn write_tools(&self, source: &Utf8Path, build: &Utf8Path, sysroot: &Utf8Path, base: &Utf8Path) -> Result<Tools> {
        let script = |path: Utf8PathBuf, start: String| {
            files::write_script("/bin/sh", &path, &format!("{start} \"$@\"")).map(|()| path)
        };
        let program = |name: &str, packages: &[&str]| {
            script(base.join(name), format!("exec {}", quote(self.host_program(name, packages)?)))
        };
        let python = program("python3", packages::PYTHON)?;

        // `configure` would have pip put Meson into a virtual environment, and Debian's Python comes without pip.
        let meson = self.host_tree("meson-module", &["meson"], |_| Ok(()))?;
        let start = format!("exec {python} {}", quote(meson.join("usr/bin/meson")));
        script(build.join("pyvenv/bin/meson"), start)?;
        files::symlink(&python, build.join("pyvenv/bin/python3"))?;
        let answer = format!("import sys\nif sys.argv[1] == 'create':\n    print('{python}')\n");
        files::write(source.join("python/scripts/mkvenv.py"), answer)?;

        let loader = elf::loader_of("/bin/sh").ok_or_else(|| Error::unavailable("the host has no dynamic loader"))?;
        let libraries = library_folder(sysroot);
        let loader = libraries.join(loader.file_name().unwrap_or_default());
        let linker = ["--disable-new-dtags", "-rpath", libraries.as_str(), "--dynamic-linker", loader.as_str()];
        let linker = linker.map(|word| format!("-Xlinker {}", quote(word))).join(" ");
        let (root, folder) = (quote(sysroot), quote(&libraries));
        Ok(Tools {
            cc: script(base.join("cc"), format!("exec cc --sysroot={root} -B{folder} -L{folder} {linker}"))?,
            ninja: program("ninja", packages::NINJA)?,
            pkg_config: program("pkg-config", packages::PKG_CONFIG)?,
            python,
            python_modules: meson.join("usr/lib/python3/dist-packages"),
        })
    }
}

struct Tools {
    cc: Utf8PathBuf,
    ninja: Utf8PathBuf,
    pkg_config: Utf8PathBuf,
    python: Utf8PathBuf,
    python_modules: Utf8PathBuf,
}

fn library_folder(sysroot: &Utf8Path) -> Utf8PathBuf {
    sysroot.join(format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH))
}
