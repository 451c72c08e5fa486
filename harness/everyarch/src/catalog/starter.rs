//! The file that a new target starts from, with what rustc and dpkg know of it filled in.

use super::Catalog;
use super::file::check_name;
use crate::model::error::{Error, Result};

/// What `rustc --print cfg` and dpkg's `cputable` and `tupletable` hold. The tables are empty on other hosts.
pub(crate) struct Knowledge {
    pub(crate) cfg: String,
    pub(crate) cpus: String,
    pub(crate) tuples: String,
}

impl Knowledge {
    fn cfg(&self, key: &str) -> &str {
        let value = self.cfg.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
        value.unwrap_or_default().trim_matches('"')
    }

    /// Debian's and GNU's names for the first of `names` that dpkg knows as a CPU.
    fn cpu(&self, names: [&str; 2]) -> Option<(&str, &str)> {
        let is =
            |pattern, name| regex_lite::Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|found| found.is_match(name));
        names.into_iter().find_map(|name| {
            rows(&self.cpus).find_map(|row| match row[..] {
                [debian, gnu, pattern, ..] if is(pattern, name) => Some((debian, gnu)),
                _ => None,
            })
        })
    }
}

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_whitespace().collect())
}

/// The name that a target given as `name` will have.
pub(crate) fn check(name: &str, triple: &str) -> Result<String> {
    [name, triple].into_iter().try_for_each(|word| check_name(word).map_err(Error::usage))?;
    if super::is_all(name) {
        return Err(Error::usage("`all` stands for every target, so none can have that name"));
    }
    Ok(name.to_lowercase())
}

pub(crate) fn text(name: &str, triple: &str, catalog: &Catalog, known: &Knowledge) -> Result<String> {
    if known.cfg("target_os") != "linux" {
        return Err(Error::usage(format!("{triple} is not a Linux target")));
    }
    let head = format!("# `everyarch doctor {name}` checks this file, and says what to fix first.\nversion = 1\n");
    if let Some(base) = catalog.targets.iter().find(|target| target.triple == triple && target.has_rust) {
        return Ok(format!(
            "{head}triple = \"{triple}\"\n# Each key or table that is added here takes the place of that target's.\n\
             extends = \"{}\"\n\n# [[cpu]]\n# name = \"mine\"\n# qemu = \"{}\"\n",
            base.name,
            base.cpu(&base.default_cpu).map_or("", super::Cpu::usual_qemu),
        ));
    }
    let first = triple.split('-').next().unwrap_or_default();
    let (debian_cpu, gnu_cpu) = known.cpu([first, known.cfg("target_arch")]).unwrap_or((first, first));
    let (environment, last) = (known.cfg("target_env"), triple.rsplit('-').next().unwrap_or_default());
    let abi = last.strip_prefix(environment).unwrap_or_default();
    let tuple = format!("{abi}-gnu-linux-{debian_cpu}");
    let arch =
        rows(&known.tuples).find_map(|row| row.get(1).copied().filter(|_| row[0] == tuple)).unwrap_or(debian_cpu);
    let libc = if environment == "musl" { "libc = \"musl\"\n" } else { "" };
    let libc_name = if environment == "gnu" { "glibc" } else { environment };
    let (endian, width) = (known.cfg("target_endian"), known.cfg("target_pointer_width"));
    Ok(format!(
        r#"{head}triple = "{triple}"
isa = "{first}"
libc = "{libc_name}"
# A guess: what follows `qemu-` in the emulator's name.
qemu = "{gnu_cpu}"

[machine]
# A guess: what `uname -m` prints.
names = ["{gnu_cpu}"]
endian = "{endian}"
pointer-width = {width}

# If Debian has no compiler for it, put `[zig]`, or `[tools]` with `cc` and `sysroot`, in this table's place.
[debian]
arch = "{arch}"
gnu-triple = "{gnu_cpu}-linux-gnu{abi}"
{libc}
# C expressions, with which a cell proves what its cpu has.
# [probe.features]
# vectors = "hwcap(0)"

[[cpu]]
name = "max"
# A guess: the value of QEMU's `-cpu`. A named model does not change between versions of QEMU, as `max` does.
qemu = "max"
# has = ["vectors"]
"#
    ))
}
