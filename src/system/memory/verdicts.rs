//! Whether an entry is still true. It is worked out when it is read, and never stored.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Mutex;

use serde_json::json;

use super::{ITSELF, Memory, quoted};
use crate::journal::{Access, Cite, Entries, Entry, EntryKind, Event, EventType, Status, Transaction, Verb};
use crate::provider::{lock, side_by_side};
use crate::reconcile::{Drift, DriftKind};
use crate::state::claim::Verdict;
use crate::state::{Error, Evidence, Json, Location, text};
use crate::system::assess::Report;
use crate::system::catalogue::{self, Origin};
use crate::system::judge::Judgement;
use crate::system::snapshot::Snapshot;

/// With more checks than this on one domain, holding it in memory beats scanning it for each.
const SCANS: usize = 8;

/// The verdicts of one snapshot, with their reasons, by the text of the check.
#[derive(Default)]
pub(in crate::system) struct Verdicts(Mutex<HashMap<String, (Verdict, Option<String>)>>);

impl Snapshot<'_> {
    /// A check on an on-demand domain is not run unasked.
    pub(super) fn verdict_on(&self, check: &Json) -> (Verdict, Option<String>) {
        let text = check.to_string();
        if let Some(known) = lock(&self.verdicts.0).get(&text) {
            return known.clone();
        }
        let found = match crate::system::claim(check.clone()) {
            Err(error) => (Verdict::Unknown, Some(error.to_string())),
            Ok(claim) if self.names_on_demand(&claim.domain) => (
                Verdict::Unknown,
                Some(format!("{} is read on demand; use state_verify with the id", claim.domain)),
            ),
            Ok(claim) => match self.find(&claim.domain) {
                Ok(domain) if self.rests_on_entries(&domain) => {
                    (Verdict::Unknown, Some("it rests on the journal itself".into()))
                }
                domain => {
                    // Reading it first shows whether a `ttl` let an older reading through.
                    let is_old = domain.is_ok_and(|domain| {
                        self.may_reuse(&domain) && self.read(&domain).is_ok() && self.reused().is_some()
                    });
                    let judgement = Judgement::of(if is_old { self.anew() } else { self }, &claim, 0);
                    (judgement.verdict, judgement.reason)
                }
            },
        };
        lock(&self.verdicts.0).insert(text, found.clone());
        found
    }

    /// A file that is seen to be gone no longer has the words. One that cannot be read may.
    pub(in crate::system) fn judge_quote(&self, cite: &Cite) -> Judgement {
        let (library, path) = (&self.system.finder.library, cite.path());
        let (verdict, reason) = match library.has_quote(path, &cite.quote, &self.deadline(None)) {
            _ if !library.names(path) => {
                (Verdict::Unknown, Some(format!("{path} is in no library of this server")))
            }
            Ok(Some(true)) => (Verdict::Holds, None),
            Ok(Some(false)) => (Verdict::Fails, Some(format!("the quote is not in {path}"))),
            Ok(None) => (Verdict::Fails, Some(format!("the library has no file {path}"))),
            Err(error) => (Verdict::Unknown, Some(error.to_string())),
        };
        Judgement {
            evidence: (verdict != Verdict::Unknown).then(|| Evidence::live(path)),
            ..Judgement::bare(verdict, reason)
        }
    }

    /// The worse of the verdicts on its check and on its quote; `None` if it has neither.
    pub(super) fn verdict_of(&self, entry: &Entry) -> Option<(Verdict, Option<String>)> {
        let of_quote = |cite: &Cite| {
            let text = json!(cite).to_string();
            let known = lock(&self.verdicts.0).get(&text).cloned();
            known.unwrap_or_else(|| {
                let Judgement { verdict, reason, .. } = self.judge_quote(cite);
                lock(&self.verdicts.0).entry(text).or_insert((verdict, reason)).clone()
            })
        };
        entry.check.iter().map(|check| self.verdict_on(check)).chain(entry.cite.iter().map(of_quote)).min()
    }

    /// Reads the domains that many checks name, side by side and once each.
    pub(super) fn prepare_for(&self, entries: &[Entry]) {
        let mut checks = HashMap::<&str, usize>::new();
        let domains = entries
            .iter()
            .filter(|entry| !entry.is_expired())
            .filter_map(|entry| entry.check.as_ref()?["domain"].as_str())
            .filter(|domain| !self.is_operation(domain));
        domains.for_each(|domain| *checks.entry(domain).or_default() += 1);
        side_by_side(&Vec::from_iter(checks), |(name, count)| {
            let domain = self
                .find(name)
                .ok()
                .filter(|domain| !self.is_on_demand(domain) && !self.rests_on_entries(domain));
            domain
                .filter(|domain| !domain.domain.open_ended && (*count > SCANS || !domain.domain.streamed))
                .map(|domain| self.read(&domain).is_ok())
        });
    }

    /// Where a domain is read from. Paths are relative to the journal, so that a project can be moved.
    pub(super) fn place(&self, domain: &catalogue::Entry<'_>) -> String {
        let source = match (&domain.domain.location, domain.origin) {
            (Some(Location::Program(path)), _) => Some(path.clone()),
            (Some(Location::Address(place) | Location::Other(place)), _) => Some(place.into()),
            (None, Origin::Source(source, _)) => self.system.sources[source].path.clone(),
            (None, _) => None,
        };
        format!("{} in {}", self.qualified(domain), self.portable(&source.unwrap_or_default()))
    }

    fn portable(&self, source: &Path) -> String {
        let home = self.system.memory.as_ref().map(|memory| memory.path.as_path());
        let shared =
            home.into_iter().flat_map(Path::ancestors).find_map(|above| source.strip_prefix(above).ok());
        shared.unwrap_or(source).display().to_string()
    }

    /// Stands for the place of a domain that cannot be found because its source is down.
    pub(super) fn all_places(&self) -> String {
        let paths = self
            .system
            .sources
            .iter()
            .filter_map(|source| source.path.as_deref())
            .map(|path| self.portable(path));
        let services = self.system.catalogue.services.iter().filter(|one| !one.is_action());
        let marks = services.map(|one| format!("{} (settings {})", one.label(), one.gate.fingerprint));
        format!("one of {}", Vec::from_iter(paths.chain(marks)).join(", "))
    }

    pub(super) fn place_of(&self, check: &Json) -> Option<String> {
        let entry = self.find(check["domain"].as_str()?).ok()?;
        let place = self.place(&entry);
        let place = place.trim_end_matches(" in ");
        Some(match entry.domain.fingerprint.as_str() {
            "" => place.to_owned(),
            mark => format!("{place} (settings {mark})"),
        })
    }

    pub(super) fn standing(&self, entry: &Entry) -> &'static str {
        match (!entry.is_expired()).then(|| self.verdict_of(entry)).flatten().map(|(verdict, _)| verdict) {
            None if entry.is_expired() => "expired",
            None => "unchecked",
            Some(Verdict::Holds) => "holds",
            Some(Verdict::Fails) => "fails",
            Some(Verdict::Unknown) => "unknown",
        }
    }

    /// The entry whose failing check makes this one stale: itself, or one that a decision rests on.
    pub(super) fn stale_because(
        &self,
        journal: &dyn Transaction,
        entry: &Entry,
    ) -> Result<Option<String>, Error> {
        self.reason_that("fails", journal, entry)
    }

    pub(super) fn may_be_stale(&self, journal: &dyn Transaction, entry: &Entry) -> Result<bool, Error> {
        Ok(self.reason_that("unknown", journal, entry)?.is_some())
    }

    fn reason_that(
        &self,
        standing: &str,
        journal: &dyn Transaction,
        entry: &Entry,
    ) -> Result<Option<String>, Error> {
        let (mut reasons, mut seen) = (vec![entry.clone()], HashSet::new());
        while let Some(reason) = reasons.pop() {
            if !can_be_stale(&reason) || !seen.insert(reason.id.clone()) {
                continue;
            }
            if self.standing(&reason) == standing {
                return Ok(Some(reason.id));
            }
            if reason.kind == EntryKind::Decision {
                reasons.extend(journal.linking(Verb::Justifies, &reason.id)?);
            }
        }
        Ok(None)
    }

    /// What a line says of an entry's truth; nothing if it has no check.
    pub(super) fn marks(&self, journal: &dyn Transaction, entry: &Entry) -> Result<String, Error> {
        if let Some(debate) = &entry.debate {
            let points = debate.points.iter().filter(|_| entry.status == Status::Open);
            let open = points.map(|point| {
                format!(
                    "{} by {}",
                    if point.is_condition { "condition" } else { "objection" },
                    text::json(&point.by.as_str().into())
                )
            });
            let check = entry.check.as_ref().map(|_| format!("check {}", self.standing(entry)));
            let open = indexmap::IndexSet::<String>::from_iter(open);
            return Ok(Vec::from_iter([debate.state.name().to_owned()].into_iter().chain(open).chain(check))
                .join(", "));
        }
        Ok(match (self.stale_because(journal, entry)?, self.standing(entry)) {
            (Some(cause), _) if cause == entry.id => "stale".into(),
            (Some(cause), _) => format!("stale: rests on {cause}"),
            (None, "unchecked") => String::new(),
            (None, standing) => standing.into(),
        })
    }
}

