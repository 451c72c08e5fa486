//! The plugin's arguments.

use std::path::PathBuf;

use crate::check::Check;

/// What the `-plugin` option asks for.
#[derive(Debug, PartialEq)]
pub(crate) struct Options {
    pub(crate) checks: Vec<Check>,
    /// The file to which records are appended.
    pub(crate) report: PathBuf,
    /// The file in which the processes of one run share the memory model.
    pub(crate) state: Option<PathBuf>,
    pub(crate) seed: u64,
    /// The percentage of the loads that could have an old value which get one.
    pub(crate) rate: u64,
}

impl Options {
    /// Reads `key=value` arguments.
    pub(crate) fn parse<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let mut options = Self { checks: Vec::new(), report: PathBuf::new(), state: None, seed: 1, rate: 50 };
        for argument in arguments {
            let (key, value) = argument.split_once('=').unwrap_or((argument, ""));
            let wrong = |expected: &str| format!("`{argument}`: expected {expected}");
            // The program may change its folder, and so may its children.
            let path = || Some(PathBuf::from(value)).filter(|path| path.is_absolute()).ok_or(wrong("an absolute path"));
            match key {
                "check" => {
                    let check = Check::named(value).ok_or(wrong("stale-code, alignment or memory-order"))?;
                    if !options.checks.contains(&check) {
                        options.checks.push(check);
                    }
                }
                "report" => options.report = path()?,
                "state" => options.state = Some(path()?),
                "seed" => options.seed = value.parse().map_err(|_| wrong("a number"))?,
                "rate" => options.rate = value.parse().ok().filter(|&rate| rate <= 100).ok_or(wrong("0 to 100"))?,
                _ => return Err(wrong("check, report, state, seed or rate")),
            }
        }
        if options.checks.is_empty() || options.report.as_os_str().is_empty() {
            return Err("`check=NAME` and `report=FILE` are required".into());
        }
        Ok(options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_add_up_and_the_rest_has_defaults() {
        let options = Options::parse(["check=alignment", "check=stale-code", "check=alignment", "report=/r"]);
        let checks = vec![Check::Alignment, Check::StaleCode];
        assert_eq!(options, Ok(Options { checks, report: "/r".into(), state: None, seed: 1, rate: 50 }));
    }

    #[test]
    fn a_wrong_argument_is_named() {
        for wrong in ["check=all", "report=r", "state=", "rate=101", "seed=-1", "sead=1"] {
            let error = Options::parse(["check=alignment", "report=/r", wrong]).unwrap_err();
            assert!(error.contains(wrong), "{error}");
        }
        assert!(Options::parse(["check=alignment"]).is_err());
        assert!(Options::parse(["report=/r"]).is_err());
    }
}
