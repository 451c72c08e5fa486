//! How a program of the target is started under qemu-user, and which programs are the target's.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::checker::{self, Plugin};
use super::follower::{Address, Follower, Subject};
use super::sanitizer::Sanitizer;
use super::trace;
use crate::model::error::{Context, Result};
use crate::os::launch::Launch;
use crate::os::role::Role;
use crate::os::{console, elf, files};
use crate::store::HOST_MARK_OFFSET;

const HEADER: usize = 20;
/// Holds an [`Emulator`], in the folder of its helpers.
const FILE: &str = "emulator.json";

/// The start of the header that the programs of a target share.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Signature([u8; HEADER]);

fn header(path: &Path) -> io::Result<[u8; HEADER]> {
    let mut bytes = [0; HEADER];
    File::open(path)?.read_exact(&mut bytes).map(|()| bytes)
}

impl Signature {
    pub(super) fn of(sample: &Utf8Path) -> Result<Self> {
        header(sample.as_ref()).map(Signature).at("read", sample)
    }

    /// Which bits count: the magic number, class, byte order and machine, and a type of executable or shared object.
    fn mask(&self) -> [u8; HEADER] {
        let mut mask = [0xff; HEADER];
        // Of another format, only the magic number is known to be the same.
        if !self.0.starts_with(goblin::elf::header::ELFMAG) {
            mask[4..].fill(0);
            return mask;
        }
        mask[7..16].fill(0);
        mask[if self.0[5] == goblin::elf::header::ELFDATA2LSB { 16 } else { 17 }] = 0xfe;
        mask
    }

    pub(super) fn matches(&self, program: &Path) -> bool {
        header(program).is_ok_and(|found| (0..HEADER).all(|at| (found[at] ^ self.0[at]) & self.mask()[at] == 0))
    }

    /// Whether the host's own programs start so too.
    pub(super) fn is_hosts(&self) -> bool {
        self.matches("/proc/self/exe".as_ref())
    }

