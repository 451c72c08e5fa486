//! Finding devices through the CUDA driver and the KFD topology.

use std::process::Command;
use std::{env, fs, thread};

use everyarch_selector::gomp::{DEFAULT_DEVICE, GOMP_evaluate_target_device};
use everyarch_selector::{Device, Devices};
use everyarch_support::skip;

use crate::devices::with_c_lists;
use crate::stand_in::{CAN_LOAD_LIBRARIES, Fault, Machine, four_gpus};

macro_rules! needs_a_loader {
    () => {
        if !CAN_LOAD_LIBRARIES {
            skip!("a static program cannot load a driver");
        }
    };
}

fn found(machine: Machine) -> Vec<String> {
    machine.devices().offload().iter().map(Device::to_string).collect()
}

#[test]
fn no_driver_means_no_devices() {
    let devices = Machine::new().devices();
    assert_eq!(devices.offload(), []);
    assert_eq!(devices.get(devices.default_number()), Some(&Device::host()));
}

#[test]
fn nvidia_gpus_come_before_amd_ones() {
    needs_a_loader!();
    let machine = Machine::new().with_cuda().with_amd(0, 0, 0).with_amd(1, 256, 80003).with_amd(2, 440, 90010);
    assert_eq!(machine.devices().offload(), four_gpus().offload());
}

#[test]
fn a_broken_cuda_driver_has_no_devices() {
    needs_a_loader!();
    let not_a_library = Machine::new();
    fs::write(not_a_library.driver(), "not ELF").unwrap();
    for machine in [
        not_a_library,
        Machine::new().with_cuda_lacking("cuDeviceGetAttribute"),
        Machine::new().with_faulty_cuda(Fault::NoDevice),
        Machine::new().with_faulty_cuda(Fault::SecondGpuIsLost),
    ] {
        assert_eq!(found(machine.with_amd(1, 4, 90006)), ["amdgcn gfx906"]);
    }
}

#[test]
fn amd_gpus_are_named_and_in_numeric_order() {
    let machine =
        Machine::new().with_amd(10, 4, 110000).with_amd(2, 4, 90012).with_amd(9, 4, 100300).with_amd(3, 4, 90402);
    assert_eq!(found(machine), ["amdgcn gfx90c", "amdgcn gfx942", "amdgcn gfx1030", "amdgcn gfx1100"]);
}

#[test]
fn nodes_that_are_not_usable_gpus_are_passed_over() {
    let machine = Machine::new()
        .with_amd(0, 0, 90010)
        .with_node("1", None)
        .with_node("2", Some("simd_count 4\n"))
        .with_node("3", Some("simd_count 4\ngfx_target_version gfx900\n"))
        .with_node("4", Some(""))
        .with_node("x", Some("simd_count 4\ngfx_target_version 90000\n"))
        .with_amd(5, 4, 90008);
    assert_eq!(found(machine), ["amdgcn gfx908"]);
}

/// Runs again in children, since a process settles its devices once. Each child reports its default device.
#[test]
fn the_system_devices_follow_the_loader_and_the_environment() {
    needs_a_loader!();
    if env::var_os("SELECTOR_CHILD").is_some() {
        let devices = Devices::system();
        let default = devices.get(devices.default_number());
        let is_gpu = with_c_lists(["gpu", "", ""], |[kind, arch, isa]| {
            // SAFETY: the lists are null or end in an empty name.
            unsafe { GOMP_evaluate_target_device(DEFAULT_DEVICE, kind, arch, isa) }
        });
        println!("<{} {is_gpu}>", default.map_or("none".into(), Device::to_string));
        assert!(!four_gpus().install(), "the devices were already settled");
        return;
    }

    let machine = Machine::new().with_cuda();
    let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = env::split_paths(&inherited).filter(|folder| !folder.as_os_str().is_empty());
    let search = env::join_paths([machine.root.clone()].into_iter().chain(folders)).unwrap();
    for (offload, default, expected) in [
        ("default", "", "<nvptx sm_80 true>"),
        ("mandatory", " 1 ", "<nvptx sm_75 true>"),
        ("default", "first", "<none false>"),
        ("DISABLED", "", &format!("<{} false>", Device::host())),
    ] {
        let output = Command::new(env::current_exe().unwrap())
            .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
            .envs([("SELECTOR_CHILD", "1"), ("OMP_TARGET_OFFLOAD", offload), ("OMP_DEFAULT_DEVICE", default)])
            .env("LD_LIBRARY_PATH", &search)
            .output()
            .unwrap();
        assert!(
            output.status.success() && String::from_utf8_lossy(&output.stdout).contains(expected),
            "{expected}: {output:?}"
        );
    }
}
