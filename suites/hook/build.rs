//! Link settings for the conformance suite. The library needs none.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|found| found == value);
    // An AArch64 PIE belongs above the addresses that an x86-64 host has, so qemu-user 10.0 puts it directly below
    // another mapping. The break then cannot grow, and the cases that move it would fail by chance.
    if is("CARGO_CFG_TARGET_ARCH", "aarch64") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg-tests=-no-pie");
    }
}
