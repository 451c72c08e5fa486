//! The HTML report, in headless Chromium. `drive.js` uses the page as a reader would, and notes what it shows.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::fixture::{AWKWARD_SHOWN, Folder, cell, mixed_run, test, with};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --window-size=1400,900 --dump-dom";

/// What the page shows at first, and after each of `steps`.
fn drive(cells: Vec<Value>, steps: &[[&str; 3]]) -> Vec<Value> {
    let folder = Folder::with_run(cells);
    folder.ok("report run.json --html page.html");
    let (steps, script) = (json!(steps), include_str!("drive.js"));
    let driver = format!(
        "<script type=\"application/json\" id=\"steps\">{steps}</script><script type=\"module\">{script}</script>"
    );
    folder.write("driven.html", &folder.read("page.html").replace("</body>", &format!("{driver}</body>")));

    let mut chromium = Command::new("chromium");
    chromium.args(FLAGS.split_whitespace()).args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", folder.path("profile").display()));
    chromium.arg(format!("file://{}", folder.path("driven.html").display())).stdin(Stdio::null());
    let output = chromium.output().expect("this test needs `chromium` on the PATH");
    let dom = String::from_utf8_lossy(&output.stdout);
    let seen = dom.split_once("<pre id=\"seen\">").and_then(|(_, rest)| rest.split_once("</pre>"));
    let (seen, _) = seen.unwrap_or_else(|| panic!("the page did not run: {}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_str(seen).unwrap()
}

#[track_caller]
fn shows(seen: &Value, part: &str, text: &str) {
    assert!(seen[part].as_str().unwrap().contains(text), "{text} is not in {}", seen[part]);
}

#[test]
fn failures_come_first_with_their_output_and_filters_narrow_them() {
    let seen = drive(
        mixed_run(),
        &[
            ["click", "[data-row='1'] [data-column='3']", ""],
            ["key", "#matrix", "ArrowDown"],
            ["set", "#show", "failing"],
            ["set", "#search", "ORDER endian"],
            ["set", "#target", "riscv64"],
            ["set", "#target", ""],
            ["set", "#search", ""],
            ["set", "#show", "differing"],
            ["click", "[value=facts]", ""],
            ["click", "[value=cells]", ""],
        ],
    );
    assert_eq!(seen[0]["names"], json!([AWKWARD_SHOWN, "order", "known", "abi", "wide"]));
    shows(&seen[0], "detail", &format!("s390x user/vx: crash; {}", AWKWARD_SHOWN.replace("\\nü", "\nü")));
    for text in ["It fails only on big-endian", "user/vxe2: fail", "everyarch test s390x -- order", "(11) panicked"] {
        shows(&seen[1], "detail", text);
    }
    shows(&seen[2], "detail", "expected failure; the library's fault");
    assert_eq!(seen[3]["names"], json!([AWKWARD_SHOWN, "order"]));
    assert_eq!(seen[4]["names"], json!(["order"]));
    shows(&seen[5], "detail", "No test matches");
    assert_eq!(seen[8]["count"], "4 of 5 tests");
    assert_eq!(
        seen[9]["sheet"],
        json!([["Fact", "riscv64", "aarch64", "s390x"], ["byte_orderabi", "little", "little", "big"]])
    );
    assert_eq!(seen[10]["sheet"][3].as_array().unwrap()[..3], ["s390x", "user/vx", "FAILED"]);
    for moment in &seen {
        assert_eq!((&moment["title"], &moment["foreign"]), (&json!("everyarch: FAILED"), &json!(0)));
    }
}

#[test]
fn tests_can_be_put_in_the_order_of_their_times() {
    let timed = |name, outcome, seconds: f64| with(test(name, outcome), json!({ "seconds": seconds }));
    let tests = vec![timed("fails", "fail", 0.5), timed("quick", "pass", 0.0), timed("slow", "pass", 12.25)];
    let seen = drive(vec![cell("riscv64", "rva23", tests)], &[["set", "#order", "time"]]);
    assert_eq!(
        [&seen[0]["names"], &seen[1]["names"]],
        [&json!(["fails", "quick", "slow"]), &json!(["slow", "fails", "quick"])]
    );
    shows(&seen[1], "detail", "pass after 12.25 s");
}

#[test]
fn five_thousand_tests_by_fifty_cells_draw_only_the_rows_in_view() {
    let tests = |fails: bool| {
        let mut all: Vec<_> = (0..5000).map(|number| test(&format!("t{number:04}"), "pass")).collect();
        all[4321] = with(test("t4321", if fails { "fail" } else { "pass" }), json!({ "output": "the needle" }));
        all
    };
    let cells =
        (0..50).map(|number| cell(&format!("isa{}", number / 10), &format!("cpu{number}"), tests(number == 37)));
    let seen = drive(cells.collect(), &[["scroll", "#matrix", "1000000"], ["set", "#search", "t25"]]);
    assert_eq!((&seen[0]["count"], &seen[0]["names"][0]), (&json!("5000 of 5000 tests"), &json!("t4321")));
    shows(&seen[0], "detail", "isa3 user/cpu37: failthe needle");
    assert_eq!(seen[1]["names"].as_array().unwrap().last(), Some(&json!("t4999")));
    assert_eq!((&seen[2]["count"], &seen[2]["names"][0]), (&json!("100 of 5000 tests"), &json!("t2500")));
    assert!(seen.iter().all(|moment| moment["elements"].as_u64() < Some(5000)));
}
