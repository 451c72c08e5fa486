//! Builds a CMake project, and takes its tests from CTest.

use std::collections::BTreeMap;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde_json::Value;

use super::{Action, Binary, Build, Environment, Expectation, Kind, Package, Program};
use crate::catalog::{PackageSettings, Seconds};
use crate::error::{Context, Error, Result};
use crate::machine::Launch;
use crate::util::console::{self, Meter};
use crate::util::role::Role;
use crate::util::{digest, files, process};

pub(crate) struct CmakeOptions {
    pub(crate) source: Utf8PathBuf,
    /// `NAME=VALUE`, for CMake's `-D`.
    pub(crate) definitions: Vec<String>,
    pub(crate) release: bool,
    /// The folder within which we keep our own.
    pub(crate) within: Utf8PathBuf,
}

#[derive(Deserialize)]
struct Listing {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

/// The host's CMake, or else Debian's.
pub(super) fn program(store: &crate::store::Store) -> Result<Utf8PathBuf> {
    store.host_program("cmake", &["cmake", "cmake-data"])
}

/// `attach` lets a command run programs of the target, which `gtest_discover_tests` does while building.
pub(crate) fn build(
    environment: &Environment<'_>,
    options: &CmakeOptions,
    attach: &dyn Fn(&mut Command),
) -> Result<Build> {
    let (store, target, source) = (environment.store, environment.target, &options.source);
    let cmake = program(store)?;
    let base = environment.build_folder(&options.within);
    let toolchain = environment.cmake_toolchain(&base)?;
    let build_type = if options.release { "Release" } else { "Debug" };
    let folder =
        base.join(format!("{}-{}", target.name, digest((&toolchain, source, &options.definitions, build_type))));
    let variables = environment.for_command(&base)?;
    let run = |program: &Utf8Path, args: &[&str]| {
        let mut command = Command::new(program);
        attach(command.args(args).envs(&variables));
        let output = process::capture(&mut command, || {})?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = [output.stdout, output.stderr].concat();
        console::line(String::from_utf8_lossy(&said).trim_end());
        Err(Error::build(format!("{source} did not build for {}", target.name)).output(said))
    };

    let _bar = console::bar("Building", format!("{source} for {}", target.name), Meter::Time);
    let configured = folder.join("everyarch-configured");
    if !configured.exists() {
        let mut settings =
            vec![format!("-DCMAKE_TOOLCHAIN_FILE={toolchain}"), format!("-DCMAKE_BUILD_TYPE={build_type}")];
        if files::which("make").is_none() {
            settings.extend([
                "-GNinja".into(),
                format!("-DCMAKE_MAKE_PROGRAM={}", store.host_program("ninja", &["ninja-build"])?),
            ]);
        }
        settings.extend(options.definitions.iter().map(|definition| format!("-D{definition}")));
        let places = ["-S", source.as_str(), "-B", folder.as_str()];
        run(&cmake, &places.into_iter().chain(settings.iter().map(String::as_str)).collect::<Vec<_>>())?;
        files::write(&configured, "")?;
    }
    let jobs = std::thread::available_parallelism().map_or(1, usize::from).to_string();
    run(&cmake, &["--build", folder.as_str(), "--parallel", &jobs])?;
    let listing = run(&cmake.with_file_name("ctest"), &["--test-dir", folder.as_str(), "--show-only=json-v1"])?;
    let listing: Listing = serde_json::from_slice(&listing).context(|| "cannot read CTest's list of tests".into())?;

    let cache = std::fs::read_to_string(folder.join("CMakeCache.txt")).at("read", &folder)?;
    let name = cache.lines().find_map(|line| line.strip_prefix("CMAKE_PROJECT_NAME:STATIC=")).unwrap_or("project");
    let mut base_launch = Launch { folder: folder.clone().into(), ..Launch::here("", []) };
    environment.for_project().iter().for_each(|(name, value)| base_launch.set(name, value));
    Ok(Build {
        binaries: binaries(name, listing.tests, &base_launch, &folder),
        folders: vec![source.clone(), folder],
        lists: None,
        packages: vec![Package { name: name.to_owned(), folder: source.clone() }],
        whole: true,
    })
}

/// gtest programs that were built elsewhere. Their snapshots belong to the current folder.
pub(crate) fn prebuilt_gtest(environment: &Environment<'_>, programs: &[Utf8PathBuf]) -> Result<Build> {
    let here = files::absolute(".")?;
    let mut build = Build { folders: vec![here.clone()], ..Build::default() };
    build.packages.push(Package { name: "gtest".into(), folder: here });
    for program in programs {
        let path = program
            .canonicalize_utf8()
            .at("read", program)
            .map_err(|error| error.into_kind(crate::error::Kind::Usage))?;
        let mut launch = Launch::here(&path, []);
        environment.for_project().iter().for_each(|(name, value)| launch.set(name, value));
        build.folders.extend(path.parent().map(Utf8Path::to_owned));
        let mut binary = binary(
            unique(&build.binaries, format!("gtest::{}", path.file_name().unwrap_or_default())),
            Kind::Gtest(launch, None),
        );
        binary.selector = vec!["--gtest".into(), program.to_string()];
        build.binaries.push(binary);
    }
    Ok(build)
}

fn binary(id: String, kind: Kind) -> Binary {
    Binary { id, kind, on_host: false, settings: PackageSettings::default(), selector: Vec::new() }
}

fn unique(known: &[Binary], id: String) -> String {
    let candidates = [id.clone()].into_iter().chain((2..).map(|number| format!("{id}#{number}")));
    candidates.take(known.len() + 1).find(|id| known.iter().all(|binary| binary.id != *id)).unwrap_or(id)
}

/// Gathers the cases that CTest lists one by one into their gtest programs, and keeps other tests as they are.
fn binaries(project: &str, tests: Vec<Test>, base: &Launch, build: &Utf8Path) -> Vec<Binary> {
    let mut binaries = Vec::<Binary>::new();
    let mut gathered = BTreeMap::<String, usize>::new();
    for test in tests {
        let mut launch = test.launch(base);
        let timeout =
            test.property("TIMEOUT").and_then(Value::as_f64).and_then(|seconds| Seconds::try_from(seconds).ok());
        let expectation = test.expectation();
        let disabled = test.flag("DISABLED");
        let judged_by_gtest =
            !expectation.inverted && expectation.pass_patterns.is_empty() && expectation.fail_patterns.is_empty();
        let filter =
            launch.args.iter().find_map(|word| Some(word.to_str()?.strip_prefix("--gtest_filter=")?.to_owned()));
        let is_gtest = || filter.is_some() || launch.program.starts_with(build) && has_gtest(&launch);
        // A case that gtest itself has disabled is among the program's list, and is skipped there.
        let listed = !disabled || filter.as_ref().is_some_and(|case| case.contains("DISABLED_"));
        if judged_by_gtest && listed && is_gtest() {
            launch.args.retain(|word| {
                let word = word.to_string_lossy();
                !["--gtest_filter=", "--gtest_also_run_disabled_tests", "--gtest_output="]
                    .iter()
                    .any(|own| word.starts_with(own))
            });
            let index = *gathered.entry(format!("{launch:?}{timeout:?}")).or_insert_with(|| {
                let id = format!("{project}::{}", launch.program.file_name().unwrap_or_default().display());
                binaries.push(binary(unique(&binaries, id), Kind::Gtest(launch, Some(Vec::new()))));
                binaries.len() - 1
            });
            binaries[index].settings.timeout = timeout;
            if let Kind::Gtest(_, patterns) = &mut binaries[index].kind {
                *patterns = patterns.take().zip(filter).map(|(known, more)| [known, vec![more]].concat());
            }
            continue;
        }
        let action = match (disabled, test.command.is_empty()) {
            (true, _) => Action::Ignored,
            (_, true) => Action::Failed("CTest cannot find this test's program".into()),
            _ => Action::Run(launch, expectation),
        };
        let id = timeout.map_or_else(|| format!("{project}::ctest"), |_| format!("{project}::ctest/{}", test.name));
        let index = *gathered.entry(id.clone()).or_insert_with(|| {
            binaries.push(binary(id, Kind::Programs(Vec::new())));
            binaries.len() - 1
        });
        binaries[index].settings.timeout = timeout;
        if let Kind::Programs(programs) = &mut binaries[index].kind {
            programs.push(Program { name: test.name, action });
        }
    }
    binaries
}

/// Whether a program runs gtest's cases, going by a word of gtest's that every such program holds or imports.
fn has_gtest(launch: &Launch) -> bool {
    const MARKS: [&[u8]; 2] = [b"TEST_PREMATURE_EXIT_FILE", b"_ZN7testing8internal23MakeAndRegisterTestInfo"];
    let Ok(bytes) = std::fs::read(&launch.program) else { return false };
    bytes.split(|&byte| byte == 0).any(|text| MARKS.iter().any(|mark| text.starts_with(mark)))
}

impl Test {
    fn property(&self, name: &str) -> Option<&Value> {
        self.properties.iter().find(|property| property.name == name).map(|property| &property.value)
    }

