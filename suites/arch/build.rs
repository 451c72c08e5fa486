//! Picks the file of `src/isa` for the target, and compiles the C fixture that only the tests link.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=tests/fixture.c");
    println!("cargo::rerun-if-changed=tests/feature_bits.c");
    println!("cargo::rerun-if-changed=tests/feature_bits.h");
    println!("cargo::rustc-check-cfg=cfg(isa, values(any()))");
    println!("cargo::rustc-cfg=isa=\"{}\"", isa());

    let fixture = cc::Build::new()
        .files(["tests/fixture.c", "tests/feature_bits.c"])
        .cargo_metadata(false)
        .try_compile("arch_fixture");
    match fixture {
        Ok(()) => println!("cargo::rustc-link-search=native={}", variable("OUT_DIR")),
        // The library itself holds no C, so a user with no C compiler for the target can still build it.
        Err(error) => println!("cargo::warning=the tests of everyarch-arch will not link: {error}"),
    }
}

/// The triple is needed as well as the architecture, because stable Rust has no `cfg` for the version of Arm.
fn isa() -> &'static str {
    let triple = variable("TARGET");
    match variable("CARGO_CFG_TARGET_ARCH").as_str() {
        "x86_64" => "x86",
        "x86" if triple.starts_with("i686") => "x86",
        "aarch64" => "aarch64",
        "arm" if triple.starts_with("armv7") || triple.starts_with("thumbv7") => "armv7",
        "riscv64" => "riscv64",
        "powerpc64" => "ppc64",
        "s390x" => "s390x",
        "loongarch64" => "loongarch64",
        _ => "portable",
    }
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name} for a build script"))
}
