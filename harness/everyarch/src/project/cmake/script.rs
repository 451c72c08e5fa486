//! The files by which CTest, started in a folder of ours, runs a build's tests with our launcher before each.

use camino::Utf8Path;

use crate::model::error::Result;
use crate::os::files;

/// `text` as one argument of a CMake command.
pub(super) fn quoted(text: &str) -> String {
    let mut argument = String::from('"');
    for character in text.chars() {
        match character {
            '\\' | '"' | '$' => argument.extend(['\\', character]),
            '\n' => argument += "\\n",
            '\r' => argument += "\\r",
            _ => argument.push(character),
        }
    }
    argument + "\""
}

/// Numbers the tests as they are added. Each argument is passed on by its own variable, since a list of them would lose
/// the empty ones and split the others at `;`.
const ADD_TEST: &str = r#"set_property(GLOBAL PROPERTY everyarch_count 0)
function(add_test name)
  get_property(id GLOBAL PROPERTY everyarch_count)
  math(EXPR count "${id} + 1")
  set_property(GLOBAL PROPERTY everyarch_count ${count})
  set(call [[_add_test("${name}" "${everyarch_launcher}" ${id}]])
  math(EXPR last "${ARGC} - 1")
  foreach(at RANGE 1 ${last})
    string(APPEND call " \"\${ARGV${at}}\"")
  endforeach()
  cmake_language(EVAL CODE "${call})")
endfunction()
"#;

/// CTest takes the project's steps before and after the tests even when it only lists them.
const WITHOUT_STEPS: &str = r#"if(CTEST_CUSTOM_PRE_TEST OR CTEST_CUSTOM_POST_TEST)
  file(TOUCH "${CMAKE_CURRENT_LIST_DIR}/has-steps")
endif()
unset(CTEST_CUSTOM_PRE_TEST)
unset(CTEST_CUSTOM_POST_TEST)
"#;
/// It starts them in its own folder, and they expect the build's.
const STEPS_IN_BUILD: &str = r#"list(TRANSFORM CTEST_CUSTOM_PRE_TEST PREPEND "env -C build ")
list(TRANSFORM CTEST_CUSTOM_POST_TEST PREPEND "env -C build ")
"#;

/// What CTest is started for.
pub(super) enum Purpose<'a> {
    Listing,
    /// With these commands after the build's.
    Running(&'a str),
}

/// Whether the project has such steps, once CTest has listed its tests from `work`.
pub(super) fn has_steps(work: &Utf8Path) -> bool {
    work.join("has-steps").exists()
}

/// Writes the files into `work` for the tests of the build in `folder`.
pub(super) fn write(work: &Utf8Path, folder: &Utf8Path, launcher: &Utf8Path, purpose: Purpose<'_>) -> Result<()> {
    let (steps, more) = match purpose {
        Purpose::Listing => (WITHOUT_STEPS, ""),
        Purpose::Running(more) => (STEPS_IN_BUILD, more),
    };
    files::symlink(folder, work.join("build"))?;
    let (launcher, tests) = (quoted(launcher.as_str()), quoted(folder.as_str()));
    let script =
        format!("cmake_policy(VERSION 3.18)\nset(everyarch_launcher {launcher})\n{ADD_TEST}subdirs({tests})\n{more}");
    files::write(work.join("CTestTestfile.cmake"), script)?;
    let own =
        Some(folder.join("CTestCustom.cmake")).filter(|file| file.exists()).unwrap_or(folder.join("CTestCustom.ctest"));
    // CTest searches the whole of a test's output, and these say only what it keeps of that in its report.
    let custom = format!(
        "include({} OPTIONAL)\n{steps}set(CTEST_CUSTOM_MAXIMUM_PASSED_TEST_OUTPUT_SIZE 64000)\n\
         set(CTEST_CUSTOM_MAXIMUM_FAILED_TEST_OUTPUT_SIZE 64000)\nset(CTEST_CUSTOM_TEST_OUTPUT_TRUNCATION middle)\n",
        quoted(own.as_str())
    );
    files::write(work.join("CTestCustom.cmake"), custom)?;
    files::write(work.join("DartConfiguration.tcl"), "Site: everyarch\nBuildName: everyarch\n")
}
