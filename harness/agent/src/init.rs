//! A guest's first process: reaps orphans, and serves the host over a virtio-serial port.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::process::{failure, Host, Processes};
use crate::sys;
use crate::wire::{Message, Setup};

/// Without a cache of names and attributes, a file that the host has replaced is never stale here. `mmap` is the
/// least caching that still allows shared writable mappings.
const SHARE_OPTIONS: &str = "trans=virtio,version=9p2000.L,msize=512000,cache=mmap,access=any";

pub(crate) fn run() -> io::Result<()> {
    if std::process::id() != 1 {
        return serve();
    }
    // Jobs belong to this session, as they would to a login's. Its leader opens no terminal, and so it has none.
    sys::new_session()?;
    // The server is a child so that this loop cannot take the exit status of a process that the server waits for.
    let server = Command::new(std::env::current_exe()?).arg("init").spawn()?.id();
    while sys::reap()? != server {}
    Err(io::Error::other("the server ended"))
}

fn find_port() -> io::Result<PathBuf> {
    for _ in 0..1000 {
        for port in fs::read_dir("/sys/class/virtio-ports").into_iter().flatten().flatten() {
            if fs::read_to_string(port.path().join("name")).is_ok_and(|name| name.trim() == "everyarch") {
                return Ok(Path::new("/dev").join(port.file_name()));
            }
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Err(io::Error::other("no virtio-serial port; the kernel needs virtio_console, built in or among the modules"))
}

/// QEMU 10.0 does not save RISC-V's pending timers, and a CPU that misses one interrupt never programs the next.
///
/// So each CPU gets an alarm on the wall clock, which is turned back to 1970. Setting the time after a restore makes
/// them all overdue, and the kernel then programs every CPU's timer afresh.
fn plant_alarms() -> io::Result<()> {
    const DAY: u64 = 24 * 60 * 60;
    sys::set_time(Duration::from_secs(DAY).as_nanos() as u64)?;
    for cpu in 0..std::thread::available_parallelism()?.get() {
        let (report, thread) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            let _ = report.send(sys::pin_to(cpu).and_then(|()| fs::canonicalize("/proc/thread-self")));
            sys::sleep_until(100 * DAY as std::ffi::c_long);
        });
        let stat = thread.recv().map_err(io::Error::other)??.join("stat");
        while !fs::read_to_string(&stat)?.contains(") S ") {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    Ok(())
}

fn serve() -> io::Result<()> {
    let port = File::options().read(true).write(true).open(find_port()?)?;
    let host = Host::new(port.try_clone()?);
    let mut port = BufReader::with_capacity(1 << 16, port);
    let mut processes = Processes::new(host.clone());
    plant_alarms()?;
    host.send(0, &Message::Ready);
    loop {
        let (number, message) = match Message::read(&mut port) {
            // The port reads as ended for as long as the host's side is not connected.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                std::thread::sleep(Duration::from_millis(2));
                continue;
            }
            other => other?,
        };
        match message {
            Message::Setup(setup) => {
                processes.owner = Some((setup.owner.0 as u32, setup.owner.1 as u32));
                host.send(0, &set_up(&setup).map_or_else(failure, |()| Message::Ready));
            }
            other => processes.receive(number, other),
        }
    }
}

/// Makes a folder and any missing parents, all belonging to `owner`.
pub(crate) fn create_owned(folder: &Path, owner: (u32, u32)) -> io::Result<()> {
    if folder.exists() {
        return Ok(());
    }
    folder.parent().map_or(Ok(()), |parent| create_owned(parent, owner))?;
    fs::create_dir(folder)?;
    std::os::unix::fs::chown(folder, Some(owner.0), Some(owner.1))
}

/// Brings up the CPUs that the image left off until after the restore.
fn start_cpus() -> io::Result<()> {
    let switches = fs::read_dir("/sys/devices/system/cpu")?.flatten().map(|cpu| cpu.path().join("online"));
    let mut off = switches.filter(|switch| fs::read_to_string(switch).is_ok_and(|state| state.trim() == "0"));
    off.try_for_each(|switch| fs::write(switch, "1"))
}

/// Every guest of a state would give its processes the same ids, and files that are named after those, as profiles for
/// coverage are, would overwrite each other in a share. A kernel that lacks these settings keeps its own ids.
fn vary_process_ids(seed: &[u8]) {
    let most: u32 = if fs::write("/proc/sys/kernel/pid_max", "4194304").is_ok() { 1 << 22 } else { 1 << 15 };
    let random = seed.iter().take(4).fold(0, |number, byte| number << 8 | u32::from(*byte));
    let _ = fs::write("/proc/sys/kernel/ns_last_pid", (random % most).to_string());
}

fn set_up(setup: &Setup) -> io::Result<()> {
    start_cpus()?;
    // The kernel wakes the alarms of every CPU but the one that sets the time, so two take turns.
    let time = setup.unix_nanoseconds;
    let set_on = move |cpu| sys::pin_to(cpu).and_then(|()| sys::set_time(time));
    let setter = std::thread::spawn(move || set_on(0).and_then(|()| set_on(1)));
    setter.join().map_err(|_| io::Error::other("cannot set the time"))??;
    sys::reseed(&setup.seed)?;
    vary_process_ids(&setup.seed);
    let (user, group) = (setup.owner.0 as u32, setup.owner.1 as u32);
    if user != 0 {
        let append = |path, line: String| File::options().append(true).open(path)?.write_all(line.as_bytes());
        append("/etc/passwd", format!("user:x:{user}:{group}::/tmp:/bin/sh\n"))?;
        append("/etc/group", format!("user:x:{group}:\n"))?;
    }
    for (slot, folder) in setup.shares.iter().enumerate() {
        create_owned(folder.as_ref(), (user, group))
            .and_then(|()| sys::mount(&format!("share{slot}"), folder, "9p", SHARE_OPTIONS))
            .map_err(|error| io::Error::other(format!("cannot mount {folder:?} over 9p: {error}")))?;
    }
    for (link, target) in &setup.links {
        fs::create_dir_all(Path::new(link).parent().unwrap_or(Path::new("/")))?;
        // A package's program takes the place of BusyBox's. A folder that is there holds a share, and stays.
        if Path::new(link).is_symlink() {
            fs::remove_file(link)?;
        }
        if !Path::new(link).exists() {
            std::os::unix::fs::symlink(target, link)?;
        }
    }
    Ok(())
}
