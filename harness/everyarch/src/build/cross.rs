//! Builds through `cross`, in the images that the project's `Cross.toml` names. The tests then run in our cells.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use camino::Utf8Path;

use super::{CargoOptions, Environment, Workspace, record};
use crate::catalog::env_triple;
use crate::error::{Context, Error, Kind, Result};
use crate::machine::Launch;
use crate::util::{console, files, quote, quote_all};

/// Where the container sees our scripts and writes its records.
const INSIDE: &str = "/everyarch";
const BUILD_FOLDER: &str = "EVERYARCH_BUILD_FOLDER";

/// Notes how cargo would have started a test: its program and folder, and then its environment, each ended by NUL.
const RECORDER: &str = r#"record=$(mktemp /everyarch/XXXXXXXX.started)
{ printf '%s\0' "$1" "$PWD"; cat /proc/$$/environ; } > "$record"
chmod a+r "$record""#;

/// cross 0.2.5 misreads rustup's list of toolchains, and then installs `stable` over the user's unasked. This answers
/// that one question, and refuses the rest.
fn rustup_stand_in(toolchain: &str) -> String {
    let refusal = "echo \"everyarch does not let cross run: rustup $*\" >&2; exit 1";
    format!("case \"$*\" in *'toolchain list') echo {};; *) {refusal};; esac", quote(toolchain))
}

pub(super) fn command(
    environment: &Environment<'_>,
    workspace: &Workspace,
    options: &CargoOptions,
    build: &Utf8Path,
    records: &Utf8Path,
) -> Result<Command> {
    let Environment { target, rustc, kit, .. } = environment;
    let cross = files::which("cross")
        .ok_or_else(|| Error::unavailable("cross is not installed").help("run `cargo install cross`"))?;
    if options.doc {
        return Err(Error::usage("doctests cannot be built through cross"));
    }
    console::warn_once("doctests are not built through cross, and do not run");
    files::create_dir(build)?;
    files::write_script(records.join("host/rustup"), &rustup_stand_in(rustc.sysroot.file_name().unwrap_or_default()))?;
    files::write_script(records.join("record"), RECORDER)?;
    // Cargo has no way to leave out only the doctests, so its rustdoc does nothing.
    files::write_script(records.join("rustdoc"), "")?;

    let mut mounts = vec![format!("{records}:{INSIDE}:z")];
    let mut variables = environment.for_project();
    let mut set = |name: &str, value: &str| variables.insert(name.to_owned(), value.to_owned());
    set("CARGO_TARGET_DIR", build.as_str());
    set("RUSTDOC", &format!("{INSIDE}/rustdoc"));
    for triple in [&target.triple, rustc.host()] {
        set(&format!("CARGO_TARGET_{}_RUNNER", env_triple(triple)), &format!("{INSIDE}/record"));
    }
    if let Some(std) = &kit.built_std {
        mounts.push(format!("{std}:{std}:ro"));
        let for_target =
            format!("case \" $* \" in *' --target {} '*) set -- \"$@\" --sysroot {};; esac", target.triple, quote(std));
        files::write_script_for(
            "/bin/bash",
            records.join("rustc"),
            &format!("{for_target}\nexec /rust/bin/rustc \"$@\""),
        )?;
        set("RUSTC", &format!("{INSIDE}/rustc"));
    }
    let mounts = mounts.into_iter().flat_map(|mount| ["-v".to_owned(), mount]);
    let variables = variables.iter().flat_map(|(name, value)| ["-e".to_owned(), format!("{name}={value}")]);
    let ours = quote_all(mounts.chain(variables).chain(["-e", "INSTA_WORKSPACE_ROOT"].map(String::from)));
    let theirs = std::env::var("CROSS_CONTAINER_OPTS").or_else(|_| std::env::var("DOCKER_OPTS")).unwrap_or_default();

    let mut command = Command::new(cross);
    command.env("PATH", format!("{records}/host:{}/bin:{}", rustc.sysroot, std::env::var("PATH").unwrap_or_default()));
    command
        .env("CROSS_CUSTOM_TOOLCHAIN", "1")
        .env("CROSS_CONTAINER_OPTS", format!("{theirs} {ours}"))
        .env_remove("DOCKER_OPTS");
    // With any volume, cross mounts the workspace at its own path, so the paths built into a test hold on the host.
    command.env("CROSS_BUILD_ENV_VOLUMES", format!("{} {BUILD_FOLDER}", own_volumes(workspace, &target.triple)?));
    command.env(BUILD_FOLDER, build).env("CARGO_TARGET_DIR", build).env("RUSTUP_AUTO_INSTALL", "0");
    // Where it has no image, cross falls back on the host's cargo. That must fail, not run the tests on its own.
    command.env(format!("CARGO_TARGET_{}_RUNNER", target.env_triple()), "false");
    if environment.store.is_offline() {
        command.env("CARGO_NET_OFFLINE", "true");
    }
    Ok(command)
}

/// The volumes that the project asks for, which our variable would otherwise replace.
fn own_volumes(workspace: &Workspace, triple: &str) -> Result<String> {
    if let Ok(given) = std::env::var("CROSS_BUILD_ENV_VOLUMES") {
        return Ok(given);
    }
    let path = std::env::var("CROSS_CONFIG").map_or_else(|_| workspace.root().join("Cross.toml"), Into::into);
    let text = std::fs::read_to_string(&path).unwrap_or_default();
    let config: toml::Table = toml::from_str(&text).at("read", &path).map_err(|error| error.into_kind(Kind::Usage))?;
    let tables = [config.get("build"), config.get("target").and_then(|targets| targets.get(triple))];
    let lists = tables.into_iter().filter_map(|table| table?.get("env")?.get("volumes")?.as_array());
    Ok(lists.flatten().filter_map(toml::Value::as_str).collect::<Vec<_>>().join(" "))
}

/// How cargo would have started each test, with the host's environment under the container's.
pub(super) fn launches(environment: &Environment<'_>, records: &Utf8Path) -> Result<Vec<Launch>> {
    let paths = files::list(records).into_iter().filter(|path| path.extension() == Some("started"));
    let launch = |path| {
        let record = std::fs::read(&path).at("read", &path)?;
        let mut fields = record.split(|&byte| byte == 0);
        let mut next = || OsString::from(std::ffi::OsStr::from_bytes(fields.next().unwrap_or_default()));
        let mut launch = Launch::here(next(), []);
        launch.folder = next().into();
        let containers = ["PATH", "HOME", "CARGO", "CARGO_HOME", "RUSTC", "HOSTNAME", "QEMU_LD_PREFIX"];
        for (name, value) in fields.filter_map(|field| std::str::from_utf8(field).ok()?.split_once('=')) {
            if !containers.contains(&name) {
                launch.set(name, value);
            }
        }
        launch.set("CARGO", environment.rustc.program("cargo"));
        Ok(record::without_plumbing(launch))
    };
    paths.map(launch).collect()
}
