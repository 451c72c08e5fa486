//! The file that tells Meson of a target. Without one it builds for the host, whatever the compiler.

use std::ffi::{OsStr, OsString};

use camino::{Utf8Path, Utf8PathBuf};

use crate::catalog::Endian;
use crate::model::digest;
use crate::model::error::Result;
use crate::os::files;
use crate::os::role::Role;
use crate::project::Environment;
use crate::store::Tool;

/// Meson's name for a processor's family, from `uname -m`. The rule is Meson's for a machine that it runs on.
fn cpu_family(machine: &str, pointer_width: u32) -> &str {
    let by_width = |narrow, wide| if pointer_width == 64 { wide } else { narrow };
    match machine {
        _ if machine.starts_with('i') && machine.ends_with("86") => "x86",
        _ if machine.starts_with("aarch64") || machine.starts_with("arm") => by_width("arm", "aarch64"),
        _ if machine.starts_with("ppc") => by_width("ppc", "ppc64"),
        _ if machine.starts_with("mips") => by_width("mips", "mips64"),
        _ if machine.starts_with("parisc") => "parisc",
        _ if machine.starts_with("sparc") => by_width("sparc", "sparc64"),
        _ => machine,
    }
}

/// `text` as a string of Meson's. In a machine file a backslash stands for itself, so a quote needs the long form.
fn quoted(text: &str) -> String {
    if text.contains('\'') { format!("'''{text}'''") } else { format!("'{text}'") }
}

/// Writes the cross file in `build`, unless it is there. A build that runs without an emulator has none.
pub(in crate::project) fn cross_file(environment: &Environment<'_>, build: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
    let Environment { kit, target, .. } = environment;
    if kit.is_native {
        return Ok(None);
    }
    let line = |name: &str, value: &dyn AsRef<str>| format!("{name} = {}\n", quoted(value.as_ref()));
    let mut text = String::from("[binaries]\n") + &line("c", &kit.tool(Tool::Cc)) + &line("cpp", &kit.tool(Tool::Cxx));
    for tool in ["ar", "nm", "objcopy", "ranlib", "readelf", "strip"] {
        text.extend(
            kit.tool_prefix.iter().filter_map(|prefix| Some(line(tool, &files::which(&format!("{prefix}{tool}"))?))),
        );
    }
    text += &format!("rust = [{}, '--target', {}]\n", quoted(kit.tool(Tool::Rustc).as_str()), quoted(&target.triple));
    text += &line("rust_ld", &kit.tool(Tool::Cc));
    // Meson before 1.3 knows only the second name.
    text += "pkg-config = 'pkg-config'\npkgconfig = 'pkg-config'\ncmake = 'cmake'\n";
    text += &line("exe_wrapper", &environment.role(Role::Runner)?);

    let cpu = target.machine.names.first().map_or("", String::as_str);
    text += &format!("[host_machine]\nsystem = '{}'\n", target.os);
    text += &(line("cpu_family", &cpu_family(cpu, target.machine.pointer_width)) + &line("cpu", &cpu));
    text += &line("endian", &if target.machine.endian == Endian::Big { "big" } else { "little" });

    text += "[properties]\nneeds_exe_wrapper = true\n";
    text += &line("pkg_config_libdir", &environment.pkg_config_folders());
    text.extend(kit.packages.iter().map(|tree| line("sys_root", tree)));
    text += &line("cmake_toolchain_file", &crate::project::cmake::toolchain_file(environment, build)?);

    let path = build.join(format!("{}-{}.meson", target.name, digest(&text)));
    if !path.exists() {
        files::write(&path, text)?;
    }
    Ok(Some(path))
}

/// The options that give `file` to a `meson` with these `arguments`, if that sets up a build and has no cross file.
pub(in crate::project) fn cross_options(arguments: &[OsString], file: &OsStr) -> Vec<OsString> {
    const OTHER_COMMANDS: [&str; 19] = [
        "compile",
        "configure",
        "devenv",
        "dist",
        "env2mfile",
        "fmt",
        "format",
        "help",
        "init",
        "install",
        "introspect",
        "reprotest",
        "rewrite",
        "runpython",
        "subprojects",
        "test",
        "unstable-coredata",
        "wrap",
        "--internal",
    ];
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let asks = |word: &str| ["-h", "--help", "-v", "--version"].contains(&word) || word.starts_with("--cross-file");
    // With no command, Meson sets up a build.
    let sets_up = words.first().is_none_or(|command| !OTHER_COMMANDS.contains(&&**command));
    if sets_up && !words.iter().any(|word| asks(word)) { vec!["--cross-file".into(), file.into()] } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_setup_without_a_cross_file_gets_ours() {
        for (line, gets) in [
            ("setup b", true),
            ("b", true),
            ("test -C b", false),
            ("setup b --cross-file=x", false),
            ("--version", false),
        ] {
            let arguments: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(!cross_options(&arguments, "f".as_ref()).is_empty(), gets, "{line}");
        }
    }

    #[test]
    fn families_are_those_of_mesons_table() {
        let families = [("i686", 32), ("armv7l", 32), ("ppc64le", 64), ("ppc", 32), ("mips64", 64), ("s390x", 64)];
        assert_eq!(
            families.map(|(name, width)| cpu_family(name, width)),
            ["x86", "arm", "ppc64", "ppc", "mips64", "s390x"]
        );
    }
}
