//! Runs a project on the host under its own runner, and reads that runner's own report.
//!
//! `everyarch exec` in native mode supplies the build tools and Debian's libraries, and has no say in a verdict.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::Places;
use super::compare::{Verdict, Verdicts, gather};
use super::list::{Kind, Project};

const HOST: [&str; 3] = [std::env::consts::ARCH, "--mode", "native"];

/// Shell text for a build system. The first gets the project's options as its arguments.
struct Steps {
    build: &'static str,
    test: &'static str,
}

const CMAKE: Steps = Steps {
    build: "cmake -S . -B native -DCMAKE_BUILD_TYPE=Debug \"$@\"; cmake --build native --parallel $(nproc)",
    test: "GTEST_OUTPUT=xml:$PWD/native/cases/ ctest --test-dir native -C Debug --output-junit report.xml",
};
const MESON: Steps = Steps {
    build: "test -e native/build.ninja || meson setup native \"$@\"; meson compile -C native",
    test: "meson test -C native",
};
/// In a copy, since everyarch would otherwise have to undo the configuration.
const AUTOTOOLS: Steps = Steps {
    build: "mkdir -p ../native; test -e ../native/Makefile || cp -a . ../native; cd ../native
        test -e configure || autoreconf -fi; test -e Makefile || ./configure \"$@\"; make -j$(nproc)",
    test: "cd ../native; make -k -w check",
};

pub(super) fn run(project: &Project, places: &Places) -> Result<Verdicts> {
    let in_cell = |words: &[&str]| -> Result<Command> {
        let mut command = places.everyarch()?;
        command.arg("exec").args(HOST).arg("--").args(words);
        Ok(command)
    };
    let script = |steps: Steps, options: &[String]| {
        places.logged("native-build", in_cell(&["sh", "-ec", steps.build, "sh"])?.args(options))?;
        places.tested("native", &in_cell(&["sh", "-ec", steps.test])?)
    };
    let built = places.source.join("native");
    match project.kind {
        Kind::Cargo => {
            let has_packages = project.settings.contains_key("debian-packages");
            let cargo = || if has_packages { in_cell(&["cargo"]) } else { Ok(places.command("cargo")) };
            places.logged("native-build", cargo()?.arg("fetch"))?;
            places.logged("native-build", cargo()?.args(["test", "--no-run"]).args(&project.options))?;
            let mut test = cargo()?;
            test.args(["test", "--no-fail-fast"]).args(&project.options).arg("--").args(project.filter());
            Ok(in_libtests_lines(&places.tested("native", &test)?))
        }
        Kind::Cmake => {
            let _ = (fs::remove_dir_all(built.join("cases")), fs::remove_file(built.join("report.xml")));
            script(CMAKE, &project.options)?;
            in_ctests_reports(&built)
        }
        Kind::Meson => {
            script(MESON, &project.options)?;
            in_mesons_log(&fs::read_to_string(built.join("meson-logs/testlog.json")).context("Meson wrote no log")?)
        }
        Kind::Autotools => {
            let arguments = project
                .options
                .iter()
                .map(|option| option.trim_start_matches("--configure=").trim_start_matches("-D").to_owned());
            Ok(in_automakes_lines(&script(AUTOTOOLS, &arguments.collect::<Vec<_>>())?))
        }
        Kind::Gtest => {
            let patterns =
                |parts: &[String]| parts.iter().map(|part| format!("*{part}*")).collect::<Vec<_>>().join(":");
            let mut program = places.command(super::ours::build_gtest(project, places, "native", &HOST)?);
            program.arg(format!("--gtest_filter={}-{}", patterns(&project.only), patterns(&project.skip)));
            let skip_line = project.settings.get("gtest-skip-line").and_then(toml::Value::as_str);
            Ok(in_gtests_lines(&places.tested("native", program.arg("--gtest_color=no"))?, skip_line))
        }
    }
}

/// Such as `test io::reads - should panic ... ok`. What a test prints may come before the verdict, even on other lines.
fn in_libtests_lines(printed: &str) -> Verdicts {
    let line = regex_lite::Regex::new(r"(?m)test (\S[^\n]*?) \.\.\. (?:(ok|FAILED|ignored)|(?s:.*?)(ok|FAILED)$)")
        .expect("it is valid");
    gather(line.captures_iter(printed).map(|found| {
        let kinds = [" - should panic", " - compile fail", " - compile"];
        let name = kinds.iter().fold(found[1].trim_end(), |name, kind| name.trim_end_matches(kind));
        let verdict = match found.get(2).or(found.get(3)).map(|word| word.as_str()) {
            Some("ok") => Verdict::Pass,
            Some("ignored") => Verdict::Skip,
            _ => Verdict::Fail,
        };
        (name.to_owned(), verdict)
    }))
}

