//! The options of `cargo test`, as we take them and pass them on.

use camino::Utf8PathBuf;

use super::{Environment, Workspace};
use crate::error::Result;
use crate::util::files;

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
    pub(super) doc: bool,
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
    /// What builds the tests: cross uses the project's Cross.toml and its images
    #[arg(long, value_name = "PROGRAM", default_value = "cargo", ignore_case = true)]
    pub(crate) builder: Builder,
    /// Always so: no failure stops the other tests
    #[arg(long, hide = true)]
    no_fail_fast: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Builder {
    #[default]
    Cargo,
    Cross,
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
    pub(super) fn target_words(&self) -> Vec<String> {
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
        Ok(environment.build_folder(&self.target_folder(workspace)?))
    }

    /// The project's own build folder.
    pub(crate) fn target_folder(&self, workspace: &Workspace) -> Result<Utf8PathBuf> {
        files::absolute(self.target_dir.as_deref().unwrap_or(workspace.target_folder()))
    }
}
