//! The C entry points through which GCC's code asks libgomp about a device. `include/everyarch_selector.h` declares them.
//!
//! Each string argument is a list: names that each end in NUL, and then an empty name, as in `"avx2\0fma\0"` with C's
//! own terminator. Every name must hold. A null pointer asks for nothing.

use std::ffi::{CStr, c_char, c_int};

use crate::discover::INITIAL_DEVICE;
use crate::selector::DeviceTrait;
use crate::{Device, Devices};

/// The device number that stands for the default device.
pub const DEFAULT_DEVICE: c_int = -2;

/// Whether the running CPU has every listed kind, architecture and ISA.
///
/// # Safety
///
/// Each pointer must be null or point to a list that ends in an empty name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn GOMP_evaluate_current_device(
    kind: *const c_char,
    arch: *const c_char,
    isa: *const c_char,
) -> bool {
    // SAFETY: the caller vouches for the lists.
    unsafe { evaluate(&Device::host(), kind, arch, isa) }
}

/// Whether a device of [`Devices::system`] has every listed kind, architecture and ISA.
///
/// -2 is the default device. -1 and the number of offload devices are the host. Any other number that is no device's
/// matches nothing, even with three null pointers.
///
/// # Safety
///
/// Each pointer must be null or point to a list that ends in an empty name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn GOMP_evaluate_target_device(
    device_num: c_int,
    kind: *const c_char,
    arch: *const c_char,
    isa: *const c_char,
) -> bool {
    // SAFETY: the caller vouches for the lists.
    let matches = |device: &Device| unsafe { evaluate(device, kind, arch, isa) };
    if i64::from(device_num) == INITIAL_DEVICE {
        // Starting a GPU driver is slow, and this answer does not need it.
        return matches(&Device::host());
    }
    let devices = Devices::system();
    let number = if device_num == DEFAULT_DEVICE { devices.default_number() } else { device_num.into() };
    devices.get(number).is_some_and(matches)
}

unsafe fn evaluate(device: &Device, kind: *const c_char, arch: *const c_char, isa: *const c_char) -> bool {
    let lists = [(DeviceTrait::Kind, kind), (DeviceTrait::Arch, arch), (DeviceTrait::Isa, isa)];
    lists.into_iter().filter(|(_, list)| !list.is_null()).all(|(which, mut next)| {
        loop {
            // SAFETY: `next` is the start of a name of the list, or of the empty one that ends it.
            let name = unsafe { CStr::from_ptr(next) };
            if name.is_empty() {
                return true;
            }
            if !name.to_str().is_ok_and(|name| device.has(which, name)) {
                return false;
            }
            next = next.wrapping_add(name.count_bytes() + 1);
        }
    })
}
