//! Expands what the user asked for into cells.

use serde::{Deserialize, Serialize};

use super::{Catalog, Cpu, Image, Mode, OrAll, Pages, Target, is_all};
use crate::error::{Error, Result};
use crate::util::suggest;

/// One place to run tests.
#[derive(Clone, Debug)]
pub(crate) struct Cell<'a> {
    pub(crate) target: &'a Target,
    pub(crate) mode: Mode,
    /// In ssh mode, this goes by the board's name.
    pub(crate) cpu: Cpu,
    pub(crate) image: Option<&'a Image>,
}

/// A cell's name within its target: `user/vlen256`, `system/aarch64-16k/sve128`, `native` or `ssh/HOST`.
pub(crate) fn cell_label(mode: Mode, image: Option<&str>, cpu: &str) -> String {
    match (mode, image) {
        (Mode::Native, _) => mode.to_string(),
        (_, Some(image)) => format!("{mode}/{image}/{cpu}"),
        (_, None) => format!("{mode}/{cpu}"),
    }
}

impl Cell<'_> {
    pub(crate) fn label(&self) -> String {
        cell_label(self.mode, self.image.map(|image| &*image.name), &self.cpu.name)
    }

    /// The words that pick this cell on a command line.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let mut words = vec![self.target.name.clone(), "--mode".into(), self.mode.to_string()];
        match self.mode {
            Mode::Native => {}
            Mode::Ssh => words.extend(["--host".into(), self.cpu.name.clone()]),
            Mode::User | Mode::System => words.extend(["--cpu".into(), self.cpu.name.clone()]),
        }
        words.extend(self.image.into_iter().flat_map(|image| ["--image".into(), image.name.clone()]));
        words
    }

    /// The error for a cpu that is neither pinned nor known to QEMU.
    pub(crate) fn unknown_cpu(&self) -> Error {
        let (target, name) = (&self.target.name, &self.cpu.name);
        let near = suggest(name, self.target.cpus.iter().map(|cpu| &*cpu.name));
        Error::usage(format!("{target} has no cpu named `{name}`"))
            .help(format!("{near}`everyarch targets {target}` lists them all"))
    }
}

impl std::fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.target.name, self.label())
    }
}

/// A combination that an `all` took in but that does not exist.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unavailable {
    pub(crate) target: String,
    pub(crate) mode: Mode,
    pub(crate) reason: String,
}

#[derive(Debug, Default)]
pub(crate) struct Plan<'a> {
    /// A target's cells are adjacent.
    pub(crate) cells: Vec<Cell<'a>>,
    pub(crate) unavailable: Vec<Unavailable>,
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) targets: Vec<String>,
    pub(crate) mode: OrAll<Mode>,
    /// Names, QEMU strings, `default` or `all`. Empty means `default`.
    pub(crate) cpus: Vec<String>,
    pub(crate) pages: Option<OrAll<Pages>>,
    pub(crate) image: Option<String>,
    /// The machines for ssh mode, as ssh knows them.
    pub(crate) boards: Vec<String>,
    /// The variant's name and the targets where it exists, if not all.
    pub(crate) variant_targets: Option<(String, Vec<String>)>,
    /// Whether the project asks for Debian packages of the target.
    pub(crate) needs_packages: bool,
    /// The Rust triple of this machine.
    pub(crate) host: String,
}

