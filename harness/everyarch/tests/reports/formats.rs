//! The terminal, JUnit and Markdown reports.

use serde_json::json;

use crate::fixture::{AWKWARD_SHOWN, Folder, broken, cell, mixed_run, read_markdown, test, with};

#[test]
fn the_terminal_shows_a_failure_once_with_its_explanation() {
    let shown = Folder::with_run(mixed_run()).ok("report run.json");
    let order = "FAIL c::lib order\n    \
        why: fails only on big-endian (s390x), or on that one ISA; the cells that ran cannot tell which\n    \
        suspects: endian, arch\n    \
        fix in Rust: name the order with from_le_bytes and to_be_bytes, not with the _ne_ forms or a transmute\n    \
        fix in C: assemble values from bytes by shifts, or with le32toh; do not cast a byte buffer to a wider type\n    \
        in s390x (every cell)\n    | thread 'order' (10) panicked\n    | \tleft: 1\n    \
        rerun: everyarch test s390x -- order\n\n";
    assert!(shown.contains(order), "{shown}");
    assert!(shown.contains(&format!("CRASH c::lib {AWKWARD_SHOWN}\n")), "{shown}");
    assert!(!shown.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{shown:?}");
}

#[test]
fn the_terminal_shows_failures_apart_when_their_output_differs() {
    let failing = |cpu: &str| cell("riscv64", cpu, vec![with(test("t", "fail"), json!({ "output": cpu }))]);
    let shown = Folder::with_run(["a", "b", "c", "d", "e"].map(failing).to_vec()).ok("report run.json");
    assert!(shown.contains("in riscv64 user/b\n    | b\n"), "{shown}");
    assert!(shown.contains("and with other output in riscv64 user/d, user/e\n"), "{shown}");
}

#[test]
fn the_exit_code_is_the_run_s_only_with_check() {
    let folder = Folder::with_run(mixed_run());
    assert_eq!(folder.run("report run.json --check").code, Some(1));
    folder.write_run("green.json", vec![cell("s390x", "vx", vec![test("t", "pass")])]);
    assert_eq!(folder.run("report green.json --check").code, Some(0));
}

#[test]
fn wrong_usage_is_refused() {
    let folder = Folder::with_run(mixed_run());
    folder.write("half.json", "{\"schema\": 1, \"cells\": [");
    for (line, words) in [
        ("report", "required"),
        ("report absent.json", "cannot read absent.json"),
        ("report half.json", "not a result file"),
        ("report run.json run.json", "a report is of one run"),
        ("report run.json --html .", "cannot be a report's file"),
        ("report run.json --html same --junit same", "named for two reports"),
        ("report run.json --table --html page", "cannot be used with"),
        ("report --diff run.json", "2 values"),
        ("report run.json --table --check", "needs the --output"),
        ("report run.json --table -- no-such-test", "no test to put in a table"),
    ] {
        let ran = folder.run(line);
        assert!(ran.code == Some(2) && ran.stderr.contains(words), "{line}: {:?} {}", ran.code, ran.stderr);
    }
}

#[test]
fn the_least_that_a_result_file_holds_is_enough() {
    let least = |target, outcome| json!({ "target": target, "mode": "user", "cpu": "c", "page_size": 4096, "tests": [test("t", outcome)] });
    let folder = Folder::with_run(vec![least("a", "pass"), least("b", "fail")]);
    folder.ok("report run.json --json out.json --junit out.xml --html out.html --markdown out.md");
    let expected =
        json!([{ "binary": "c::lib", "name": "t", "causes": ["arch"], "confirmed": false, "text": "fails only on b" }]);
    assert_eq!(folder.json("out.json")["explanations"], expected);
}

/// Each test case as its class, its name, and the tag and message of what is wrong with it.
fn junit_cases(folder: &Folder) -> Vec<[String; 4]> {
    folder.ok("report run.json --junit out.xml");
    let xml = folder.read("out.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let count = |tag: &str| document.descendants().filter(|node| node.has_tag_name(tag)).count().to_string();
    for (total, tag) in [("tests", "testcase"), ("failures", "failure"), ("errors", "error")] {
        assert_eq!(document.root_element().attribute(total), Some(&*count(tag)));
    }
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase")).map(|case| {
        let fault = case.children().find(|node| node.has_attribute("message"));
        let (tag, message) =
            (fault.map(|node| node.tag_name().name()), fault.and_then(|node| node.attribute("message")));
        [case.attribute("classname"), case.attribute("name"), tag, message].map(|text| text.unwrap_or("").to_owned())
    });
    cases.collect()
}

