//! The one error type: what happened, the evidence, and what to do next.

use std::fmt;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an error is, which decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// Wrong usage or configuration.
    Usage,
    /// The code under test did not build.
    Build,
    /// A tool is missing or a cell could not run.
    Unavailable,
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Error {
    pub(crate) kind: Kind,
    pub(crate) message: String,
    /// The end of what a failed program printed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) output: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) help: Option<String>,
}

const OUTPUT_LINES: usize = 40;

impl Error {
    fn new(kind: Kind, message: impl Into<String>) -> Self {
        Error { kind, message: message.into(), output: None, help: None }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(Kind::Usage, message)
    }

    pub(crate) fn build(message: impl Into<String>) -> Self {
        Self::new(Kind::Build, message)
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self::new(Kind::Unavailable, message)
    }

    pub(crate) fn interrupted() -> Self {
        Self::new(Kind::Interrupted, "interrupted")
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Error { help: Some(help.into()), ..self }
    }

    /// Attaches the last lines of `output`.
    pub(crate) fn output(self, output: impl AsRef<[u8]>) -> Self {
        let text = String::from_utf8_lossy(output.as_ref());
        let lines: Vec<_> = text.trim_end().lines().collect();
        let tail = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
        Error { output: (!tail.is_empty()).then_some(tail), ..self }
    }

    /// Gives the error another kind, unless the user interrupted.
    pub(crate) fn into_kind(self, kind: Kind) -> Self {
        if self.kind == Kind::Interrupted { self } else { Error { kind, ..self } }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        for line in self.output.iter().flat_map(|output| output.lines()) {
            write!(f, "\n     | {line}")?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\n help: {help}"))
    }
}

/// Says what was being done when a system call or a library failed.
pub(crate) trait Context<T> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T>;

    /// For a failure to `verb` the file at `path`.
    fn at(self, verb: &str, path: impl AsRef<std::path::Path>) -> Result<T>
    where
        Self: Sized,
    {
        self.context(|| format!("cannot {verb} {}", path.as_ref().display()))
    }
}

impl<T, E: fmt::Display> Context<T> for std::result::Result<T, E> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|cause| Error::unavailable(format!("{}: {cause:#}", doing())))
    }
}

/// Both values, or an error that tells of every failure.
pub(crate) fn both<A, B>((a, b): (Result<A>, Result<B>)) -> Result<(A, B)> {
    match (a, b) {
        (Ok(a), Ok(b)) => Ok((a, b)),
        (Err(a), Err(b)) if a.kind == b.kind && a.help == b.help && a.output == b.output && a != b => {
            Err(Error { message: format!("{}\n  and: {}", a.message, b.message), ..a })
        }
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}
