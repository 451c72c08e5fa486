//! Rust's own test harness. Verdicts come from `--logfile`, which has no start events and is deprecated.

use std::collections::{HashMap, HashSet};

use super::{Ask, Batch, Filter, Framework, Reader, Report, VERDICTS, Verdict};
use crate::build::failure_section;
use crate::error::{Error, Result};
use crate::machine::{Channel, Exit, Launch};
use crate::results::Outcome;

pub(super) struct Libtest<'a> {
    pub(super) launch: &'a Launch,
    pub(super) filter: &'a Filter,
}

/// The names in the answer to `--list --format terse`.
pub(super) fn parse_list(stdout: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(stdout);
    let names = text
        .lines()
        .filter_map(|line| [": test", ": benchmark", ": bench"].iter().find_map(|end| line.strip_suffix(end)));
    names.map(String::from).collect()
}

impl Framework for Libtest<'_> {
    fn list(&self, ask: Ask<'_>) -> Result<Vec<String>> {
        // The pretty format ends in a count, which tells a whole list from a program that exited early.
        let answer = ask(self.launch.clone().with_args(["--list"]).with_args(self.filter.ignored_flag()))?;
        let text = String::from_utf8_lossy(&answer.stdout);
        let counted =
            text.lines().any(|line| line.contains(" test") && line.trim_end_matches('s').ends_with(" benchmark"));
        if answer.succeeded() && counted {
            Ok(parse_list(&answer.stdout))
        } else {
            Err(answer.failure("listing the tests"))
        }
    }

    fn has_fixed_list(&self) -> bool {
        true
    }

    fn can_batch(&self) -> bool {
        true
    }

    fn start<'a>(&'a self, batch: &Batch<'a>) -> (Launch, Box<dyn Reader + 'a>) {
        let mut launch =
            self.launch.clone().with_args(["--quiet", "--color=never", "--logfile", batch.verdict_file.as_str()]);
        launch = launch.with_args([format!("--test-threads={}", batch.threads)]).with_args(self.filter.ignored_flag());
        // What libtest captures is lost in a crash.
        launch = launch.with_args((batch.tests.len() == 1).then_some("--nocapture"));
        // libtest holds every name against every filter, so a long list is not spelled out needlessly.
        if !batch.whole {
            launch = launch.with_args(["--exact"]).with_args(batch.tests);
        }
        (launch, Box::new(Log { tests: batch.tests, threads: batch.threads, log: Vec::new() }))
    }
}

struct Log<'a> {
    tests: &'a [&'a str],
    threads: usize,
    log: Vec<u8>,
}

impl Reader for Log<'_> {
    fn feed(&mut self, channel: Channel, bytes: &[u8]) -> bool {
        if channel == VERDICTS {
            self.log.extend_from_slice(bytes);
        }
        channel == VERDICTS
    }

    fn finish(self: Box<Self>, exit: &Exit, output: &str) -> Result<Report> {
        if self.log.is_empty() && output.starts_with("error: Unrecognized option: 'logfile'") {
            return Err(Error::unavailable(
                "this toolchain's libtest has no --logfile, where everyarch reads verdicts",
            )
            .help("use --nextest, or a newer everyarch"));
        }
        let mut verdicts = parse_log(&String::from_utf8_lossy(&self.log), self.tests);
        let mut failed = false;
        for (test, verdict) in verdicts.iter_mut().filter(|(_, verdict)| verdict.outcome == Outcome::Fail) {
            verdict.output = failure_section(output, test).filter(|_| self.tests.len() > 1).map(String::from);
            failed = true;
        }
        // libtest starts tests in order, and the next only once it has logged an earlier one.
        let unfinished = self.tests.iter().filter(|test| !verdicts.contains_key(**test));
        let in_flight = unfinished.take(self.threads).map(ToString::to_string).collect();
        Ok(Report { verdicts, in_flight, hinted: false, ended_well: *exit == Exit::Code(if failed { 101 } else { 0 }) })
    }
}

/// A record is `STATUS NAME` or `STATUS: MESSAGE NAME`, and the message may have several lines.
fn parse_log(log: &str, tests: &[&str]) -> HashMap<String, Verdict> {
    let known: HashSet<&str> = tests.iter().copied().collect();
    let starts_record =
        |line: &str| ["ok ", "failed ", "failed: ", "ignored ", "ignored: "].iter().any(|s| line.starts_with(s));
    let mut verdicts = HashMap::new();
    let mut lines = log.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')).peekable();
    let mut record = String::new();
    while let Some(line) = lines.next() {
        record += line;
        let whole = record.rsplit_once(' ').filter(|(_, name)| known.contains(name));
        let Some((status, name)) = whole.filter(|_| lines.peek().is_none_or(|next| starts_record(next))) else {
            // Only a message goes on in the next line; anything else is about a test that we did not ask for.
            if record.split(' ').next().is_some_and(|status| status.ends_with(':')) {
                record.push('\n')
            } else {
                record.clear()
            }
            continue;
        };
        let verdict = match status {
            "ok" => Verdict::of(Outcome::Pass),
            "ignored" => Verdict::ignored("ignored"),
            _ => status.strip_prefix("ignored: ").map_or_else(|| Verdict::of(Outcome::Fail), Verdict::ignored),
        };
        verdicts.insert(name.to_owned(), verdict);
        record.clear();
    }
    verdicts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_that_end_in_a_name_mislead_nobody() {
        let records = [
            ("ok", Verdict::of(Outcome::Pass)),
            ("failed", Verdict::of(Outcome::Fail)),
            ("failed: panic did not contain expected string\n      panic message: \"ok\"", Verdict::of(Outcome::Fail)),
            ("ignored", Verdict::ignored("ignored")),
            ("ignored: too\nok slow", Verdict::ignored("too\nok slow")),
        ];
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..300 {
            let mut tests = ["string", "ok", "größe::a", "failed", "b"];
            rng.shuffle(&mut tests);
            let chosen: Vec<_> = tests.iter().map(|test| (*test, &records[rng.usize(..records.len())])).collect();
            let log: String = chosen.iter().map(|(test, (status, _))| format!("{status} {test}\n")).collect();
            let wanted: HashMap<_, _> =
                chosen.iter().map(|(test, (_, verdict))| ((*test).to_owned(), verdict.clone())).collect();
            assert_eq!(parse_log(&log, &tests), wanted, "{log}");
        }
    }

    #[test]
    fn a_record_cut_short_is_no_verdict() {
        assert_eq!(parse_log("ok a\nok ab", &["a", "ab", "abc"]).into_keys().collect::<Vec<_>>(), ["a"]);
    }
}
