//! What moved: each reading against the last one. A first reading is a baseline, and a failed one is no change.

use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;
use serde_json::json;

use super::{ITSELF, Memory, todos, verdicts};
use crate::digest::budget::cut;
use crate::journal::{Access, Event, EventType, Events, Transaction};
use crate::provider::{Flow, Hints, side_by_side};
use crate::reconcile::Drift;
use crate::state::pattern::Cursor;
use crate::state::{Error, Json, JsonMap, Record, Value, time};
use crate::system::assess::Report;
use crate::system::catalogue::{Entry, Origin};
use crate::system::snapshot::Snapshot;

const MOST_RECORDS: usize = 10_000;
/// The `domain` of a change in the drift.
pub(super) const DRIFT: &str = "drift";
const FIRST_SEEN: &str = "first_seen";

/// One domain as it is now.
struct Sighting {
    /// The `domain` of its changes.
    domain: String,
    /// Tells it from a domain of the same name that another server reads elsewhere.
    subject: String,
    /// Masked fields by key. A field that could not be read is `None`.
    records: IndexMap<String, IndexMap<String, Option<Json>>>,
    /// A record that is not here may still exist.
    is_partial: bool,
}

/// Moves the todos on, notes what has changed, and gives each drift item its `first_seen`.
///
/// Gives the domains that could have changed unnoticed: those with no key, too many records, or no baseline.
pub(in crate::system) fn upkeep(
    snapshot: &Snapshot<'_>,
    report: &mut Report<'_>,
) -> Result<Vec<String>, Error> {
    let Some(memory) = &snapshot.system.memory else { return Ok(Vec::new()) };
    let mut tracked = snapshot.catalogue().entries;
    tracked.retain(|(_, Entry { domain, origin })| match origin {
        Origin::Source(..) => !domain.untracked && !domain.on_demand && !domain.open_ended,
        origin => matches!(origin, Origin::Journal(super::Table::Runs)) && !memory.runs.is_empty(),
    });
    let mut sightings: Vec<Sighting> =
        side_by_side(&tracked, |(name, entry)| sight(snapshot, name, entry)).into_iter().flatten().collect();
    let journal = memory.read()?;
    let has_baseline = |one: &&Sighting| {
        journal
            .count_events(&Events {
                types: &[EventType::Baseline],
                subject: Some(&one.subject),
                ..Events::default()
            })
            .is_ok_and(|count| count > 0)
    };
    let compared: IndexSet<&String> = sightings.iter().filter(has_baseline).map(|one| &one.domain).collect();
    let uncompared =
        tracked.iter().map(|(name, _)| name).filter(|name| !compared.contains(name)).cloned().collect();
    let stale =
        verdicts::assess(snapshot, journal.as_ref(), &verdicts::checked(snapshot, journal.as_ref())?)?;
    drop(journal);
    todos::advance(snapshot, memory)?;
    sightings.extend(report.whole.iter().map(|(domain, is_whole)| drift_sighting(domain, report, *is_whole)));
    sightings.push(drift_sighting(super::QUALIFIER, &stale, stale.unknown.is_empty()));

    // Most calls find nothing new, and then take no write lock.
    let mut baselines = compare(memory.read()?.as_mut(), &sightings, snapshot.started, false)?;
    if baselines.is_none() {
        let mut journal = memory.store.begin(Access::Upkeep)?;
        baselines = compare(journal.as_mut(), &sightings, snapshot.started, true)?;
        prune(journal.as_mut(), memory)?;
        journal.commit()?;
    }
    let baselines = baselines.unwrap_or_default();
    for drift in &mut report.drift {
        let seen =
            baselines.get(&drift_subject(&drift.domain)).and_then(|items| items.get(&drift_key(drift)));
        drift.first_seen = seen.and_then(|item| item[FIRST_SEEN].as_str()).map(str::to_owned);
    }
    Ok(uncompared)
}

fn sight(snapshot: &Snapshot<'_>, name: &str, entry: &Entry<'_>) -> Option<Sighting> {
    let domain = entry.domain;
    let volatile = Cursor::of(&domain.volatile);
    let (mut groups, mut count, mut keyless, mut unreadable) =
        (IndexMap::<String, Vec<Record>>::new(), 0, false, false);
    let scanned = snapshot.scan(entry, Hints::default(), &mut |record| {
        count += 1;
        let (key, mut record) = (domain.label(&record), record.into_owned());
        let parts = domain.key_among(|name| record.get(name).is_some());
        volatile.update(&mut record, &mut |(), value| *value = Value::Null);
        match key {
            _ if parts.iter().any(|part| matches!(part.pick(&record), Some(Value::Unreadable(_)))) => {
                unreadable = true
            }
            Some(key) => groups.entry(key).or_default().push(record),
            None => keyless = true,
        }
        if count > MOST_RECORDS || (keyless && groups.is_empty()) { Flow::Enough } else { Flow::More }
    });
    let evidence = scanned.ok()?.evidence;
    // A reading that a `ttl` let through may be older than the baseline.
    let is_reused = domain.ttl.is_some() && snapshot.reused().is_some();
    let fields = |mut group: Vec<Record>| {
        // Replicas share a key, and are compared as one list in a steady order.
        group.sort_by_cached_key(|record| record.to_json().to_string());
        let record = if group.len() == 1 {
            group.remove(0)
        } else {
            crate::state::record! { "records" => group }
        };
        let seen = |value: &Value| {
            (!value.any(&|part| matches!(part, Value::Unreadable(_)))).then(|| value.to_json())
        };
        record
            .iter()
            .filter(|(_, value)| **value != Value::Null)
            .map(|(name, value)| (name.to_owned(), seen(value)))
            .collect()
    };
    (count <= MOST_RECORDS && !is_reused && !(keyless && groups.is_empty())).then(|| Sighting {
        domain: name.to_owned(),
        subject: format!("{}: {}", snapshot.place(entry), evidence.source),
        records: groups.into_iter().map(|(key, group)| (key, fields(group))).collect(),
        is_partial: evidence.gap.is_some() || unreadable || keyless,
    })
}

