//! Judges one claim against a snapshot. Verdicts and rules both come from here.

use super::fields::{self, Miss};
use super::snapshot::Snapshot;
use crate::provider::{Flow, Hints};
use crate::state::claim::{Claim, Failure, Tally, Verdict};
use crate::state::{Error, Evidence, Json, Path, Record};

pub(super) struct Judgement {
    pub verdict: Verdict,
    pub reason: Option<String>,
    pub matched: u64,
    pub failed: u64,
    pub failures: Vec<Failure>,
    /// The offset at which a query finds the next failure.
    pub rest_from: Option<u64>,
    pub examples: Vec<Record>,
    /// Why more records might fail than are known to.
    pub doubt: Option<String>,
    pub evidence: Option<Evidence>,
    pub miss: Miss,
    /// A call that works, after a mistake in the claim.
    pub next: Option<Json>,
}

impl Judgement {
    /// Keeps at most `keep` failures.
    pub fn of(snapshot: &Snapshot<'_>, claim: &Claim, keep: usize) -> Self {
        Self::try_of(snapshot, claim, keep).unwrap_or_else(|error| Self {
            next: error.to_json().get("next").cloned(),
            ..Self::bare(Verdict::Unknown, Some(error.to_string()))
        })
    }

    /// One that rests on no records.
    pub fn bare(verdict: Verdict, reason: Option<String>) -> Self {
        Self {
            verdict,
            reason,
            matched: 0,
            failed: 0,
            failures: Vec::new(),
            rest_from: None,
            examples: Vec::new(),
            doubt: None,
            evidence: None,
            miss: Miss::default(),
            next: None,
        }
    }

    fn try_of(snapshot: &Snapshot<'_>, claim: &Claim, keep: usize) -> Result<Self, Error> {
        let entry = snapshot.find_with(&claim.domain, claim.args.as_ref())?;
        let mut tally = Tally::new(claim, entry.domain, keep);
        let filter = tally.filter.clone();
        let named: Vec<Path> = filter.paths().chain(claim.expect.paths()).cloned().collect();
        let hints = Hints { filter: Some(&filter), named: &named, ..Hints::default() };
        let required = filter.required_paths().chain(claim.expect.required_paths());
        let scanned = fields::scan(snapshot, &entry, required, hints, &mut |record| {
            tally.add(&record);
            Flow::More
        })?;
        let (verdict, reason) = tally.verdict(&scanned.evidence);
        Ok(Self {
            verdict,
            reason,
            matched: tally.matched,
            failed: tally.failed,
            failures: tally.failures,
            rest_from: tally.rest_from,
            examples: tally.examples,
            doubt: tally.doubt.or_else(|| scanned.evidence.gap.clone()),
            evidence: Some(scanned.evidence),
            miss: Miss { hint: tally.hint, ..Miss::default() },
            next: None,
        })
    }

    /// Leaves in the examples only the key and the fields that the claim names, for a reply about many claims.
    pub fn narrow(&mut self, snapshot: &Snapshot<'_>, claim: &Claim) {
        let Ok(entry) = snapshot.find_with(&claim.domain, claim.args.as_ref()) else { return };
        for record in &mut self.examples {
            let key = entry.domain.key_among(|name| record.get(name).is_some());
            let is_named = |name: &str| {
                key.iter()
                    .chain(claim.filter.paths())
                    .chain(claim.expect.paths())
                    .any(|path| path.starts_at(name))
            };
            *record = std::mem::take(record).into_iter().filter(|(name, _)| is_named(name)).collect();
        }
        self.examples.retain(|record| !record.is_empty());
    }

    /// When nothing matched: how many records were looked at, and what came closest.
    pub fn explain_miss(&mut self, snapshot: &Snapshot<'_>, claim: &Claim) {
        if self.matched == 0
            && self.verdict != Verdict::Unknown
            && let Ok(entry) = snapshot.find_with(&claim.domain, claim.args.as_ref())
        {
            let filter = claim.filter.for_domain(entry.domain);
            self.miss = fields::miss(snapshot, &entry, &filter, self.verdict == Verdict::Fails);
        }
    }
}
