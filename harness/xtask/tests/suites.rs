//! The bundled suites match their snapshots under real QEMU. The whole matrix is the nightly's job.

use std::process::Command;

fn matches_snapshots(arguments: &[&str]) {
    let output = Command::new(env!("CARGO_BIN_EXE_xtask")).arg("test-arch").args(arguments).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{}{report}", String::from_utf8_lossy(&output.stderr));
    assert!(!report.contains("has no snapshot") && !report.contains("new test"), "accept the snapshots:\n{report}");
}

#[test]
fn riscv64() {
    matches_snapshots(&["riscv64", "--cpu", "vlen256"]);
}

#[test]
fn riscv64_on_a_real_kernel() {
    // These two take a minute each in a guest, and the test above runs them.
    let filter = ["--", "--skip", "ten_thousand_installs", "--skip", "every_exported_function"];
    matches_snapshots(&[&["riscv64", "--mode", "system", "--cpu", "sv39"], &filter[..]].concat());
}

#[test]
fn aarch64() {
    matches_snapshots(&["aarch64", "--cpu", "sve256"]);
}

#[test]
fn s390x() {
    matches_snapshots(&["s390x", "--cpu", "default"]);
}

/// 32 bits, big-endian, no 64-bit atomics, and every portable path.
#[test]
fn mips() {
    matches_snapshots(&["mips"]);
}
