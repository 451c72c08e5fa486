//! A compiler as a target file names it: a program, and perhaps arguments.

use camino::Utf8PathBuf;
use serde::{Deserialize, Deserializer};

use super::file::{Source, one_or_many};

/// Written as a list of words, or as one string that a shell would split so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CommandLine {
    pub(crate) program: Utf8PathBuf,
    pub(crate) arguments: Vec<String>,
}

impl<'de> Deserialize<'de> for CommandLine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut words = one_or_many::<D, String>(deserializer)?.into_iter();
        let program = words.next().ok_or_else(|| serde::de::Error::custom("the list names no program"))?;
        Ok(CommandLine { program: program.into(), arguments: words.collect() })
    }
}

impl CommandLine {
    pub(crate) fn of(program: &str) -> Self {
        CommandLine { program: program.into(), arguments: Vec::new() }
    }

    /// Splits a string that is no file's path, and makes the program's path lead from the file `source`.
    pub(super) fn resolve(&mut self, source: &Source) {
        let mut whole = self.program.clone();
        source.resolve_program(&mut whole);
        if self.arguments.is_empty()
            && !whole.is_file()
            && let Some([program, arguments @ ..]) = shlex::split(self.program.as_str()).as_deref()
        {
            (self.program, self.arguments) = (program.into(), arguments.to_vec());
        }
        source.resolve_program(&mut self.program);
    }
}