/// Such as `PASS: name`, under make's lines on the folders that it enters.
fn in_automakes_lines(printed: &str) -> Verdicts {
    let (mut folder, mut verdicts) = ("", Vec::new());
    for line in printed.lines() {
        if let Some((_, entered)) = line.split_once(": Entering directory '") {
            folder = entered
                .trim_end_matches('\'')
                .rsplit_once("/native")
                .map_or("", |(_, within)| within.trim_start_matches('/'));
        }
        let (verdict, name) = match line.split_once(": ") {
            Some(("PASS" | "XFAIL", name)) => (Verdict::Pass, name),
            Some(("SKIP", name)) => (Verdict::Skip, name),
            Some(("FAIL" | "XPASS" | "ERROR", name)) => (Verdict::Fail, name),
            _ => continue,
        };
        verdicts.push((Path::new(folder).join(name).display().to_string(), verdict));
    }
    gather(verdicts)
}

/// Such as `[       OK ] Suite.Case (0 ms)`. A case that started and has no such line has failed.
fn in_gtests_lines(printed: &str, skip_line: Option<&str>) -> Verdicts {
    let (mut verdicts, mut skipped) = (Vec::<(String, Verdict)>::new(), false);
    for line in printed.lines() {
        if let Some(started) = line.strip_prefix("[ RUN      ] ") {
            verdicts.push((started.split(' ').next().unwrap_or_default().to_owned(), Verdict::Fail));
            skipped = false;
        }
        skipped |= skip_line.is_some_and(|start| line.starts_with(start));
        match verdicts.last_mut() {
            Some((_, verdict)) if line.contains("[       OK ] ") => {
                *verdict = if skipped { Verdict::Skip } else { Verdict::Pass }
            }
            Some((name, verdict)) if line.starts_with(&format!("[  SKIPPED ] {name} (")) => *verdict = Verdict::Skip,
            _ => {}
        }
    }
    gather(verdicts)
}

fn in_mesons_log(log: &str) -> Result<Verdicts> {
    let verdict = |line: &str| {
        let record: serde_json::Value = serde_json::from_str(line)?;
        let verdict = match record["result"].as_str() {
            Some("OK" | "EXPECTEDFAIL") => Verdict::Pass,
            Some("SKIP") => Verdict::Skip,
            _ => Verdict::Fail,
        };
        // Without the project and the suite.
        let name = record["name"].as_str().unwrap_or_default().rsplit(" / ").next().unwrap_or_default();
        Ok((name.rsplit(':').next().unwrap_or_default().to_owned(), verdict))
    };
    Ok(gather(log.lines().map(verdict).collect::<Result<Vec<_>>>()?))
}

/// CTest's JUnit file, with gtest's own in place of each test that is a program of gtest's.
fn in_ctests_reports(built: &Path) -> Result<Verdicts> {
    let gtests = fs::read_dir(built.join("cases")).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut verdicts = Vec::new();
    for (path, is_ctests) in gtests.map(|path| (path, false)).chain([(built.join("report.xml"), true)]) {
        let text = fs::read_to_string(&path).with_context(|| format!("there is no {}", path.display()))?;
        for case in roxmltree::Document::parse(&text)?.descendants().filter(|node| node.has_tag_name("testcase")) {
            let child = |tag| case.children().find(|child| child.has_tag_name(tag));
            if child("system-out")
                .and_then(|output| output.text())
                .is_some_and(|output| output.contains("[==========]"))
            {
                continue;
            }
            let [class, name] = ["classname", "name"].map(|name| case.attribute(name).unwrap_or_default());
            let is_skipped =
                child("skipped").is_some() || matches!(case.attribute("status"), Some("disabled" | "notrun"));
            let verdict = if child("failure").is_some() {
                Verdict::Fail
            } else if is_skipped {
                Verdict::Skip
            } else {
                Verdict::Pass
            };
            verdicts.push((if is_ctests { name.to_owned() } else { format!("{class}.{name}") }, verdict));
        }
    }
    Ok(gather(verdicts))
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Fail, Pass, Skip};
    use super::*;

    fn flat(verdicts: &Verdicts) -> Vec<(&str, Verdict)> {
        verdicts.iter().flat_map(|(name, all)| all.iter().map(|verdict| (&**name, *verdict))).collect()
    }

    #[test]
    fn each_runners_lines_are_read() {
        let libtest = "test a - should panic ... ok\ntest b ... a child's words\nFAILED\ntest c ... ignored, slow\ntest result: ok.";
        assert_eq!(flat(&in_libtests_lines(libtest)), [("a", Pass), ("b", Fail), ("c", Skip)]);
        let automake = "make[2]: Entering directory '/x/native/t'\nXFAIL: a\nXPASS: b\n# PASS:  1\n";
        assert_eq!(flat(&in_automakes_lines(automake)), [("t/a", Pass), ("t/b", Fail)]);
        let gtest = "[ RUN      ] A.a <x>\nSKIP (so)\n[       OK ] A.a (0 ms)\n[ RUN      ] A.b\n[       OK ] A.b\n[ RUN      ] A.c\n";
        assert_eq!(flat(&in_gtests_lines(gtest, Some("SKIP"))), [("A.a", Skip), ("A.b", Pass), ("A.c", Fail)]);
    }
}
