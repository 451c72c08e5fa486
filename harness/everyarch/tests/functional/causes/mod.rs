//! Two small programs for each cause. `--explain` names it first, and confirms it wherever there is an experiment.

use serde_json::Value;

use crate::project::{Project, Ran};

/// A test, its cause, and whether an experiment can confirm that.
type Fault = (&'static str, &'static str, bool);

/// A CMake project with a test for each of `faults`, whose further cells are of `targets` alone.
fn project(source: &str, faults: &[Fault], targets: &str) -> Project {
    let project = Project::empty();
    let each = |line: fn(&str) -> String| faults.iter().map(|(test, ..)| line(test)).collect::<String>();
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(faults C)\nenable_testing()\n\
        add_executable(faults main.c)\ntarget_compile_options(faults PRIVATE -O2)\n";
    let tests = each(|test| format!("add_test(NAME {test} COMMAND faults {test})\n"));
    project.write("CMakeLists.txt", &format!("{lists}{tests}"));
    project.write("tests.h", &each(|test| format!("TEST({test})\n")));
    project.write("main.c", include_str!("main.c")).write("faults.c", source);
    project.write("everyarch.toml", &format!("[variants.few]\ntargets = {:?}\n", Vec::from_iter(targets.split(' '))));
    project
}

#[track_caller]
fn explanation<'r>(ran: &'r Ran, test: &str) -> &'r Value {
    let found = ran.json["explanations"].as_array().unwrap().iter().find(|found| found["name"] == test);
    found.unwrap_or_else(|| panic!("{test} has no explanation:\n{}", ran.text))
}

/// Runs `cells` with `--explain`, and gives that run.
#[track_caller]
fn check(project: &Project, cells: &str, faults: &[Fault]) -> Ran {
    let explained = project.run(&format!("test {cells} --cmake . --against few --explain"));
    // Without its trials, the result is that of a run without experiments.
    let mut untried = explained.exits(1).json.clone();
    untried["explanations"] = Value::Array(Vec::new());
    let plain = project.write("untried.json", &untried.to_string()).run("report untried.json --json results.json");
    for (test, cause, _) in faults {
        let found = explanation(plain.exits(0), test);
        let causes = found["causes"].as_array().unwrap();
        // A lone suspect reads as a fact.
        assert!(found["confirmed"] == false && (causes.len() > 1 || causes[0] == *cause), "{found}");
    }
    let found = |(test, ..): &Fault| {
        let found = explanation(&explained, test);
        (*test, found["causes"][0].as_str().unwrap(), found["confirmed"] == true)
    };
    let wrong: Vec<_> = faults.iter().filter(|fault| found(fault) != **fault).map(found).collect();
    assert!(wrong.is_empty(), "{wrong:?}\n{}", explained.text);
    explained
}

#[test]
fn what_the_compiler_and_the_abi_decide() {
    let faults = [
        ("end_marker_in_a_char", "char-sign", true),
        ("hash_of_high_bytes", "char-sign", true),
        ("singular_matrix", "fma", true),
        ("blend_returns_to_zero", "fma", true),
        ("phase_wraps", "float-to-int", false),
        ("overload_is_marked", "float-to-int", false),
        ("third_is_as_stored", "x87", true),
        ("small_term_is_absorbed", "x87", true),
        ("seeks_past_2_gib", "file-offset", true),
        ("size_of_a_disk", "file-offset", true),
        ("year_2040", "time-width", true),
        ("expiry_is_ahead", "time-width", true),
        ("record_has_16_bytes", "alignment", true),
        ("no_character_is_negative", "wchar-sign", true),
        ("characters_subtract", "wchar-sign", true),
        ("sum_keeps_64_bits", "long-double", false),
        ("epsilon_is_the_x87s", "long-double", false),
        ("nan_has_a_minus", "nan", false),
        ("widened_nan_keeps_its_sign", "nan", false),
    ];
    let targets = "x86_64 i686 aarch64 armv7 riscv64";
    let ran = check(&project(include_str!("compiler.c"), &faults, targets), targets, &faults);
    ran.says("cause: fma, confirmed by experiment").says("fix in C: compare with a tolerance");
    for cell in ran.cells() {
        let file = format!("{}/embedded/targets/{}.toml", env!("CARGO_MANIFEST_DIR"), cell["target"].as_str().unwrap());
        let target: Value = toml::from_str(&std::fs::read_to_string(&file).unwrap()).unwrap();
        for (key, usual) in target["probe"]["usual"].as_object().unwrap() {
            assert_eq!(cell["probe"][key], *usual, "{key} in {file}");
        }
    }
    // The sign of char fits the same cells as these do, and its rebuild changed nothing.
    for test in ["phase_wraps", "nan_has_a_minus"] {
        assert!(!explanation(&ran, test)["causes"].as_array().unwrap().contains(&"char-sign".into()), "{}", ran.text);
    }
}

