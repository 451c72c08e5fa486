//! Tells Armv7 from older Arm, and gives the conformance suite its link settings.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|found| found == value);
    // Stable Rust has no `cfg` for the version of Arm.
    println!("cargo::rustc-check-cfg=cfg(armv7)");
    if std::env::var("TARGET").is_ok_and(|triple| triple.starts_with("armv7") || triple.starts_with("thumbv7")) {
        println!("cargo::rustc-cfg=armv7");
    }
    // An AArch64 PIE belongs above the addresses that an x86-64 host has, so qemu-user 10.0 puts it directly below
    // another mapping. The break then cannot grow, and the cases that move it would fail by chance.
    if is("CARGO_CFG_TARGET_ARCH", "aarch64") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg-tests=-no-pie");
    }
}
