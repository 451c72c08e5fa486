//! Runs failing tests again to find out why they fail: on the host by default, and in experiments under `--explain`.
//!
//! What it finds goes into the explanations alone. The run's own cells, snapshots and verdict stay as they are.

mod calls;
mod inquiry;
mod lab;
mod languages;

use std::time::Instant;

use rayon::prelude::*;

use self::inquiry::{Inquiry, Step};
use self::lab::Lab;
pub(super) use self::languages::languages;
use super::Run;
use crate::judge::explain::{Evidence, evidence};
use crate::model::Outcome;
use crate::model::text::count;
use crate::os::{console, interrupt};
use crate::schema::{Explanation, Results};

const MOST_TESTS: usize = 50;
/// How many failures are run on the host without `--explain`.
const MOST_HOST_CHECKS: usize = 5;

/// Lets `work` add trials to those failures of `results` that `takes` holds for, up to `most`, and explains all.
fn explain_after(
    results: &Results,
    takes: impl Fn(&Evidence<'_>) -> bool,
    most: usize,
    work: impl FnOnce(&mut [Inquiry<'_>]),
) -> Vec<Explanation> {
    let (mut inquiries, mut explanations) = (Vec::new(), Vec::new());
    for (test, evidence) in evidence(results) {
        if inquiries.len() < most && evidence.unexpected && !evidence.is_only_flagged() && takes(&evidence) {
            inquiries.push(Inquiry::new(results, test, evidence));
        } else {
            explanations.push(evidence.explain(test));
        }
    }
    if !inquiries.is_empty() && interrupt::check().is_ok() {
        work(&mut inquiries);
    }
    explanations.extend(inquiries.into_iter().map(|inquiry| inquiry.evidence.explain(inquiry.test)));
    explanations.sort_by(|a, b| (&a.binary, &a.name).cmp(&(&b.binary, &b.name)));
    explanations
}

/// Whether a test may be broken everywhere, and is quick and safe to try on the host.
///
/// qemu-user has already let it loose on the host's kernel. What only a guest has run may reboot its machine.
fn wants_host_check(evidence: &Evidence<'_>) -> bool {
    let samples = evidence.samples();
    let fails_quickly = evidence.cells.iter().all(|(_, test)| matches!(test.outcome, Outcome::Fail | Outcome::Crash));
    let on_host: Vec<_> = samples.iter().filter(|sample| sample.traits.uses_hosts_kernel()).collect();
    fails_quickly && !on_host.is_empty() && on_host.iter().all(|sample| sample.traits.is_translated())
}

impl Run<'_> {
    /// The explanations of `results`, after a few of the tests that passed nowhere have run once on the host.
    pub(crate) fn check_on_host(&self, results: &Results) -> Vec<Explanation> {
        explain_after(results, wants_host_check, MOST_HOST_CHECKS, |inquiries| {
            let mut lab = Lab::new(self);
            let Some(host) = lab.host() else { return };
            let started = Instant::now();
            console::status("Checking", format_args!("{} on the host", count(inquiries.len(), "failure")));
            // That a project does not build for the host is no news to its users.
            let is_built = console::silently(|| {
                let step = Step::once(host);
                lab.build(&step) && {
                    inquiries.iter_mut().for_each(|inquiry| lab.carry_out(&step, inquiry));
                    true
                }
            });
            let outcome = if is_built { "on the host" } else { "nothing, since the tests do not build for the host" };
            console::status("Checked", format_args!("{outcome} ({:.1} s)", started.elapsed().as_secs_f64()));
        })
    }

    /// The explanations of `results`, with experiments on each unexpected failure.
    pub(crate) fn explain(&self, results: &Results) -> Vec<Explanation> {
        if evidence(results).values().filter(|evidence| evidence.unexpected).count() > MOST_TESTS {
            console::warn_once(format!("--explain takes the first {MOST_TESTS} failing tests"));
        }
        explain_after(
            results,
            |_| true,
            MOST_TESTS,
            |inquiries| {
                let (started, tests) = (Instant::now(), count(inquiries.len(), "test"));
                console::status("Explaining", &tests);
                let mut lab = Lab::new(self);
                while self.take_one_step(&mut lab, inquiries) && interrupt::check().is_ok() {}
                for inquiry in &mut *inquiries {
                    inquiry.evidence.decide = None;
                    if inquiry.is_confined() && inquiry.lacks_a_pass() {
                        console::warn_once(
                            "--explain keeps a test that has only run in guests or on boards off the host; \
                         `--mode all` runs it there too",
                        );
                    }
                }
                let trials = count(inquiries.iter().map(|inquiry| inquiry.evidence.trials.len()).sum(), "trial");
                console::status(
                    "Explained",
                    format_args!("{tests} in {trials} ({:.1} s)", started.elapsed().as_secs_f64()),
                );
            },
        )
    }

    /// Takes each inquiry one step further, and says whether any had a step to take. They share their builds.
    fn take_one_step<'a>(&self, lab: &mut Lab<'a>, inquiries: &mut [Inquiry<'_>]) -> bool {
        let mut steps: Vec<_> =
            inquiries.iter_mut().filter_map(|inquiry| Some((inquiry.next(lab)?, inquiry))).collect();
        let any = !steps.is_empty();
        steps.retain(|(step, _)| lab.build(step));
        let lab = &*lab;
        let take = |(step, inquiry): (Step<'a>, &mut Inquiry<'_>)| {
            let started = Instant::now();
            lab.carry_out(&step, inquiry);
            let name = crate::report::one_line(inquiry.test.1);
            console::status("Tried", format_args!("{name} in {step} ({:.1} s)", started.elapsed().as_secs_f64()));
        };
        match self.overlap() {
            Some(_) => self.pool.install(|| steps.into_par_iter().with_max_len(1).for_each(take)),
            None => steps.into_iter().for_each(take),
        }
        any
    }
}
