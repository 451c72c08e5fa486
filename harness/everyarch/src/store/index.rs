//! One architecture's list of Debian packages, and what a package needs with it.

use std::collections::{BTreeSet, HashMap};

use super::pins::Sha256;
use crate::model::error::{Error, Result};
use crate::model::text::suggest;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Package {
    pub(super) name: String,
    pub(super) version: String,
    pub(super) file: String,
    pub(super) size: u64,
    pub(super) sha256: Sha256,
    section: String,
    /// Whether it installs beside its twins of other architectures, as libraries do.
    co_installable: bool,
    depends: String,
}

/// Which dependencies come along. No script of a package is run, so most of what they ask for is of no use.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(super) enum Follow {
    Everything,
    /// Everything but what a compiler links and includes of the C library and the kernel.
    AllButLibc,
    /// Libraries, their headers and their data.
    Libraries,
    /// The same, with plug-ins, and the programs that a program needs. The C and C++ run-time libraries come with the compiler.
    ForTarget,
    Nothing,
}

const WITH_THE_COMPILER: [&str; 6] = ["libc6", "libc6-dev", "libgcc-s1", "libstdc++6", "libatomic1", "linux-libc-dev"];
pub(super) const FIELDS: [&str; 10] =
    ["Package", "Version", "Filename", "Size", "SHA256", "Section", "Provides", "Depends", "Pre-Depends", "Multi-Arch"];

pub(super) struct Index {
    arch: String,
    /// Each package's lines, as [`Index::condense`] wrote them.
    lines: HashMap<String, Vec<String>>,
}

impl Index {
    /// Turns Debian's `Packages` file into a line of tab-separated [`FIELDS`] for each package.
    pub(super) fn condense(packages: &str) -> String {
        let mut condensed = String::new();
        let mut values = [""; FIELDS.len()];
        for line in packages.lines().chain([""]) {
            if line.is_empty() && !values[0].is_empty() {
                condensed += &std::mem::take(&mut values).join("\t");
                condensed.push('\n');
            } else if let [b'P' | b'V' | b'F' | b'S' | b'D' | b'M', ..] = line.as_bytes()
                && let Some((key, value)) = line.split_once(':')
                && let Some(field) = FIELDS.iter().position(|field| *field == key)
            {
                values[field] = value.trim_ascii();
            }
        }
        condensed
    }

    pub(super) fn parse(arch: &str, condensed: &str) -> Self {
        let mut lines = HashMap::<_, Vec<_>>::new();
        for line in condensed.lines() {
            lines.entry(line.split('\t').next().unwrap_or_default().to_owned()).or_default().push(line.to_owned());
        }
        Index { arch: arch.to_owned(), lines }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.lines.keys().map(String::as_str)
    }

    /// Every version of a package, newest first.
    pub(super) fn versions(&self, name: &str) -> Vec<Package> {
        let mut found: Vec<_> = self.lines.get(name).into_iter().flatten().filter_map(|line| package(line)).collect();
        found.sort_by(|a, b| newest_first(&a.version, &b.version));
        found
    }

    /// The package that a dependency such as `a (>= 1) | b` stands for.
    fn satisfy(&self, dependency: &str) -> Option<String> {
        let choices: Vec<_> = dependency.split('|').map(bare_name).collect();
        if let Some(real) = choices.iter().find(|name| self.lines.contains_key(**name)) {
            return Some((*real).to_owned());
        }
        let provides = |line: &String| {
            line.contains(choices[0])
                && line.split('\t').nth(6).unwrap_or("").split(',').any(|p| bare_name(p) == choices[0])
        };
        self.lines.iter().filter(|(_, lines)| lines.iter().any(provides)).map(|(name, _)| name).min().cloned()
    }

    /// The names of `wanted` and of what they need.
    pub(super) fn closure(&self, wanted: &[String], follow: Follow) -> Result<BTreeSet<String>> {
        let mut queue = Vec::new();
        for name in wanted {
            queue.push(self.satisfy(&name.to_lowercase()).ok_or_else(|| {
                let alike = self
                    .names()
                    .filter(|known| known.len().abs_diff(name.len()) < 3 && known.get(..1) == name.get(..1));
                Error::usage(format!("Debian {} has no package `{name}` for {}", super::apt::SUITE, self.arch))
                    .help(format!("{}packages go by their names in Debian 13", suggest(name, alike)))
            })?);
        }
        let mut found = BTreeSet::new();
        while let Some(name) = queue.pop() {
            let Some(package) = self.versions(&name).into_iter().next().filter(|_| found.insert(name)) else {
                continue;
            };
            let needed =
                package.depends.split(',').filter(|text| !text.trim().is_empty()).filter_map(|d| self.satisfy(d));
            queue.extend(needed.filter(|name| self.versions(name).first().is_some_and(|p| follow.takes(p, &package))));
        }
        Ok(found)
    }
}

impl Package {
    /// Whether it is a library, or a library's headers or data.
    fn is_library(&self) -> bool {
        let name = self.name.as_str();
        self.co_installable
            || ["libs", "libdevel", "oldlibs"].contains(&&*self.section)
            || name.ends_with("-common") && !name.starts_with("qemu")
            || name.starts_with("lib") && !["perl", "python", "javascript", "doc"].contains(&&*self.section)
    }

