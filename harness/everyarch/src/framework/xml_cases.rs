//! Catch2, in its versions 2 and 3, and doctest. Each writes an element of XML as a case starts, and closes it with
//! the verdict, so a process that dies keeps the verdicts before its death.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;

use camino::Utf8Path;
use roxmltree::{Document, Node};

use super::{Ask, Batch, Habits, Lines, Protocol, Reader, Report, Suite, VERDICTS};
use crate::machine::Channel;
use crate::model::error::Result;
use crate::model::{Exit, Ignored, Listing, Outcome, Selection, TestId, Verdict};
use crate::os::launch::Launch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Catch2V2,
    Catch2V3,
    Doctest,
}

/// How Catch2 3 ends when every case has skipped.
const ALL_SKIPPED: i32 = 4;

impl Dialect {
    /// A word that every program of the framework holds.
    pub(crate) const MARKS: [(&[u8], Dialect); 3] = [
        (b"Catch2TestRun", Dialect::Catch2V3),
        (b"--list-test-names-only", Dialect::Catch2V2),
        (b"dt-list-test-cases", Dialect::Doctest),
    ];

    /// The options that have the XML written to `file`, with the cases in one order from run to run.
    fn report_options(self, file: &Utf8Path) -> Vec<String> {
        match self {
            Dialect::Doctest => vec!["--dt-reporters=xml".into(), format!("--dt-out={file}")],
            _ => ["--reporter", "xml", "--out", file.as_str(), "--order", "decl"].map(String::from).into(),
        }
    }

    /// The options that ask for the list of cases, in `file` or on standard output.
    pub(crate) fn list_options(self, file: &Utf8Path) -> Vec<String> {
        match self {
            Dialect::Catch2V2 => ["--list-test-names-only", "--order", "decl"].map(String::from).into(),
            Dialect::Catch2V3 => [self.report_options(file), vec!["--list-tests".into()]].concat(),
            Dialect::Doctest => [self.report_options(file), vec!["--dt-list-test-cases".into()]].concat(),
        }
    }

    /// The names in the answer to [`Dialect::list_options`], if it is a whole list.
    pub(crate) fn read_list(self, exit: &Exit, printed: &[u8], file: &[u8]) -> Option<Vec<String>> {
        if self == Dialect::Catch2V2 {
            let text = String::from_utf8_lossy(printed);
            // A name that starts with `#` is quoted.
            let name = |line: &str| line.strip_prefix("\"#").map(|rest| format!("#{}", rest.trim_end_matches('"')));
            let names: Vec<_> = text.lines().map(|line| name(line).unwrap_or_else(|| line.to_owned())).collect();
            // The exit code is the number of names, as far as it fits.
            return (*exit == Exit::Code((names.len() % 256) as i32)).then_some(names);
        }
        let text = String::from_utf8_lossy(file);
        let document = Document::parse(&text).ok().filter(|_| *exit == Exit::Code(0))?;
        let cases = document.descendants().filter(|node| node.has_tag_name("TestCase"));
        cases.map(|case| case.attribute("name").or_else(|| child(case, "Name")?.text()).map(String::from)).collect()
    }
}

fn child<'a, 'x>(node: Node<'a, 'x>, name: &str) -> Option<Node<'a, 'x>> {
    node.children().find(|child| child.has_tag_name(name))
}

pub(crate) struct XmlCases {
    pub(crate) launch: Launch,
    pub(crate) dialect: Dialect,
}

impl Protocol for XmlCases {
    fn program(&self) -> Option<&Launch> {
        Some(&self.launch)
    }

    fn list<'a>(&'a self, selection: &'a Selection, cell: &dyn Ask) -> Result<Box<dyn Suite + 'a>> {
        let answer = cell.ask(&|file| self.launch.clone().with_args(self.dialect.list_options(file)))?;
        let Some(names) = self.dialect.read_list(&answer.exit, &answer.stdout, &answer.side) else {
            return Err(answer.failure("no whole list of tests came, and the program"));
        };
        let tests = TestId::each(names);
        let places = tests.iter().cloned().zip(0..).collect();
        Ok(Box::new(Listed { program: self, selection, tests, places }))
    }
}

struct Listed<'a> {
    program: &'a XmlCases,
    selection: &'a Selection,
    tests: Vec<TestId>,
    /// Where each is among them.
    places: HashMap<TestId, usize>,
}

/// The test specification of Catch2's that takes a name.
fn specification(test: &TestId) -> String {
    let mut escaped = String::from('"');
    // Only in lower case does this start turn a name into its opposite, and names match in any case.
    let name = test.name().strip_prefix("exclude:").map_or(test.name().to_owned(), |rest| format!("Exclude:{rest}"));
    for character in name.chars() {
        if "\\,\"".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped + "\""
}

impl Listed<'_> {
    /// The options that take `tests`.
    fn choose(&self, tests: &[TestId]) -> Vec<OsString> {
        match (self.program.dialect, tests) {
            _ if tests.len() == self.tests.len() => Vec::new(),
            // doctest's names have wildcards that cannot be escaped, but it takes a range of places too.
            (Dialect::Doctest, [first, ..]) => {
                let first = self.places[first] + 1;
                vec![format!("--dt-first={first}").into(), format!("--dt-last={}", first + tests.len() - 1).into()]
            }
            _ => vec![tests.iter().map(specification).collect::<Vec<_>>().join(",").into()],
        }
    }
}