    /// The line that registers `interpreter`, which is given the program's own `argv[0]` too.
    pub(super) fn rule(&self, interpreter: &Utf8Path) -> String {
        let (mut magic, mut mask) = (self.0, self.mask());
        if self.is_hosts() {
            (magic[HOST_MARK_OFFSET], mask[HOST_MARK_OFFSET]) = (1, 0xff);
        }
        let hex = |bytes: [u8; HEADER]| bytes.map(|byte| format!("\\x{byte:02x}")).concat();
        format!(":everyarch:M::{}:{}:{interpreter}:P", hex(magic), hex(mask))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Emulator {
    pub(super) program: Utf8PathBuf,
    pub(super) args: Vec<String>,
    pub(super) plugin: Option<Plugin>,
    pub(super) signature: Signature,
    /// Where the host's tools are, and where the project's programs are, for a target of the host's architecture.
    pub(super) host_folders: Vec<PathBuf>,
    pub(super) project_folders: Vec<PathBuf>,
    /// The programs of the project's Debian packages. They go last on the `PATH`, since the host's own run faster.
    pub(super) package_programs: Option<Utf8PathBuf>,
    /// The follower that keeps a test's children on the cell's cpu, where binfmt cannot.
    pub(super) follower: Option<Address>,
}

/// Whether QEMU, or a library that it is linked with, would take a variable for its own.
fn steers_emulator(name: &str) -> bool {
    // The user's own build of QEMU may need the search path to start.
    name != "LD_LIBRARY_PATH"
        && ["QEMU_", "LD_", "G_", "GLIBC_TUNABLES", "MALLOC_"].iter().any(|start| name.starts_with(start))
}

/// Whether QEMU acts on a variable in spite of our options, as `qemu-riscv64 -help` lists them.
fn is_qemu_option(name: &str) -> bool {
    const OPTIONS: [&str; 22] = [
        "ARGV0",
        "DFILTER",
        "GDB",
        "GUEST_BASE",
        "JITDUMP",
        "LOG",
        "LOG_FILENAME",
        "ONE_INSN_PER_TB",
        "PAGESIZE",
        "PERFMAP",
        "PLUGIN",
        "RAND_SEED",
        "RESERVED_VA",
        "RTSIG_MAP",
        "SET_ENV",
        "STACK_SIZE",
        "STRACE",
        "TB_SIZE",
        "TRACE",
        "UNAME",
        "UNSET_ENV",
        "VERSION",
    ];
    name.strip_prefix("QEMU_").is_some_and(|option| OPTIONS.contains(&option))
}

impl Emulator {
    /// Leaves the settings in `folder`, for the helpers that are started from there.
    pub(super) fn save(&self, folder: &Utf8Path) -> Result<()> {
        files::write_json(folder.join(FILE), self)
    }

    /// Starts a follower that goes by these settings, and saves them with its address.
    pub(super) fn start_follower(&mut self, folder: &Utf8Path) -> Result<Follower> {
        let follower = Follower::start(folder)?;
        self.follower = Some(follower.address.clone());
        self.save(folder).map(|()| follower)
    }

    pub(super) fn load(folder: &Path) -> Result<Self> {
        files::read_json(folder.join(FILE))
    }

    /// A command for `launch`, under QEMU if it is a program of the target. A script or a tool of the host runs as it
    /// is. `name` is the program's first argument, if that is not its path.
    pub(super) fn command(&self, launch: &Launch, name: Option<&OsString>) -> Command {
        if !self.signature.matches(&launch.program) {
            return launch.command();
        }
        let mut command = Command::new(&self.program);
        command.args(&self.args).env_clear().current_dir(&launch.folder);
        for (name, value) in &launch.env {
            // The emulator's environment is not the test's. `-E` gives a variable to the test alone, but splits at commas.
            let (text, has_comma) = (name.to_string_lossy(), value.as_encoded_bytes().contains(&b','));
            if steers_emulator(&text) && !has_comma {
                command.arg("-E").arg([name.clone(), value.clone()].join("=".as_ref()));
            } else if is_qemu_option(&text) {
                console::warn_once(format!(
                    "tests under qemu-user do not get {text}, since QEMU cannot pass on a comma"
                ));
            } else {
                command.env(name, value);
            }
        }
        if let Some((folder, path)) = self.package_programs.as_ref().zip(launch.variable("PATH"))
            && !path.ends_with(folder.as_str())
        {
            command.env("PATH", format!("{path}:{folder}"));
        }
        // LeakSanitizer stops a process's threads by ptrace, which qemu-user does not have. It reads its options from
        // `/proc/self/environ`, which is the emulator's.
        if Role::of(self.program.as_os_str()) != Some(Role::Relay)
            && elf::linkage(&launch.program).is_some_and(|linkage| Sanitizer::of(&linkage).is_some())
        {
            let own = launch.variable("LSAN_OPTIONS").unwrap_or_default();
            command.env("LSAN_OPTIONS", format!("{own}:detect_leaks=0"));
        }
        if launch.variable(trace::VARIABLE).is_some() {
            command.args(["-U", trace::VARIABLE]);
        }
        if let Some((plugin, ticket)) = self.plugin.as_ref().zip(launch.variable(checker::VARIABLE)) {
            command.arg("-plugin").arg(plugin.option(ticket.as_ref()));
        }
        if let Some(name) = name {
            command.arg("-0").arg(name);
        }
        command.arg("--").arg(&launch.program).args(&launch.args);
        command
    }

    /// Starts `launch` in this process's place, as a program of the cell whose children stay there.
    pub(super) fn exec(&self, launch: &Launch, name: Option<&OsString>) -> Result<Infallible> {
        if let Some(follower) = &self.follower {
            follower.follow_this_process(&Subject::in_cell(&launch.program, false))?;
        }
        self.exec_followed(launch, name)
    }

    /// The same, for a process that the follower has caught. It asks nothing of the follower, whose socket is out of
    /// reach from another network namespace.
    pub(super) fn exec_followed(&self, launch: &Launch, name: Option<&OsString>) -> Result<Infallible> {
        if self.signature.matches(&launch.program) {
            trace::note_start(launch)?;
        }
        let mut launch = launch.clone();
        if let Some(plugin) = &self.plugin {
            launch.set(checker::VARIABLE, plugin.inherited_ticket(&launch));
        }
        Err(self.command(&launch, name).exec()).at("start", &launch.program)
    }

    /// Whether `program` belongs on the cell's cpu. `test` is the program of the cell that it descends from, if any.
    pub(super) fn takes(&self, program: &Path, test: Option<&Path>) -> bool {
        if !self.signature.matches(program) {
            return false;
        }
        if !self.signature.is_hosts() || header(program).is_ok_and(|header| header[HOST_MARK_OFFSET] == 1) {
            return true;
        }
        // The host could run it too. What a test starts is the target's, unless it is one of the host's tools.
        let (Some(test), Ok(real)) = (test, program.canonicalize()) else { return false };
        let lies_in = |folders: &[PathBuf]| folders.iter().any(|folder| real.starts_with(folder));
        let is_ours = real.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"qemu-"))
            || self.program.canonicalize().is_ok_and(|qemu| qemu == real)
            || std::env::current_exe().is_ok_and(|own| own == real);
        !is_ours && (real == test || lies_in(&self.project_folders) || !lies_in(&self.host_folders))
    }
}

/// The folders of the host's own tools: the system's, those on the `PATH`, and the hidden ones in the home folder, where
/// rustup, pyenv and their kin install.
pub(super) fn host_folders(more: &[&Utf8Path]) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/nix", "/snap"].map(Into::into).into();
    folders.extend(
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()),
    );
    let in_home = std::env::home_dir().and_then(|home| home.read_dir().ok()).into_iter().flatten().flatten();
    folders.extend(
        in_home.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b".")).map(|entry| entry.path()),
    );
    folders.extend(more.iter().map(Into::into));
    folders
        .iter()
        .filter_map(|folder| folder.canonicalize().ok())
        .filter(|folder| folder.is_dir() && folder.to_str().is_some())
        .collect()
}
