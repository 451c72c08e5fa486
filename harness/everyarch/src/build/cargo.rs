//! Builds the tests of a cargo workspace.

use std::process::Command;

use camino::Utf8Path;
use cargo_metadata::{Artifact, Message};

use super::doctest::{self, Doctests};
use super::{Binary, Build, Builder, CargoOptions, Environment, Kind, Workspace, cross, record, workspace};
use crate::error::{Error, Result};
use crate::machine::Launch;
use crate::util::console::{self, Meter};
use crate::util::role::Role;
use crate::util::{files, process};

pub(crate) fn build(environment: &Environment<'_>, workspace: &Workspace, options: &CargoOptions) -> Result<Build> {
    let target = environment.target;
    let mut folder = options.build_folder(workspace, environment)?;
    if options.builder == Builder::Cross {
        // Build scripts that one image made may not run in another.
        folder.push(format!("image-{}", target.name));
    }
    let mut build = Build {
        packages: workspace.selected(options)?,
        whole: options.target_words().is_empty() && options.builder == Builder::Cargo,
        folders: vec![workspace.root().to_owned(), folder.clone()],
        lists: Some(folder.join("lists")),
        binaries: Vec::new(),
    };
    let records = environment.store.scratch("build")?;
    files::create_dir(records.join("programs"))?;

    let mut command = match options.builder {
        Builder::Cargo => cargo(environment, workspace, &folder, &records)?,
        Builder::Cross => cross::command(environment, workspace, options, &folder, &records)?,
    };
    command.args(["test", "--no-fail-fast", "--quiet", "--message-format=json-render-diagnostics"]);
    command.args(["--manifest-path", workspace.manifest.as_str(), "--target", &target.triple]);
    command.args(options.all_words()).current_dir(workspace.folder());
    // Otherwise insta would run cargo from inside the test.
    let insta_root = std::env::var_os("INSTA_WORKSPACE_ROOT").unwrap_or_else(|| workspace.root().into());
    command.env("INSTA_WORKSPACE_ROOT", insta_root);
    console::status("Building", format_args!("the tests for {}", target.name));
    let bar = console::bar("Building", format!("the tests for {}", target.name), Meter::Time);
    let output = process::capture(&mut command, || {})?;
    drop(bar);
    if !output.status.success() {
        console::line(String::from_utf8_lossy(&output.stderr).trim_end());
        return Err(Error::build(format!("the tests did not build for {}", target.name)).output(output.stderr));
    }

    let mut launches: Vec<Launch> = match options.builder {
        Builder::Cargo => record::read_all(&records, "launch")?,
        Builder::Cross => cross::launches(environment, &records)?,
    };
    for message in Message::parse_stream(&output.stdout[..]).flatten() {
        let Message::CompilerArtifact(artifact) = message else { continue };
        if artifact.package_id.repr.contains("path+file://") {
            build.folders.extend(artifact.manifest_path.parent().map(Utf8Path::to_owned));
        }
        let Some(program) = artifact.executable.as_ref().filter(|_| artifact.profile.test) else { continue };
        let Some(launch) = launches.iter().position(|launch| launch.program == *program) else {
            return Err(Error::unavailable(format!("cargo built {program} but did not hand it to our runner"))
                .help("a `runner` given with --config takes the place of ours"));
        };
        build.add_binary(workspace, &artifact, launches.swap_remove(launch))?;
    }
    for doctests in record::read_all::<Doctests>(&records, "doctests")? {
        let manifest = files::absolute(doctests.manifest_folder.join("Cargo.toml"))?;
        let on_host = doctests.on_host;
        let programs = doctests.into_programs();
        if !programs.is_empty() {
            build.add(workspace, &manifest, "doc", &["--doc"], Kind::Programs(programs), on_host)?;
            build.folders.push(records.join("programs"));
        }
    }
    build.binaries.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(build)
}

/// Cargo, with our helpers as its runner and its rustdoc.
fn cargo(
    environment: &Environment<'_>,
    workspace: &Workspace,
    folder: &Utf8Path,
    records: &Utf8Path,
) -> Result<Command> {
    let mut command = Command::new(environment.rustc.program("cargo"));
    command.envs(environment.for_cargo(folder, Role::Record)?).env("CARGO_TARGET_DIR", folder);
    command.env("RUSTDOC", environment.roles()?.join(Role::Rustdoc.name()));
    command.env(doctest::RUSTDOC, environment.kit.script("rustdoc")).env(record::FOLDER, records);
    if std::env::var_os("CMAKE").is_none() && files::which("cmake").is_none() && workspace.uses_crate("cmake") {
        command.env("CMAKE", super::cmake::program(environment.store)?);
    }
    Ok(command)
}

impl Build {
    fn add_binary(&mut self, workspace: &Workspace, artifact: &Artifact, launch: Launch) -> Result<()> {
        let target = &artifact.target;
        let kinds = [
            ("bin", target.is_bin()),
            ("test", target.is_test()),
            ("example", target.is_example()),
            ("bench", target.is_bench()),
        ];
        let table = kinds.into_iter().find_map(|(table, is)| is.then_some(table));
        let kind = if workspace::has_own_harness(&artifact.manifest_path, table.unwrap_or("lib"), &target.name)? {
            Kind::OwnHarness(launch, target.name.clone())
        } else {
            Kind::Libtest(launch)
        };
        let (name, selector) = match table {
            Some(table) => (format!("{table}/{}", target.name), vec![format!("--{table}"), target.name.clone()]),
            None => ("lib".to_owned(), vec!["--lib".to_owned()]),
        };
        let selector: Vec<_> = selector.iter().map(String::as_str).collect();
        self.add(workspace, &artifact.manifest_path, &name, &selector, kind, target.is_proc_macro())
    }

    fn add(
        &mut self,
        workspace: &Workspace,
        manifest: &Utf8Path,
        name: &str,
        selector: &[&str],
        kind: Kind,
        on_host: bool,
    ) -> Result<()> {
        let member = workspace.member_at(manifest);
        let member = member.ok_or_else(|| Error::usage(format!("{manifest} is not a member of the workspace")))?;
        let package = workspace::package(member);
        self.binaries.push(Binary {
            id: format!("{}::{name}", package.name),
            kind,
            on_host,
            settings: workspace::settings(member)?,
            selector: ["-p", &package.name].iter().chain(selector).map(ToString::to_string).collect(),
        });
        if !self.packages.contains(&package) {
            self.packages.push(package);
        }
        Ok(())
    }
}
