//! `state_onboard`: gathers the digest. Slow sources are read side by side, and one that fails is only a line.

use std::time::{Duration, Instant};

use indexmap::{IndexMap, IndexSet};

use super::arguments::Arguments;
use super::assess::{NOTHING_TO_CHECK, Report, Scope};
use super::catalogue::{Entry, Origin};
use super::snapshot::Snapshot;
use super::{Call, Reply, System, fields, memory, resources, side_by_side};
use crate::digest::{Budget, Digest, DigestPolicy, Table};
use crate::provider::file::short_name;
use crate::provider::{Flow, Hints};
use crate::reconcile::{Drift, DriftKind};
use crate::state::spelling::{quote, suggest};
use crate::state::text::clip;
use crate::state::{Basis, Error, Evidence, Kind, Path, Record, Value, time};

/// More than this is a job for `state_reconcile`.
const DRIFT_LINES: usize = 40;

pub(super) struct Sample {
    pub table: Table,
    pub evidence: Option<Result<Evidence, Error>>,
    #[cfg_attr(not(feature = "http"), expect(dead_code))]
    pub took: Duration,
}

/// One look at everything that is not on demand.
pub(super) struct Survey<'a> {
    pub report: Report<'a>,
    pub samples: Vec<Sample>,
    /// What could not be read or checked, and why.
    pub unknown: Vec<String>,
    /// The domains in which the journal could not look for changes.
    uncompared: Result<Vec<String>, Error>,
}

impl<'a> Survey<'a> {
    pub fn of(snapshot: &Snapshot<'a>, budget: Budget) -> Result<Self, Error> {
        let catalogue = snapshot.catalogue();
        let (report, samples) = std::thread::scope(|scope| {
            let report = scope.spawn(|| Report::of(snapshot, Scope::Usual));
            let samples = samples(snapshot, &catalogue.entries, budget);
            (report.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), samples)
        });
        let mut report = report?;
        let uncompared = memory::upkeep(snapshot, &mut report);
        let mut unknown: Vec<String> = catalogue.failures.iter().map(Error::to_string).collect();
        if snapshot.system.sources.is_empty() && !snapshot.system.has_journal() {
            unknown.push("no source: start the server with --state, --sqlite, --git or --config".into());
        }
        unknown.extend(causes(&samples, &report, &unknown));
        if catalogue.failures.is_empty() {
            unknown.extend(dangling_policies(snapshot, &catalogue.entries));
        }
        unknown.extend(uncompared.as_ref().err().map(Error::to_string));
        Ok(Self { report, samples, unknown, uncompared })
    }
}

pub(super) fn run(system: &System, arguments: &Arguments, call: Call<'_>) -> Result<Reply, Error> {
    let budget = arguments.whole("budget").map_or(call.budget, Budget::tokens);
    let snapshot = Snapshot::new(system, call.cancel);
    // An older reading would hide what has changed.
    let snapshot = if arguments.get("since").is_some() { snapshot } else { snapshot.reusing() };
    let Survey { report, samples, mut unknown, uncompared } = Survey::of(&snapshot, budget)?;
    if let Some(cursor) = arguments.whole("since") {
        let journal = Some(memory::since(&snapshot, system.memory()?, cursor as u64, &uncompared?)?);
        let digest = Digest { unknown, summary: summary(&report), journal, ..Digest::default() };
        return Ok(Reply::Digest(Box::new(digest), budget));
    }
    let briefing = system
        .memory
        .as_ref()
        .map(|memory| memory::brief(&snapshot, memory, arguments.text("focus")))
        .transpose();
    unknown.extend(briefing.as_ref().err().map(Error::to_string).filter(|cause| !unknown.contains(cause)));
    let (journal, decision) = briefing.ok().flatten().unzip();
    let rules = resources::rules(&snapshot).into_iter();
    let digest = Digest {
        title: title(&snapshot, &samples),
        unknown,
        summary: summary(&report),
        drift: drift_lines(&report.drift)
            .into_iter()
            .chain(report.notes.iter().map(|note| (String::new(), note.clone())))
            .collect(),
        drift_total: report.drift.len() + report.notes.len(),
        tables: samples.into_iter().map(|sample| sample.table).collect(),
        rules: rules
            .map(|r| if r.checked { r.text } else { format!("{} (not checked)", clip(&r.text, 200)) })
            .collect(),
        last_decision: decision.flatten().or_else(|| resources::last_decision(&snapshot)),
        journal,
        objections: None,
    };
    Ok(Reply::Digest(Box::new(digest), budget))
}

