//! Debian's GCC for bare metal, with picolibc, which reaches the host by semihosting.

use camino::Utf8Path;

use super::{Compiler, Invocation, Toolchain};
use crate::catalog::{Board, Debian, Os, Target};
use crate::model::error::Result;
use crate::os::{files, process};
use crate::store::Store;
use crate::store::index::Follow;
use crate::store::tree::Recipe;

const STACK: u64 = 256 << 10;

pub(super) struct Picolibc;

impl Toolchain for Picolibc {
    fn compiler(&self, store: &Store, target: &Target) -> Option<Result<Compiler>> {
        let (debian, board) = (target.debian.as_ref().filter(|_| target.os == Os::None)?, target.board.as_ref()?);
        Some(super::debian::fetch(store, target, debian).and_then(|gcc| retarget(store, target, (debian, board), gcc)))
    }
}

fn retarget(store: &Store, target: &Target, (debian, board): (&Debian, &Board), gcc: Compiler) -> Result<Compiler> {
    let (triple, package) = (&debian.gnu_triple, format!("picolibc-{}", debian.gnu_triple));
    // The package has a library for each of dozens of cpus.
    let variant = process::run(gcc.command().arg("-print-multi-directory"))?;
    let within = format!("usr/lib/picolibc/{triple}");
    let parts = ["include/*", &format!("lib/{}/*", variant.trim_end()), "lib/*.ld", "picolibc.specs"];
    let only = parts.map(|part| format!("./{within}/{part}")).into();
    let recipe = Recipe {
        what: format!("picolibc for {}", target.name),
        arch: None,
        packages: vec![package.clone()],
        follow: Follow::Nothing,
        only,
    };
    let (tree, packages) = store.tree(&target.name, "picolibc", &recipe)?;
    let entry = store.entry(&target.name, "board", (memory_map(board), c_script(board)), |staging| {
        files::write(staging.dir.join("memory.x"), memory_map(board))?;
        files::write(staging.dir.join("board.ld"), c_script(board))
    })?;
    let flags = vec![
        format!("--specs={tree}/{within}/picolibc.specs"),
        format!("--picolibc-prefix={tree}/usr"),
        "--oslib=semihost".into(),
        "--crt0=semihost".into(),
        format!("-T{entry}/board.ld"),
    ];
    let with_flags = |tool: &Invocation| Invocation { flags: flags.clone(), ..tool.clone() };
    let mut versions = gcc.versions.clone();
    versions.extend(packages.get(&package).map(|version| ("libc".into(), format!("picolibc {version}"))));
    Ok(Compiler {
        cc: with_flags(&gcc.cc),
        cxx: with_flags(&gcc.cxx),
        versions,
        run_time_libraries: &[],
        rust_links_itself: true,
        rust_flags: map_flags(&entry),
        ..gcc
    })
}

/// picolibc's linker script, with the board's memory. That for C++ serves C too.
fn c_script(Board { flash, ram, .. }: &Board) -> String {
    let symbols = [
        ("flash", flash.start),
        ("flash_size", flash.size),
        ("ram", ram.start),
        ("ram_size", ram.size),
        ("stack_size", STACK),
    ];
    symbols.map(|(name, value)| format!("__{name} = {value:#x};\n")).concat() + "INCLUDE picolibcpp.ld\n"
}

/// The linker script that `cortex-m-rt` and `riscv-rt` take a chip's memory from.
fn memory_map(board: &Board) -> String {
    let region = |name, start: u64, size: u64| format!("  {name} : ORIGIN = {start:#x}, LENGTH = {size:#x}\n");
    let regions =
        region("FLASH", board.flash.start, board.flash.size) + &region("RAM", board.ram.start, board.ram.size);
    let uses =
        [("TEXT", "FLASH"), ("RODATA", "FLASH"), ("DATA", "RAM"), ("BSS", "RAM"), ("HEAP", "RAM"), ("STACK", "RAM")];
    let aliases = uses.map(|(part, region)| format!("REGION_ALIAS(\"REGION_{part}\", {region});\n")).concat();
    format!("MEMORY {{\n{regions}}}\n{aliases}")
}

/// Has the linker read the map in `folder` in place of the project's, which is for another chip.
fn map_flags(folder: &Utf8Path) -> Vec<String> {
    let remap = |pattern: &str| format!("-Clink-arg=--remap-inputs={pattern}={folder}/memory.x");
    vec![format!("-Lnative={folder}"), remap("memory.x"), remap("*/memory.x")]
}