#[test]
fn what_the_target_decides() {
    let faults = [
        ("header_reads_as_a_word", "endian", true),
        ("low_half_comes_first", "endian", true),
        ("long_holds_a_file_size", "pointer-width", true),
        ("pointer_fills_a_slot", "pointer-width", true),
        ("error_has_glibcs_words", "libc", true),
        ("null_prints_as_nil", "libc", true),
        ("flag_has_its_x86_number", "arch", false),
        ("call_has_its_x86_number", "arch", false),
    ];
    let project = project(include_str!("target.c"), &faults, "x86_64 x86_64-musl i686 armv7 s390x mips mipsel");
    check(&project, "x86_64 x86_64-musl armv7 s390x mips", &faults);
}

#[test]
fn what_the_cpu_decides() {
    let faults = [
        ("sve_vector_fits_its_buffer", "vector-length", true),
        ("rvv_register_has_16_bytes", "vector-length", true),
        ("zbb_is_used_unasked", "cpu-feature", true),
        ("avx2_is_used_unasked", "cpu-feature", true),
        ("padding_covers_a_line", "cache-line", false),
        ("zeroing_stays_in_its_block", "cache-line", false),
    ];
    let targets = "x86_64 aarch64 riscv64";
    let ran = check(&project(include_str!("cpu.c"), &faults, targets), &format!("{targets} --cpu all"), &faults);
    ran.says("without zbb (riscv64)").says("without avx2 (x86_64)");
}

#[test]
fn what_the_kernel_decides() {
    let faults = [
        ("asks_to_be_traced", "mode", true),
        ("reads_its_seccomp_mode", "mode", true),
        ("guards_its_second_page", "page-size", true),
        ("maps_past_a_header", "page-size", true),
        ("pointer_fits_47_bits", "address-space", false),
        ("arena_of_512_gib", "address-space", true),
        ("reads_a_packed_field", "alignment", true),
        ("writes_a_packed_field", "alignment", true),
        ("asks_git", "missing-file", false),
        ("reads_a_file_of_the_host", "missing-file", false),
    ];
    let targets = "aarch64 armv7 riscv64";
    let project = project(include_str!("kernel.c"), &faults, targets);
    let ran = check(&project, &format!("{targets} --mode all --pages all"), &faults);
    ran.says("it calls ptrace, which qemu-user does not have").says("is misaligned, at an address that is 2 modulo 16");
    ran.says(
        "starts `git`, which the host has and the guest lacks; if it needs that, add its package to `debian-packages`",
    );
    assert_eq!(explanation(&ran, "arena_of_512_gib")["causes"][1], "cpu-feature");
}

