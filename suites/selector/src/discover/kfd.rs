//! AMD's GPUs, from the topology that the kernel's KFD driver puts in sysfs.
//!
//! `nodes/N/properties` has one `name value` pair a line. A CPU is a node too, with no SIMD units. A GPU that the
//! process's cgroup may not use is there but cannot be read.

use std::fs;
use std::path::Path;

use crate::Device;

pub(super) fn devices(topology: &Path) -> Vec<Device> {
    let Ok(entries) = fs::read_dir(topology.join("nodes")) else { return Vec::new() };
    let mut nodes: Vec<(u32, Device)> = entries
        .filter_map(|entry| {
            let entry = entry.ok()?;
            let number = entry.file_name().to_str()?.parse().ok()?;
            Some((number, gpu(&fs::read_to_string(entry.path().join("properties")).ok()?)?))
        })
        .collect();
    nodes.sort_by_key(|&(number, _)| number);
    nodes.into_iter().map(|(_, device)| device).collect()
}

fn gpu(properties: &str) -> Option<Device> {
    let positive = |name: &str| {
        let (_, value) = properties.lines().filter_map(|line| line.split_once(' ')).find(|&(key, _)| key == name)?;
        value.trim().parse::<u32>().ok().filter(|&value| value > 0)
    };
    positive("simd_count")?;
    // Two decimal digits each for the minor version and the stepping, which the name has in hexadecimal.
    let version = positive("gfx_target_version")?;
    Some(Device::amdgcn(&format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100)))
}
