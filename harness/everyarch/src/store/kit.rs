//! Everything needed to build for one target, behind scripts that cargo, cc and CMake can be pointed at.
//!
//! The scripts add flags where `RUSTFLAGS` would, because setting that drops the flags of the project's own
//! configuration.

use camino::{Utf8Path, Utf8PathBuf};

use super::gcc::Gcc;
use super::index::Follow;
use super::runtime::Runtime;
use super::tree::Recipe;
use super::{Rustc, Staging, Store, Versions};
use crate::catalog::{Debian, Target};
use crate::error::{Error, Result, both};
use crate::util::elf::kind_of;
use crate::util::{files, join, quote, quote_all};

/// When the target is the host's own architecture, binfmt can tell its programs from the host's only by a mark. The
/// linker script sets this byte, the last of the ELF header's padding, to 1.
pub(crate) const HOST_MARK_OFFSET: usize = 15;

/// What a project wants beyond the C library.
#[derive(Clone, Debug, Default)]
pub(crate) struct Libraries {
    pub(crate) debian_packages: Vec<String>,
    /// The install prefix of a build of the user's.
    pub(crate) prefix: Option<Utf8PathBuf>,
}

impl Libraries {
    /// Adds GoogleTest if the CMake project in `source` looks for it, unless the user brings their own libraries.
    pub(crate) fn add_for_cmake(&mut self, source: &Utf8Path) {
        let is_source = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || entry.file_name() != ".git"
                    && entry.file_name() != "everyarch"
                    && !entry.path().join("CMakeCache.txt").exists()
        };
        let mut files = walkdir::WalkDir::new(source).into_iter().filter_entry(is_source).flatten();
        let wanted = files.any(|file| {
            let is_cmake =
                file.file_name() == "CMakeLists.txt" || file.path().extension().is_some_and(|ending| ending == "cmake");
            let text = is_cmake.then(|| std::fs::read(file.path()).ok()).flatten().unwrap_or_default();
            String::from_utf8_lossy(&text)
                .split_whitespace()
                .collect::<String>()
                .to_lowercase()
                .contains("find_package(gtest")
        });
        if wanted && self.prefix.is_none() {
            self.debian_packages.extend(["libgtest-dev", "libgmock-dev"].map(String::from));
        }
    }
}

pub(crate) struct Kit {
    bin: Utf8PathBuf,
    /// A Rust sysroot with the standard library of the host and of the target.
    pub(crate) rust_sysroot: Utf8PathBuf,
    /// The sysroot of the target's standard library, if it is not the toolchain's own.
    pub(crate) built_std: Option<Utf8PathBuf>,
    /// Where a program that links Rust's standard library dynamically finds it.
    pub(crate) std_libraries: Utf8PathBuf,
    pub(crate) agent: Utf8PathBuf,
    /// The loader and all libraries. Native mode with the host's own has none.
    pub(crate) runtime: Option<Runtime>,
    /// The same without the project's libraries.
    pub(crate) base_runtime: Option<Runtime>,
    /// Whether the target is the host's own triple.
    pub(crate) is_host: bool,
    /// Install prefixes of the project's libraries, the most specific first.
    pub(crate) prefixes: Vec<Utf8PathBuf>,
    /// The folders in those that hold libraries.
    pub(crate) library_folders: Vec<Utf8PathBuf>,
    /// The tree of the project's Debian packages.
    pub(crate) packages: Option<Utf8PathBuf>,
    pub(crate) sysroot: Option<Utf8PathBuf>,
    pub(crate) tool_prefix: Option<String>,
    pub(crate) versions: Versions,
}

impl Kit {
    /// The script that stands for `tool`: `gcc`, `g++`, `rustc` or `rustdoc`.
    pub(crate) fn script(&self, tool: &str) -> Utf8PathBuf {
        self.bin.join(script_name(tool))
    }

    /// The library that says where a program met an illegal instruction, at a path that a guest has too.
    pub(crate) fn trap_library(&self) -> Utf8PathBuf {
        let name = super::agent::TRAP_LIBRARY;
        self.runtime.as_ref().map_or_else(|| self.agent.with_file_name(name), |runtime| runtime.libraries().join(name))
    }

    /// A name that differs between kits.
    pub(crate) fn id(&self) -> &str {
        self.bin.parent().and_then(Utf8Path::file_name).unwrap_or_default()
    }
}

