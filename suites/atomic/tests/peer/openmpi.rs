//! Open MPI's `liboshmem`, for the suite and the benchmark. It is loaded at run time, so nothing needs it to build.

use std::ffi::{CStr, CString, c_void};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixDatagram;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

/// Holds the number of PEs, for [`become_launcher`].
const PES: &str = "EVERYARCH_ATOMIC_OPENMPI_PES";

fn place(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set: run this with --against openmpi"))
        .into()
}

pub(crate) fn function(name: &str) -> Option<unsafe extern "C" fn()> {
    static LIBRARY: OnceLock<usize> = OnceLock::new();
    let library = *LIBRARY.get_or_init(|| {
        // SAFETY: the name is a C string, and after a failure so is the loader's message.
        unsafe {
            let library = libc::dlopen(c"liboshmem.so.40".as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL);
            assert!(!library.is_null(), "{}", CStr::from_ptr(libc::dlerror()).to_string_lossy());
            library.expose_provenance()
        }
    });
    let name = CString::new(name).unwrap();
    // SAFETY: the library stays open, and every name asked for is a function's.
    unsafe { std::mem::transmute::<*mut c_void, _>(libc::dlsym(library as *mut c_void, name.as_ptr())) }
}

/// A command that starts this executable on `pes` PEs. The executable must call [`become_launcher`] first of all.
///
/// Open MPI's launcher listens on every interface whatever it is told, so it gets a network with only loopback.
pub(crate) fn launcher(pes: usize) -> Command {
    let this = std::env::current_exe().unwrap();
    let interfaces = std::fs::read_to_string("/proc/self/net/dev").unwrap();
    let mut command = Command::new(&this);
    if interfaces.lines().skip(2).any(|line| !line.trim_start().starts_with("lo:")) {
        command = Command::new("unshare");
        command.args(["--map-root-user", "--net", "--ipc", "--"]).arg(this);
    }
    command.env(PES, pes.to_string()).stdin(Stdio::null());
    command
}

/// If [`launcher`] started this process, replaces it with `prterun`, which is what `oshrun` runs.
pub(crate) fn become_launcher() {
    let Some(pes) = std::env::var_os(PES) else { return };
    raise_loopback();

    // An unpacked Open MPI may need a newer C library than the machine has. This process is running on that library.
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let mapped = |start: &str| {
        let mut paths = maps.lines().filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
        paths.find(|path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start))).unwrap()
    };
    let (prefix, libraries) = (place("EVERYARCH_PREFIX"), place("EVERYARCH_LIBDIR"));
    let search = std::env::join_paths([&libraries, mapped("libc.so").parent().unwrap()]).unwrap();

    let error = (Command::new(mapped("ld")).arg("--library-path").arg(search).arg(prefix.join("bin/prterun")))
        .args(["--personality", "ompi", "--allow-run-as-root", "--map-by", ":oversubscribe", "--bind-to", "none"])
        .arg("-np")
        .args([pes, std::env::current_exe().unwrap().into()])
        .env_remove(PES)
        .env("PRTE_PREFIX", prefix)
        .envs([("OMPI_MCA_pml", "ob1"), ("OMPI_MCA_btl", "self,sm"), ("UCX_TLS", "self,sm")])
        .envs([("PMIX_MCA_pcompress_base_silence_warning", "1"), ("SHMEM_SYMMETRIC_SIZE", "32M")])
        .exec();
    panic!("cannot start prterun: {error}");
}

/// A new network starts with its loopback down. Any socket will do for the request.
fn raise_loopback() {
    let socket = UnixDatagram::unbound().unwrap();
    // SAFETY: zeroes are a valid request, and each call uses only the one that it is given.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        libc::ioctl(socket.as_raw_fd(), libc::SIOCGIFFLAGS as _, &raw mut request);
        if request.ifr_ifru.ifru_flags & libc::IFF_UP as i16 == 0 {
            request.ifr_ifru.ifru_flags |= libc::IFF_UP as i16;
            libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw mut request);
        }
    }
}