#[test]
fn a_file_that_an_earlier_run_left_is_not_taken_for_the_flag_of_a_rebuild() {
    let faults = [("finds_no_file", "left-over", true), ("makes_a_folder", "left-over", true)];
    let source = "int finds_no_file(void) { return fopen(\"left\", \"r\") == NULL; }\n\
        int makes_a_folder(void) { return mkdir(\"left\", 0700) == 0 && rmdir(\"left\") == 0; }\n";
    let project = project(source, &faults, "x86_64 riscv64");
    project.run("test riscv64 --cmake . --against few").exits(0);
    let caches = walkdir::WalkDir::new(project.root.join("build")).into_iter().flatten();
    let cache = caches.into_iter().find(|entry| entry.file_name() == "CMakeCache.txt").unwrap();
    std::fs::write(cache.path().with_file_name("left"), "").unwrap();
    let ran = project.run("test x86_64 riscv64 --cmake . --against few --explain");
    for (test, cause, _) in faults {
        assert_eq!(explanation(ran.exits(1), test)["causes"], serde_json::json!([cause]), "{}", ran.text);
    }
}

/// Notes in the file `NAME` of the project on which architecture each test runs.
const RUST_TESTS: &str = r#"
fn note(test: &str) {
    let mut log = std::fs::File::options().create(true).append(true).open(test).unwrap();
    std::io::Write::write_all(&mut log, format!("{}\n", std::env::consts::ARCH).as_bytes()).unwrap();
}
#[test] fn broken() { note("broken"); panic!() }
#[test] fn char_is_signed() { note("char_is_signed"); assert!(std::ffi::c_char::MIN != 0) }
#[test] fn passes() { note("passes") }
#[test] fn starts_git() { std::process::Command::new("git").arg("--version").output().unwrap(); }
#[test] fn quietly_asks_git() { assert!(std::process::Command::new("git").arg("--version").output().is_ok()) }
#[test] fn starts_nothing() { std::process::Command::new("no-such-tool").output().unwrap(); }
"#;

#[test]
fn the_host_says_whether_a_failure_is_one_of_portability() {
    let project = Project::with_lib(RUST_TESTS);
    let runs_on_host = |test| project.read(test).lines().filter(|arch| *arch == crate::project::host()).count();
    let filter = "-- broken char_is_signed passes";
    project.run(&format!("test riscv64 --no-host-check {filter}")).exits(1);
    assert_eq!(runs_on_host("broken"), 0);

    let ran = project.run(&format!("test riscv64 {filter}"));
    ran.exits(1).outcomes(&[("broken", "fail"), ("char_is_signed", "fail"), ("passes", "pass")]);
    assert_eq!((ran.cells().len(), runs_on_host("passes"), project.has("snapshots")), (1, 0, false));
    let (broken, unportable) = (explanation(&ran, "broken"), explanation(&ran, "char_is_signed"));
    assert!(broken["text"].as_str().unwrap().ends_with("so the port did not break it") && broken["decide"].is_null());
    // There is no C for a compiler to fuse or to convert in its own way.
    let suspects = unportable["causes"].as_array().unwrap();
    assert!(suspects[0] == "char-sign" && !suspects.contains(&"fma".into()), "{unportable}");
    assert!(unportable["decide"].as_str().unwrap().ends_with(" test riscv64 --explain -- --exact char_is_signed"));
}

#[test]
fn a_test_that_only_a_guest_has_run_stays_off_the_host() {
    let project = Project::with_lib(&format!(
        "{RUST_TESTS}#[test] fn kernel() {{ note(&std::fs::read_to_string(\"/proc/sys/kernel/hostname\").unwrap().trim()); panic!() }}"
    ));
    project.write("everyarch.toml", "[variants.few]\ntargets = [\"riscv64\"]\n");
    let ran = project.run("test riscv64 --mode system --against few -- broken starts_");
    assert_eq!(explanation(ran.exits(1), "starts_git")["causes"][0], "missing-file");
    assert_eq!(explanation(&ran, "starts_nothing")["causes"][0], "everywhere");
    assert!(project.read("broken").lines().all(|arch| arch == "riscv64"));

    let ran = project.run("test riscv64 --mode system --against few --explain -- kernel quietly");
    assert_eq!(explanation(&ran, "quietly_asks_git")["causes"][0], "missing-file");
    ran.exits(1).says("keeps a test that has only run in guests or on boards off the host");
    let own_name = rustix::system::uname().nodename().to_string_lossy().into_owned();
    assert!(project.has("everyarch") && !project.has(&own_name));
}
