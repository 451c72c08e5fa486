//! Whether the kernel runs on CPUs that qemu-system emulates, judged by what it says of its machine.

use std::fs;
use std::path::Path;

/// False on a real machine, and in a guest that says it runs under KVM. True if there is no sysfs to ask.
pub(crate) fn may_be_qemu_system() -> bool {
    may_be_emulated(Path::new("/"))
}

fn may_be_emulated(root: &Path) -> bool {
    let says = |file: &str, words: &str| {
        fs::read(root.join(file)).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(words))
    };
    if says("sys/firmware/devicetree/base/hypervisor/compatible", "linux,kvm")
        || says("sys/class/dmi/id/product_name", "KVM")
    {
        return false;
    }
    // Containers hide `/sys/firmware`, but not this list.
    let Ok(devices) = fs::read_dir(root.join("sys/bus/platform/devices")) else { return true };
    // QEMU's firmware configuration device, by its names in a device tree and in ACPI. POWER machines have none.
    let is_qemus = |name: &str| name.contains("fw-cfg") || name.contains("fw_cfg") || name.starts_with("QEMU");
    devices.flatten().any(|device| is_qemus(&device.file_name().to_string_lossy()))
        || says("sys/class/dmi/id/sys_vendor", "QEMU")
        || says("proc/cpuinfo", "emulated by qemu")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict on a machine that has these files.
    fn verdict(name: &str, files: &[(&str, &str)]) -> bool {
        let root = std::env::temp_dir().join(format!("everyarch-hook-{}-{name}", std::process::id()));
        for (file, text) in files {
            let path = root.join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let verdict = may_be_emulated(&root);
        fs::remove_dir_all(root).unwrap();
        verdict
    }

    const SERIAL: (&str, &str) = ("sys/bus/platform/devices/serial8250", "");
    const FW_CFG: (&str, &str) = ("sys/bus/platform/devices/9020000.fw-cfg", "");
    const FW_CFG_BY_ACPI: (&str, &str) = ("sys/bus/platform/devices/QEMU0002:00", "");
    const PSERIES: (&str, &str) = ("proc/cpuinfo", "model\t\t: IBM pSeries (emulated by qemu)\n");

    #[test]
    fn a_real_machine_is_not_taken_for_qemu() {
        assert!(!verdict("board", &[SERIAL, ("proc/cpuinfo", "Model\t\t: Raspberry Pi 5 Model B\n")]));
        assert!(!verdict("server", &[SERIAL, ("sys/class/dmi/id/sys_vendor", "NVIDIA\n")]));
        assert!(!verdict("power", &[SERIAL, ("proc/cpuinfo", "model\t\t: IBM,9009-42A\n")]));
    }

    #[test]
    fn a_guest_on_real_cpus_is_not_taken_for_qemu() {
        assert!(!verdict("kvm-arm", &[FW_CFG_BY_ACPI, ("sys/class/dmi/id/product_name", "KVM Virtual Machine\n")]));
        let hypervisor = ("sys/firmware/devicetree/base/hypervisor/compatible", "linux,kvm\0");
        assert!(!verdict("kvm-power", &[SERIAL, PSERIES, hypervisor]));
    }

    #[test]
    fn each_sign_of_qemu_is_enough() {
        assert!(verdict("tree", &[SERIAL, FW_CFG]));
        assert!(verdict("acpi", &[SERIAL, FW_CFG_BY_ACPI]));
        assert!(verdict("dmi", &[SERIAL, ("sys/class/dmi/id/sys_vendor", "QEMU\n")]));
        assert!(verdict("pseries", &[SERIAL, PSERIES]));
    }

    #[test]
    fn a_machine_without_sysfs_may_be_qemu() {
        assert!(verdict("unknown", &[("proc/cpuinfo", "")]));
    }
}
