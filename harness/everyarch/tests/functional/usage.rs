//! Wrong input gets a clear error, and a project's own target files are honoured.

use crate::project::Project;

const ONE_TEST: &str = "#[test] fn works() {}";

#[test]
fn unknown_names_get_the_nearest() {
    let project = Project::with_lib(ONE_TEST);
    project.run("test risc64").exits(2).says("did you mean `riscv64`");
    project
        .run("test RV64 --cpu vlen265")
        .exits(2)
        .says("riscv64 has no cpu named `vlen265`")
        .says("did you mean `vlen256`?");
    project.run("test riscv64 -p dmeo").exits(2).says("did you mean `demo`?");
    project.run("test comon").exits(2).says("did you mean `common`");
    project.run("test riscv64 --timeout 0").exits(2).says("positive");
    project.run("test mips --mode system").exits(2).says("mips has no image");
    project.run("test riscv64 --mode user --pages 64k").exits(2).says("--mode system");
    Project::empty().run("test riscv64").exits(2).says("no Cargo.toml");
}

#[test]
fn a_wrong_file_gets_its_name_line_and_cause() {
    let project = Project::empty();
    project.write(".everyarch/targets/mine.toml", "\u{feff}extends = \"RiscV64\"\r\n\r\n[tools]\r\nqemu = \"x\"\r\n");
    project.run("targets").exits(2).says("mine.toml:4: unknown field `qemu`");
    project.write(
        ".everyarch/targets/mine.toml",
        "extends = \"riscv64\"\n[[cpu]]\nname = \"a\"\nqemu = \"rv64\"\nhas = [\"zbx\"]",
    );
    project.run("targets").exits(2).says("mine.toml:5: the probe has no feature `zbx`");
    project
        .write(".everyarch/targets/mine.toml", "triple = \"a-b-c\"\n")
        .run("targets")
        .exits(2)
        .says("missing key `qemu`");
}

#[test]
fn an_empty_project_and_an_emulator_that_will_not_start_are_never_green() {
    Project::with_lib("").run("test riscv64").exits(4).says("no test ran");
    Project::with_lib(ONE_TEST)
        .run("test riscv64 --cpu rv64,vlen=3,v=true")
        .exits(4)
        .says("the probe exited with code 1");
}

#[test]
fn a_cell_that_is_not_what_it_promises_is_refused() {
    let project = Project::with_lib(ONE_TEST);
    let cpu = "[[cpu]]\nname = \"wide\"\nqemu = \"rv64,v=true,vlen=128\"\nvector-bits = 256\nlacks = [\"zbb\"]\n";
    project.write(".everyarch/targets/riscv64.toml", cpu);
    project.run("test riscv64").exits(4).says("vectors have 128 bits, not 256; the cpu has zbb");
}

#[test]
fn a_target_file_can_name_the_users_own_tools() {
    let project = Project::with_lib(ONE_TEST);
    project.cross_shell("printf %s \"$CC\" > cc-path; printf %s \"$EVERYARCH_ATTACH\" > cell.json");
    let cell: serde_json::Value = serde_json::from_str(&project.read("cell.json")).unwrap();
    let qemu = cell["Local"]["program"].as_str().unwrap();
    project
        .write_script("tools/qemu", &format!("[ \"$1\" = --version ] && exec echo my own QEMU\nexec '{qemu}' \"$@\""));
    project.write_script(
        "tools/my-gcc",
        &format!("[ \"$1\" = --version ] && exec echo my own GCC\nexec '{}' \"$@\"", project.read("cc-path")),
    );
    project.write(
        ".everyarch/targets/riscv64.toml",
        "[tools]\nqemu-user = \"../../tools/qemu\"\ncc = \"../../tools/my-gcc\"\n",
    );
    let ran = project.run("test riscv64");
    let tools = &ran.exits(0).outcomes(&[("works", "pass")]).cells()[0]["tools"];
    assert_eq!((&tools["qemu"], &tools["gcc"]), (&"my own QEMU".into(), &"my own GCC".into()));

    project.write(".everyarch/targets/riscv64.toml", "[tools]\nqemu-user = \"/absent/qemu\"\n");
    let ran = project.run("doctor riscv64");
    ran.exits(4).says("ok    loader").says("FAIL  emulator").says("`qemu-user` in the target's `[tools]`");
    assert!(!ran.text.contains("threads"));
}

#[test]
fn doctor_takes_a_sound_target_through_every_step() {
    let ran = Project::empty().run("doctor s390x");
    for step in ["compiler", "linker", "std", "loader", "emulator", "probe", "threads", "unwinding", "kernel"] {
        ran.exits(0).says(&format!("ok    {step}"));
    }
}

#[test]
fn it_answers_as_a_cargo_subcommand_and_completes() {
    let project = Project::empty();
    let mut command = project.program(env!("CARGO_BIN_EXE_cargo-everyarch"));
    project.run_command(command.args(["everyarch", "targets", "arm64"])).exits(0).says("sve2048");
    project.run("completions bash").exits(0).says("--isolate");
}
