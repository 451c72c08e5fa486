//! A private `binfmt_misc`, so that a program under qemu-user can start another, on the same cpu.
//!
//! Since Linux 6.7 a user namespace may have its own table of interpreters. A helper process mounts one and fills it,
//! and jobs then join the namespace. They stay in the host's mount namespace, and keep their user id.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use camino::Utf8Path;
use rustix::thread::{LinkNameSpaceType, UnshareFlags};

use super::emulator::Emulator;
use crate::model::error::{Context, Result};
use crate::os::files;
use crate::os::janitor;
use crate::os::launch::Launch;
use crate::os::process;
use crate::os::role::Role;

pub(super) struct Namespace {
    user: Arc<File>,
    /// The table of interpreters lives as long as its mount.
    _mount: File,
}

impl Namespace {
    /// Makes one in which the programs of `emulator`, whose settings are in `folder`, start as any other does.
    pub(super) fn create(folder: &Utf8Path, emulator: &Emulator) -> Result<Self> {
        Self::with_rule(folder, &emulator.signature.rule(&Role::Launch.link_in(folder)?))
    }

    fn with_rule(folder: &Utf8Path, rule: &str) -> Result<Self> {
        files::create_dir(folder.join("binfmt"))?;
        Self::through_helper(&folder.join("binfmt"), rule).context(|| "this host allows no private binfmt_misc".into())
    }

    fn through_helper(mount_point: &Utf8Path, rule: &str) -> io::Result<Self> {
        let mut command = Role::Namespace.command();
        let mut helper =
            process::spawn(command.arg(mount_point).arg(rule).stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let mut replies = BufReader::new(helper.stdout.take().expect("it is piped")).lines();
        let mut step = || match replies.next().transpose()? {
            Some(reply) if reply.is_empty() => Ok(()),
            reply => Err(io::Error::other(reply.unwrap_or_else(|| "the helper process ended".into()))),
        };
        let process = Path::new("/proc").join(helper.id().to_string());
        let made = (|| {
            step()?;
            map_ids(&process).map_err(|cause| io::Error::other(format!("cannot map the user id ({cause})")))?;
            helper.stdin.as_mut().expect("it is piped").write_all(b"\n")?;
            step()?;
            let user = File::open(process.join("ns/user"))?;
            janitor::watch_namespace(&user);
            Ok(Namespace { user: Arc::new(user), _mount: File::open(process.join("ns/mnt"))? })
        })();
        let _ = helper.kill();
        helper.wait()?;
        made
    }

    pub(super) fn enter(&self, command: &mut Command) {
        let user = self.user.clone();
        let join = move || Ok(rustix::thread::move_into_link_name_space(user.as_fd(), Some(LinkNameSpaceType::User))?);
        // SAFETY: the closure only makes a system call.
        unsafe { command.pre_exec(join) };
    }
}

/// Whether this host allows a private `binfmt_misc`. `folder` is scratch.
pub(crate) fn check(folder: &Utf8Path) -> Result<()> {
    Namespace::with_rule(folder, ":everyarch:E::everyarch-check::/bin/true:").map(drop)
}

fn own_ids() -> (u32, u32) {
    (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw())
}

/// Makes us root in the helper's namespace, since only its root may write to the table.
fn map_ids(process: &Path) -> io::Result<()> {
    // Root keeps every id, and with them its access to the files of others.
    let keep_all = |map: &str| {
        let ranges = fs::read_to_string(Path::new("/proc/self").join(map))?;
        let same = ranges.lines().filter_map(|range| match range.split_whitespace().collect::<Vec<_>>()[..] {
            [first, _, count] => Some(format!("{first} {first} {count}\n")),
            _ => None,
        });
        fs::write(process.join(map), same.collect::<String>())
    };
    let (user, group) = own_ids();
    if (user, group) == (0, 0) && keep_all("uid_map").is_ok() {
        return keep_all("gid_map");
    }
    map_one(process, (0, 0), (user, group))
}

fn map_one(process: &Path, inside: (u32, u32), outside: (u32, u32)) -> io::Result<()> {
    fs::write(process.join("setgroups"), "deny")?;
    fs::write(process.join("uid_map"), format!("{} {} 1", inside.0, outside.0))?;
    fs::write(process.join("gid_map"), format!("{} {} 1", inside.1, outside.1))
}

/// The helper's side. It answers each step with an empty line, or with what went wrong.
pub(crate) fn namespace_main(mount_point: &OsString, rule: &OsString) {
    let ids = own_ids();
    let step = |what: &str, action: &dyn Fn() -> io::Result<()>| {
        let failure = action().err().map(|cause| format!("cannot {what} ({cause})"));
        let _ = writeln!(io::stdout(), "{}", failure.as_deref().unwrap_or_default());
        failure.is_none() && io::stdin().read_line(&mut String::new()).is_ok_and(|count| count > 0)
    };
    // SAFETY: this process has one thread, and the table of descriptors is not among what is unshared.
    let unshare = |flags| Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?);
    let fill = || {
        rustix::mount::mount("binfmt_misc", mount_point, "binfmt_misc", rustix::mount::MountFlags::empty(), None)?;
        fs::write(Path::new(mount_point).join("register"), rule.as_encoded_bytes())?;
        if ids != (0, 0) {
            // A second namespace inside gives us our own ids back. It inherits the table.
            unshare(UnshareFlags::NEWUSER)?;
            map_one("/proc/self".as_ref(), ids, (0, 0))?;
        }
        Ok(())
    };
    if step("make a user namespace", &|| unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)) {
        step("mount a private binfmt_misc", &fill);
    }
}

/// The interpreter's side. The kernel gives it its own path, the program's, and then the program's arguments.
pub(crate) fn launch_main(arguments: &[OsString]) -> Result<std::convert::Infallible> {
    let [own, program, name, rest @ ..] = arguments else {
        return Err(crate::model::error::Error::usage("only the kernel starts this helper"));
    };
    let emulator = Emulator::load(&Path::new(own).with_file_name(""))?;
    emulator.exec(&Launch::here(program, rest.to_vec()), Some(name))
}