impl Request {
    pub(crate) fn expand<'a>(&self, catalog: &'a Catalog) -> Result<Plan<'a>> {
        let targets = catalog.select(&self.targets)?;
        let every_target = self.targets.iter().any(|name| is_all(name));
        let modes = match self.mode {
            OrAll::One(mode) => vec![mode],
            OrAll::All => vec![Mode::User, Mode::System],
        };
        let mut plan = Plan::default();
        let mut first_refusal = None;
        for &target in &targets {
            let before = plan.cells.len();
            let mut refusal = None;
            for &mode in &modes {
                match self.cells_of(catalog, &targets, target, mode)? {
                    Ok(cells) => plan.cells.extend(cells),
                    Err(error) => {
                        plan.unavailable.push(Unavailable {
                            target: target.name.clone(),
                            mode,
                            reason: error.message.clone(),
                        });
                        refusal.get_or_insert(error);
                    }
                }
            }
            match refusal {
                Some(error) if !every_target && plan.cells.len() == before => return Err(error),
                other => first_refusal = first_refusal.or(other),
            }
        }
        if plan.cells.is_empty() {
            return Err(first_refusal
                .unwrap_or_else(|| Error::usage("no target was named").help("name one, such as `riscv64`, or `all`")));
        }
        Ok(plan)
    }

    /// The inner error says why the target has no such cell, which an `all` forgives.
    fn cells_of<'a>(
        &self,
        catalog: &'a Catalog,
        targets: &[&Target],
        target: &'a Target,
        mode: Mode,
    ) -> Result<Result<Vec<Cell<'a>>>> {
        let name = &target.name;
        if let Some((variant, only)) = &self.variant_targets
            && !catalog.select(only)?.iter().any(|listed| listed.name == *name)
        {
            let error = Error::usage(format!("the variant `{variant}` does not exist on {name}"));
            return Ok(Err(error.help(format!("its targets are {}", only.join(", ")))));
        }
        if let Some(reason) = target.lacks_packages().filter(|_| self.needs_packages) {
            let help = "build the libraries with `everyarch exec`, and name their place with --prefix";
            return Ok(Err(Error::usage(reason).help(help)));
        }
        let images = match mode {
            Mode::Native if target.triple == self.host => {
                return Ok(Ok(vec![Cell { target, mode, cpu: Cpu::unpinned("host"), image: None }]));
            }
            Mode::Native => {
                return Ok(Err(Error::usage(format!("{name} cannot run natively on this {} host", self.host))));
            }
            Mode::Ssh => {
                let on = |board: &String| Cell { target, mode, cpu: Cpu::unpinned(board), image: None };
                return Ok(Ok(self.boards.iter().map(on).collect()));
            }
            Mode::User => vec![None],
            Mode::System => match self.images(catalog, target) {
                Ok(images) => images.into_iter().map(Some).collect(),
                Err(error) => return Ok(Err(error)),
            },
        };
        let mut cells = Vec::<Cell<'a>>::new();
        let default = ["default".to_owned()];
        for &image in &images {
            for word in if self.cpus.is_empty() { &default[..] } else { &self.cpus } {
                for cpu in cpus_meant(word, targets, target, mode, image, &images) {
                    let cell = Cell { target, mode, cpu, image };
                    if !cells.iter().any(|known| known.label() == cell.label()) {
                        cells.push(cell);
                    }
                }
            }
        }
        if cells.is_empty() {
            let error = Error::usage(format!("{name} has no cpu `{}` in {mode} mode", self.cpus.join("` or `")));
            return Ok(Err(error.help(format!("`everyarch targets {name}` lists its cpus and their modes"))));
        }
        Ok(Ok(cells))
    }

    fn images<'a>(&self, catalog: &'a Catalog, target: &Target) -> Result<Vec<&'a Image>> {
        let all = catalog.images_of(target);
        let Some(default) = all.iter().find(|image| image.default).or(all.first()).copied() else {
            return Err(Error::usage(format!("{} has no image, so it has no system mode", target.name))
                .help("use `--mode user`, or describe a kernel of your own in .everyarch/images"));
        };
        let known: Vec<_> = all.iter().map(|image| format!("{} ({} pages)", image.name, image.pages)).collect();
        let none = |what: String| {
            Error::usage(format!("{} has no image {what}", target.name)).help(format!("it has {}", known.join(", ")))
        };
        match (&self.image, self.pages) {
            (Some(name), _) => (all.iter().find(|image| image.name.eq_ignore_ascii_case(name)))
                .map(|&image| vec![image])
                .ok_or_else(|| none(format!("named `{name}`"))),
            (None, None) => Ok(vec![default]),
            (None, Some(OrAll::All)) => Ok(all),
            (None, Some(OrAll::One(pages))) => ([default].into_iter().chain(all).find(|image| image.pages == pages))
                .map(|image| vec![image])
                .ok_or_else(|| none(format!("with {pages} pages"))),
        }
    }
}

