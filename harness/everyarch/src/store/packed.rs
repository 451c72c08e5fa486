//! Keeps the large parts of GCC that a Rust project seldom needs compressed until something does.
//!
//! `NAME.gz` then gives way to `NAME`, which a manifest takes in its place.

use std::ffi::OsString;
use std::fs::{self, File};

use camino::{Utf8Path, Utf8PathBuf};

use super::archive;
use crate::model::error::{Context, Result};
use crate::os::files;

/// The compilers for C++ and for link-time optimisation. That for C builds the probe.
pub(super) const COMPILERS: [&str; 2] = ["cc1plus", "lto1"];
/// A smaller static library stays as it is.
const LARGE: u64 = 2 << 20;
const LEVEL: u32 = 4;
/// Made in a tree once its static libraries are unpacked.
const DONE: &str = ".archives-unpacked";

/// Replaces `file` by `file.gz`.
pub(super) fn pack(file: &Utf8Path) -> Result<()> {
    let compress = || {
        let mut packed =
            flate2::write::GzEncoder::new(File::create(format!("{file}.gz"))?, flate2::Compression::new(LEVEL));
        std::io::copy(&mut File::open(file)?, &mut packed)?;
        packed.finish().and_then(|_| fs::remove_file(file))
    };
    compress().at("compress", file)
}

/// Shell text that unpacks the program at `quoted` unless that is done. Several may run it at once.
pub(super) fn unpacking_script(quoted: &str) -> String {
    let unpack = r#"gzip -dc "$p.gz" > "$p.$$" && chmod +x "$p.$$" && mv "$p.$$" "$p" && rm -f "$p.gz""#;
    format!("p={quoted}\n[ -e \"$p\" ] || {{ {unpack}; }} || {{ rm -f \"$p.$$\"; [ -e \"$p\" ]; }} || exit\n")
}

fn files_ending_in(tree: &Utf8Path, end: &'static str) -> impl Iterator<Item = Utf8PathBuf> {
    let found = walkdir::WalkDir::new(tree.join("usr")).into_iter().flatten().filter(|it| it.file_type().is_file());
    found.filter_map(|it| Utf8PathBuf::try_from(it.into_path()).ok()).filter(move |path| path.as_str().ends_with(end))
}

/// Packs the large static libraries of `tree` that are C++'s, or have a shared twin, which a linker prefers.
pub(super) fn pack_archives(tree: &Utf8Path) -> Result<()> {
    let is_spare = |archive: &Utf8PathBuf| {
        let is_for_cxx = archive.file_name().is_some_and(|name| name.starts_with("libstdc++"));
        (is_for_cxx || archive.with_extension("so").exists())
            && archive.metadata().is_ok_and(|found| found.len() > LARGE)
    };
    files_ending_in(tree, ".a").filter(is_spare).collect::<Vec<_>>().iter().try_for_each(|archive| pack(archive))
}

/// Undoes [`pack_archives`], unless that is done.
pub(super) fn unpack_archives(tree: &Utf8Path) -> Result<()> {
    if tree.join(DONE).exists() {
        return Ok(());
    }
    let turn = File::open(tree).at("open", tree)?;
    turn.lock().at("lock", tree)?;
    for packed in files_ending_in(tree, ".a.gz").collect::<Vec<_>>() {
        let whole = archive::read(&packed).map_err(|error| error.help("`everyarch clean` empties a damaged cache"))?;
        files::write(packed.with_extension(""), whole)?;
        fs::remove_file(&packed).at("remove", &packed)?;
    }
    files::write(tree.join(DONE), "")
}

/// Whether a compiler that has `arguments`, or the build that it is part of, may want a packed static library.
/// Only a link of rustc's that names none is known not to.
pub(super) fn may_need_archives(arguments: &[OsString]) -> bool {
    let (mut is_rustcs, mut is_static) = (false, false);
    for word in arguments.iter().map(|word| word.to_string_lossy()) {
        is_rustcs |= word == "-nodefaultlibs";
        is_static = word.contains("-Bstatic") || is_static && word != "-Wl,-Bdynamic";
        let names_library = word.starts_with("-l") || word.contains(",-l");
        if word.contains("stdc++")
            || word.starts_with("-static")
            || word.contains(",-static")
            || word.ends_with(".a")
            || is_static && names_library
        {
            return true;
        }
    }
    !is_rustcs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_dynamic_link_of_rustcs_leaves_the_archives_packed() {
        let needs = |line: &str| may_need_archives(&Vec::from_iter(line.split(' ').map(OsString::from)));
        let link = |more| format!("a.o -Wl,-Bstatic std.rlib {more} -Wl,-Bdynamic -lm -lc -o a -nodefaultlibs");
        assert!(!needs(&link("core.rlib")));
        for more in ["-static-pie", "-static-libasan", "-lz", "-Wl,-lm", "-l:libm.a", "-Wl,-Bdynamic -lstdc++fs"] {
            assert!(needs(&link(more)), "{more}");
        }
        assert!(needs("-c a.c") && needs("-print-file-name=libstdc++.a"));
    }
}
