//! The devices of a machine, and their numbers.

mod cuda;
mod kfd;

use std::env;
use std::path::Path;
use std::sync::OnceLock;

use crate::Device;

/// OpenMP's `omp_initial_device`.
pub(crate) const INITIAL_DEVICE: i64 = -1;

static SYSTEM: OnceLock<Devices> = OnceLock::new();

/// The running CPU and some offload devices, numbered as OpenMP numbers them.
///
/// The offload devices count from 0. The host is -1, and also the number after the last of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Devices {
    host: Device,
    offload: Vec<Device>,
    default_number: i64,
}

impl Devices {
    /// The host with these offload devices. The default device is number 0, which is the host if there are none.
    pub fn new(offload: impl IntoIterator<Item = Device>) -> Self {
        Self { host: Device::host(), offload: offload.into_iter().collect(), default_number: 0 }
    }

    /// This machine's devices, found on the first call unless [`install`](Self::install) came first.
    ///
    /// `OMP_TARGET_OFFLOAD=disabled` hides the offload devices, and `OMP_DEFAULT_DEVICE` picks the default. If that
    /// is not an integer there is no default device.
    pub fn system() -> &'static Self {
        SYSTEM.get_or_init(|| {
            let setting = |name| env::var_os(name).map(|value| value.to_string_lossy().trim().to_ascii_lowercase());
            let devices = match setting("OMP_TARGET_OFFLOAD").as_deref() {
                Some("disabled") => Self::new([]),
                // SAFETY: this name is NVIDIA's driver.
                _ => unsafe { Self::discover(Path::new("libcuda.so.1"), Path::new("/sys/class/kfd/kfd/topology")) },
            };
            let default = setting("OMP_DEFAULT_DEVICE").filter(|text| !text.is_empty());
            devices.with_default(default.map_or(0, |text| text.parse().unwrap_or(i64::MIN)))
        })
    }

    /// Lists NVIDIA's GPUs through a CUDA driver library, and then AMD's from a KFD `topology` folder of sysfs.
    ///
    /// A driver that is missing, incomplete or unable to start has no devices.
    ///
    /// # Safety
    ///
    /// If `cuda_driver` can be loaded, its code runs and it stays loaded. Its functions must be those of the CUDA API.
    pub unsafe fn discover(cuda_driver: &Path, kfd_topology: &Path) -> Self {
        // SAFETY: the caller vouches for the library.
        let nvidia = unsafe { cuda::devices(cuda_driver) }.unwrap_or_default();
        Self::new(nvidia.into_iter().chain(kfd::devices(kfd_topology)))
    }

    /// Makes these the devices of [`system`](Self::system) and of the C entry points, for a runtime that numbers its
    /// own. It returns false, and changes nothing, once the process's devices are settled.
    #[must_use]
    pub fn install(self) -> bool {
        SYSTEM.set(self).is_ok()
    }

    /// Sets the default device, which a `target_device` set with no `device_num` asks about.
    #[must_use]
    pub fn with_default(mut self, number: i64) -> Self {
        self.default_number = number;
        self
    }

    /// The number of the default device.
    pub fn default_number(&self) -> i64 {
        self.default_number
    }

    /// The offload devices, in order.
    pub fn offload(&self) -> &[Device] {
        &self.offload
    }

    /// The device with this number, if there is one.
    pub fn get(&self, number: i64) -> Option<&Device> {
        let index = usize::try_from(number).ok();
        if number == INITIAL_DEVICE || index == Some(self.offload.len()) {
            return Some(&self.host);
        }
        self.offload.get(index?)
    }
}