    /// A package that a library needs, and that needs the library in turn, holds plug-ins for it.
    fn needs(&self, name: &str) -> bool {
        self.depends.split([',', '|']).any(|needed| needed.split_whitespace().next() == Some(name))
    }

    fn comes_with_the_compiler(&self) -> bool {
        let name = self.name.as_str();
        WITH_THE_COMPILER.contains(&name) || name.starts_with("libstdc++-") || name.starts_with("libgcc-")
    }
}

impl Follow {
    /// Whether `package` comes along with `user`, which depends on it.
    fn takes(self, package: &Package, user: &Package) -> bool {
        let name = package.name.as_str();
        match self {
            Follow::Everything => true,
            // The host's own `libc6` stays, since the compiler runs with it.
            Follow::AllButLibc => !["libc6-", "libc6.1-", "linux-libc-dev"].iter().any(|start| name.starts_with(start)),
            Follow::Libraries => package.is_library(),
            Follow::ForTarget => {
                // What is in `admin` serves install scripts.
                let serves_program = !user.is_library() && !["admin", "doc"].contains(&&*package.section);
                (package.is_library() || name.ends_with("-data") || serves_program || package.needs(&user.name))
                    && !package.comes_with_the_compiler()
            }
            Follow::Nothing => false,
        }
    }
}

fn bare_name(dependency: &str) -> &str {
    dependency.trim().split([' ', ':', '(']).next().unwrap_or_default()
}

fn package(line: &str) -> Option<Package> {
    let [name, version, file, size, sha256, section, _, depends, early, multi_arch] =
        line.split('\t').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    Some(Package {
        name: name.into(),
        version: version.into(),
        file: file.into(),
        size: size.parse().ok()?,
        sha256: sha256.to_owned().try_into().ok()?,
        section: section.into(),
        co_installable: multi_arch == "same",
        depends: format!("{depends},{early}"),
    })
}

/// Orders Debian versions, as dpkg does.
pub(super) fn newest_first(a: &str, b: &str) -> std::cmp::Ordering {
    let parse = |text: &str| text.parse::<debversion::Version>().ok();
    parse(b).cmp(&parse(a))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn index(packages: &[(&str, &str, &str, &str)]) -> Index {
        let stanza = |&(name, version, section, more): &(&str, &str, &str, &str)| {
            format!(
                "Package: {name}\nVersion: {version}\nDescription: x\n Depends: trap\n{more}\nSection: {section}\n\
                 Filename: pool/{name}.deb\nSize: 7\nSHA256: {:064x}\n",
                0xab
            )
        };
        Index::parse("riscv64", &Index::condense(&packages.iter().map(stanza).collect::<Vec<_>>().join("\n")))
    }

    #[test]
    fn follows_alternatives_virtual_names_and_cycles() {
        let index = index(&[
            ("libssl-dev", "3", "libdevel", "Depends: gone | libssl3 (= 3), perl:any, libz-dev"),
            ("libssl3", "3", "libs", "Pre-Depends: libc6 (>= 2), libssl-dev"),
            ("zlib1g-dev", "1", "libdevel", "Provides: libz-dev (= 1)"),
            ("libc6", "2", "libs", "Priority: x"),
            ("perl", "5", "perl", "Depends: dpkg, libc6"),
            ("dpkg", "1", "admin", "Priority: x"),
            ("git", "2", "vcs", "Depends: perl"),
        ]);
        let closure = |follow| Vec::from_iter(index.closure(&["LibSSL-dev".into()], follow).unwrap()).join(" ");
        assert_eq!(closure(Follow::Everything), "dpkg libc6 libssl-dev libssl3 perl zlib1g-dev");
        assert_eq!(closure(Follow::ForTarget), "libssl-dev libssl3 zlib1g-dev");
        assert_eq!(Vec::from_iter(index.closure(&["git".into()], Follow::ForTarget).unwrap()), ["git", "perl"]);
        let error = index.closure(&["libsll-dev".into()], Follow::Nothing).unwrap_err();
        assert!(error.help.unwrap().contains("`libssl-dev`"));
    }

    #[test]
    fn versions_are_in_the_order_of_dpkg() {
        let newest = ["1:0.1", "6.12.100-1", "6.12.63-1+b1", "6.12.63-1", "6.12.63-1~bpo12+1", "6.12.63~rc1-1", "6.2"];
        let mut sorted = newest;
        fastrand::Rng::with_seed(1).shuffle(&mut sorted);
        sorted.sort_by(|a, b| newest_first(a, b));
        assert_eq!(sorted, newest);
    }

    #[test]
    fn reads_back_every_package_of_a_random_list() {
        let mut rng = fastrand::Rng::with_seed(3);
        let names: Vec<String> = (0..200).map(|n| format!("{}{n}", rng.lowercase())).collect();
        let index = index(&names.iter().map(|name| (&**name, "1:2+b~1", "libs", "Tag: a,\n b")).collect::<Vec<_>>());
        for name in &names {
            let [found] = &index.versions(name)[..] else { panic!("{name}") };
            assert_eq!((&*found.version, found.size, &*found.depends), ("1:2+b~1", 7, ","));
            assert_eq!(found.file, format!("pool/{name}.deb"));
        }
    }
}
