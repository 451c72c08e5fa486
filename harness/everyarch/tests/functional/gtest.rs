//! A gtest program's list and verdicts hold whatever it prints, and whatever happens around its cases.

use std::process::Command;

use crate::project::{Project, Ran};

const LISTS: &str = "cmake_minimum_required(VERSION 3.22)\nproject(p CXX)\nenable_testing()\nfind_package(GTest REQUIRED)\n\
    add_executable(t t.cc)\ntarget_link_libraries(t GTest::gtest)\nadd_test(NAME t COMMAND t)\n";

/// `MOOD` in the environment says what goes wrong, so that one build serves for all.
const CASES: &str = r#"#include <gtest/gtest.h>
#include <unistd.h>
static bool is(std::string mood) { return getenv("MOOD") && mood == getenv("MOOD"); }
static bool poisoned;
TEST(First, Poisons) { poisoned = true; }
TEST(First, Minds) { if (poisoned && is("dies")) abort(); }
TEST(Known, Fails) { FAIL(); }
TEST(Known, Crashes) { abort(); }
struct Tidy : testing::Test {
    static void SetUpTestSuite() { EXPECT_FALSE(is("unready")); }
    static void TearDownTestSuite() { EXPECT_FALSE(is("leaks")); }
};
TEST_F(Tidy, Fine) {}
template <class T> struct Size : testing::Test {};
struct Names { template <class T> static std::string GetName(int) { return sizeof(T) == 4 ? "int" : "long long"; } };
using Types = testing::Types<int, long long>;
TYPED_TEST_SUITE(Size, Types, Names);
TYPED_TEST(Size, IsFour) { EXPECT_EQ(sizeof(TypeParam), 4u); }
struct Slow : testing::TestWithParam<int> {};
TEST_P(Slow, Naps) { if (is("slow")) sleep(2); if (is("hangs") && GetParam() == 1) pause(); }
INSTANTIATE_TEST_SUITE_P(Four, Slow, testing::Range(0, 4));
struct Global : testing::Environment { void SetUp() override { if (is("skips")) GTEST_SKIP(); } };
struct Printer : testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo &test) override {
        printf("[ RUN      ] %s.%s <> <>\n", test.test_suite_name(), test.name());
        fflush(stdout);
    }
};
int main(int count, char **words) {
    testing::InitGoogleTest(&count, words);
    testing::AddGlobalTestEnvironment(new Global);
    auto &listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new Printer);
    printf("A banner with no end of line");
    return RUN_ALL_TESTS();
}
"#;

#[test]
fn a_program_with_its_own_main_and_printer_is_judged_case_by_case() {
    let project = Project::empty();
    project.write("CMakeLists.txt", LISTS).write("t.cc", CASES);
    let command = |more: &str| -> Command { project.command(&format!("test riscv64 --cmake . {more}")) };
    let run = |mood: &str, more: &str| -> Ran { project.run_command(command(more).env("MOOD", mood)) };
    let naps = ["Four/Slow.Naps/0", "Four/Slow.Naps/1", "Four/Slow.Naps/2", "Four/Slow.Naps/3"];
    let mut outcomes = vec![
        ("First.Poisons", "pass"),
        ("First.Minds", "pass"),
        ("Known.Fails", "fail"),
        ("Known.Crashes", "crash"),
        ("Tidy.Fine", "pass"),
        ("Size/int.IsFour", "pass"),
        ("Size/long long.IsFour", "fail"),
    ];
    outcomes.extend(naps.map(|name| (name, "pass")));
    run("", "").exits(1).outcomes(&outcomes);
    run("skips", "").exits(4).outcomes(&Vec::from_iter(outcomes.iter().map(|(name, _)| (*name, "skip"))));

    // The limit is for one case, and four of them take longer.
    run("slow", "--timeout 7 -- Naps").exits(0);
    assert_eq!(run("hangs", "--timeout 4 -- Naps").exits(1).test(naps[1])["outcome"], "timeout");

    // What is recorded hides nothing new.
    run("", "--accept").exits(0);
    run("", "").exits(0);
    run("dies", "").exits(1).says("while running First.Minds");
    // gtest prints that it skips the cases of a suite whose set-up failed.
    assert_eq!(run("unready", "").exits(1).test("Tidy.Fine")["outcome"], "fail");
    let ran = run("leaks", "");
    assert_eq!(ran.exits(1).says(".snap.new").does_not_say("cargo insta").test("Tidy.Fine")["outcome"], "fail");
}

#[test]
fn the_flags_and_files_that_a_ctest_test_names_count() {
    let project = Project::empty();
    let cases = "#include <gtest/gtest.h>\nTEST(A, Good) {}\nTEST(A, Bad) { FAIL(); }\nTEST(A, DISABLED_Bad) { FAIL(); }\n\
        TEST(B, Once) { static int runs; EXPECT_EQ(++runs, 1); }\n";
    let lists = LISTS.replace("GTest::gtest)", "GTest::gtest_main)").replace("add_test(NAME t COMMAND t)\n", "");
    let run = |arguments: &str, properties: &str| {
        let test = format!("add_test(NAME t COMMAND t {arguments})\nset_tests_properties(t PROPERTIES {properties})\n");
        project.write("CMakeLists.txt", &format!("{lists}{test}")).run("test riscv64 --cmake .")
    };
    project.write("t.cc", cases);
    let with_disabled = [("A.Good", "pass"), ("A.DISABLED_Bad", "fail")];
    run("--gtest_also_run_disabled_tests", "ENVIRONMENT GTEST_FILTER=A.*-A.Bad").exits(1).outcomes(&with_disabled);
    run("--gtest_filter=A.*-A.Bad", "ENVIRONMENT GTEST_ALSO_RUN_DISABLED_TESTS=1").exits(1).outcomes(&with_disabled);
    run("", "ENVIRONMENT GTEST_FILTER=A.*-A.Bad").exits(0).outcomes(&[("A.Good", "pass"), ("A.DISABLED_Bad", "skip")]);
    run("--gtest_filter=B.*", "ENVIRONMENT GTEST_REPEAT=2").exits(1).outcomes(&[("t", "fail")]);
    run("--gtest_filter=B.*", "REQUIRED_FILES absent").exits(1).says("Unable to find required file: absent");
    run("--gtest_filter=B.*", "WORKING_DIRECTORY /nonexistent").exits(4).says("its folder /nonexistent is not there");
}
