//! Open MPI's `liboshmem`, for the suite and the benchmark. It is loaded at run time, so nothing needs it to build.

use std::ffi::{CStr, CString, c_void};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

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

/// Starts this executable on `pes` PEs, which talk through shared memory and loopback only.
pub(crate) fn launcher(pes: usize) -> Command {
    let mut command = Command::new(place("EVERYARCH_PREFIX").join("bin/prterun"));
    command.stdin(Stdio::null()).arg("-np").arg(pes.to_string()).arg(std::env::current_exe().unwrap());
    command
}
