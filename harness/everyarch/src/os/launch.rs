//! A program with everything that it is started with.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<OsString>,
    /// The whole environment.
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) folder: PathBuf,
}

impl Launch {
    /// `program` in this process's folder and environment.
    pub(crate) fn here(program: impl Into<PathBuf>, args: impl IntoIterator<Item = OsString>) -> Self {
        Launch {
            program: program.into(),
            args: args.into_iter().collect(),
            env: std::env::vars_os().collect(),
            folder: std::env::current_dir().unwrap_or_else(|_| ".".into()),
        }
    }

    pub(crate) fn with_args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// The path of the program from any folder. A bare name stays as it is, to be looked up.
    pub(crate) fn path(&self) -> PathBuf {
        if self.program.components().count() > 1 { self.folder.join(&self.program) } else { self.program.clone() }
    }

    /// The command that starts it on this machine.
    pub(crate) fn command(&self) -> std::process::Command {
        let mut command = std::process::Command::new(&self.program);
        command.args(&self.args).env_clear().envs(self.env.iter().cloned()).current_dir(&self.folder);
        command
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.env.iter().rfind(|(known, _)| known == name).and_then(|(_, value)| value.to_str())
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.unset(|known| known == name);
        self.env.push((name.into(), value.into()));
    }

    pub(crate) fn unset(&mut self, unwanted: impl Fn(&str) -> bool) {
        self.env.retain(|(name, _)| !name.to_str().is_some_and(&unwanted));
    }
}
