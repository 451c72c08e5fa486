//! Runs a project under everyarch, and reads the result.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::Places;
use super::compare::{Cell, Verdict, gather};
use super::list::{Kind, Project};

#[derive(Deserialize)]
struct Results {
    cells: Vec<CellResult>,
}

#[derive(Deserialize)]
struct CellResult {
    mode: String,
    #[serde(default)]
    tests: Vec<Test>,
    #[serde(default)]
    problems: Vec<Problem>,
    error: Option<Error>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    outcome: String,
    #[serde(default)]
    unstable: bool,
}

#[derive(Deserialize)]
struct Problem {
    text: String,
}

#[derive(Deserialize)]
struct Error {
    message: String,
}

/// Builds a gtest program in a folder of its own, with the tools of `cell`. Gives its path.
pub(super) fn build_gtest(project: &Project, places: &Places, name: &str, cell: &[&str]) -> Result<std::path::PathBuf> {
    let folder = places.source.join(format!("build-{name}"));
    std::fs::create_dir_all(&folder)?;
    let mut build = places.everyarch()?;
    places.logged(
        &format!("{name}-build"),
        build.current_dir(&folder).arg("exec").args(cell).args(["--", "sh", "-ec", &project.script]),
    )?;
    let program = folder.join(&project.program);
    ensure!(program.exists(), "its script built no {} for {name}", project.program);
    Ok(program)
}

pub(super) fn run(project: &Project, places: &Places, target: &str) -> Result<()> {
    let json = places.results.join(format!("{target}.json"));
    let _ = std::fs::remove_file(&json);
    let cells = [target, "--mode", if project.kernel { "all" } else { "user" }];
    let source = match project.kind {
        Kind::Cargo => None,
        Kind::Cmake => Some("--cmake=.".to_owned()),
        Kind::Meson => Some("--meson=.".to_owned()),
        Kind::Autotools => Some("--autotools=.".to_owned()),
        Kind::Gtest => Some(format!("--gtest={}", build_gtest(project, places, target, &[target])?.display())),
    };
    let test = || {
        let mut command = places.everyarch()?;
        command.arg("test").args(cells).args(&source).args(&project.options);
        anyhow::Ok(command)
    };
    places.logged(&format!("{target}-fetch"), places.everyarch()?.arg("fetch").args(cells))?;
    places.logged(&format!("{target}-no-run"), test()?.arg("--no-run"))?;
    let mut run = test()?;
    run.args(["--offline", "--no-host-check", "--json"]).arg(json).arg("--").args(project.filter());
    places.tested(target, &run).map(drop)
}

pub(super) fn read(places: &Places, target: &str) -> Result<Vec<Cell>> {
    let json = std::fs::read(places.results.join(format!("{target}.json")));
    let results: Results = serde_json::from_slice(&json.with_context(|| format!("{target} gave no results"))?)?;
    let verdict = |test: Test| {
        let verdict = match &*test.outcome {
            "pass" if !test.unstable => Verdict::Pass,
            "skip" => Verdict::Skip,
            _ => Verdict::Fail,
        };
        // The other runners do not number a repeated name.
        let numbered = test.name.strip_suffix(')').and_then(|name| name.rsplit_once(" (#"));
        (numbered.map_or(&*test.name, |(name, _)| name).to_owned(), verdict)
    };
    let cell = |cell: CellResult| Cell {
        name: format!("{target} {}", cell.mode),
        verdicts: gather(cell.tests.into_iter().map(verdict)),
        troubles: cell
            .error
            .map(|error| error.message)
            .into_iter()
            .chain(cell.problems.into_iter().map(|problem| problem.text))
            .collect(),
    };
    Ok(results.cells.into_iter().map(cell).collect())
}
