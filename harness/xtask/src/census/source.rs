//! Gets a project's source: a crate through cargo, and any other through `everyarch source`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Places;
use super::list::{Kind, Project};

/// Unpacks the source unless it is there, and writes its `everyarch.toml`.
pub(super) fn fetch(project: &Project, places: &Places) -> Result<()> {
    fs::create_dir_all(&places.results)?;
    if !places.source.exists() {
        let work = tempfile::tempdir_in(&places.results)?;
        let unpacked = work.path().join("source");
        match project.kind {
            Kind::Cargo => fetch_crate(project, work.path(), &unpacked)?,
            _ => {
                let said = places.logged(
                    "source",
                    places.everyarch()?.current_dir(&work).args(["source", &project.name]).arg(&unpacked),
                )?;
                let pinned = format!("{} {}", project.name, project.version);
                ensure!(said.contains(&pinned), "Debian did not give {pinned}: {}", said.trim());
            }
        }
        fs::rename(unpacked, &places.source)?;
    }
    Ok(fs::write(places.source.join("everyarch.toml"), project.settings.to_string())?)
}

fn fetch_crate(project: &Project, work: &std::path::Path, into: &std::path::Path) -> Result<()> {
    let Project { name, version, .. } = project;
    let manifest = format!(
        "[package]\nname = \"fetch\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n[dependencies]\n{name} = \"={version}\"\n"
    );
    fs::write(work.join("Cargo.toml"), manifest)?;
    let metadata = cargo_metadata::MetadataCommand::new().current_dir(work).exec()?;
    let package = metadata.packages.iter().find(|package| package.name == name).context("cargo did not fetch it")?;
    let copied = Command::new("cp").arg("-R").arg(package.manifest_path.with_file_name("")).arg(into).status()?;
    ensure!(copied.success(), "cannot copy its source");
    // It lies within our own workspace.
    let own = fs::read_to_string(into.join("Cargo.toml"))?;
    Ok(fs::write(into.join("Cargo.toml"), own + "\n[workspace]\n")?)
}
