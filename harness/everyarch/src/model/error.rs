//! Errors: what happened with its evidence, whose fault it is, and what to do next.

use std::fmt;
use std::path::{Path, PathBuf};

use super::Exit;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an error is, which decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// Wrong usage or configuration.
    Usage,
    /// The code under test did not build.
    Build,
    /// A tool is missing or a cell could not run.
    Unavailable,
    Interrupted,
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Cause {
    /// We refuse something, or lack it, and the text is all the evidence that there is.
    #[error("{0}")]
    Stated(String),
    #[error("cannot {action} {}: {reason}", path.display())]
    File { action: String, path: PathBuf, reason: String },
    /// Something is wrong with what a file says. Lines count from 1.
    #[error("{}{}: {reason}", path.display(), line.map_or_else(String::new, |line| format!(":{line}")))]
    Text { path: PathBuf, line: Option<usize>, reason: String },
    /// A system call or a library failed.
    #[error("{doing}: {reason}")]
    Call { doing: String, reason: String },
    /// A tool of the host ended badly.
    #[error("`{command}` {exit}")]
    Command { command: String, exit: Exit },
    /// A short job in a cell ended badly, or with no exit, ran out of time.
    #[error("{what} {}", exit.as_ref().map_or_else(|| "timed out".to_owned(), Exit::to_string))]
    Job { what: String, exit: Option<Exit> },
    /// The probe found other properties than were promised.
    #[error("the cell is not what it should be: {}", .0.join("; "))]
    Mismatch(Vec<String>),
    #[error("{subject}: {cause}")]
    About { subject: String, cause: Box<Cause> },
    #[error("{0}\n  and: {1}")]
    Both(Box<Cause>, Box<Cause>),
    #[error("interrupted")]
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Error {
    pub(crate) fault: Fault,
    pub(crate) cause: Box<Cause>,
    /// The end of what a failed program printed, or the line of a file that is wrong.
    pub(crate) output: Option<String>,
    pub(crate) help: Option<String>,
}

const OUTPUT_LINES: usize = 40;

impl Error {
    pub(crate) fn new(fault: Fault, cause: Cause) -> Self {
        Error { fault, cause: Box::new(cause), output: None, help: None }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(Fault::Usage, Cause::Stated(message.into()))
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self::new(Fault::Unavailable, Cause::Stated(message.into()))
    }

    pub(crate) fn interrupted() -> Self {
        Self::new(Fault::Interrupted, Cause::Interrupted)
    }

    /// A mistake in a file that the user keeps.
    pub(crate) fn in_file(path: impl AsRef<Path>, line: Option<usize>, reason: impl Into<String>) -> Self {
        Self::new(Fault::Usage, Cause::Text { path: path.as_ref().to_owned(), line, reason: reason.into() })
    }

    /// The cause in words, without the output and the help.
    pub(crate) fn message(&self) -> String {
        self.cause.to_string()
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Error { help: Some(help.into()), ..self }
    }

    /// Says which cell or binary the error is about.
    pub(crate) fn about(self, subject: impl ToString) -> Self {
        Error { cause: Box::new(Cause::About { subject: subject.to_string(), cause: self.cause }), ..self }
    }

    /// Attaches the last lines of `output`.
    pub(crate) fn output(self, output: impl AsRef<[u8]>) -> Self {
        let text = String::from_utf8_lossy(output.as_ref());
        let lines: Vec<_> = text.trim_end().lines().collect();
        let tail = lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n");
        Error { output: (!tail.is_empty()).then_some(tail), ..self }
    }

    /// Puts the error down to `fault`, unless the user interrupted.
    pub(crate) fn blame(self, fault: Fault) -> Self {
        if self.fault == Fault::Interrupted { self } else { Error { fault, ..self } }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_error(f, &self.message(), self.output.as_deref(), self.help.as_deref())
    }
}

/// Lays an error out, be it a live one or one from a result file.
pub(crate) fn write_error(
    f: &mut fmt::Formatter<'_>,
    message: &str,
    output: Option<&str>,
    help: Option<&str>,
) -> fmt::Result {
    f.write_str(message)?;
    for line in output.unwrap_or_default().lines() {
        write!(f, "\n     | {line}")?;
    }
    match help {
        Some(help) => write!(f, "\n help: {help}"),
        None => Ok(()),
    }
}

/// Says what was being done when a system call or a library failed.
pub(crate) trait Context<T> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T>;

    /// For a failure to do `action` to the file at `path`.
    fn at(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: fmt::Display> Context<T> for std::result::Result<T, E> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|reason| {
            Error::new(Fault::Unavailable, Cause::Call { doing: doing(), reason: format!("{reason:#}") })
        })
    }

    fn at(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|reason| {
            let (action, path) = (action.to_owned(), path.as_ref().to_owned());
            Error::new(Fault::Unavailable, Cause::File { action, path, reason: format!("{reason:#}") })
        })
    }
}

/// Both values, or an error that tells of every failure.
pub(crate) fn both<A, B>((a, b): (Result<A>, Result<B>)) -> Result<(A, B)> {
    match (a, b) {
        (Ok(a), Ok(b)) => Ok((a, b)),
        (Err(a), Err(b)) if a.fault == b.fault && a.help == b.help && a.output == b.output && a != b => {
            Err(Error { cause: Box::new(Cause::Both(a.cause, b.cause)), ..a })
        }
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}
