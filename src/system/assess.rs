//! Runs the reconcilers and the rules and applies the waivers, for `state_reconcile` and for the digest.

use indexmap::IndexMap;

use super::judge::Judgement;
use super::snapshot::Snapshot;
use super::{Rule, RuleTest, rules, side_by_side};
use crate::reconcile::{Check, Drift, DriftKind, Findings, Keys, Waiver};
use crate::state::spelling::quote;
use crate::state::{Error, Evidence};

pub(super) const NOTHING_TO_CHECK: &str = "no reconciler and no checked rule";

#[derive(Default)]
pub(super) struct Report<'a> {
    /// Whether there was anything to check.
    pub attempted: bool,
    pub checked: u64,
    pub drift: Vec<Drift>,
    /// Domain and cause.
    pub unknown: Vec<(String, String)>,
    /// The checks that were left out because they are on demand.
    pub deferred: Vec<String>,
    /// What the checks of each domain looked at.
    pub evidence: IndexMap<String, Vec<Evidence>>,
    /// By reconciler.
    pub keys: Vec<(String, Keys)>,
    /// The domains that were checked, and whether all of each was.
    pub whole: IndexMap<String, bool>,
    pub waived: Vec<(Drift, &'a Waiver)>,
    /// About waivers that have expired or cover nothing.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    All,
    /// All but what is read on demand.
    Usual,
    Domain(&'a str),
}

#[derive(Clone, Copy)]
enum Job<'a> {
    Reconciler(&'a dyn Check),
    Rule(&'a Rule),
}

impl<'a> Job<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Reconciler(check) => check.name(),
            Self::Rule(rule) => &rule.name,
        }
    }

    /// The domains that it reads. Prose reads none.
    fn inputs(self) -> Vec<&'a str> {
        match self {
            Self::Reconciler(check) => check.inputs(),
            Self::Rule(Rule { test: RuleTest::Check(check), .. }) => check.inputs(),
            Self::Rule(Rule { test: RuleTest::Claim { claim, .. }, .. }) => vec![&claim.domain],
            Self::Rule(Rule { test: RuleTest::Prose, .. }) => Vec::new(),
        }
    }

    /// The `domain` of what it finds.
    fn domain(self) -> &'a str {
        match self {
            Self::Reconciler(check) => check.name(),
            Self::Rule(_) => self.inputs().first().copied().unwrap_or_default(),
        }
    }

    fn run(self, snapshot: &Snapshot<'_>) -> Findings {
        let run = |check: &dyn Check| {
            let found = snapshot.with_inputs(check, |inputs, deadline| {
                let evidence = inputs.iter().map(|input| input.reading.evidence.clone()).collect();
                Ok(Findings { evidence, ..check.run(inputs, deadline)? })
            });
            found.unwrap_or_else(|error| Findings { unknown: vec![error.to_string()], ..Findings::default() })
        };
        let rule = match self {
            Self::Reconciler(check) => return run(check),
            Self::Rule(rule) => rule,
        };
        let mut findings = match &rule.test {
            RuleTest::Prose => Findings::default(),
            RuleTest::Check(check) => run(check.as_ref()),
            RuleTest::Claim { claim, allow_empty } => {
                rules::findings(rule, claim, *allow_empty, Judgement::of(snapshot, claim, usize::MAX))
            }
        };
        findings.unknown.iter_mut().for_each(|cause| *cause = format!("rule {}: {cause}", quote(&rule.name)));
        findings
    }
}

impl<'a> Report<'a> {
    pub fn of(snapshot: &Snapshot<'a>, scope: Scope<'_>) -> Result<Self, Error> {
        let system = snapshot.system;
        let reconcilers = system.checks.iter().map(|check| Job::Reconciler(check.as_ref()));
        let all =
            reconcilers.chain(system.rules.iter().map(Job::Rule)).filter(|job| !job.inputs().is_empty());
        let full = |name: &str| snapshot.find(name).map(|entry| snapshot.qualified(&entry));
        let (jobs, left_out): (Vec<Job<'_>>, Vec<_>) = all.partition(|job| match scope {
            Scope::All => true,
            Scope::Usual => !job.inputs().iter().any(|name| snapshot.names_on_demand(name)),
            Scope::Domain(wanted) => {
                let is_wanted = |name: &&str| {
                    *name == wanted
                        || !snapshot.is_operation(name)
                            && full(name).is_ok_and(|name| full(wanted).is_ok_and(|wanted| wanted == name))
                };
                job.name() == wanted || job.inputs().iter().any(is_wanted)
            }
        });
        let mut report = Self { attempted: !jobs.is_empty(), ..Self::default() };
        match scope {
            Scope::Domain(wanted) if jobs.is_empty() => _ = snapshot.find_with(wanted, None)?,
            Scope::Usual => report.deferred = left_out.iter().map(|job| job.name().to_owned()).collect(),
            _ => {}
        }
        for (job, findings) in jobs.iter().zip(side_by_side(&jobs, |job| job.run(snapshot))) {
            let is_whole =
                findings.unknown.is_empty() && left_out.iter().all(|other| other.domain() != job.domain());
            *report.whole.entry(job.domain().to_owned()).or_insert(true) &= is_whole;
            report.evidence.entry(job.domain().to_owned()).or_default().extend(findings.evidence);
            report.checked += findings.checked;
            report.keys.extend(findings.keys.map(|keys| (job.name().to_owned(), keys)));
            report.drift.extend(findings.drift);
            report.unknown.extend(findings.unknown.into_iter().map(|cause| (job.domain().to_owned(), cause)));
        }
        report.waive(&system.waivers, &left_out);
        Ok(report)
    }

    fn waive(&mut self, waivers: &'a [Waiver], left_out: &[Job<'_>]) {
        let today = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date();
        for waiver in waivers {
            // What it is about may be in a part that was not looked at.
            let mut unseen = left_out
                .iter()
                .map(|job| job.domain())
                .chain(self.unknown.iter().map(|(domain, _)| domain.as_str()));
            let may_cover = unseen.any(|domain| waiver.is_for(domain));
            if waiver.until < today {
                self.notes.push(format!("the waiver for {} expired on {}", waiver.label(), waiver.until));
                continue;
            }
            let covered = waiver.take(&mut self.drift);
            if covered.is_empty() && !may_cover {
                self.notes.push(format!("the waiver for {} covers nothing", waiver.label()));
            }
            self.waived.extend(covered.into_iter().map(|drift| (drift, waiver)));
        }
    }

    pub fn verdict(&self) -> &'static str {
        match self {
            _ if !self.drift.is_empty() => "drift",
            _ if !self.unknown.is_empty() || !self.attempted => "unknown",
            _ => "clean",
        }
    }

    /// Leaves out the kinds at zero.
    pub fn counts(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let count =
            |kind: DriftKind| (kind.name(), self.drift.iter().filter(|drift| drift.kind == kind).count());
        DriftKind::ALL.into_iter().map(count).filter(|(_, count)| *count > 0)
    }
}
