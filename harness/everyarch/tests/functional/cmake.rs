//! CMake projects and gtest programs.

use crate::project::Project;

const LISTS: &str = r#"cmake_minimum_required(VERSION 3.22)
project(shapes C CXX)
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)
add_executable(cases cases.cc)
target_link_libraries(cases GTest::gtest_main)
gtest_discover_tests(cases DISCOVERY_TIMEOUT 120 WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} PROPERTIES ENVIRONMENT "SIDES=4")
add_executable(status status.c)
foreach(name passes fails inverted skips matches disabled)
  set(code 1)
  if(name STREQUAL passes)
    set(code 0)
  endif()
  add_test(NAME ${name} COMMAND status ${code})
endforeach()
set_tests_properties(inverted PROPERTIES WILL_FAIL ON)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 1)
set_tests_properties(matches PROPERTIES PASS_REGULAR_EXPRESSION "code [0-9]")
set_tests_properties(disabled PROPERTIES DISABLED ON)
"#;

const CASES: &str = r#"#include <gtest/gtest.h>
#include <unistd.h>
template <class T> struct Typed : testing::Test {};
TYPED_TEST_SUITE(Typed, testing::Types<char>);
TYPED_TEST(Typed, IsSigned) { EXPECT_LT(TypeParam(-1), 0); }
struct Even : testing::TestWithParam<int> {};
TEST_P(Even, Divides) { EXPECT_EQ(GetParam() % 2, 0); }
INSTANTIATE_TEST_SUITE_P(Some, Even, testing::Values(2, 3));
TEST(Plain, HasItsPlace) { EXPECT_STREQ(getenv("SIDES"), "4"); EXPECT_EQ(access("cases.cc", R_OK), 0); }
TEST(Plain, Imitates) { puts("[ RUN      ] Plain.Last"); }
TEST(Plain, ExitsEarly) { puts("[       OK ] Plain.ExitsEarly (0 ms)"); exit(0); }
TEST(Plain, Skips) { GTEST_SKIP() << "no sides"; }
TEST(Plain, DISABLED_Off) { FAIL(); }
TEST(Plain, Last) {}
TEST(StyleDeathTest, Dies) { GTEST_FLAG_SET(death_test_style, "threadsafe"); EXPECT_DEATH(abort(), ""); }
TEST(StyleDeathTest, Survives) { GTEST_FLAG_SET(death_test_style, "threadsafe"); EXPECT_DEATH((void)0, ""); }
"#;

#[test]
fn gtest_cases_and_ctest_tests_are_reported_one_by_one() {
    let project = Project::empty();
    project.write("CMakeLists.txt", LISTS).write("cases.cc", CASES);
    project.write(
        "status.c",
        "#include <stdio.h>\nint main(int c, char **v) { printf(\"code %s\", v[1]); return *v[1] - '0'; }",
    );
    let ran = project.run_command(
        project
            .command("test riscv64 --mode all --cmake .")
            .env("GTEST_TOTAL_SHARDS", "9")
            .env("GTEST_SHARD_INDEX", "0"),
    );
    ran.exits(1).outcomes(&[
        ("Typed/0.IsSigned", "fail"),
        ("Some/Even.Divides/0", "pass"),
        ("Some/Even.Divides/1", "fail"),
        ("Plain.HasItsPlace", "pass"),
        ("Plain.Imitates", "pass"),
        ("Plain.ExitsEarly", "crash"),
        ("Plain.Skips", "skip"),
        ("Plain.DISABLED_Off", "skip"),
        ("Plain.Last", "pass"),
        ("StyleDeathTest.Dies", "pass"),
        ("StyleDeathTest.Survives", "fail"),
        ("passes", "pass"),
        ("fails", "fail"),
        ("inverted", "pass"),
        ("skips", "skip"),
        ("matches", "pass"),
        ("disabled", "skip"),
    ]);
    assert_eq!(ran.test("Plain.Skips")["reason"], "no sides");
    assert!(ran.cells().iter().all(|cell| cell["problems"].is_null()), "{}", ran.text);

    // The failures were tried on the host too, so there is a second program of this name.
    let mut built = walkdir::WalkDir::new(project.root.join("build")).into_iter().flatten();
    let cases = built.find(|file| file.file_name() == "cases" && file.path().to_string_lossy().contains("riscv64"));
    std::fs::copy(cases.unwrap().path(), project.root.join("prebuilt")).unwrap();
    project.run("test riscv64 --gtest prebuilt -- Divides/0").exits(0).outcomes(&[("Some/Even.Divides/0", "pass")]);
}

#[test]
fn exec_serves_a_build_that_runs_what_it_compiles() {
    let project = Project::empty();
    project.write(
        "check.c",
        "#include <stdio.h>\nint main(void) { int one = 1; return printf(\"first %d\", *(char *)&one) < 0; }",
    );
    project
        .run_command(project.command("exec s390x -- sh -c").arg("\"$CC\" check.c -o check && ./check; exit 9"))
        .exits(9)
        .says("first 0");
}
