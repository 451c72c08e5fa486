//! Reading the TOML files that users write.

use camino::{Utf8Path, Utf8PathBuf};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};

use crate::model::error::{Error, Result};
use crate::os::files;

/// A file's text and where it came from.
pub(crate) struct Source {
    pub(crate) path: Utf8PathBuf,
    pub(crate) text: String,
}

impl Source {
    pub(crate) fn read(path: &Utf8Path) -> Result<Self> {
        Ok(Source { path: path.to_owned(), text: files::read_text(path)? })
    }

    pub(crate) fn is_bundled(&self) -> bool {
        self.path.is_relative()
    }

    /// The file's name without its ending, which is the name of what it describes.
    pub(crate) fn name(&self) -> Result<String> {
        let name = self.path.file_stem().unwrap_or_default().to_lowercase();
        check_name(&name).map_err(|cause| self.error(None, &cause))?;
        Ok(name)
    }

    /// The name that it `extends`.
    pub(super) fn base(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Head {
            extends: String,
        }
        self.text
            .contains("extends")
            .then(|| toml::from_str(&self.text).ok())?
            .map(|head: Head| head.extends.to_lowercase())
    }

    /// A path that the file gives, which is relative to the file.
    pub(crate) fn resolve(&self, path: &mut Utf8PathBuf) {
        *path = self.path.parent().unwrap_or(&self.path).join(&path);
    }

    /// Like [`Source::resolve`], but a bare name is looked up on the `PATH` later.
    pub(crate) fn resolve_program(&self, path: &mut Utf8PathBuf) {
        if path.as_str().contains('/') {
            self.resolve(path);
        }
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        // The version goes first, because the unknown keys of a newer format are not the real trouble.
        #[derive(Deserialize)]
        struct Versioned {
            #[serde(default, rename = "version")]
            _version: Version,
        }
        let explain = |error: toml::de::Error| self.error(error.span().map(|span| span.start), error.message());
        toml::from_str(&self.text)
            .map_err(|error| explain(toml::from_str::<Versioned>(&self.text).err().unwrap_or(error)))
    }

    /// An error about the line that holds `value` in quotes, or else about the whole file.
    pub(crate) fn error_about(&self, value: &str, cause: &str) -> Error {
        self.error(self.text.find(&format!("\"{value}\"")), cause)
    }

    pub(crate) fn error(&self, offset: Option<usize>, cause: &str) -> Error {
        let Some(before) = offset.and_then(|offset| self.text.get(..offset)) else {
            return Error::in_file(&self.path, None, cause);
        };
        let line = before.matches('\n').count();
        Error::in_file(&self.path, Some(line + 1), cause).output(self.text.lines().nth(line).unwrap_or(""))
    }
}

/// Names end up in paths, snapshots and command lines.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    let plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c));
    if plain && !["all", "default"].contains(&name) {
        return Ok(());
    }
    Err(format!("`{name}` cannot be a name: use letters, digits and `-_.+`, and neither `all` nor `default`"))
}

/// The `version` key. All three formats are at version 1, which is also what a file without the key is.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Version;

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            1 => Ok(Version),
            other => Err(D::Error::custom(format!("format version {other} needs a newer everyarch; this reads 1"))),
        }
    }
}

/// The default of a key that is true unless a file says otherwise.
pub(super) fn yes() -> bool {
    true
}

/// A list that may be written as its only item.
pub(crate) fn one_or_many<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: std::str::FromStr<Err: std::fmt::Display>,
{
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Either {
        One(String),
        Many(Vec<String>),
    }
    let words = match Either::deserialize(deserializer)? {
        Either::One(one) => vec![one],
        Either::Many(many) => many,
    };
    words.iter().map(|word| word.parse().map_err(serde::de::Error::custom)).collect()
}

/// Deserializes a type through its `FromStr`.
macro_rules! deserialize_from_str {
    ($($name:ty),*) => {$(
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}
pub(crate) use deserialize_from_str;
