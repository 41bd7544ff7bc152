//! Runs the reconcilers and the rules, for `state_reconcile` and for the digest.

use super::judge::Judgement;
use super::snapshot::Snapshot;
use super::{Rule, RuleTest, side_by_side};
use crate::reconcile::{Check, Difference, Drift, DriftKind, Findings};
use crate::state::claim::{Claim, Failure, Verdict};
use crate::state::spelling::quote;
use crate::state::{Error, Value};

pub(super) const NOTHING_TO_CHECK: &str = "no reconciler and no checked rule";

#[derive(Default)]
pub(super) struct Report {
    /// Whether there was anything to check.
    pub attempted: bool,
    pub checked: u64,
    pub drift: Vec<Drift>,
    /// Domain and cause.
    pub unknown: Vec<(String, String)>,
    /// The checks that were left out because they are on demand.
    pub deferred: Vec<String>,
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
    Check(&'a dyn Check),
    Claim(&'a Rule, &'a Claim, bool),
}

impl<'a> Job<'a> {
    fn of(rule: &'a Rule) -> Option<Self> {
        match &rule.test {
            RuleTest::Claim { claim, allow_empty } => Some(Self::Claim(rule, claim, *allow_empty)),
        }
    }

    /// Its own domain first, then those that it reads.
    fn domains(self) -> Vec<&'a str> {
        match self {
            Self::Check(check) => [check.name()].into_iter().chain(check.inputs()).collect(),
            Self::Claim(_, claim, _) => vec![&claim.domain, &claim.domain],
        }
    }

    fn name(self) -> &'a str {
        match self {
            Self::Check(check) => check.name(),
            Self::Claim(rule, ..) => &rule.name,
        }
    }
}

impl Report {
    pub fn of(snapshot: &Snapshot<'_>, scope: Scope<'_>) -> Result<Self, Error> {
        let system = snapshot.system;
        let checks = system.checks.iter().map(|check| Job::Check(check.as_ref()));
        let mut jobs: Vec<Job<'_>> = checks.chain(system.rules.iter().filter_map(Job::of)).collect();
        let mut report = Self::default();
        match scope {
            Scope::All => {}
            Scope::Usual => jobs.retain(|job| {
                let is_on_demand =
                    |name: &&str| snapshot.find(name).is_ok_and(|entry| snapshot.is_on_demand(&entry));
                let defer = job.domains()[1..].iter().any(is_on_demand);
                report.deferred.extend(defer.then(|| job.name().to_owned()));
                !defer
            }),
            Scope::Domain(name) => {
                let full = |name: &str| snapshot.find(name).map(|entry| snapshot.qualified(&entry));
                let wanted = full(name);
                let is_wanted = |other: &&str| {
                    *other == name || full(other).ok().is_some_and(|o| wanted.as_ref().ok() == Some(&o))
                };
                jobs.retain(|job| job.name() == name || job.domains().iter().any(is_wanted));
                if jobs.is_empty() {
                    wanted?;
                }
            }
        }
        report.attempted = !jobs.is_empty();
        for (job, findings) in jobs.iter().zip(side_by_side(&jobs, |job| run(snapshot, *job))) {
            report.checked += findings.checked;
            report.drift.extend(findings.drift);
            report
                .unknown
                .extend(findings.unknown.into_iter().map(|cause| (job.domains()[0].to_owned(), cause)));
        }
        Ok(report)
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

fn run(snapshot: &Snapshot<'_>, job: Job<'_>) -> Findings {
    match job {
        Job::Check(check) => snapshot
            .with_inputs(check, |inputs, deadline| check.run(inputs, deadline))
            .unwrap_or_else(|error| Findings { unknown: vec![error.to_string()], ..Findings::default() }),
        Job::Claim(rule, claim, allow_empty) => {
            let mut findings =
                check_rule(rule, claim, allow_empty, Judgement::of(snapshot, claim, usize::MAX));
            findings
                .unknown
                .iter_mut()
                .for_each(|cause| *cause = format!("rule {}: {cause}", quote(&rule.name)));
            findings
        }
    }
}

fn check_rule(rule: &Rule, claim: &Claim, allow_empty: bool, judgement: Judgement) -> Findings {
    let violation =
        |key: &str, fields| Drift { fields, ..Drift::violation(&rule.name, &claim.domain, key, &rule.text) };
    let of_record = |failure: Failure| {
        let fields = failure.mismatches.into_iter();
        let fields = fields.map(|one| Difference {
            field: one.field,
            declared: (&one.expected).into(),
            observed: one.actual,
        });
        violation(&failure.label, fields.collect())
    };
    let mut findings =
        Findings { checked: u64::from(judgement.verdict != Verdict::Unknown), ..Findings::default() };
    match judgement.verdict {
        Verdict::Holds => {}
        Verdict::Unknown => findings.unknown.extend(judgement.reason),
        Verdict::Fails if judgement.failed > 0 => {
            findings.drift.extend(judgement.failures.into_iter().map(of_record));
            findings.unknown.extend(judgement.doubt);
        }
        // Renaming a service must not switch its rule off.
        Verdict::Fails if !claim.expect.is_empty() && claim.count.is_none() => {
            findings.unknown.extend((!allow_empty).then(|| "it matches no record".to_owned()));
        }
        Verdict::Fails => {
            let declared = claim
                .count
                .as_ref()
                .map_or_else(|| "at least 1".into(), |count| Value::from(count.written()));
            let count = Difference { field: "count".into(), declared, observed: judgement.matched.into() };
            findings.drift.push(violation(&rule.name, vec![count]));
        }
    }
    findings
}
