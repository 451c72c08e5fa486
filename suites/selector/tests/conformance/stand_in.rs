//! A stand-in CUDA driver and KFD topology, each test's in a folder of its own.

use std::ffi::CString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use everyarch_selector::{Device, Devices};

const DRIVER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stand-in-cuda.so"));

/// A statically linked program has no loader, and so can find no driver.
pub(crate) const CAN_LOAD_LIBRARIES: bool = !cfg!(target_feature = "crt-static");

/// The values of `stand_in_fault` in `fixtures/cuda.c`.
pub(crate) enum Fault {
    NoDevice = 1,
    SecondGpuIsLost = 2,
}

pub(crate) struct Machine {
    pub(crate) root: PathBuf,
}

impl Machine {
    /// A machine with neither driver.
    pub(crate) fn new() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let unique =
            format!("{}-{}-{:x}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed), fastrand::u32(..));
        let root = std::env::temp_dir().join(format!("everyarch-selector-{unique}"));
        fs::create_dir(&root).unwrap();
        Self { root }
    }

    pub(crate) fn driver(&self) -> PathBuf {
        self.root.join("libcuda.so.1")
    }

    pub(crate) fn with_cuda(self) -> Self {
        fs::write(self.driver(), DRIVER).unwrap();
        self
    }

    /// A driver from before `symbol` existed: the name is changed in the file's string tables.
    pub(crate) fn with_cuda_lacking(self, symbol: &str) -> Self {
        let mut driver = DRIVER.to_vec();
        for start in (0..DRIVER.len()).filter(|&start| DRIVER[start..].starts_with(symbol.as_bytes())) {
            driver[start] = b'x';
        }
        fs::write(self.driver(), driver).unwrap();
        self
    }

    pub(crate) fn with_faulty_cuda(self, fault: Fault) -> Self {
        let machine = self.with_cuda();
        let path = CString::new(machine.driver().as_os_str().as_bytes()).unwrap();
        // SAFETY: the library is ours, the variable is an int, and nothing else has this copy open.
        unsafe {
            let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
            assert!(!library.is_null());
            libc::dlsym(library, c"stand_in_fault".as_ptr()).cast::<i32>().write(fault as i32);
        }
        machine
    }

    /// `None` leaves the node with no readable properties.
    pub(crate) fn with_node(self, name: &str, properties: Option<&str>) -> Self {
        let node = self.root.join("topology/nodes").join(name);
        fs::create_dir_all(&node).unwrap();
        if let Some(properties) = properties {
            fs::write(node.join("properties"), properties).unwrap();
        }
        self
    }

    /// With no SIMD units, it is a CPU's node.
    pub(crate) fn with_amd(self, node: u32, simd_count: u32, version: u32) -> Self {
        let properties = format!(
            "cpu_cores_count 0\nsimd_count {simd_count}\nmem_banks_count 1\nsimd_id_base 2147487744\n\
             max_waves_per_simd 8\ngfx_target_version {version}\nvendor_id 4098\nunique_id 18446744073709551615\n"
        );
        self.with_node(&node.to_string(), Some(&properties))
    }

    pub(crate) fn devices(&self) -> Devices {
        // SAFETY: the driver, if there is one, is the stand-in.
        unsafe { Devices::discover(&self.driver(), &self.root.join("topology")) }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.root);
    }
}

/// The devices that the cases in `devices` are written for. The default is number 1.
pub(crate) fn four_gpus() -> Devices {
    let gpus = [Device::nvptx(8, 0), Device::nvptx(7, 5), Device::amdgcn("gfx803"), Device::amdgcn("gfx90a")];
    Devices::new(gpus).with_default(1)
}

/// Gives the C entry points those devices, whatever this machine really has.
pub(crate) fn install_four_gpus() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| assert!(four_gpus().install()));
}