    fn flag(&self, name: &str) -> bool {
        self.property(name) == Some(&Value::Bool(true))
    }

    fn list(&self, name: &str) -> Vec<String> {
        let values = self.property(name).and_then(Value::as_array).into_iter().flatten();
        values.filter_map(|value| value.as_str().map(String::from)).collect()
    }

    fn launch(&self, base: &Launch) -> Launch {
        let mut words = self.command.iter().skip_while(|word| Role::of(word.as_ref()) == Some(Role::Runner));
        let mut launch =
            Launch { program: words.next().cloned().unwrap_or_default().into(), ..base.clone() }.with_args(words);
        if let Some(folder) = self.property("WORKING_DIRECTORY").and_then(Value::as_str) {
            launch.folder = folder.into();
        }
        for (name, value) in self.list("ENVIRONMENT").iter().filter_map(|setting| setting.split_once('=')) {
            launch.set(name, value);
        }
        for change in self.list("ENVIRONMENT_MODIFICATION") {
            let Some((name, (how, value))) =
                change.split_once('=').and_then(|(n, rest)| Some((n, rest.split_once(':')?)))
            else {
                continue;
            };
            let old = launch.variable(name).unwrap_or_default().to_owned();
            let separator = match how.split('_').next() {
                Some("path") if !old.is_empty() => ":",
                Some("cmake") if !old.is_empty() => ";",
                _ => "",
            };
            match (how, base.variable(name)) {
                ("unset", _) | ("reset", None) => launch.unset(|known| known == name),
                ("reset", Some(first)) => launch.set(name, first),
                _ if how.ends_with("_append") => launch.set(name, format!("{old}{separator}{value}")),
                _ if how.ends_with("_prepend") => launch.set(name, format!("{value}{separator}{old}")),
                _ => launch.set(name, value),
            }
        }
        launch
    }

    fn expectation(&self) -> Expectation {
        Expectation {
            inverted: self.flag("WILL_FAIL"),
            skip_code: self.property("SKIP_RETURN_CODE").and_then(Value::as_i64).map(|code| code as i32),
            pass_patterns: self.list("PASS_REGULAR_EXPRESSION"),
            fail_patterns: self.list("FAIL_REGULAR_EXPRESSION"),
            skip_patterns: self.list("SKIP_REGULAR_EXPRESSION"),
        }
    }
}
