//! Builds the tests of a cargo workspace.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Artifact, Message};

use super::doctest::{self, Doctests};
use super::{Binary, Build, Environment, Kind, Workspace, record, workspace};
use crate::error::{Error, Result};
use crate::machine::Launch;
use crate::util::console::{self, Meter};
use crate::util::role::Role;
use crate::util::{files, process};

/// The options that mean what they do for `cargo test`.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Cargo options")]
pub(crate) struct CargoOptions {
    /// Test this package
    #[arg(short, long, value_name = "SPEC")]
    pub(crate) package: Vec<String>,
    /// Test all packages of the workspace
    #[arg(long, alias = "all")]
    pub(crate) workspace: bool,
    /// Leave this package out
    #[arg(long, value_name = "SPEC", requires = "workspace")]
    pub(crate) exclude: Vec<String>,
    /// Features to turn on, separated by commas or spaces
    #[arg(short = 'F', long)]
    pub(crate) features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
    /// Build with optimisations
    #[arg(short, long)]
    pub(crate) release: bool,
    /// Build with this profile
    #[arg(long, value_name = "NAME", conflicts_with = "release")]
    profile: Option<String>,
    /// Test only the library
    #[arg(long)]
    lib: bool,
    /// Test only the documentation
    #[arg(long, conflicts_with_all = ["lib", "bin", "bins", "example", "examples", "test", "tests", "bench", "benches", "all_targets"])]
    doc: bool,
    /// Test only this binary
    #[arg(long, value_name = "NAME")]
    bin: Vec<String>,
    /// Test all binaries
    #[arg(long)]
    bins: bool,
    /// Test only this example
    #[arg(long, value_name = "NAME")]
    example: Vec<String>,
    /// Test all examples
    #[arg(long)]
    examples: bool,
    /// Test only this integration test
    #[arg(long, value_name = "NAME")]
    test: Vec<String>,
    /// Test all targets that have `test = true`, without the documentation
    #[arg(long)]
    tests: bool,
    /// Test only this benchmark
    #[arg(long, value_name = "NAME")]
    bench: Vec<String>,
    /// Test all benchmarks
    #[arg(long)]
    benches: bool,
    /// Test all targets, without the documentation
    #[arg(long)]
    all_targets: bool,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    locked: bool,
    /// As --locked and --offline
    #[arg(long)]
    pub(crate) frozen: bool,
    /// Do not check the packages' `rust-version`
    #[arg(long)]
    ignore_rust_version: bool,
    /// Set a value of cargo's configuration
    #[arg(long, value_name = "KEY=VALUE")]
    config: Vec<String>,
    /// The build folder, within which everyarch keeps its own
    #[arg(long, value_name = "DIR")]
    pub(crate) target_dir: Option<Utf8PathBuf>,
    /// Always so: no failure stops the other tests
    #[arg(long, hide = true)]
    no_fail_fast: bool,
}

fn words(flags: &[(&str, bool)], lists: &[(&str, &[String])]) -> Vec<String> {
    let flags = flags.iter().filter(|(_, given)| *given).map(|(name, _)| format!("--{name}"));
    flags
        .chain(lists.iter().flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}"))))
        .collect()
}

impl CargoOptions {
    /// The options that say which packages to build.
    fn package_words(&self) -> Vec<String> {
        words(&[("workspace", self.workspace)], &[("package", &self.package), ("exclude", &self.exclude)])
    }

    /// The options that say which of a package's targets to build.
    fn target_words(&self) -> Vec<String> {
        let flags = [("lib", self.lib), ("doc", self.doc), ("bins", self.bins), ("examples", self.examples)];
        let more = [("tests", self.tests), ("benches", self.benches), ("all-targets", self.all_targets)];
        let lists = [("bin", &self.bin[..]), ("example", &self.example), ("test", &self.test), ("bench", &self.bench)];
        words(&[&flags[..], &more].concat(), &lists)
    }

    /// The options that say how to build.
    pub(crate) fn manner_words(&self) -> Vec<String> {
        let flags = [
            ("all-features", self.all_features),
            ("no-default-features", self.no_default_features),
            ("release", self.release),
            ("locked", self.locked),
            ("frozen", self.frozen),
            ("ignore-rust-version", self.ignore_rust_version),
        ];
        words(&flags, &[("features", &self.features), ("profile", self.profile.as_slice()), ("config", &self.config)])
    }

    pub(crate) fn all_words(&self) -> Vec<String> {
        [self.package_words(), self.target_words(), self.manner_words()].concat()
    }

    /// Our folder for one target's build.
    pub(crate) fn build_folder(&self, workspace: &Workspace, environment: &Environment<'_>) -> Result<Utf8PathBuf> {
        Ok(environment.build_folder(&files::absolute(self.target_dir.as_deref().unwrap_or(workspace.target_folder()))?))
    }
}

pub(crate) fn build(environment: &Environment<'_>, workspace: &Workspace, options: &CargoOptions) -> Result<Build> {
    let target = environment.target;
    let folder = options.build_folder(workspace, environment)?;
    let mut build = Build {
        packages: workspace.selected(options)?,
        whole: options.target_words().is_empty(),
        folders: vec![workspace.root().to_owned(), folder.clone()],
        lists: Some(folder.join("lists")),
        binaries: Vec::new(),
    };
    let records = environment.store.scratch("build")?;
    files::create_dir(records.join("programs"))?;

    let mut command = Command::new(environment.rustc.program("cargo"));
    command.args(["test", "--no-fail-fast", "--quiet", "--message-format=json-render-diagnostics"]);
    command.args([
        "--manifest-path",
        workspace.manifest.as_str(),
        "--target",
        &target.triple,
        "--target-dir",
        folder.as_str(),
    ]);
    command
        .args(options.all_words())
        .current_dir(workspace.folder())
        .envs(environment.for_cargo(&folder, Role::Record)?);
    command.env("RUSTDOC", environment.roles()?.join(Role::Rustdoc.name()));
    command.env(doctest::RUSTDOC, environment.kit.script("rustdoc")).env(record::FOLDER, &records);
    // Otherwise insta would run cargo from inside the test.
    command.env(
        "INSTA_WORKSPACE_ROOT",
        std::env::var_os("INSTA_WORKSPACE_ROOT").unwrap_or_else(|| workspace.root().into()),
    );
    let bar = console::bar("Building", format!("the tests for {}", target.name), Meter::Time);
    let output = process::capture(&mut command, || {})?;
    drop(bar);
    if !output.status.success() {
        console::line(String::from_utf8_lossy(&output.stderr).trim_end());
        return Err(Error::build(format!("the tests did not build for {}", target.name)).output(output.stderr));
    }

    let mut launches: Vec<Launch> = record::read_all(&records, "launch")?;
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