fn can_be_stale(entry: &Entry) -> bool {
    entry.status == Status::Open
        && !matches!(entry.kind, EntryKind::Todo | EntryKind::Proposal)
        && !entry.is_expired()
}

/// The open entries that have a check, ready to be judged.
pub(super) fn checked(snapshot: &Snapshot<'_>, journal: &dyn Transaction) -> Result<Vec<Entry>, Error> {
    let entries = journal.some_entries(Entries { has_check: true, ..Entries::open() }, usize::MAX)?;
    snapshot.prepare_for(&entries);
    Ok(entries)
}

/// The stale entries among `checked`, and the decisions that rest on them, each with the entry that fails.
pub(super) fn stale(
    snapshot: &Snapshot<'_>,
    journal: &dyn Transaction,
    checked: &[Entry],
) -> Result<Vec<(Entry, String)>, Error> {
    let failing = checked.iter().filter(|entry| can_be_stale(entry) && snapshot.standing(entry) == "fails");
    let mut stale: Vec<(Entry, String)> = failing.map(|entry| (entry.clone(), entry.id.clone())).collect();
    let mut seen: HashSet<String> = stale.iter().map(|(entry, _)| entry.id.clone()).collect();
    let mut at = 0;
    while let Some((entry, cause)) = stale.get(at).cloned() {
        for id in entry.linked(Verb::Justifies).iter().filter(|id| seen.insert((*id).clone())) {
            let decision = Some(journal.entry(id)?)
                .filter(|entry| entry.kind == EntryKind::Decision && can_be_stale(entry));
            stale.extend(decision.map(|decision| (decision, cause.clone())));
        }
        at += 1;
    }
    Ok(stale)
}

