//! `state_reconcile`: the drift, a page at a time.

use serde_json::json;

use super::arguments::Arguments;
use super::assess::{NOTHING_TO_CHECK, Report, Scope};
use super::snapshot::Snapshot;
use super::tools::Tool;
use super::{Call, System, fields};
use crate::digest::Budget;
use crate::digest::budget::cut;
use crate::reconcile::Drift;
use crate::state::{Error, Filter, Json, Truth, Value};

/// The share of a reply, in characters, that causes may take from the drift.
const UNKNOWN_LENGTH: usize = 2000;

pub(super) fn run(system: &System, arguments: &Arguments, call: Call<'_>) -> Result<Json, Error> {
    let filter = arguments.filter("filter")?;
    if let Some(path) =
        filter.required_paths().find(|path| !Drift::FIELDS.iter().any(|field| path.starts_at(field)))
    {
        return Err(fields::unknown_field(path, "drift", &Drift::FIELDS.map(String::from)));
    }
    let snapshot = Snapshot::new(system, call.cancel);
    let report = Report::of(&snapshot, arguments.text("domain").map_or(Scope::All, Scope::Domain))?;
    Ok(reply(&report, json!({}), &filter, arguments, call.budget))
}

/// Adds the report to `reply`.
pub(super) fn reply(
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
    if !report.unknown.is_empty() {
        let mut room = budget.bytes().map_or(usize::MAX, |_| UNKNOWN_LENGTH);
        let item = |(domain, cause): &(String, String)| {
            let item = json!({"domain": cut(&domain.as_str().into(), 100), "cause": cut(&cause.as_str().into(), room.max(200))});
            let fits = room > 0;
            room = room.saturating_sub(item.to_string().len());
            fits.then_some(item)
        };
        let unknown: Vec<Json> = report.unknown.iter().map_while(item).collect();
        if unknown.len() < report.unknown.len() {
            reply["unknown_total"] = report.unknown.len().into();
        }
        reply["unknown"] = unknown.into();
    }
    let is_listed = |drift: &&Drift| {
        filter.is_empty() || filter.matches(&Value::from(&drift.to_json()).into_record()) == Truth::Yes
    };
    let listed: Vec<&Drift> = report.drift.iter().filter(is_listed).collect();
    let offset = arguments.whole("offset").unwrap_or(0);
    let items: Vec<Json> =
        listed.iter().skip(offset).take(budget.most_items()).map(|drift| drift.to_json()).collect();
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
