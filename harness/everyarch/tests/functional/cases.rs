//! Programs of gtest, Catch2 and doctest within a build system's tests.

use crate::project::Project;

const CATCH2: &str = r#"#include <catch2/catch_test_macros.hpp>
#include <csignal>
TEST_CASE("adds, [and] \"more\"", "[sums]") { CHECK(1 + 1 == 2); }
TEST_CASE("- fails") { SECTION("inner") { CHECK(1 + 1 == 3); } }
TEST_CASE("crashes") { raise(SIGSEGV); }
TEST_CASE("skips") { SKIP("no sums"); }
TEST_CASE("exits early") { exit(0); }
TEST_CASE("hidden", "[.]") { FAIL(); }
TEST_CASE("exclude:me") {}
TEST_CASE("may fail", "[!mayfail]") { FAIL(); }
"#;

const DOCTEST: &str = r#"#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <csignal>
TEST_SUITE("one") { TEST_CASE("twin*") { CHECK(true); } }
TEST_SUITE("other") { TEST_CASE("twin*") { CHECK(2 * 2 == 5); } }
TEST_CASE("left out" * doctest::skip()) { CHECK(false); }
TEST_CASE("aborts") { raise(SIGABRT); }
TEST_CASE("should fail" * doctest::should_fail()) { CHECK(false); }
TEST_CASE("last") {}
"#;

#[test]
fn catch2_and_doctest_are_reported_case_by_case() {
    let lists = "cmake_minimum_required(VERSION 3.22)\nproject(p CXX)\nenable_testing()\nfind_package(Catch2 REQUIRED)\n\
        add_executable(c c.cc)\ntarget_link_libraries(c Catch2::Catch2WithMain)\nadd_executable(d d.cc)\n\
        add_test(NAME c COMMAND c)\nadd_test(NAME d COMMAND d)\nadd_test(NAME tagged COMMAND c [sums])\n";
    let project = Project::empty();
    project.write("CMakeLists.txt", lists).write("c.cc", CATCH2).write("d.cc", DOCTEST);
    project.write("everyarch.toml", "debian-packages = [\"libcatch2-dev\", \"doctest-dev\"]");
    let ran = project.run("test riscv64 --cmake .");
    ran.exits(1).says("1 + 1 == 3").says("4 == 5").outcomes(&[
        ("adds, [and] \"more\"", "pass"),
        ("- fails", "fail"),
        ("crashes", "crash"),
        ("skips", "skip"),
        ("exits early", "crash"),
        ("exclude:me", "pass"),
        ("may fail", "pass"),
        ("twin*", "pass"),
        ("twin* (#2)", "fail"),
        ("aborts", "crash"),
        ("should fail", "pass"),
        ("last", "pass"),
        ("tagged", "pass"),
    ]);
    assert_eq!(ran.test("skips")["reason"], "no sums");
    assert!(ran.cells()[0]["problems"].is_null(), "{}", ran.text);
    let mut alone = project.command("test riscv64 --cmake . --isolate --");
    let ran = project.run_command(alone.args(["adds", "exclude"]));
    ran.exits(0).outcomes(&[("adds, [and] \"more\"", "pass"), ("exclude:me", "pass")]);
}

const GTEST: &str = r#"#include <gtest/gtest.h>
static int runs;
TEST(Alone, First) { EXPECT_EQ(runs++, 0); }
TEST(Alone, Second) { EXPECT_EQ(runs++, 0); }
TEST(Alone, Third) { if (runs++) abort(); }
TEST(Own, Skips) { puts("[     SKIP ] (no device)"); }
TEST(Own, SkipsAndFails) { puts("[     SKIP ] (no device)"); FAIL(); }
TEST(Order, IsBig) { int one = 1; EXPECT_EQ(*(char *)&one, 0); }
"#;

/// Debian has no GoogleTest for this target.
#[test]
fn cases_that_ctest_would_run_alone_do_not_fail_for_their_company() {
    let lists = "cmake_minimum_required(VERSION 3.22)\nproject(p CXX)\nenable_testing()\nfind_package(GTest CONFIG REQUIRED)\n\
        include(GoogleTest)\nadd_executable(g g.cc)\ntarget_link_libraries(g GTest::gmock_main)\n\
        gtest_discover_tests(g DISCOVERY_TIMEOUT 120)\n";
    let project = Project::empty();
    project
        .write("CMakeLists.txt", lists)
        .write("g.cc", GTEST)
        .write("everyarch.toml", "gtest-skip-line = \"[     SKIP ]\"");
    let ran = project.run("test mips --cmake .");
    ran.exits(1).outcomes(&[
        ("Alone.First", "pass"),
        ("Alone.Second", "pass"),
        ("Alone.Third", "pass"),
        ("Own.Skips", "skip"),
        ("Own.SkipsAndFails", "fail"),
        ("Order.IsBig", "pass"),
    ]);
    assert_eq!(ran.test("Own.Skips")["reason"], "(no device)");
    project.run("test mips --cmake . -- --skip Fails").exits(0);
}
