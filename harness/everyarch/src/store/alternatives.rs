//! The links that a Debian package's install script would have `update-alternatives` make, such as `libblas.so`.
//!
//! No script is run. Its calls are read, with the variables that it sets to plain words.

use std::collections::{BTreeMap, HashMap};

use camino::{Utf8Path, Utf8PathBuf};

use crate::model::error::Result;
use crate::os::files;

/// One choice for a name.
#[derive(Debug, PartialEq)]
pub(super) struct Alternative {
    name: String,
    priority: i64,
    /// Each link with where it leads. The first is the one that `name` stands for.
    links: Vec<(Utf8PathBuf, Utf8PathBuf)>,
}

/// The choices that a package's install `script` offers.
pub(super) fn offered_by(script: &str) -> Vec<Alternative> {
    let (mut variables, mut found) = (HashMap::<String, String>::new(), Vec::new());
    for line in script.replace("\\\n", " ").lines() {
        let mut words = shlex::split(line).unwrap_or_default();
        for word in &mut words {
            *word = substitute(word, &variables);
        }
        if let [only] = &words[..]
            && let Some((name, value)) = only.split_once('=')
        {
            variables.insert(name.to_owned(), value.to_owned());
        } else if words.iter().any(|word| word.ends_with("update-alternatives")) {
            found.extend(read_call(&words));
        }
    }
    found
}

/// `word` with the value of each `$NAME` and `${NAME}` that is known.
fn substitute(word: &str, variables: &HashMap<String, String>) -> String {
    let reference = regex_lite::Regex::new(r"\$\{(\w+)\}|\$(\w+)").expect("the pattern is valid");
    let value = |found: &regex_lite::Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        variables.get(name).cloned().unwrap_or_else(|| found[0].to_owned())
    };
    if word.contains('$') { reference.replace_all(word, value).into_owned() } else { word.to_owned() }
}

/// Reads `--install LINK NAME PATH PRIORITY [--slave LINK NAME PATH]...`.
fn read_call(words: &[String]) -> Option<Alternative> {
    let start = words.iter().position(|word| word == "--install")?;
    let [link, name, path, priority, rest @ ..] = &words[start + 1..] else { return None };
    let mut links = vec![(link.into(), path.into())];
    for call in rest.windows(4).filter(|call| call[0] == "--slave") {
        links.push(((&call[1]).into(), (&call[3]).into()));
    }
    Some(Alternative { name: name.clone(), priority: priority.parse().ok()?, links })
}

/// Makes the links in `tree` for the choice of each name that has the highest priority.
pub(super) fn link(tree: &Utf8Path, mut offered: Vec<Alternative>) -> Result<()> {
    offered.sort_by(|a, b| (a.priority, &a.links).cmp(&(b.priority, &b.links)));
    let best: BTreeMap<_, _> = offered.into_iter().map(|choice| (choice.name, choice.links)).collect();
    for (link, path) in best.into_values().flatten() {
        let (Some(link), Some(path)) = (within_usr(&link), within_usr(&path)) else { continue };
        // Manuals are not unpacked.
        if tree.join(&path).symlink_metadata().is_ok() {
            let to_root = "../".repeat(link.components().count() - 1);
            files::symlink(format!("{to_root}{path}"), tree.join(link))?;
        }
    }
    Ok(())
}

/// An absolute path as a plain one from the root, where `/bin` and `/lib` are in `/usr`.
fn within_usr(path: &Utf8Path) -> Option<Utf8PathBuf> {
    let path = path.strip_prefix("/").ok().filter(|path| !path.as_str().contains(['$', '`']))?;
    if path.iter().any(|part| part == "..") {
        return None;
    }
    let is_merged = ["bin", "sbin", "lib"].iter().any(|folder| path.starts_with(folder));
    Some(if is_merged { Utf8Path::new("usr").join(path) } else { path.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCRIPT: &str = r#"#!/bin/sh
dir="/usr/lib/a"
if [ "$1" = configure ]; then
    update-alternatives --quiet \
        --install ${dir}/libx.so libx $dir/fast/libx.so 100 \
        --slave /usr/include/x.h x.h /usr/include/fast/x.h --slave /usr/share/man/x.1 x.1 /usr/share/man/fast.1
    update-alternatives --install /usr/lib/a/libx.so libx /usr/lib/a/slow/libx.so 10
    update-alternatives --install /../../out out /usr/include/fast/x.h 10
    update-alternatives --remove libx /usr/lib/a/old/libx.so
fi"#;

    #[test]
    fn the_highest_priority_gets_its_links_within_the_tree() {
        let outer = tempfile::tempdir().unwrap();
        let tree = files::absolute(outer.path().join("a/tree")).unwrap();
        for file in ["usr/lib/a/fast/libx.so", "usr/lib/a/slow/libx.so", "usr/include/fast/x.h"] {
            files::write(tree.join(file), file).unwrap();
        }
        link(&tree, offered_by(SCRIPT)).unwrap();
        let read = |path| std::fs::read_to_string(tree.join(path)).unwrap();
        assert_eq!(read("usr/lib/a/libx.so"), "usr/lib/a/fast/libx.so");
        assert_eq!(read("usr/include/x.h"), "usr/include/fast/x.h");
        assert!(!tree.join("usr/share").exists() && !outer.path().join("out").is_symlink());
    }

    #[test]
    fn a_damaged_script_gives_no_choice_without_a_link() {
        let mut rng = fastrand::Rng::with_seed(14);
        for _ in 0..100 {
            let at = rng.usize(..SCRIPT.len());
            let script = [&SCRIPT[..at], &crate::model::text::awkward_text(&mut rng), &SCRIPT[at..]].concat();
            let offered = offered_by(&script);
            assert!((2..=3).contains(&offered.len()), "{script}");
            assert!(offered.iter().all(|choice| !choice.links.is_empty()));
        }
    }
}