/// rustc tells what kind of linker it has by the end of its name, and clippy knows rustc by its whole name.
fn script_name(tool: &str) -> String {
    if tool.starts_with("rust") { tool.to_owned() } else { format!("target-{tool}") }
}

impl Store {
    /// Fetches and builds whatever is missing. A `native` kit makes programs that run without an emulator.
    pub(crate) fn kit(&self, target: &Target, rustc: &Rustc, wanted: &Libraries, native: bool) -> Result<Kit> {
        let hosts_own = native && wanted.debian_packages.is_empty();
        let compiler = || if hosts_own { Gcc::own(self, target, "cc") } else { self.gcc(target) };
        let c_side = || both((compiler(), self.packages(target, &wanted.debian_packages)));
        let ((gcc, packages), std) = both(join(c_side, || rustc.std_for(self, target)))?;
        let agent = super::agent::build(self, target, rustc, &std, &gcc, &[])?;

        let mut versions = gcc.versions.clone();
        versions.insert("rustc".into(), rustc.version().into());
        let packages = packages.map(|(tree, all)| {
            versions.extend(all.into_iter().filter(|(name, _)| wanted.debian_packages.contains(name)));
            tree
        });
        if let Some(prefix) = wanted.prefix.as_ref().filter(|prefix| !prefix.is_dir()) {
            return Err(Error::usage(format!("the prefix {prefix} is not a folder")));
        }
        let prefixes: Vec<_> =
            wanted.prefix.iter().cloned().chain(packages.iter().map(|tree| tree.join("usr"))).collect();
        let multiarch = target.debian.as_ref().map(Debian::multiarch).unwrap_or_default();
        let within = |folders: &[&str]| -> Vec<Utf8PathBuf> {
            let all = prefixes.iter().flat_map(|prefix| folders.iter().map(|folder| prefix.join(folder)));
            all.filter(|folder| folder.is_dir()).collect()
        };
        let library_folders = within(&[&format!("lib/{multiarch}"), "lib64", "lib"]);
        let gather = |more| (!hosts_own).then(|| Runtime::gather(self, target, &gcc, more, &agent)).transpose();
        let (base_runtime, runtime) = (gather(&[])?, gather(&library_folders)?);

        let mut flags = Vec::from_iter(gcc.sysroot_flag());
        flags.extend(within(&["include", &format!("include/{multiarch}")]).iter().map(|f| format!("-isystem{f}")));
        let mut link =
            |option: &str, value: &str| flags.extend(["-Xlinker", option, "-Xlinker", value].map(String::from));
        library_folders.iter().for_each(|folder| link("-rpath-link", folder.as_str()));
        if native {
            let folders = runtime.as_ref().map_or_else(|| library_folders.clone(), |runtime| vec![runtime.libraries()]);
            folders.iter().for_each(|folder| link("-rpath", folder.as_str()));
            runtime.iter().for_each(|runtime| link("--dynamic-linker", runtime.locate(&runtime.loader).as_str()));
            flags.extend((!folders.is_empty()).then(|| "-Wl,--disable-new-dtags".to_owned()));
        }
        flags.extend(library_folders.iter().map(|folder| format!("-L{folder}")));

        // With no emulator to lead it to its C library, the agent must be linked as the tests are.
        let agent =
            if native && !hosts_own { super::agent::build(self, target, rustc, &std, &gcc, &flags)? } else { agent };

        let is_host = target.triple == rustc.host();
        let marks = !native && kind_of(&agent) == kind_of("/proc/self/exe");
        let scripts = Scripts { target, rustc, std: &std, gcc: &gcc, flags, is_host, marks, hosts_own };
        let key = (scripts.texts("".as_ref()), files::which("bash"), rustc, &std, &gcc);
        let entry = self.entry(&target.name, "kit", key, |staging| scripts.write(staging))?;
        Ok(Kit {
            bin: entry.join("bin"),
            rust_sysroot: entry.join("rust"),
            built_std: Some(std.clone()).filter(|std| *std != rustc.sysroot),
            std_libraries: if std == rustc.sysroot { std } else { entry.join("rust") }
                .join(format!("lib/rustlib/{}/lib", target.triple)),
            agent,
            runtime,
            base_runtime,
            is_host,
            prefixes,
            library_folders,
            packages,
            sysroot: gcc.sysroot,
            tool_prefix: gcc.tool_prefix,
            versions,
        })
    }

