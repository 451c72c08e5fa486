//! Builds through `cross`, in the images that the project's `Cross.toml` names. The tests then run in our cells.

use std::ffi::OsString;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::{AS_IF_NIGHTLY, Workspace, record};
use crate::catalog::env_triple;
use crate::model::error::{Context, Error, Fault, Result};
use crate::model::text::{quote, quote_all};
use crate::os::launch::Launch;
use crate::os::role::{self, Role};
use crate::os::{elf, files};
use crate::project::Environment;
use crate::store::{Tool, Wrapper};

/// Where the container sees our helpers. Cargo splits a runner at spaces, which the host's path for them may have.
const INSIDE: &str = "/everyarch";
/// Where cross mounts the toolchain.
const TOOLCHAIN: &str = "/rust";
const BUILD_FOLDER: &str = "EVERYARCH_BUILD_FOLDER";
/// Holds what our stand-in for rustup answers.
const TOOLCHAIN_NAME: &str = "EVERYARCH_BUILD_TOOLCHAIN";

/// cross 0.2.5 misreads rustup's list of toolchains, and then installs `stable` over the user's unasked. This answers
/// that one question, and refuses the rest.
pub(crate) fn rustup_main(arguments: &[OsString]) -> Result<()> {
    if !arguments.ends_with(&["toolchain".into(), "list".into()]) {
        let words = quote_all(arguments.iter().map(|word| word.to_string_lossy()));
        return Err(Error::usage(format!("everyarch does not let cross run `rustup {words}`")));
    }
    println!("{}", std::env::var(TOOLCHAIN_NAME).unwrap_or_default());
    Ok(())
}

/// Puts this binary into `folder` under each of `names`, so that it starts in a container of any age.
///
/// The image's C library may be older than the one that we were linked with, so ours goes along.
fn pack_helpers(folder: &Utf8Path, names: &[String]) -> Result<()> {
    let own = role::own_path()?;
    files::link_or_copy(&own, folder.join("lib/everyarch"))?;
    let mut start = String::new();
    if let Some(loader) = elf::loader_of(&own) {
        let maps = std::fs::read_to_string("/proc/self/maps").at("read", "/proc/self/maps")?;
        let mapped = maps.lines().filter_map(|line| Some(Utf8Path::new(&line[line.find('/')?..])));
        for library in mapped.filter(|path| path.as_str().contains(".so")).chain([&*loader]) {
            let copy = folder.join("lib").join(library.file_name().unwrap_or_default());
            if !copy.exists() {
                files::link_or_copy(library, copy)?;
            }
        }
        start = format!("{INSIDE}/lib/{} --library-path {INSIDE}/lib ", loader.file_name().unwrap_or_default());
    }
    for name in names {
        let link = folder.join("roles").join(name);
        let _ = std::fs::remove_file(&link);
        files::symlink("../lib/everyarch", link)?;
        // Unlike dash, bash passes on variables such as `CARGO_BIN_EXE_my-tool`.
        files::write_script(
            "/bin/bash",
            folder.join(name),
            &format!("exec {start}{INSIDE}/roles/{} \"$@\"", quote(name)),
        )?;
    }
    Ok(())
}

/// The command for cross, and where its container has rustdoc and our helpers. `is_old` says that cargo must be made to
/// take unstable options.
pub(super) fn command(
    environment: &Environment<'_>,
    workspace: &Workspace,
    build: &Utf8Path,
    records: &Utf8Path,
    is_old: bool,
) -> Result<(Command, Utf8PathBuf, Utf8PathBuf)> {
    let Environment { target, rustc, kit, .. } = environment;
    let cross = files::which("cross")
        .ok_or_else(|| Error::unavailable("cross is not installed").help("run `cargo install cross`"))?;
    files::create_dir(build)?;
    Role::Rustup.link_in(&records.join("host"))?;
    let helpers = records.join("helpers");
    let mut names = [Role::Record, Role::Rustdoc, Role::Keep, Role::Unmerge].map(Role::name).to_vec();
    for tool in [Tool::Rustc, Tool::Rustdoc] {
        let mut flags = Vec::from_iter(kit.built_std.iter().map(|std| format!("--sysroot={std}")));
        // A standard library that we built brings no start files of musl's.
        if kit.built_std.is_some() && target.libc.as_deref() == Some("musl") {
            flags.push("-Clink-self-contained=no".into());
        }
        let program = format!("{TOOLCHAIN}/bin/{}", tool.name()).into();
        Wrapper::Rust { program, triple: target.triple.clone(), flags, profiler: None }
            .write(&helpers.join("roles"), tool)?;
        names.push(tool.name().to_owned());
    }
    pack_helpers(&helpers, &names)?;

    let mut mounts = vec![format!("{helpers}:{INSIDE}:z"), format!("{records}:{records}:z")];
    mounts.extend(kit.built_std.iter().map(|std| format!("{std}:{std}:ro")));
    let mut variables = environment.for_project();
    let mut set = |name: &str, value: &str| variables.insert(name.to_owned(), value.to_owned());
    set("CARGO_TARGET_DIR", build.as_str());
    set(record::FOLDER, records.as_str());
    set("RUSTC", &format!("{INSIDE}/{}", Tool::Rustc.name()));
    set("RUSTDOC", &format!("{INSIDE}/{}", Role::Rustdoc.name()));
    for triple in [&target.triple, rustc.host()] {
        set(&format!("CARGO_TARGET_{}_RUNNER", env_triple(triple)), &format!("{INSIDE}/{}", Role::Record.name()));
    }
    if is_old {
        set(AS_IF_NIGHTLY, "nightly");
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
    command.env(TOOLCHAIN_NAME, rustc.sysroot.file_name().unwrap_or_default());
    Ok((command, Utf8Path::new(INSIDE).join(Tool::Rustdoc.name()), INSIDE.into()))
}

/// The volumes that the project asks for, which our variable would otherwise replace.
fn own_volumes(workspace: &Workspace, triple: &str) -> Result<String> {
    if let Ok(given) = std::env::var("CROSS_BUILD_ENV_VOLUMES") {
        return Ok(given);
    }
    let path = std::env::var("CROSS_CONFIG").map_or_else(|_| workspace.root().join("Cross.toml"), Into::into);
    let text = std::fs::read_to_string(&path).unwrap_or_default();
    let config: toml::Table = toml::from_str(&text).at("read", &path).map_err(|error| error.blame(Fault::Usage))?;
    let tables = [config.get("build"), config.get("target").and_then(|targets| targets.get(triple))];
    let lists = tables.into_iter().filter_map(|table| table?.get("env")?.get("volumes")?.as_array());
    Ok(lists.flatten().filter_map(toml::Value::as_str).collect::<Vec<_>>().join(" "))
}

/// A launch that was recorded in the container, with the host's environment under the container's.
pub(super) fn on_this_host(environment: &Environment<'_>, recorded: Launch) -> Launch {
    const CONTAINERS: [&str; 7] = ["PATH", "HOME", "CARGO", "CARGO_HOME", "RUSTC", "HOSTNAME", "QEMU_LD_PREFIX"];
    let mut launch = Launch { folder: recorded.folder, ..record::own_launch(&recorded.program) };
    for (name, value) in recorded.env {
        if let Some(name) = name.to_str().filter(|name| !CONTAINERS.contains(name)) {
            launch.set(name, value);
        }
    }
    launch.set("CARGO", environment.rustc.program("cargo"));
    launch
}
