//! Generates the headers and the C layer from one table, and compiles the layer into the crate.

mod header;
mod layer;
mod table;
mod types;

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let write = |name: &str, text: String| {
        fs::write(out.join(name), text).expect("OUT_DIR is writable");
        out.join(name)
    };
    let sections = table::sections();
    let functions: Vec<_> = sections.iter().flat_map(|section| &section.rows).flat_map(layer::functions).collect();
    write("shmem.h", header::shmem(&sections));
    write("pshmem.h", header::pshmem(&sections));

    println!("cargo::rerun-if-changed=src/c/runtime.h");
    // Each function is one call, so all that optimisation can do is to turn that call into a jump.
    let objects = (compiler(&out).opt_level(1).flag("-foptimize-sibling-calls").warnings(false))
        .include("src/c")
        .file(write("layer.c", layer::source(&functions)))
        .compile_intermediates();
    compiler(&out).objects(&objects).compile("shmem_layer");
    println!("cargo::rustc-env=SHMEM_LAYER_OBJECT={}", objects[0].display());

    if env::var_os("CARGO_FEATURE_FIXTURES").is_some() {
        fixtures(&out, &write("directory.c", layer::directory(&functions)));
    }
}

fn compiler(out: &Path) -> cc::Build {
    let mut build = cc::Build::new();
    build.include(out).debug(false).opt_level(0);
    build
}

/// The suite's C and C++ code, which only its tests link. No compiler is at hand where they run.
fn fixtures(out: &Path, directory: &Path) {
    println!("cargo::rerun-if-changed=tests/fixtures");
    let [host, target] = ["HOST", "TARGET"].map(|name| env::var(name).expect("cargo names both"));
    println!("cargo::rustc-env=BUILT_FOR_HOST={}", host == target);
    if env::var_os("CARGO_FEATURE_OPENMPI").is_some() {
        // liboshmem finds the executable's variables by this symbol, which only linking to it would export.
        println!("cargo::rustc-link-arg=-Wl,--undefined=_end,--export-dynamic-symbol=_end");
        // It numbers every anonymous mapping below that symbol too, and takes each PE to have the same ones. qemu-user
        // maps libraries and threads' stacks below an executable that is position-independent.
        println!("cargo::rustc-link-arg=-no-pie");
    }
    let strict = || {
        let mut build = compiler(out);
        build
            .include("include")
            .cargo_metadata(false)
            .flag("-Wall")
            .flag("-Wextra")
            .flag("-pedantic")
            .warnings_into_errors(true);
        build
    };
    let in_c = ["generics.c", "profiler.c", "long_double.c"].map(|name| Path::new("tests/fixtures").join(name));
    let mut objects = strict().std("c11").files(in_c).file(directory).compile_intermediates();
    let in_cxx = "tests/fixtures/overloads.cc";
    objects.extend(strict().cpp(true).std("c++11").flag("-fno-exceptions").file(in_cxx).compile_intermediates());
    strict().objects(objects).compile("shmem_fixtures");
}
