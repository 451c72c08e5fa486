//! JUnit XML: one test suite for each cell. Whatever makes the run fail is a failing test case here too.

use std::collections::BTreeMap;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::findings::{instability, provenance, state};
use super::output::output_of;
use super::{one_line, printable};
use crate::model::Outcome;
use crate::model::error::{Context, Result};
use crate::schema::Explanation;
use crate::schema::{CellResult, Results, TestResult};

type Explanations<'a> = BTreeMap<(&'a str, &'a str), &'a Explanation>;

/// Text of several lines. quick-junit would drop its tabs.
fn block(text: &str) -> String {
    printable(text).replace('\t', "    ")
}

fn bad(kind: NonSuccessKind, word: &str, message: &str, description: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(word).set_message(one_line(message)).set_description(block(description));
    status
}

fn status(test: &TestResult, explanation: Option<&&Explanation>) -> TestCaseStatus {
    let reason = test.reason.as_deref();
    if test.is_unexpected() {
        let died = matches!(test.outcome, Outcome::Crash | Outcome::Timeout);
        let why = instability(test).or(explanation.map(|found| &*found.text));
        let lines = explanation.into_iter().flat_map(|found| super::advice::lines(found));
        let advice: String = lines.map(|(label, text)| format!("{label}: {text}\n")).collect();
        let message = reason.into_iter().chain(why).collect::<Vec<_>>().join("; ");
        let rerun = test.rerun.as_ref().map_or_else(String::new, |rerun| format!("\nrerun: {rerun}\n"));
        let description = format!("{}{rerun}{advice}", output_of(test));
        return bad(
            if died { NonSuccessKind::Error } else { NonSuccessKind::Failure },
            state(test),
            &message,
            &description,
        );
    }
    let message = match test.outcome {
        Outcome::Pass => return TestCaseStatus::success(),
        Outcome::Skip => reason.unwrap_or("ignored").to_owned(),
        outcome => format!("expected {outcome}{}", reason.map_or_else(String::new, |reason| format!(": {reason}"))),
    };
    let mut status = TestCaseStatus::skipped();
    status.set_message(one_line(&message));
    status
}

fn suite(cell: &CellResult, results: &Results, explanations: &Explanations<'_>) -> TestSuite {
    let against = results.variant.as_ref().map_or_else(String::new, |variant| format!(" against {variant}"));
    let title = one_line(&format!("{}{against}", cell.id()));
    let mut suite = TestSuite::new(&title);
    suite.set_time(Duration::try_from_secs_f64(cell.seconds).unwrap_or_default());
    let own = [("target", cell.name.target.clone()), ("mode", cell.name.mode.clone()), ("cpu", cell.name.cpu.clone())];
    let own = own.into_iter().chain(cell.page_size.map(|bytes| ("page_size", bytes.to_string())));
    let tools = cell.tools.iter().map(|(tool, version)| (tool.as_str(), version.clone()));
    suite.add_properties(own.chain(tools).map(|(name, value)| (one_line(name), one_line(&value))));

    // CI systems tell test cases apart by class and name alone, so the class holds the cell.
    let case = |binary: &str, name: &str, status| {
        let mut case = TestCase::new(one_line(name), status);
        case.set_classname(format!("{title} {}", one_line(binary)).trim_end());
        case
    };
    for test in &cell.tests {
        let mut case = case(&test.binary, &test.name, status(test, explanations.get(&(&*test.binary, &*test.name))));
        case.set_time(Duration::try_from_secs_f64(test.seconds).unwrap_or_default());
        case.add_properties(test.facts.iter().map(|(name, value)| (one_line(name), one_line(value))));
        case.add_properties(test.old_values.map(|count| ("old_values".to_owned(), count.to_string())));
        case.add_properties(test.warnings.iter().map(|warning| ("warning".to_owned(), one_line(&warning.text))));
        case.add_properties(provenance(test).into_iter().chain(instability(test)).map(|text| ("note", text)));
        suite.add_test_case(case);
    }
    for (number, problem) in (1..).zip(&cell.problems) {
        let status = bad(NonSuccessKind::Error, "died", &problem.text, &problem.output);
        suite.add_test_case(case(&problem.binary, &format!("(process {number})"), status));
    }
    let mut differing = BTreeMap::<_, Vec<_>>::new();
    for difference in cell.differences.iter().filter(|difference| difference.fails) {
        differing.entry((&difference.binary, &difference.name)).or_default().push(&*difference.text);
    }
    for ((binary, name), texts) in differing {
        let status = bad(NonSuccessKind::Failure, "snapshot", &texts.join("; "), &texts.join("\n"));
        suite.add_test_case(case(binary, &format!("{name} (snapshot)"), status));
    }
    if let Some(error) = &cell.error {
        suite.add_test_case(case("", "(cell)", bad(NonSuccessKind::Error, "cell", &error.message, &error.to_string())));
    }
    suite
}

pub(crate) fn render(results: &Results) -> Result<String> {
    let explanations = results.explanations_by_test();
    let mut report = Report::new("everyarch");
    report.add_test_suites(results.cells.iter().map(|cell| suite(cell, results, &explanations)));
    if results.is_empty_run() && results.cells.iter().all(|cell| cell.error.is_none()) {
        let mut case = TestCase::new("(run)", bad(NonSuccessKind::Error, "run", "no test ran", ""));
        case.set_classname("everyarch");
        let mut suite = TestSuite::new("everyarch");
        suite.add_test_case(case);
        report.add_test_suite(suite);
    }
    report.to_string().context(|| "cannot write JUnit".into())
}
