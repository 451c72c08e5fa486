//! Unpacks one Debian package.

use std::fs::File;
use std::io::{self, Read};

use camino::Utf8Path;

use super::archive;
use crate::model::error::{Context, Error, Result};
use crate::model::text::fits;

const DOCUMENTATION: [&str; 5] = ["doc", "man", "info", "locale", "lintian"];

/// Unpacks the files that match a pattern of `only`, or with none, all but the documentation. Gives the script that
/// would run after an installation.
pub(super) fn unpack(deb: &Utf8Path, into: &Utf8Path, only: &[String]) -> Result<String> {
    let wanted = |path: &str| {
        let within = path.strip_prefix("./usr/share/").and_then(|rest| rest.split('/').next());
        !within.is_some_and(|folder| DOCUMENTATION.contains(&folder))
            && (only.is_empty() || only.iter().any(|pattern| fits(pattern, path)))
    };
    // One emulator is a fortieth of its package.
    let most =
        if only.is_empty() || only.iter().any(|pattern| pattern.contains('*')) { usize::MAX } else { only.len() };
    let (mut script, mut count) = (String::new(), 0);
    let mut read = || -> io::Result<()> {
        let mut parts = ar::Archive::new(File::open(deb)?);
        while let Some(part) = parts.next_entry().transpose()? {
            let name = String::from_utf8_lossy(part.header().identifier()).into_owned();
            if name.starts_with("control.tar") {
                script = install_script(archive::decompressed(&name, part)?)?;
            } else if name.starts_with("data.tar") {
                count = archive::unpack_some(archive::decompressed(&name, part)?, into, wanted, most)?;
            }
        }
        Ok(())
    };
    read().map_err(with_cause).at("unpack", deb)?;
    if count == 0 {
        return Err(
            Error::unavailable(format!("cannot unpack {deb}")).output(format!("it has no {}", only.join(" or ")))
        );
    }
    Ok(script)
}

/// The tar crate names the member that failed, and keeps the reason behind it.
fn with_cause(error: io::Error) -> String {
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn install_script(control: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    for member in tar::Archive::new(control).entries()? {
        let mut member = member?;
        if member.path()?.ends_with("postinst") {
            member.read_to_end(&mut bytes)?;
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
