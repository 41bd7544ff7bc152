//! `state_reconcile`: the drift, a page at a time.

use serde_json::json;

use super::arguments::Arguments;
use super::assess::{NOTHING_TO_CHECK, Report, Scope};
use super::catalogue::Origin;
use super::snapshot::Snapshot;
use super::tools::Tool;
use super::{Call, System, fields, memory};
use crate::digest::Budget;
use crate::digest::budget::cut_fields;
use crate::reconcile::{Drift, Waiver};
use crate::state::{Error, Filter, Json, Truth, Value};

pub(super) fn run(system: &System, arguments: &Arguments, call: Call<'_>) -> Result<Json, Error> {
    let filter = arguments.filter("filter")?;
    if let Some(path) =
        filter.required_paths().find(|path| !Drift::FIELDS.iter().any(|field| path.starts_at(field)))
    {
        return Err(fields::unknown_field(path, "a drift item", &Drift::FIELDS.map(String::from)));
    }
    let snapshot = Snapshot::new(system, call.cancel);
    let is_journal = |name: &&str| {
        snapshot.find(name).is_ok_and(|entry| matches!(entry.origin, Origin::Journal(memory::Table::Entries)))
    };
    let mut report = match arguments.text("domain") {
        Some(name) if is_journal(&name) => memory::report(&snapshot, system.memory()?)?,
        domain => Report::of(&snapshot, domain.map_or(Scope::All, Scope::Domain))?,
    };
    // The verdict does not rest on the journal, so a fault in it is only told.
    let start = memory::upkeep(&snapshot, &mut report)
        .map_or_else(|error| json!({"journal_error": error.to_json()["message"]}), |_| json!({}));
    let mut reply = reply(&snapshot, &report, start, &filter, arguments, call.budget);
    memory::attach(&snapshot, call, &mut reply, |reply, touched| {
        let items = reply["drift"].as_array().into_iter().flatten();
        items
            .filter_map(|item| item["domain"].as_str().zip(item["key"].as_str()))
            .for_each(|(domain, key)| touched.add(domain, key));
    });
    Ok(reply)
}

/// Adds the report to `reply`.
pub(super) fn reply(
    snapshot: &Snapshot<'_>,
    report: &Report,
    mut reply: Json,
    filter: &Filter,
    arguments: &Arguments,
    budget: Budget,
) -> Json {
    reply["verdict"] = report.verdict().into();
    reply["checked"] = report.checked.into();
    if !report.attempted {
        reply["reason"] = format!("nothing to reconcile: {NOTHING_TO_CHECK}").into();
    }
    if !report.drift.is_empty() {
        reply["counts"] = report.counts().collect();
    }
    let waived = |(drift, waiver): &(Drift, &Waiver)| {
        let (reason, until) = (&waiver.reason, waiver.until.to_string());
        json!({"kind": drift.kind.name(), "domain": drift.domain, "key": drift.key, "reason": reason, "until": until})
    };
    let unknown = report.unknown.iter().map(|(domain, cause)| json!({"domain": domain, "cause": cause}));
    add_list(&mut reply, "unknown", unknown, budget.share(1500));
    add_list(&mut reply, "waived", report.waived.iter().map(waived), budget.share(700));
    add_list(
        &mut reply,
        "waiver_notes",
        report.notes.iter().map(|note| note.as_str().into()),
        budget.share(300),
    );
    let is_listed = |drift: &&Drift| {
        filter.is_empty() || filter.matches(&Value::from(&drift.to_json()).into_record()) == Truth::Yes
    };
    let listed: Vec<&Drift> = report.drift.iter().filter(is_listed).collect();
    let offset = arguments.whole("offset").unwrap_or(0);
    let item = |drift: &&Drift| {
        let mut item = drift.to_json();
        snapshot.remedy(drift).into_iter().for_each(|action| item["action"] = action);
        item
    };
    let items: Vec<Json> = listed.iter().skip(offset).take(budget.most_items()).map(item).collect();
    budget.page(&items, |items| {
        let mut reply = reply.clone();
        if !items.is_empty() {
            reply["drift"] = items.into();
            if offset + items.len() < listed.len() {
                arguments.add_next(&mut reply, Tool::Reconcile, offset + items.len());
            }
        }
        reply
    })
}

/// Adds as many `items` as fit in `room` bytes, which leaves the rest of the reply to the drift.
fn add_list(reply: &mut Json, key: &str, items: impl ExactSizeIterator<Item = Json>, mut room: usize) {
    let total = items.len();
    let fitting = |item: Json| {
        let item = (room > 0).then(|| cut_fields(&item, room.max(200) / 2))?;
        room = room.saturating_sub(item.to_string().len());
        Some(item)
    };
    let shown: Vec<Json> = items.map_while(fitting).collect();
    if shown.len() < total {
        reply[format!("{key}_total")] = total.into();
    }
    if total > 0 {
        reply[key] = shown.into();
    }
}
