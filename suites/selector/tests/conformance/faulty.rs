//! Implementations with one fault each, which the device cases must catch.

use std::ffi::c_int;

use everyarch_selector::Device;
use everyarch_selector::gomp::DEFAULT_DEVICE;

use crate::devices::{Lists, check};
use crate::stand_in::four_gpus;

/// The parts of an implementation, each of which a test may replace.
#[derive(Clone, Copy)]
struct Parts {
    has_arch: fn(&Device, &str) -> bool,
    has_isa: fn(&Device, &str) -> bool,
    names_checked: usize,
    invalid_device_is_host: bool,
}

const SOUND: Parts = Parts {
    has_arch: Device::has_arch,
    has_isa: Device::has_isa,
    names_checked: usize::MAX,
    invalid_device_is_host: false,
};

/// The first case that fails.
fn verdict(parts: Parts) -> Result<(), String> {
    let devices = four_gpus();
    check(&|number: c_int, lists: Lists| {
        let number = if number == DEFAULT_DEVICE { devices.default_number() } else { number.into() };
        let fallback = devices.get(-1).filter(|_| parts.invalid_device_is_host);
        devices.get(number).or(fallback).is_some_and(|device| {
            let mut traits = [Device::has_kind, parts.has_arch, parts.has_isa].into_iter().zip(lists);
            traits.all(|(has, list)| list.split_whitespace().take(parts.names_checked).all(|name| has(device, name)))
        })
    })
}

#[track_caller]
fn assert_caught(parts: Parts, by: &str) {
    let case = verdict(parts).expect_err("the fault was not caught");
    assert!(case.contains(by), "caught, but by {case}");
}

#[test]
fn the_parts_pass_when_none_is_faulty() {
    assert_eq!(verdict(SOUND), Ok(()));
}

#[test]
fn catches_an_inverted_name_comparison() {
    assert_caught(Parts { has_arch: |device, name| !device.has_arch(name), ..SOUND }, "nvptx");
    let has_isa =
        |device: &Device, name: &str| device.has_isa(name) != (device.has_arch("gcn") && name.starts_with("gfx"));
    assert_caught(Parts { has_isa, ..SOUND }, "gfx803");
}

#[test]
fn catches_major_and_minor_compared_separately() {
    let has_isa = |device: &Device, name: &str| {
        let minor = |text: &str| text.chars().last();
        device.has_isa(name) && (!device.has_arch("nvptx") || minor(name) <= minor(&device.to_string()))
    };
    assert_caught(Parts { has_isa, ..SOUND }, "sm_35");
}

#[test]
fn catches_a_misspelt_isa_name() {
    let has_isa = |device: &Device, name: &str| name != "gfx90a" && device.has_isa(&name.replace("gfx9a0", "gfx90a"));
    assert_caught(Parts { has_isa, ..SOUND }, "gfx90a");

    // One name that every CPU of each architecture has.
    const BASELINE: [&str; 7] = ["sse2", "asimd", "vfpv3", "c", "altivec", "zarch", "lsx"];
    if BASELINE.iter().any(|name| Device::host().has_isa(name)) {
        assert_caught(
            Parts { has_isa: |device, name| !BASELINE.contains(&name) && device.has_isa(name), ..SOUND },
            "on -1",
        );
    }
}

#[test]
fn catches_only_the_first_name_being_checked() {
    assert_caught(Parts { names_checked: 1, ..SOUND }, "gpu nohost cpu");
}

#[test]
fn catches_an_invalid_device_number_meaning_the_host() {
    assert_caught(Parts { invalid_device_is_host: true, ..SOUND }, "on -3");
}
