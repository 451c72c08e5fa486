//! Debian's packages of the host's tools that both a project's build and QEMU's need.

pub(crate) const NINJA: &[&str] = &["ninja-build"];
pub(crate) const PKG_CONFIG: &[&str] = &["pkgconf", "pkgconf-bin"];
pub(crate) const PYTHON: &[&str] = &["python3-minimal", "python3.13-minimal", "libpython3.13-stdlib"];
