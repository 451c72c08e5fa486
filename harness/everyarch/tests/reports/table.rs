//! `everyarch report --table`, and the table of the bundled suites.

use std::path::Path;

use serde_json::json;

use crate::fixture::{AWKWARD_SHOWN, Folder, broken, cell, everyarch, mixed_run, read_markdown, test, with};

const SNAPSHOT: &str = "---\nsource: everyarch\nexpression: c on riscv64\n---\nformat 1\ncells user/a user/b\n\n\
    binary c::lib\npass string_h::memcpy\nskip string_h::strlcpy because \"not available\"\n\
    pass simd::wide @ user/a\nskip simd::wide because \"no vectors\" @ user/b\n\
    pass simd::tail @ user/b\nfail simd::tail @ user/a\ncrash alone\n";

fn same_as_the_snapshot() -> Folder {
    let skip = |name, reason| with(test(name, "skip"), json!({ "reason": reason }));
    let both = [test("string_h::memcpy", "pass"), skip("string_h::strlcpy", "not available"), test("alone", "crash")];
    let a = [&both[..], &[test("simd::wide", "pass"), test("simd::tail", "fail")]].concat();
    let b = [&both[..], &[skip("simd::wide", "no vectors"), test("simd::tail", "pass")]].concat();
    let folder = Folder::with_run(vec![cell("riscv64", "a", a), cell("riscv64", "b", b)]);
    folder.write("c/snapshots/riscv64.snap", SNAPSHOT);
    folder.write("everyarch.toml", "[headings]\nstring_h = \"string.h\"\n");
    folder
}

/// A page from its first section on.
fn sections(page: &str) -> &str {
    &page[page.find("\n## ").unwrap() + 1..]
}

#[test]
fn results_and_snapshots_give_the_same_table() {
    let expected = "\
## `c`

| Test | riscv64 |
|---|---|
| `alone` | no |

### `simd`

| Test | riscv64 |
|---|---|
| `tail` | no in 1/2 |
| `wide` | yes in 1/2 |

- On riscv64, `wide`: no vectors

### `string.h`

| Test | riscv64 |
|---|---|
| `memcpy` | yes |
| `strlcpy` | n/a |

- On riscv64, `strlcpy`: not available
";
    let folder = same_as_the_snapshot();
    folder.write("c/snapshots/other.snap", "---\nsource: src/lib.rs\n---\nnot ours\n");
    folder.write("c/snapshots/s390x.snap.new", SNAPSHOT);
    folder.write("build/CACHEDIR.TAG", "");
    folder.write("build/snapshots/s390x.snap", SNAPSHOT);
    assert_eq!(sections(&folder.ok("report --table run.json")), expected);
    assert_eq!(sections(&folder.ok("report --table")), expected);
}

#[test]
fn restructured_text_is_a_list_table() {
    let folder = same_as_the_snapshot();
    folder.write("c/snapshots/s390x.other.snap", SNAPSHOT);
    folder.ok("report --table --output table.rst -- memcpy");
    let table = "``string.h``\n~~~~~~~~~~~~\n\n.. list-table::\n   :header-rows: 1\n\n   \
        * - Test\n     - s390x\n   * - ``memcpy``\n     - yes\n";
    let page = folder.read("table.rst");
    assert!(page.ends_with(&format!("``c`` against ``other``\n-----------------------\n\n{table}")), "{page}");
}

#[test]
fn names_stay_text_and_a_broken_cell_is_no_yes() {
    let folder = Folder::with_run([mixed_run(), vec![broken("riscv64", "u54"), broken("armv7", "a15")]].concat());
    let (text, html) = read_markdown(&folder.ok("report --table run.json"));
    assert_eq!(html, "");
    for row in [
        "Test|aarch64|armv7|riscv64|s390x|",
        &format!("{AWKWARD_SHOWN}|yes|unknown|yes in 1/2|no|"),
        "wide||unknown|unknown|n/a|",
    ] {
        assert!(text.lines().any(|line| line == row), "{row} is not in:\n{text}");
    }
}

#[test]
fn check_notices_a_table_that_is_out_of_date() {
    let folder = same_as_the_snapshot();
    folder.ok("report --table --output table.md");
    folder.ok("report --check --output table.md --table");
    folder.write("c/snapshots/riscv64.snap", &SNAPSHOT.replace("crash alone", "pass alone"));
    let ran = folder.run("report --table --output table.md --check");
    assert!(ran.code == Some(1) && ran.stderr.contains("run `everyarch report --table --output table.md`"));
    assert!(folder.read("table.md").contains("| `alone` | no |"));
}

#[test]
fn the_support_page_agrees_with_the_snapshots() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = std::fs::read_to_string(root.join("docs/support.md")).unwrap();
    let options = page.split('`').find_map(|code| code.strip_prefix("everyarch report ")).unwrap();
    let ran = everyarch(&root, &format!("report --check {options}"), |_| {});
    assert_eq!(ran.code, Some(0), "{}", ran.stderr.replace("`everyarch ", "`cargo xtask "));
}
