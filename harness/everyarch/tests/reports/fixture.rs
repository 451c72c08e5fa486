//! A scratch folder to run the binary in, and result files to give it.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

/// A name that is markup in every format, with control characters and a character that XML forbids.
pub(crate) const AWKWARD: &str = "</script><img src=x onerror=\"document.title='owned'\"> ]]> &amp; | `a` ``` *b* [c](d) \\ \u{1b}[31m\u{1b}[2J\0\u{ffff}\nü";
/// How a report shows it on one line.
pub(crate) const AWKWARD_SHOWN: &str = "</script><img src=x onerror=\"document.title='owned'\"> ]]> &amp; | `a` ``` *b* \
    [c](d) \\ \\u{1b}[2J\\u{0}\\u{ffff}\\nü";

pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// Runs the binary in `folder`, with the words of `line`.
pub(crate) fn everyarch(folder: &Path, line: &str, prepare: impl FnOnce(&mut Command)) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_everyarch"));
    command.args(line.split_whitespace()).current_dir(folder).env_remove("CLICOLOR_FORCE");
    prepare(&mut command);
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Folder(tempfile::tempdir().unwrap())
    }

    /// A folder whose `run.json` holds `cells`.
    pub(crate) fn with_run(cells: Vec<Value>) -> Self {
        let folder = Folder::new();
        folder.write_run("run.json", cells);
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn write_run(&self, name: &str, cells: Vec<Value>) {
        self.write(name, &json!({ "schema": 1, "cells": cells }).to_string());
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        everyarch(self.0.path(), line, |command| {
            command.env("EVERYARCH_CACHE", self.path("cache")).env("CARGO_TARGET_DIR", self.path("target"));
        })
    }

    /// Runs a command that must succeed, and gives its standard output.
    pub(crate) fn ok(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, Some(0), "{line}: {}", ran.stderr);
        ran.stdout
    }
}

/// `value` with the fields of `more` too.
pub(crate) fn with(mut value: Value, more: Value) -> Value {
    value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value
}

pub(crate) fn test(name: &str, outcome: &str) -> Value {
    json!({ "binary": "c::lib", "name": name, "outcome": outcome })
}

/// A probed cell in user mode. Only s390x is big-endian.
pub(crate) fn cell(target: &str, cpu: &str, tests: Vec<Value>) -> Value {
    let probe = json!({
        "machine": target, "endian": if target == "s390x" { "big" } else { "little" }, "pointer_width": 64,
        "char_signed": false, "page_size": 4096, "libc": "glibc", "libc_version": "2.41", "vector_bits": 128,
        "address_bits": 47, "features": {},
    });
    json!({ "target": target, "mode": "user", "cpu": cpu, "page_size": 4096, "probe": probe, "tests": tests })
}

/// A cell whose emulator did not start.
pub(crate) fn broken(target: &str, cpu: &str) -> Value {
    let error = json!({ "kind": "unavailable", "message": "no emulator" });
    json!({ "target": target, "mode": "user", "cpu": cpu, "error": error, "tests": [] })
}

/// A run with one of everything: `order` and a test named [`AWKWARD`] fail on s390x.
pub(crate) fn mixed_run() -> Vec<Value> {
    let fact = |value| with(test("abi", "pass"), json!({ "facts": { "byte_order": value } }));
    let little = || vec![test(AWKWARD, "pass"), fact("little"), test("known", "pass"), test("order", "pass")];
    let big = |thread: u32| {
        let output = format!("thread 'order' ({thread}) panicked\n\tleft: 1");
        vec![
            with(test(AWKWARD, "crash"), json!({ "reason": AWKWARD, "output": AWKWARD, "rerun": AWKWARD })),
            fact("big"),
            with(test("known", "fail"), json!({ "expected": true, "reason": "the library's fault" })),
            with(test("order", "fail"), json!({ "output": output, "rerun": "everyarch test s390x -- order" })),
            with(test("wide", "skip"), json!({ "reason": "no vectors" })),
        ]
    };
    vec![
        cell("riscv64", "rva23", little()),
        cell("aarch64", "n1", little()),
        cell("s390x", "vx", big(10)),
        cell("s390x", "vxe2", big(11)),
    ]
}

/// The text of Markdown as a reader sees it, a line for each block and `|` after each entry of a table, and its HTML.
pub(crate) fn read_markdown(markdown: &str) -> (String, String) {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
    let (mut text, mut html) = (String::new(), String::new());
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Text(piece) | Event::Code(piece) => text += &piece,
            Event::Html(piece) | Event::InlineHtml(piece) => html += &piece,
            Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis)) => panic!("{tag:?}"),
            Event::End(TagEnd::TableCell) => text.push('|'),
            Event::End(TagEnd::Strong) => {}
            Event::End(_) => text.push('\n'),
            _ => {}
        }
    }
    (text, html)
}
