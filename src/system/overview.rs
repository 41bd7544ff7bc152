//! The whole picture for a person or a monitor: what the digest has, with its evidence and without its budget.

use indexmap::IndexSet;
use serde_json::json;

use super::onboard::{self, Sample, Survey};
use super::snapshot::Snapshot;
use super::{System, memory};
use crate::digest::Budget;
use crate::digest::budget::cut_fields;
use crate::reconcile::{Drift, DriftKind};
use crate::state::{Cancel, Error, Json, time};

/// More is a job for `reconcile`.
const MOST_DRIFT: usize = 200;

impl System {
    /// The journal's part is left out unless it is asked for.
    pub(crate) fn overview(&self, with_journal: bool, cancel: &Cancel) -> Result<Json, Error> {
        let snapshot = Snapshot::new(self, cancel);
        let Survey { report, samples, mut unknown, .. } = Survey::of(&snapshot, Budget::AGENT)?;
        let item = |drift: &Drift| {
            let mut item = cut_fields(&drift.to_json(), 3000);
            let seen: IndexSet<Json> =
                report.evidence.get(&drift.domain).into_iter().flatten().map(|one| one.to_json()).collect();
            item["evidence"] = seen.into_iter().collect();
            snapshot.remedy(drift).into_iter().for_each(|action| item["action"] = action);
            item
        };
        let domain = |Sample { table, evidence, took }: &Sample| {
            let seen = evidence.as_ref().map(|seen| seen.as_ref().ok());
            json!({
                "name": table.name,
                "size": table.size,
                "evidence": seen.flatten().map(|seen| seen.to_json()),
                "unknown": seen.map(|seen| seen.is_none_or(|seen| seen.gap.is_some())),
                "seconds": seen.map(|_| took.as_secs_f64()),
            })
        };
        let of_journal = self
            .memory
            .as_ref()
            .filter(|_| with_journal)
            .map(|memory| memory::overview(&snapshot, memory))
            .transpose();
        unknown
            .extend(of_journal.as_ref().err().map(Error::to_string).filter(|cause| !unknown.contains(cause)));
        let count =
            |kind: DriftKind| (kind.name(), report.drift.iter().filter(|drift| drift.kind == kind).count());
        Ok(json!({
            "system": onboard::name(&snapshot),
            "at": time::show(snapshot.started),
            "verdict": if report.verdict() == "clean" && !unknown.is_empty() { "unknown" } else { report.verdict() },
            "summary": onboard::summary(&report),
            "checked": report.checked,
            "counts": Json::from_iter(DriftKind::ALL.into_iter().filter(|kind| *kind != DriftKind::Stale).map(count)),
            "waived": report.waived.len(),
            "drift": Json::from_iter(report.drift.iter().take(MOST_DRIFT).map(item)),
            "unknown": unknown,
            "domains": Json::from_iter(samples.iter().map(domain)),
            "search": self.offer.search,
            "journal": of_journal.ok().flatten(),
        }))
    }
}