fn samples(snapshot: &Snapshot<'_>, entries: &[(String, Entry<'_>)], budget: Budget) -> Vec<Sample> {
    // A streamed source serves one domain at a time, so its domains share a thread and keep their order.
    let mut batches = IndexMap::<_, Vec<usize>>::new();
    for (at, (_, entry)) in entries.iter().enumerate() {
        let batch = match entry.origin {
            Origin::Source(source, _) if entry.domain.streamed => (true, source),
            _ => (false, at),
        };
        batches.entry(batch).or_default().push(at);
    }
    let one = |&at: &usize| Some((at, sample(snapshot, &entries[at].0, &entries[at].1, budget)?));
    let batches: Vec<_> = batches.into_values().collect();
    let done = side_by_side(&batches, |batch| batch.iter().filter_map(one).collect::<Vec<_>>());
    let mut samples: Vec<_> = done.into_iter().flatten().collect();
    samples.sort_by_key(|(at, _)| *at);
    samples.into_iter().map(|(_, sample)| sample).collect()
}

/// `None` if the domain is skipped.
pub(super) fn sample(
    snapshot: &Snapshot<'_>,
    name: &str,
    entry: &Entry<'_>,
    budget: Budget,
) -> Option<Sample> {
    let (policies, start) = (&snapshot.system.digest, Instant::now());
    let own = policies.get(&snapshot.qualified(entry)).or_else(|| policies.get(&entry.domain.name));
    let policy = own.cloned().unwrap_or_else(|| DigestPolicy::of(entry.domain.shown));
    let columns = policy.fields.clone().or_else(|| entry.domain.fields.clone()).unwrap_or_default();
    let mut table = Table { name: name.to_owned(), columns, from_end: policy.last, ..Table::default() };
    let evidence = match entry.origin {
        _ if policy.skip => return None,
        // The journal has a part of its own, and only pinned commands make runs worth a table.
        Origin::Journal(table)
            if own.is_none()
                && (table != memory::Table::Runs || snapshot.system.memory.as_ref()?.runs.is_empty()) =>
        {
            return None;
        }
        _ if snapshot.is_on_demand(entry) => {
            table.size = "on demand".into();
            None
        }
        // Its sides and its drift are in the digest already.
        Origin::Join(_) if own.is_none() => {
            table.size = "joined".into();
            None
        }
        _ => Some(fill(snapshot, entry, &policy, budget, &mut table).inspect_err(|_| {
            table.size = "unknown".into();
            table.rows.clear();
        })),
    };
    Some(Sample { table, evidence, took: start.elapsed() })
}

fn fill(
    snapshot: &Snapshot<'_>,
    entry: &Entry<'_>,
    policy: &DigestPolicy,
    budget: Budget,
    table: &mut Table,
) -> Result<Evidence, Error> {
    let named: Vec<Path> = policy.fields.iter().flatten().map(|field| Path::new(field)).collect();
    let wanted = policy.max.unwrap_or(DigestPolicy::SMALL).min(budget.most_items());
    let tail = policy.last.then_some(wanted);
    let hints = Hints { filter: None, named: &named, only_named: policy.fields.is_some(), tail };
    let mut rows = std::collections::VecDeque::new();
    let mut names = IndexSet::<String>::new();
    let scanned = fields::scan(snapshot, entry, &named, hints, &mut |record| {
        names.extend(record.iter().map(|(name, _)| name.to_owned()));
        rows.push_back(record.into_owned());
        if rows.len() > wanted {
            _ = if policy.last { rows.pop_front() } else { rows.pop_back() };
        }
        if policy.last || rows.len() < wanted { Flow::More } else { Flow::Enough }
    })?;
    table.count = scanned.count;
    table.size = scanned.count.map_or_else(|| "many".to_owned(), |count| count.to_string());
    if policy.fields.is_none() && entry.domain.fields.is_none() {
        table.columns = names.into_iter().collect();
    }
    if policy.max.is_none() && scanned.count != Some(rows.len() as u64) {
        let spare = rows.len().saturating_sub(DigestPolicy::sample(table.columns.len()));
        _ = if policy.last { rows.drain(..spare) } else { rows.drain(rows.len() - spare..) };
    }
    // A commit id equals its prefix, which takes a fifth of the tokens.
    for (name, value) in rows.iter_mut().flat_map(Record::iter_mut) {
        if let (Value::Text(id), Kind::Commit) = (value, entry.domain.kind_of(&Path::new(name))) {
            id.truncate(id.floor_char_boundary(8));
        }
    }
    table.rows = rows.into();
    Ok(scanned.evidence)
}

