//! NVIDIA's GPUs, through the CUDA driver API. The driver is loaded at run time, so nothing links against it.

use std::ffi::{CStr, CString, c_int, c_uint, c_void};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::Device;

const SUCCESS: c_int = 0;
const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;

type Init = unsafe extern "C" fn(flags: c_uint) -> c_int;
type GetCount = unsafe extern "C" fn(count: *mut c_int) -> c_int;
type Get = unsafe extern "C" fn(device: *mut c_int, ordinal: c_int) -> c_int;
type GetAttribute = unsafe extern "C" fn(value: *mut c_int, attribute: c_int, device: c_int) -> c_int;

/// `None` if any step fails: leaving out one device would give the later ones the wrong numbers.
///
/// # Safety
///
/// The library's functions must be those of the CUDA driver API.
pub(super) unsafe fn devices(library: &Path) -> Option<Vec<Device>> {
    let name = CString::new(library.as_os_str().as_bytes()).ok()?;
    // SAFETY: `name` is a C string. The library is never closed, because the driver starts threads of its own.
    let library = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL) };
    if library.is_null() {
        return None;
    }
    // SAFETY: the handle is open and `name` is a C string.
    let symbol = |name: &CStr| Some(unsafe { libc::dlsym(library, name.as_ptr()) }).filter(|found| !found.is_null());

    // SAFETY: these are the signatures in cuda.h, and each call gets a valid int to write to.
    unsafe {
        let init = transmute::<*mut c_void, Init>(symbol(c"cuInit")?);
        let get_count = transmute::<*mut c_void, GetCount>(symbol(c"cuDeviceGetCount")?);
        let get = transmute::<*mut c_void, Get>(symbol(c"cuDeviceGet")?);
        let get_attribute = transmute::<*mut c_void, GetAttribute>(symbol(c"cuDeviceGetAttribute")?);
        if init(0) != SUCCESS {
            return None;
        }
        (0..answer(|count| get_count(count))?)
            .map(|ordinal| {
                let device = answer(|device| get(device, ordinal))?;
                let attribute = |which| u32::try_from(answer(|value| get_attribute(value, which, device))?).ok();
                Some(Device::nvptx(attribute(COMPUTE_CAPABILITY_MAJOR)?, attribute(COMPUTE_CAPABILITY_MINOR)?))
            })
            .collect()
    }
}

fn answer(call: impl FnOnce(*mut c_int) -> c_int) -> Option<c_int> {
    let mut value = 0;
    (call(&raw mut value) == SUCCESS).then_some(value)
}