/// The cpus that one `--cpu` word means on `image`, which is one of the chosen `images`.
fn cpus_meant(
    word: &str,
    targets: &[&Target],
    target: &Target,
    mode: Mode,
    image: Option<&Image>,
    images: &[Option<&Image>],
) -> Vec<Cpu> {
    let lists = |image: Option<&Image>, cpu: &Cpu| image.is_none_or(|image| image.lists(&cpu.name));
    let mut usable = target.cpus.iter().filter(|cpu| cpu.runs_in(mode) && lists(image, cpu));
    if is_all(word) {
        return usable.cloned().collect();
    }
    if word.eq_ignore_ascii_case("default") {
        let default = usable.clone().find(|cpu| cpu.name == target.default_cpu);
        return default.or_else(|| usable.next()).cloned().into_iter().collect();
    }
    match target.cpu(word) {
        // A cpu that no chosen image lists is still tried, on each of them.
        Some(cpu) if cpu.runs_in(mode) && (lists(image, cpu) || !images.iter().any(|&other| lists(other, cpu))) => {
            vec![cpu.clone()]
        }
        None if !targets.iter().any(|other| other.cpu(word).is_some()) => vec![Cpu::unpinned(word)],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(targets: &str, mode: &str, cpus: &str, pages: &str) -> Result<(Vec<String>, usize)> {
        let words = |text: &str| text.split_whitespace().map(String::from).collect();
        let request = Request {
            targets: words(targets),
            mode: mode.parse().unwrap(),
            cpus: words(cpus),
            pages: pages.parse().ok(),
            image: None,
            boards: Vec::new(),
            variant_targets: None,
            needs_packages: false,
            host: "x86_64-unknown-linux-gnu".into(),
        };
        let catalog = Catalog::load("/nonexistent".into())?;
        let plan = request.expand(&catalog)?;
        Ok((plan.cells.iter().map(Cell::to_string).collect(), plan.unavailable.len()))
    }

    #[test]
    fn names_aliases_and_triples_mean_one_target() {
        let (cells, _) = expand("RV64 riscv64 riscv64gc-unknown-linux-gnu Arm64", "user", "", "").unwrap();
        assert_eq!(cells, ["riscv64 user/rva23", "aarch64 user/neoverse-n1"]);
    }

    #[test]
    fn each_target_takes_its_own_cpus() {
        let (cells, _) = expand("riscv64 aarch64", "user", "VLEN256 sve512 max", "").unwrap();
        assert_eq!(cells, ["riscv64 user/vlen256", "riscv64 user/max", "aarch64 user/sve512", "aarch64 user/max"]);
    }

    #[test]
    fn pages_pick_the_image() {
        assert_eq!(expand("ppc64le", "system", "", "").unwrap().0, ["ppc64le system/ppc64le-64k/power10"]);
        assert_eq!(expand("all", "system", "", "16k").unwrap().0, ["aarch64 system/aarch64-16k/sve128"]);
        assert_eq!(
            expand("aarch64", "system", "neoverse-n1", "all").unwrap().0,
            ["aarch64 system/aarch64-4k/neoverse-n1"]
        );
    }

    #[test]
    fn only_an_all_forgives_a_cell_that_does_not_exist() {
        assert_eq!(expand("loongarch64", "all", "", "").unwrap(), (vec!["loongarch64 user/lasx".into()], 1));
        let refusal = |targets, mode, cpus, pages| expand(targets, mode, cpus, pages).unwrap_err().message;
        assert_eq!(refusal("loongarch64", "system", "", ""), "loongarch64 has no image, so it has no system mode");
        assert_eq!(refusal("riscv64", "system", "", "64k"), "riscv64 has no image with 64k pages");
        assert_eq!(refusal("riscv64", "user", "sv39", ""), "riscv64 has no cpu `sv39` in user mode");
        assert!(refusal("riscv64", "native", "", "").contains("cannot run natively"));
    }
}
