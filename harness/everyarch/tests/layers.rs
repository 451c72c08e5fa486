//! Holds each module to importing only from those above it in `lib.rs`, and to what it may know.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

const ORDER: [&str; 13] = [
    "embedded",
    "model",
    "schema",
    "judge",
    "report",
    "os",
    "catalog",
    "store",
    "machine",
    "framework",
    "project",
    "run",
    "cli",
];

/// Each file of `module` without its comments and its tests.
fn code_of(module: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module);
    let is_test = |entry: &walkdir::DirEntry| entry.file_name() == "histories" || entry.file_name() == "tests.rs";
    let files = walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| !is_test(entry)).map(Result::unwrap);
    let code = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        (path, lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"))
    };
    files.filter(|entry| entry.file_type().is_file()).map(|entry| code(entry.into_path())).collect()
}

/// The places in `modules` that match `pattern`.
fn mentions(modules: &[&str], pattern: &str) -> Vec<String> {
    let (pattern, mut found) = (Regex::new(pattern).unwrap(), Vec::new());
    for (path, code) in modules.iter().flat_map(|module| code_of(module)) {
        found.extend(pattern.find_iter(&code).map(|words| format!("{}: {}", path.display(), words.as_str())));
    }
    found
}

#[test]
fn every_module_has_its_place() {
    let root = include_str!("../src/lib.rs");
    let declared = root.lines().filter_map(|line| line.strip_prefix("mod ")?.split([';', ' ']).next());
    assert_eq!(declared.collect::<Vec<_>>(), ORDER);
    assert!(!mentions(&["cli"], "crate::run").is_empty(), "the search finds nothing");
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    for (place, module) in ORDER.iter().enumerate().skip(1) {
        let below = ORDER[place + 1..].iter().map(|name| format!("{name}\\b|")).collect::<String>();
        // A group after `crate::`, or a way up past the module's own root, could hide any import.
        assert_eq!(mentions(&[module], &format!(r"crate::({below}\{{|\*)|super::super::super")), [""; 0]);
        for (path, code) in code_of(module) {
            let depth =
                path.iter().rev().take_while(|part| part != module).count() - usize::from(path.ends_with("mod.rs"));
            assert!(!code.contains(&"super::".repeat(depth + 1)), "{} leaves its module by `super`", path.display());
        }
    }
}

#[test]
fn the_judge_and_what_it_rests_on_do_no_input_or_output() {
    let effects = r"std::(fs|env|thread|net|io)\b|process::Command|Instant::now|SystemTime|println!";
    assert_eq!(mentions(&["model", "schema", "judge"], effects), [""; 0]);
}

#[test]
fn only_the_catalog_and_the_machines_name_a_mode() {
    assert_eq!(
        mentions(&["judge", "report", "os", "store", "framework", "project", "run", "cli"], r"\bMode\b::"),
        [""; 0]
    );
}

#[test]
fn a_framework_or_a_build_system_is_known_only_where_it_belongs() {
    let frameworks = r"(?i)libtest|gtest|nextest|test result:";
    assert_eq!(mentions(&["model", "schema", "judge", "report", "os", "store", "machine", "run"], frameworks), [""; 0]);
    assert_eq!(mentions(&["store"], r"CMakeLists|find_package"), [""; 0]);
}