fn drift_subject(domain: &str) -> String {
    format!("{DRIFT} of {domain}")
}

fn drift_key(drift: &Drift) -> String {
    let rule = drift
        .rule
        .iter()
        .filter(|rule| **rule != drift.key)
        .map(|rule| format!(" ({rule})"))
        .collect::<String>();
    format!("{} {} {}{rule}", drift.kind.name(), drift.domain, drift.key)
}

/// Waived drift is still there, so a waiver is no change.
fn drift_sighting(domain: &str, report: &Report<'_>, is_whole: bool) -> Sighting {
    let item = |drift: &Drift| {
        let fields = drift.fields.iter().map(|one| (one.field.clone(), Some(one.observed.to_json())));
        (drift_key(drift), fields.chain([(FIRST_SEEN.to_owned(), None)]).collect())
    };
    let items = report
        .waived
        .iter()
        .map(|(drift, _)| drift)
        .chain(&report.drift)
        .filter(|drift| drift.domain == domain);
    Sighting {
        domain: DRIFT.into(),
        subject: drift_subject(domain),
        records: items.take(MOST_RECORDS).map(item).collect(),
        is_partial: !is_whole,
    }
}

/// The baselines by subject, once they are up to date; `None` if that takes a write and it may not `write`.
fn compare(
    journal: &mut dyn Transaction,
    sightings: &[Sighting],
    read_at: Timestamp,
    write: bool,
) -> Result<Option<IndexMap<String, JsonMap>>, Error> {
    let mut baselines = IndexMap::new();
    for sighting in sightings {
        let last = journal.latest(EventType::Baseline, &sighting.subject)?.map(|event| event.data);
        // Another server has read it since this call began.
        let is_behind = last
            .as_ref()
            .and_then(|last| time::parse(last["read_at"].as_str()?))
            .is_some_and(|at| read_at < at && at <= Timestamp::now());
        let old = last.and_then(|mut last| last["records"].as_object_mut().map(std::mem::take));
        let new = if is_behind { old.clone().unwrap_or_default() } else { sighting.over(old.as_ref()) };
        // A part of a first reading would make the rest look added later.
        if old.as_ref().map_or(!sighting.is_partial || !new.is_empty(), |old| *old != new) {
            if !write {
                return Ok(None);
            }
            for change in old.iter().flat_map(|old| differences(old, &new)) {
                journal.apply(Event::new(EventType::Change, &sighting.domain, ITSELF, change))?;
            }
            journal.apply(Event::new(
                EventType::Baseline,
                &sighting.subject,
                ITSELF,
                json!({"read_at": read_at.to_string(), "records": new}),
            ))?;
        }
        baselines.extend((sighting.domain == DRIFT).then(|| (sighting.subject.clone(), new)));
    }
    Ok(Some(baselines))
}

impl Sighting {
    /// The next baseline. What could not be seen stays as it was.
    fn over(&self, old: Option<&JsonMap>) -> JsonMap {
        let mut new = old.filter(|_| self.is_partial).cloned().unwrap_or_default();
        for (key, fields) in &self.records {
            let field = |(name, value): (&String, &Option<Json>)| {
                let now = || (self.domain == DRIFT).then(|| time::show(Timestamp::now()).into());
                Some((
                    name.clone(),
                    value.clone().or_else(|| old?.get(key)?.get(name).cloned()).or_else(now)?,
                ))
            };
            new.insert(key.clone(), fields.iter().filter_map(field).collect());
        }
        new
    }
}

fn differences(old: &JsonMap, new: &JsonMap) -> Vec<Json> {
    let change = |key: &String| {
        let (before, after) = (old.get(key).unwrap_or(&Json::Null), new.get(key).unwrap_or(&Json::Null));
        let names: IndexSet<&String> =
            [before, after].into_iter().filter_map(Json::as_object).flat_map(JsonMap::keys).collect();
        let differing = names.into_iter().filter(|name| before[name] != after[name] && *name != FIRST_SEEN);
        let fields: Json = differing.map(|name| json!({"field": name, "old": cut(&before[name], 1000), "new": cut(&after[name], 1000)})).collect();
        match (before.is_null(), after.is_null()) {
            (true, _) => Some(json!({"key": key, "change": "added"})),
            (_, true) => Some(json!({"key": key, "change": "removed"})),
            _ => (before != after).then(|| json!({"key": key, "change": "changed", "fields": fields})),
        }
    };
    new.keys().chain(old.keys().filter(|key| !new.contains_key(*key))).filter_map(change).collect()
}

fn prune(journal: &mut dyn Transaction, memory: &Memory) -> Result<(), Error> {
    let (changes, mut last_old) = (Events { types: &[EventType::Change], ..Events::default() }, None);
    // Times are kept to the second.
    let is_old =
        |at: Timestamp| Timestamp::now().duration_since(at).as_secs_f64() > memory.keep.as_secs_f64() + 1.0;
    journal.events(&changes, &mut |event| {
        time::parse(&event.at).is_some_and(is_old).then(|| last_old = Some(event.seq)).is_some()
    })?;
    let Some(seq) = last_old else { return Ok(()) };
    journal.delete_events(&Events { before: Some(seq + 1), ..changes })?;
    journal.apply(Event::new(EventType::Pruned, "changes", ITSELF, json!({"through": seq}))).map(drop)
}