impl Suite for Listed<'_> {
    fn listing(&self) -> Listing {
        // Their hidden and skipped cases are not listed, so none is ignored.
        self.selection.divide(if self.selection.ignored() == Ignored::Only { &[] } else { &self.tests })
    }

    fn habits(&self) -> Habits {
        Habits { batches: true, has_vague_status: true, ..Habits::default() }
    }

    fn split(&self, tests: &[TestId]) -> Vec<Vec<TestId>> {
        match self.program.dialect {
            Dialect::Doctest => {
                tests.chunk_by(|a, b| self.places[a] + 1 == self.places[b]).map(<[_]>::to_vec).collect()
            }
            _ if tests.len() == self.tests.len() => vec![tests.to_vec()],
            // Escapes may double the names.
            _ => super::split_by_names(tests).iter().flat_map(|part| halves(part)).collect(),
        }
    }

    fn start<'a>(&'a self, batch: &Batch<'a>) -> (Launch, Box<dyn Reader + 'a>) {
        let XmlCases { launch, dialect } = self.program;
        let launch = launch.clone().with_args(dialect.report_options(batch.verdict_file));
        // Catch2 runs every case of a name that it is given.
        let coming = if *dialect == Dialect::Doctest { batch.tests } else { &self.tests };
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for test in coming.iter().rev() {
            by_name.entry(test.name().trim()).or_default().push(test);
        }
        let cases = Cases { coming: by_name, wanted: batch.tests.iter().collect(), ..Cases::default() };
        (launch.with_args(self.choose(batch.tests)), Box::new(XmlReader { lines: Lines::default(), cases }))
    }
}

fn halves(tests: &[TestId]) -> Vec<Vec<TestId>> {
    let is_long = super::name_bytes(tests) > super::MOST_NAME_BYTES / 2;
    tests.chunks(if is_long { tests.len().div_ceil(2) } else { tests.len() }).map(<[_]>::to_vec).collect()
}

struct XmlReader<'a> {
    lines: Lines,
    cases: Cases<'a>,
}

/// What the report has said so far.
#[derive(Default)]
struct Cases<'a> {
    /// The tests that have not started, by name, with the next one last.
    coming: HashMap<&'a str, Vec<&'a TestId>>,
    wanted: HashSet<&'a TestId>,
    /// The element that is open, as far as it has come, and its test.
    open: Option<(String, Option<&'a TestId>)>,
    /// The test in which the framework caught a fatal signal.
    died: Option<&'a TestId>,
    has_begun: bool,
    has_ended: bool,
    has_failure: bool,
    verdicts: Vec<(TestId, Verdict)>,
    /// What the framework said of the case that died.
    last_words: String,
}

impl Cases<'_> {
    /// Text has `<` escaped, so a line that starts with it starts with a tag.
    fn line(&mut self, line: &str) {
        let tag = line.trim();
        self.has_begun = true;
        if tag.starts_with("<TestCase ") && !tag.ends_with("/>") {
            let closed = format!("{tag}</TestCase>");
            let element = Document::parse(&closed).ok();
            let name = element.as_ref().and_then(|element| element.root_element().attribute("name"));
            let test = name.and_then(|name| self.coming.get_mut(name.trim())?.pop());
            self.open = Some((String::new(), test.filter(|test| self.wanted.contains(test))));
        }
        self.has_ended |= ["</Catch>", "</Catch2TestRun>", "</doctest>"].contains(&tag);
        let Some((text, _)) = &mut self.open else { return };
        text.extend([line, "\n"]);
        if tag == "</TestCase>"
            && let Some((text, test)) = self.open.take()
            && let Ok(element) = Document::parse(&text)
        {
            let case = element.root_element();
            let verdict = verdict_of(case);
            self.has_failure |= verdict.as_ref().is_none_or(|verdict| verdict.outcome.is_failure());
            match verdict {
                Some(verdict) => self.verdicts.extend(test.map(|test| (test.clone(), verdict))),
                None => (self.died, self.last_words) = (test, account_of(case)),
            }
        }
    }
}

/// None if the case was ended by a signal.
fn verdict_of(case: Node<'_, '_>) -> Option<Verdict> {
    let is_fatal =
        |node: Node<'_, '_>| node.has_tag_name("FatalErrorCondition") || node.attribute("crash") == Some("true");
    if case.descendants().any(is_fatal) {
        return None;
    }
    let result = child(case, "OverallResult").or_else(|| child(case, "OverallResultsAsserts"))?;
    let success = result.attribute("success").or_else(|| result.attribute("test_case_success"));
    let passed = success.map_or(result.attribute("failures") == Some("0"), |success| success == "true");
    Some(match case.descendants().find(|node| node.has_tag_name("Skip")) {
        _ if !passed => Verdict::failed_with(account_of(case)),
        Some(skip) => {
            Verdict::because(Outcome::Skip, Some(text_of(skip)).filter(|why| !why.is_empty()).unwrap_or("SKIP"))
        }
        None => Verdict::of(Outcome::Pass),
    })
}

