//! `everyarch targets`: what the catalog holds, and the start of a new target.

use std::process::Command;

use serde_json::json;

use super::exit::Ending;
use super::options::catalog_here;
use crate::catalog::starter::{self, Knowledge};
use crate::catalog::{Catalog, Cell, Config, OWN_FILES, Target};
use crate::model::error::{Error, Result};
use crate::os::console;
use crate::os::files;
use crate::os::process;
use crate::report::terminal::table;
use crate::store::Rustc;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Show the cpus and images of these targets
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Write a starting file for a new target, in .everyarch/targets
    #[arg(long, value_name = "NAME", requires = "triple", conflicts_with_all = ["targets", "json"])]
    new: Option<String>,
    /// The Rust triple of the new target
    #[arg(long, value_name = "TRIPLE", requires = "new")]
    triple: Option<String>,
}

fn write_new(name: &str, triple: &str, project: &Config, catalog: &Catalog) -> Result<()> {
    let name = starter::check(name, triple)?;
    let path = project.root.join(OWN_FILES).join(format!("targets/{name}.toml"));
    if path.exists() {
        return Err(Error::usage(format!("{path} exists already")));
    }
    let rustc = Rustc::locate(&project.root)?;
    let rustc = rustc.check_age().map(|()| rustc.program("rustc"))?;
    let cfg = process::run(Command::new(rustc).args(["--print=cfg", &format!("--target={triple}")])).map_err(|_| {
        Error::usage(format!("rustc has no target `{triple}`")).help("`rustc --print target-list` lists them")
    })?;
    let table = |name| std::fs::read_to_string(format!("/usr/share/dpkg/{name}")).unwrap_or_default();
    let known = Knowledge { cfg, cpus: table("cputable"), tuples: table("tupletable") };
    files::write(&path, starter::text(&name, triple, catalog, &known)?)?;
    console::status("Wrote", format_args!("{path}; `everyarch doctor {name}` checks it"));
    Ok(())
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    let (project, catalog) = catalog_here()?;
    if let Some((name, triple)) = args.new.as_ref().zip(args.triple.as_ref()) {
        return write_new(name, triple, &project, &catalog).map(|()| Ending::GREEN);
    }
    let chosen =
        if args.targets.is_empty() { catalog.targets.iter().collect() } else { catalog.select(&args.targets)? };
    super::print(&if args.json {
        format!(
            "{:#}\n",
            json!({ "targets": chosen.iter().map(|target| as_json(&catalog, target)).collect::<Vec<_>>() })
        )
    } else if args.targets.is_empty() {
        overview(&catalog)
    } else {
        chosen.iter().map(|target| details(&catalog, target)).collect::<Vec<_>>().join("\n")
    })?;
    Ok(Ending::GREEN)
}

fn words<'a>(items: impl Iterator<Item = &'a str>) -> String {
    Some(items.collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty()).unwrap_or_else(|| "-".into())
}

fn overview(catalog: &Catalog) -> String {
    let mut rows = vec![["TARGET", "TRIPLE", "GROUPS", "IMAGES", "CPUS"].map(String::from).to_vec()];
    rows.extend(catalog.targets.iter().map(|target| {
        let images = words(catalog.images_of(target).into_iter().map(|image| &*image.name));
        let triple = if target.has_rust { target.triple.clone() } else { format!("{} (no Rust)", target.triple) };
        let groups = words(target.groups().iter().map(String::as_str).filter(|name| catalog.is_group(name)));
        vec![target.name.clone(), triple, groups, images, words(target.cpus.iter().map(|cpu| &*cpu.name))]
    }));
    table(&rows)
}

fn details(catalog: &Catalog, target: &Target) -> String {
    let mark = |name: &str, default: bool| if default { format!("{name} (default)") } else { name.to_owned() };
    let images = catalog.images_of(target);
    let swept: Vec<_> =
        [catalog.translated_cells(target), catalog.guest_cells(target)].concat().iter().map(Cell::spec).collect();
    let mut cpus = vec![["CPU", "SWEPT IN", "ABOUT", "QEMU"].map(String::from).to_vec()];
    cpus.extend(target.cpus.iter().map(|cpu| {
        let sweeping = swept.iter().filter(|cell| cell.cpu == cpu.name).map(|cell| &*cell.mode);
        let mut modes: Vec<_> = sweeping.collect();
        modes.dedup();
        let modes = words(modes.into_iter());
        vec![mark(&cpu.name, cpu.name == target.default_cpu), modes, cpu.about.clone(), cpu.usual_qemu().to_owned()]
    }));
    let mut text = format!(
        "{}: {}, also called {}\n\n{}",
        target.name,
        target.triple,
        words(target.aliases.iter().map(|a| &**a)),
        table(&cpus)
    );
    if !target.old_glibc_versions().is_empty() {
        text += &format!("\nWith --glibc: {}\n", target.old_glibc_versions().join(", "));
    }
    if !images.is_empty() {
        let mut rows = vec![["IMAGE", "PAGES", "CPUS"].map(String::from).to_vec()];
        rows.extend(
            images
                .iter()
                .map(|i| vec![mark(&i.name, i.default), i.pages.to_string(), words(i.cpus.iter().map(|c| &**c))]),
        );
        text += &format!("\n{}", table(&rows));
    }
    text
}

fn as_json(catalog: &Catalog, target: &Target) -> serde_json::Value {
    let cpus = target.cpus.iter().map(|cpu| json!({ "name": cpu.name, "about": cpu.about, "qemu": cpu.usual_qemu() }));
    let images = catalog
        .images_of(target)
        .into_iter()
        .map(|i| json!({ "name": i.name, "page_size": i.pages.0, "cpus": i.cpus }));
    json!({
        "name": target.name,
        "triple": target.triple,
        "isa": target.isa,
        "libc": target.libc,
        "os": target.os.to_string(),
        "rust": target.has_rust,
        "groups": target.groups(),
        "old_glibc": target.old_glibc_versions(),
        "aliases": target.aliases,
        "default_cpu": target.default_cpu,
        "cpus": cpus.collect::<Vec<_>>(),
        "images": images.collect::<Vec<_>>(),
    })
}
