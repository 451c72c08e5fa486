//! Reads tar archives, compressed or not, without letting a path in one leave the folder that it is unpacked into.

use std::io::{self, Read};
use std::path::{Component, Path};

use camino::Utf8Path;

use crate::model::error::{Context, Result};
use crate::os::interrupt;

/// Undoes the compression that the ending of `name` stands for, if any.
pub(super) fn decompressed<'a>(name: &str, bytes: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match Utf8Path::new(name).extension() {
        Some("xz") => Box::new(liblzma::read::XzDecoder::new_multi_decoder(bytes)),
        Some("gz") => Box::new(flate2::read::GzDecoder::new(bytes)),
        Some("zst") => Box::new(ruzstd::decoding::StreamingDecoder::new(bytes).map_err(io::Error::other)?),
        _ => Box::new(bytes),
    })
}

/// The bytes of a file, [`decompressed`].
pub(super) fn read(path: &Utf8Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| decompressed(path.as_str(), file)?.read_to_end(&mut bytes));
    read.map(|_| bytes).at("read", path)
}

/// Whether a link at `path` to `target` stays under the root, to which an absolute target is relative.
fn stays_inside(path: &Path, target: &Path) -> bool {
    let from = if target.is_absolute() { Path::new("") } else { path.parent().unwrap_or(path) };
    let deeper = |depth: usize, part: Component<'_>| match part {
        Component::ParentDir => depth.checked_sub(1),
        Component::Normal(_) => Some(depth + 1),
        _ => Some(depth),
    };
    from.components().chain(target.components()).try_fold(0, deeper).is_some()
}

/// Unpacks all of `tar`, and gives the number of its members.
pub(super) fn unpack(tar: impl Read, into: &Utf8Path) -> io::Result<usize> {
    unpack_some(tar, into, |_| true, usize::MAX)
}

/// Unpacks the members of `tar` whose paths are `wanted`, up to `most` of them, and gives their number.
pub(super) fn unpack_some(
    tar: impl Read,
    into: &Utf8Path,
    wanted: impl Fn(&str) -> bool,
    most: usize,
) -> io::Result<usize> {
    let (mut archive, mut count) = (tar::Archive::new(tar), 0);
    for member in archive.entries()? {
        interrupt::check().map_err(|error| io::Error::other(error.message()))?;
        let mut member = member?;
        let path = member.path()?.into_owned();
        if !wanted(&path.to_string_lossy()) {
            continue;
        }
        let link = member.link_name()?.filter(|_| member.header().entry_type().is_symlink());
        // `unpack_in` itself refuses `..`, and any way through a link that leads outside.
        if link.is_some_and(|target| !stays_inside(&path, &target)) || !member.unpack_in(into)? {
            return Err(io::Error::other(format!("{} leads out of its folder", path.display())));
        }
        count += 1;
        if count == most {
            break;
        }
    }
    Ok(count)
}

#[cfg(test)]
mod tests {
    use tar::EntryType::{self, Link, Regular, Symlink};

    use super::*;

    /// The builder's own setters refuse such paths.
    fn archive(members: &[(EntryType, &str, &str)]) -> Vec<u8> {
        let mut builder = tar::Builder::new(Vec::new());
        for (kind, path, target) in members {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
            header.set_entry_type(*kind);
            header.set_size(0);
            header.set_mode(0o644);
            header.set_mtime(1);
            header.set_cksum();
            builder.append(&header, io::empty()).unwrap();
        }
        builder.into_inner().unwrap()
    }

    #[test]
    fn no_member_reaches_outside() {
        let folder = tempfile::tempdir().unwrap();
        let outer = Utf8Path::from_path(folder.path()).unwrap();
        std::fs::write(outer.join("secret"), "kept").unwrap();
        let cases: [&[_]; 6] = [
            &[(Regular, "../new", "")],
            &[(Regular, "a/../../new", "")],
            &[(Symlink, "a/up", "../..")],
            &[(Symlink, "up", "/a/../..")],
            &[(Symlink, "out", outer.as_str()), (Regular, "out/new", "")],
            &[(Link, "twin", "../secret")],
        ];
        for (number, members) in cases.into_iter().enumerate() {
            let inner = outer.join(number.to_string());
            std::fs::create_dir(&inner).unwrap();
            assert!(unpack(&archive(members)[..], &inner).is_err(), "{members:?}");
        }
        assert!(!outer.join("new").exists());
        let sound = archive(&[(Regular, "./a/b", ""), (Symlink, "./a/c/d", "../b"), (Regular, "/e", "")]);
        assert_eq!(unpack(&sound[..], &outer.join("0")).unwrap(), 3);
        assert!(outer.join("0/a/c/d").exists() && outer.join("0/e").exists());
    }
}