#[test]
fn junit_holds_each_test_of_each_cell() {
    let folder = Folder::with_run(mixed_run());
    let cases = junit_cases(&folder);
    assert_eq!(cases.len(), 18);
    assert_eq!(cases[0], ["riscv64 user/rva23 c::lib", AWKWARD_SHOWN, "", ""]);
    let on_s390x: Vec<_> = cases[8..13].iter().map(|case| &case[2]).collect();
    assert_eq!(on_s390x, ["error", "", "skipped", "failure", "skipped"]);
    assert_eq!(cases[10][3], "expected fail: the library's fault");
    assert!(cases[11][3].starts_with("fails only on big-endian"));
    assert!(folder.read("out.xml").contains("panicked\n    left: 1\nrerun: everyarch test s390x -- order"));
}

#[test]
fn junit_is_never_green_when_the_run_is_not() {
    let passing = |more| with(cell("s390x", "vx", vec![test("t", "pass")]), more);
    let difference = json!({ "binary": "c::lib", "name": "gone", "text": "vanished", "fails": true });
    for (cells, message) in [
        (vec![], "no test ran"),
        (vec![broken("s390x", "vx")], "no emulator"),
        (vec![passing(json!({ "differences": [difference] }))], "vanished"),
        (vec![passing(json!({ "problems": [{ "binary": "c::lib", "text": "it died", "output": "" }] }))], "it died"),
        (vec![cell("s390x", "vx", vec![with(test("t", "pass"), json!({ "unstable": true }))])], "passed alone"),
    ] {
        let folder = Folder::with_run(cells);
        let cases = junit_cases(&folder);
        assert!(cases.iter().any(|case| case[2] != "skipped" && case[3].contains(message)), "{message}: {cases:?}");
        folder.ok("report run.json --markdown out.md");
        assert!(read_markdown(&folder.read("out.md")).0.contains(message), "{message}");
    }
}

#[test]
fn markdown_keeps_names_and_output_as_text() {
    let folder = Folder::with_run(mixed_run());
    folder.ok("report run.json --markdown out.md");
    let (text, html) = read_markdown(&folder.read("out.md"));
    assert_eq!(html, "<details><summary>Output</summary>\n</details>\n".repeat(2));
    for line in [
        "everyarch: FAILED",
        &format!("CRASH {AWKWARD_SHOWN} in c::lib"),
        &format!("In s390x (every cell): {AWKWARD_SHOWN}"),
        AWKWARD_SHOWN.strip_suffix("\\nü").unwrap(),
        "everyarch test s390x -- order",
        "s390x|user/vx|FAILED|1 pass, 1 fail, 1 crash, 1 expected, 1 skip|",
    ] {
        assert!(text.lines().any(|found| found == line), "{line} is not in:\n{text}");
    }
}

#[test]
fn markdown_stays_within_a_job_summary_s_size() {
    let output = format!("{}\n", "x".repeat(300)).repeat(40);
    let tests = (0..100).map(|number| with(test(&format!("t{number}"), "fail"), json!({ "output": output })));
    let folder = Folder::with_run(vec![cell("s390x", "vx", tests.collect())]);
    folder.ok("report run.json --markdown out.md");
    let markdown = folder.read("out.md");
    assert!(markdown.len() < 1 << 20 && markdown.contains("are in the JSON and HTML reports"));
    assert!(markdown.ends_with("| **100 fail** |\n"));
}