fn text_of<'a>(node: Node<'a, '_>) -> &'a str {
    node.text().unwrap_or_default().trim()
}

/// What a case's element says, as lines of text.
fn account_of(case: Node<'_, '_>) -> String {
    let mut account = String::new();
    for node in case.descendants().filter(Node::is_element) {
        let (tag, attribute) = (node.tag_name().name(), |name| node.attribute(name).unwrap_or_default());
        let place =
            node.attribute("filename").map(|file| format!("{file}:{}: ", attribute("line"))).unwrap_or_default();
        match tag {
            "Section" | "SubCase" => account += &format!("in `{}`:\n", attribute("name")),
            "Expression" => account += &format!("{place}{} failed\n", attribute("type")),
            "Original" | "Text" | "Info" => account += &format!("  {}\n", text_of(node)),
            "Expanded" => account += &format!("  with values: {}\n", text_of(node)),
            "Message" => account += &format!("{place}{}\n", attribute("type")),
            _ if !text_of(node).is_empty() => account += &format!("{place}{tag}: {}\n", text_of(node)),
            _ => {}
        }
    }
    account
}

impl Reader for XmlReader<'_> {
    fn feed(&mut self, channel: Channel<'_>, bytes: &[u8]) {
        if channel == Channel::Side(VERDICTS) {
            self.lines.feed(bytes, |line| self.cases.line(line));
        }
    }

    fn running(&self) -> Option<Vec<&TestId>> {
        let Cases { open, died, has_begun, .. } = &self.cases;
        has_begun.then(|| Vec::from_iter(died.or_else(|| open.as_ref()?.1)))
    }

    fn finish(self: Box<Self>, exit: Option<&Exit>, output: String) -> Result<Report> {
        let Cases { mut verdicts, wanted, has_ended, has_failure, last_words, .. } = self.cases;
        if let ([(_, Verdict { output: Some(account), .. })], 1) = (&mut verdicts[..], wanted.len()) {
            *account += &output;
        }
        let all_skipped = verdicts.iter().all(|(_, verdict)| verdict.outcome == Outcome::Skip);
        let fits = |code| has_failure || code == 0 || all_skipped && code == ALL_SKIPPED;
        let fits_verdicts = has_ended && matches!(exit, Some(Exit::Code(code)) if fits(*code));
        Ok(Report { verdicts, fits_verdicts, output: last_words + &output })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn escaped(text: &str) -> String {
        text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
    }

    #[test]
    fn a_report_that_is_cut_anywhere_gives_only_true_verdicts() {
        let mut rng = fastrand::Rng::with_seed(14);
        for _ in 0..300 {
            let name = |rng: &mut fastrand::Rng| crate::model::text::awkward_text(rng).replace(char::is_control, "");
            let tests = TestId::each([name(&mut rng), "twin".into(), "twin".into()]);
            let passes: Vec<_> = tests.iter().map(|_| rng.bool()).collect();
            let mut report = String::from("<Catch2TestRun>\n");
            for (test, passes) in tests.iter().zip(&passes) {
                let (name, printed) = (escaped(test.name()), escaped("</TestCase>\n<TestCase name=\"twin\">"));
                report += &format!(
                    " <TestCase name=\"{name}\">\n<OverallResult success=\"{passes}\">\n<StdOut>\n{printed}\n</StdOut>\n\
                     </OverallResult>\n </TestCase>\n"
                );
            }
            report += "</Catch2TestRun>\n";
            let program = XmlCases { launch: Launch::default(), dialect: Dialect::Catch2V3 };
            let selection = Selection::default();
            let listed =
                Listed { program: &program, selection: &selection, tests: tests.clone(), places: HashMap::new() };
            let batch =
                Batch { tests: &tests, purpose: crate::model::Purpose::Batch, cpus: 1, verdict_file: "f".as_ref() };
            let (_, mut reader) = listed.start(&batch);
            let length = if rng.bool() { report.len() } else { rng.usize(..report.len()) };
            for chunk in report.as_bytes()[..length].chunks(rng.usize(1..50)) {
                reader.feed(Channel::Side(VERDICTS), chunk);
            }
            let read = reader.finish(Some(&Exit::Code(0)), String::new()).unwrap();
            assert_eq!(read.fits_verdicts, length == report.len());
            assert!(length < report.len() || read.verdicts.len() == 3, "{report}");
            for ((test, verdict), (expected, passes)) in read.verdicts.iter().zip(tests.iter().zip(passes)) {
                assert_eq!((test, verdict.outcome == Outcome::Pass), (expected, passes));
            }
        }
    }
}