    fn packages(&self, target: &Target, names: &[String]) -> Result<Option<(Utf8PathBuf, Versions)>> {
        if names.is_empty() {
            return Ok(None);
        }
        let (Some(debian), None) = (&target.debian, target.lacks_packages()) else {
            return Err(Error::usage(target.lacks_packages().unwrap_or_default()));
        };
        let mut packages = names.to_vec();
        packages.sort();
        packages.dedup();
        let what = format!("{} for {}", packages.join(", "), target.name);
        let recipe =
            Recipe { what, arch: Some(&debian.arch), packages, follow: Follow::LibrariesAboveLibc, only: vec![] };
        self.tree(&target.name, "packages", &recipe).map(Some)
    }
}

struct Scripts<'a> {
    target: &'a Target,
    rustc: &'a Rustc,
    std: &'a Utf8Path,
    gcc: &'a Gcc,
    flags: Vec<String>,
    is_host: bool,
    /// Whether programs get the mark at [`HOST_MARK_OFFSET`].
    marks: bool,
    hosts_own: bool,
}

impl Scripts<'_> {
    fn write(&self, staging: &Staging) -> Result<()> {
        for (tool, text) in self.texts(&staging.place) {
            files::write_bash_script(staging.dir.join("bin").join(script_name(tool)), &text)?;
        }
        let sysroot = staging.dir.join("rust");
        files::symlink(self.rustc.sysroot.join("bin"), sysroot.join("bin"))?;
        for (triple, from) in [(self.rustc.host(), &*self.rustc.sysroot), (&self.target.triple, self.std)] {
            files::symlink(from.join("lib/rustlib").join(triple), sysroot.join("lib/rustlib").join(triple))?;
        }
        Ok(())
    }

    fn texts(&self, kit: &Utf8Path) -> [(&'static str, String); 4] {
        [
            ("gcc", self.compiler(&self.gcc.cc, "cc")),
            ("g++", self.compiler(&self.gcc.cxx, "c++")),
            ("rustc", self.rust_tool("rustc", kit)),
            ("rustdoc", self.rust_tool("rustdoc", kit)),
        ]
    }

    fn compiler(&self, program: &Utf8Path, hosts: &str) -> String {
        let call = format!("{} \"$@\" {}", quote(program), quote_all(&self.flags));
        if !self.is_host && !self.marks || self.hosts_own {
            return format!("exec {call}");
        }
        // The `cc` crate asks for one compiler a triple, also for code that only a build script will run.
        let for_host = format!("case $OUT_DIR in ''|*/{}/*) ;; *) exec {hosts} \"$@\";; esac", self.target.triple);
        if !self.marks {
            return format!("{for_host}\nexec {call}");
        }
        format!(
            "{for_host}\n{call} || exit\nout=a.out last=\nfor word; do\n\
             case $word in -c|-S|-E|-M|-MM|-r|-shared|-fsyntax-only) exit 0;; esac\n\
             [ \"$last\" = -o ] && out=$word\nlast=$word\ndone\n\
             [ -f \"$out\" ] && [ \"$(head -c4 \"$out\")\" = \"$(printf '\\177ELF')\" ] || exit 0\n\
             printf '\\1' | dd of=\"$out\" bs=1 seek={HOST_MARK_OFFSET} conv=notrunc status=none"
        )
    }

    /// Adds our flags when the tool is asked for the target, and leaves the host's code alone.
    fn rust_tool(&self, tool: &str, kit: &Utf8Path) -> String {
        let mut flags = self.target.rustflags.clone();
        if self.std != self.rustc.sysroot {
            flags.push(format!("--sysroot={kit}/rust"));
        }
        // Cargo would use a linker set for this triple on build scripts too.
        if self.is_host && !(self.hosts_own && self.flags.is_empty()) {
            flags.push(format!("-Clinker={kit}/bin/{}", script_name("gcc")));
        }
        let (program, triple) = (quote(self.rustc.program(tool)), &self.target.triple);
        format!(
            "case \" $* \" in *' --target {triple} '*|*' --target={triple} '*) exec {program} \"$@\" {};; esac\n\
             exec {program} \"$@\"",
            quote_all(flags)
        )
    }
}
