//! `everyarch report --diff`.

use serde_json::json;

use crate::fixture::{Folder, broken, cell, mixed_run, test, with};

#[test]
fn each_change_is_named_once() {
    let fact = |value| with(test("abi", "pass"), json!({ "facts": { "lanes": value } }));
    let doctest = |name| with(test(name, "pass"), json!({ "snapshot_name": "a.rs - f #1" }));
    let old = || {
        let plain = [("breaks", "pass"), ("heals", "crash"), ("skips", "pass"), ("goes", "pass"), ("stays", "fail")];
        plain.map(|(name, outcome)| test(name, outcome)).into_iter().chain([fact("4"), doctest("a.rs - f (line 1)")])
    };
    let new = || {
        let plain = [("breaks", "fail"), ("heals", "pass"), ("skips", "skip"), ("comes", "pass"), ("stays", "fail")];
        plain.map(|(name, outcome)| test(name, outcome)).into_iter().chain([fact("8"), doctest("a.rs - f (line 9)")])
    };
    let qemu = |cell, version| with(cell, json!({ "tools": { "qemu": version } }));
    let folder = Folder::new();
    let before = ["a", "b", "dies", "dropped"].map(|cpu| qemu(cell("riscv64", cpu, old().collect()), "10.0"));
    let after = ["a", "b"].map(|cpu| qemu(cell("riscv64", cpu, new().collect()), "10.1"));
    folder.write_run("old.json", before.to_vec());
    folder.write_run("new.json", [&after[..], &[broken("riscv64", "dies")]].concat());
    let expected = "\
broken  c::lib breaks: was pass, now fail (riscv64 user/a, user/b)
broken  the cell did not run: no emulator (riscv64 user/dies)
lost    c::lib goes: vanished (riscv64 user/a, user/b)
lost    c::lib skips: was pass, now skip (riscv64 user/a, user/b)
lost    the cell is not in the new run (riscv64 user/dropped)
fact    c::lib abi: lanes was `4`, now `8` (riscv64 user/a, user/b)
fixed   c::lib heals: was crash, now pass (riscv64 user/a, user/b)
new     c::lib comes: new, pass (riscv64 user/a, user/b)
tool    qemu was `10.0`, now `10.1` (riscv64 user/a, user/b)

2 broken, 3 lost, 1 fact, 1 fixed, 1 new, 1 tool
";
    assert_eq!(folder.ok("report --diff old.json new.json"), expected);
    assert_eq!(folder.run("report --diff old.json new.json --check").code, Some(1));
}

#[test]
fn a_run_does_not_differ_from_itself() {
    assert_eq!(Folder::with_run(mixed_run()).ok("report --check --diff run.json run.json"), "nothing changed\n");
}