pub(super) fn name(snapshot: &Snapshot<'_>) -> String {
    let system = snapshot.system;
    let labels = || {
        Vec::from_iter(system.sources.iter().filter_map(|source| source.path.as_deref().map(short_name)))
            .join(", ")
    };
    let name = system.name.clone().or_else(|| snapshot.about().find_map(|about| about.system.clone()));
    let labels = || Some(labels()).filter(|labels| !labels.is_empty()).unwrap_or_else(|| "unnamed".into());
    clip(&name.unwrap_or_else(labels), 80).into_owned()
}

fn title(snapshot: &Snapshot<'_>, samples: &[Sample]) -> String {
    let mut title = format!("system {} at {}", name(snapshot), time::show(jiff::Timestamp::now()));
    let shown = samples.iter().filter(|sample| !sample.table.rows.is_empty());
    let evidence = shown.filter_map(|sample| sample.evidence.as_ref()?.as_ref().ok());
    if let Some(oldest) =
        evidence.filter(|seen| seen.basis == Basis::Recorded && !seen.undated).min_by_key(|seen| seen.as_of)
    {
        title += &format!(" ({} written {} ago)", oldest.source, time::age(oldest.as_of));
    }
    if let Some((seconds, domain)) = snapshot.reused() {
        title += &format!(" ({domain} read {seconds}s ago)");
    }
    title
}

/// One line per cause, with the domains that it affects.
fn causes(samples: &[Sample], report: &Report, said: &[String]) -> Vec<String> {
    let of_tables = samples.iter().filter_map(|sample| {
        let cause =
            sample.evidence.as_ref()?.as_ref().map_or_else(|e| Some(e.to_string()), |seen| seen.gap.clone());
        Some((sample.table.name.clone(), cause?))
    });
    let mut causes = IndexMap::<String, IndexSet<String>>::new();
    for (domain, cause) in
        of_tables.chain(report.unknown.iter().cloned()).filter(|(_, cause)| !said.contains(cause))
    {
        causes.entry(cause).or_default().insert(domain);
    }
    let line = |(cause, domains): (String, IndexSet<String>)| {
        format!("{}: {cause}", clip(&Vec::from_iter(domains).join(", "), 80))
    };
    causes.into_iter().map(line).collect()
}

pub(super) fn dangling_policies(snapshot: &Snapshot<'_>, entries: &[(String, Entry<'_>)]) -> Vec<String> {
    let is_known =
        |name: &String| entries.iter().any(|(_, e)| e.domain.name == *name || snapshot.qualified(e) == *name);
    let line = |name: &String| {
        format!(
            "[digest] names no domain {}; {}",
            quote(name),
            suggest(name, entries.iter().map(|(name, _)| name.as_str()))
        )
    };
    snapshot.system.digest.keys().filter(|name| !is_known(name)).map(line).collect()
}

pub(super) fn summary(report: &Report) -> String {
    let mut parts: Vec<String> = report.counts().map(|(kind, count)| format!("{count} {kind}")).collect();
    if !report.unknown.is_empty() {
        parts.push(if parts.is_empty() { "unknown" } else { "the rest unknown" }.into());
    } else if parts.is_empty() && report.attempted {
        parts.push(format!("none in {} checked", report.checked));
    }
    if !report.waived.is_empty() {
        parts.push(format!("{} waived", report.waived.len()));
    }
    if !report.deferred.is_empty() {
        parts.push(format!("not checked (on demand): {}", clip(&report.deferred.join(", "), 200)));
    }
    if parts.is_empty() { format!("not checked ({NOTHING_TO_CHECK})") } else { parts.join(", ") }
}

/// The kinds take turns, so that a flood of one does not hide the others.
fn drift_lines(drift: &[Drift]) -> Vec<(String, String)> {
    let of_kind = |kind| drift.iter().filter(move |drift| drift.kind == kind).take(DRIFT_LINES).enumerate();
    let mut turns: Vec<(usize, &Drift)> = DriftKind::ALL.into_iter().flat_map(of_kind).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    turns.into_iter().take(DRIFT_LINES).map(|(_, drift)| drift.line()).collect()
}
