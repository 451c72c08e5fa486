//! Shows bindgen the headers that the target's C compiler sees. By itself it takes the host's, or finds none.

use std::process::Command;

use crate::model::error::Result;
use crate::model::text::quote_all;
use crate::os::process;
use crate::project::Environment;
use crate::project::environment::Variables;
use crate::store::Tool;

const ARGUMENTS: &str = "BINDGEN_EXTRA_CLANG_ARGS";

/// The folders in which a compiler looks for `<headers>` of `language`, in order.
fn include_folders(environment: &Environment<'_>, tool: Tool, language: &str) -> Result<Vec<String>> {
    let mut command = Command::new(environment.kit.tool(tool));
    command.args(["-E", "-v", "-x", language, "/dev/null"]).env("LC_ALL", "C");
    let said = process::capture(&mut command, || {})?.stderr;
    let said = String::from_utf8_lossy(&said);
    let listed = said.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
    Ok(listed.map_while(|line| line.strip_prefix(' ')).map(String::from).collect())
}

/// The variables for a build that uses bindgen. What the user has set in them comes after ours.
pub(in crate::project) fn variables(environment: &Environment<'_>) -> Result<Variables> {
    let (kit, own) = (environment.kit, environment.for_project());
    let users = |name: &str| own.get(name).cloned().or_else(|| std::env::var(name).ok());
    let (mut variables, mut arguments) = (Variables::new(), Vec::new());
    if users("LIBCLANG_PATH").is_none()
        && let Some(libclang) = environment.store.libclang()?
    {
        variables.insert("LIBCLANG_PATH".into(), libclang.folder.into());
        arguments.push(format!("-resource-dir={}", libclang.resources));
        // For the code that is built for the host.
        variables
            .insert(ARGUMENTS.into(), format!("{} {}", quote_all(&arguments), users(ARGUMENTS).unwrap_or_default()));
    }
    if kit.is_hosts_own && kit.prefixes.is_empty() {
        return Ok(variables);
    }
    let for_c = include_folders(environment, Tool::Cc, "c")?;
    let for_cxx = include_folders(environment, Tool::Cxx, "c++")?;
    // The headers that belong to a compiler, such as `stdatomic.h`, work with no other.
    let is_compilers = |folder: &&String| {
        std::path::Path::new(folder).join("stdarg.h").exists() && std::path::Path::new(folder).join("unwind.h").exists()
    };
    arguments.extend(["-nostdlibinc", "-Wno-unused-command-line-argument"].map(String::from));
    arguments.extend(
        for_cxx
            .iter()
            .filter(|folder| !for_c.contains(folder))
            .flat_map(|folder| ["-cxx-isystem".to_owned(), folder.clone()]),
    );
    arguments.extend(for_c.iter().filter(|folder| !is_compilers(folder)).map(|folder| format!("-idirafter{folder}")));

    // bindgen takes the first of these three that is set.
    let names = [environment.target.triple.clone(), environment.target.triple.replace('-', "_")]
        .map(|triple| format!("{ARGUMENTS}_{triple}"));
    let given = names.iter().find_map(|name| users(name)).or_else(|| users(ARGUMENTS)).unwrap_or_default();
    for name in names {
        variables.insert(name, format!("{} {given}", quote_all(&arguments)));
    }
    Ok(variables)
}
