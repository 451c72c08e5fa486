//! What a test preset sets. CTest resolves its inheritance and its macros, and tells a script that stands in for the tests.

use std::ffi::OsString;

use camino::{Utf8Path, Utf8PathBuf};

use super::script::quoted;
use crate::model::error::{Context, Result};
use crate::os::files;
use crate::os::launch::Launch;
use crate::os::role::Role;
use crate::project::driven::Builder;

/// Has `ctest` with `options` read `script`, which writes to the file in the variable `answer`. Gives that file.
fn ask(builder: &Builder<'_>, ctest: &Utf8Path, options: &[&str], script: &str) -> Result<Utf8PathBuf> {
    let work = builder.environment.store.scratch("ctest")?;
    let answer = work.join("answer");
    files::write(work.join("CTestTestfile.cmake"), format!("set(answer {})\n{script}\n", quoted(answer.as_str())))?;
    let mut command = builder.command(ctest, builder.source);
    builder.run(command.args(options).args(["--test-dir", work.as_str(), "--show-only", "--no-tests=ignore"]))?;
    Ok(answer)
}

/// The configuration that `preset` names, such as `Release`.
pub(super) fn configuration(builder: &Builder<'_>, ctest: &Utf8Path, preset: &str) -> Result<Option<String>> {
    let answer =
        ask(builder, ctest, &["--preset", preset], r#"file(WRITE "${answer}" "${CTEST_CONFIGURATION_TYPE}")"#)?;
    Ok(Some(std::fs::read_to_string(&answer).at("read", &answer)?).filter(|name| !name.is_empty()))
}

/// The variables that `preset` adds to the environment.
pub(super) fn variables(builder: &Builder<'_>, ctest: &Utf8Path, preset: &str) -> Result<Vec<(OsString, OsString)>> {
    let helper = quoted(builder.environment.role(Role::Describe)?.as_str());
    let script = format!(r#"execute_process(COMMAND {helper} OUTPUT_FILE "${{answer}}")"#);
    let environment = |options| files::read_json::<Launch>(ask(builder, ctest, options, &script)?).map(|it| it.env);
    let (without, mut with) = (environment(&[])?, environment(&["--preset", preset])?);
    with.retain(|variable| !without.contains(variable));
    Ok(with)
}
