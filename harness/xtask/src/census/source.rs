//! Gets a project's source: a crate through cargo, and any other through `everyarch source`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Places;
use super::list::{Crate, Kind, Project};

/// Unpacks the source unless it is there, and writes its `everyarch.toml`.
pub(super) fn fetch(project: &Project, places: &Places) -> Result<()> {
    fs::create_dir_all(&places.results)?;
    if !places.source.exists() {
        let work = tempfile::tempdir_in(&places.results)?;
        let unpacked = work.path().join("source");
        match (&project.within, project.kind) {
            (Some(holder), _) => fetch_crate(holder, work.path(), &unpacked)?,
            (None, Kind::Cargo) => {
                let whole = Crate { name: project.name.clone(), version: project.version.clone(), folder: ".".into() };
                fetch_crate(&whole, work.path(), &unpacked)?;
                // It lies within our own workspace.
                let manifest = unpacked.join("Cargo.toml");
                fs::write(&manifest, fs::read_to_string(&manifest)? + "\n[workspace]\n")?;
            }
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

fn fetch_crate(Crate { name, version, folder }: &Crate, work: &std::path::Path, into: &std::path::Path) -> Result<()> {
    let manifest = format!(
        "[package]\nname = \"fetch\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n[dependencies]\n{name} = \"={version}\"\n"
    );
    fs::write(work.join("Cargo.toml"), manifest)?;
    let metadata = cargo_metadata::MetadataCommand::new().current_dir(work).exec()?;
    let package = metadata.packages.iter().find(|package| package.name == name).context("cargo did not fetch it")?;
    let copied = Command::new("cp").arg("-R").arg(package.manifest_path.with_file_name(folder)).arg(into).status()?;
    ensure!(copied.success(), "cannot copy its source");
    Ok(())
}