/// Stale entries as drift. A check that cannot be made is unknown.
pub(super) fn assess<'a>(
    snapshot: &Snapshot<'a>,
    journal: &dyn Transaction,
    checked: &[Entry],
) -> Result<Report<'a>, Error> {
    let drift = |(entry, cause): (Entry, String)| {
        let why = if cause == entry.id { "its check fails".to_owned() } else { format!("rests on {cause}") };
        Drift::new(DriftKind::Stale, super::QUALIFIER, &entry.id, quoted(&entry, &why, 120))
    };
    let mut report = Report {
        attempted: true,
        drift: stale(snapshot, journal, checked)?.into_iter().map(drift).collect(),
        ..Report::default()
    };
    let mut causes = indexmap::IndexMap::<String, Vec<&str>>::new();
    for (entry, verdict) in checked
        .iter()
        .filter(|entry| can_be_stale(entry))
        .filter_map(|entry| Some((entry, snapshot.verdict_of(entry)?)))
    {
        match verdict {
            (Verdict::Unknown, reason) => {
                causes.entry(reason.unwrap_or_default()).or_default().push(&entry.id)
            }
            _ => report.checked += 1,
        }
    }
    let line = |(cause, ids): (String, Vec<&str>)| {
        (super::QUALIFIER.to_owned(), format!("{}: {cause}", text::clip(&ids.join(", "), 60)))
    };
    report.unknown = causes.into_iter().map(line).collect();
    Ok(report)
}

/// `state_reconcile(domain: "journal")`.
pub(in crate::system) fn report<'a>(snapshot: &Snapshot<'a>, memory: &Memory) -> Result<Report<'a>, Error> {
    let journal = memory.read()?;
    assess(snapshot, journal.as_ref(), &checked(snapshot, journal.as_ref())?)
}

/// For `state_verify(id)`: the entry and any other that makes it stale, or why it has no check to make.
pub(in crate::system) fn to_verify(
    snapshot: &Snapshot<'_>,
    memory: &Memory,
    id: &str,
) -> Result<Result<(Entry, Option<String>), String>, Error> {
    let journal = memory.read()?;
    let entry = journal.entry(id)?;
    let cause = match entry.kind {
        EntryKind::Decision => {
            snapshot.stale_because(journal.as_ref(), &entry)?.filter(|cause| *cause != entry.id)
        }
        _ => None,
    };
    drop(journal);
    note_use(memory, id);
    Ok(match cause {
        _ if entry.is_expired() => {
            Err(format!("it expired at {}", entry.expires.as_deref().unwrap_or_default()))
        }
        cause if entry.is_checked() => Ok((entry, cause)),
        Some(cause) => Err(format!("it has no check, and is stale: it rests on {cause}, whose check fails")),
        None => Err("it has no check".to_owned()),
    })
}

/// Counts that an entry was asked for by its id. It only ranks notes, so a failure is let pass.
pub(super) fn note_use(memory: &Memory, id: &str) {
    _ = memory.store.begin(Access::Jot).and_then(|mut journal| {
        let count = uses(journal.as_ref(), id)? + 1;
        journal.apply(Event::new(EventType::Used, id, ITSELF, json!({"count": count})))?;
        journal.commit()
    });
}

pub(super) fn uses(journal: &dyn Transaction, id: &str) -> Result<u64, Error> {
    Ok(journal.latest(EventType::Used, id)?.and_then(|event| event.data["count"].as_u64()).unwrap_or(0))
}
