//! The libc suite judges a `libc.a` that has a few functions and no start-up code.

use std::process::Command;

use serde_json::Value;

const HEADER: &str = "typedef __SIZE_TYPE__ size_t;
size_t strlen(const char *);
int strcmp(const char *, const char *);
char *strdup(const char *);
char *strchr(const char *, int);\n";

/// `strcmp` takes bytes for signed, `strdup` needs a `malloc` that is not there, and `strchr` is only declared.
const SOURCES: [(&str, &str); 3] = [
    ("strlen", "size_t strlen(const char *s) { size_t n = 0; while (s[n]) n++; return n; }"),
    (
        "strcmp",
        "int strcmp(const char *a, const char *b) {
            while (*a && *a == *b) a++, b++;
            return (signed char)*a - (signed char)*b;
        }",
    ),
    ("strdup", "void *malloc(size_t); char *strdup(const char *s) { return malloc(strlen(s)); }"),
];

fn xtask() -> Command {
    Command::new(env!("CARGO_BIN_EXE_xtask"))
}

/// Gives the report and the results of a run that ends with `exit_code`.
fn judge(sources: &[(&str, &str)], exit_code: i32) -> (String, Value) {
    let prefix = tempfile::tempdir().unwrap();
    let path = |name: &str| prefix.path().join(name);
    ["include", "lib"].iter().for_each(|name| std::fs::create_dir(path(name)).unwrap());
    std::fs::write(path("include/string.h"), HEADER).unwrap();
    std::fs::write(path("include/malloc.h"), "__SIZE_TYPE__ malloc_usable_size(void *);").unwrap();
    for (name, code) in sources {
        std::fs::write(path(&format!("{name}.c")), format!("#include <string.h>\n{code}")).unwrap();
    }
    let build = "$CC -ffreestanding -Iinclude -c *.c && $AR rcs lib/libc.a *.o";
    assert!(
        xtask().args(["exec", "riscv64", "--", "sh", "-c", build]).current_dir(&prefix).status().unwrap().success()
    );

    let mut run = xtask();
    run.args(["test-arch", "riscv64", "--cpu=default", "--against=own-libc", "--no-host-check", "--prefix"])
        .arg(prefix.path());
    let output = run.arg("--json").arg(path("r.json")).args(["--", "::str", "::puts"]).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(exit_code), "{report}{}", String::from_utf8_lossy(&output.stderr));
    let results: Value = serde_json::from_slice(&std::fs::read(path("r.json")).unwrap()).unwrap();
    (report.into_owned(), results)
}

#[test]
fn each_function_is_right_or_wrong_or_not_available() {
    let (report, results) = judge(&SOURCES, 1);
    let tests = results["cells"][0]["tests"].as_array().unwrap();
    let judged = tests.iter().filter(|test| test["reason"] != "not available in this C library");
    let judged: Vec<_> = judged.map(|test| format!("{} {}", test["name"], test["outcome"])).collect();
    assert_eq!(judged, [r#""string_h::strcmp" "fail""#, r#""string_h::strlen" "pass""#], "{report}");
    assert!(report.contains("the sign for a prefix: got 1, expected -1"), "{report}");
}

#[test]
fn a_library_with_nothing_to_judge_is_not_green() {
    // Nothing has run in the cell.
    let (report, _) = judge(&[("other", "int other;")], 4);
    assert!(report.contains("none of the functions"), "{report}");
}

#[test]
fn a_copy_with_no_room_for_its_end_is_wrong() {
    let source = "static char heap[1 << 24], *next = heap;
        size_t malloc_usable_size(void *block) { return ((size_t *)block)[-1]; }
        char *strdup(const char *s) {
            size_t n = 0;
            while (s[n]) n++;
            char *copy = next + 16;
            ((size_t *)copy)[-1] = n;
            next += 32 + n / 16 * 16;
            do copy[n] = s[n]; while (n--);
            return copy;
        }";
    let (report, _) = judge(&[("strdup", source)], 1);
    assert!(report.contains("the result has room for 0 bytes"), "{report}");
}
