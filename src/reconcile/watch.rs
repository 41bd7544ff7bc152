//! What appears and clears from one reconcile report to the next.

use serde_json::json;

use super::baseline::only_in;
use crate::state::Json;

#[derive(Default)]
pub(crate) struct Watch {
    /// The drift that is not known to have cleared, in the form of a report.
    open: Json,
    unknown: Vec<Json>,
}

impl Watch {
    /// Each change is a drift item or an unknown, with an `event`: `appeared`, `cleared`, `waived`, `unknown` or `readable`.
    pub fn changes(&mut self, report: &Json) -> Vec<Json> {
        let list = |key: &str| report[key].as_array().cloned().unwrap_or_default();
        let (unknown, waived) = (list("unknown"), list("waived"));
        let is_among =
            |item: &Json, others: &[Json]| others.iter().any(|other| other["domain"] == item["domain"]);
        // Drift that cannot be looked for has not cleared.
        let (unseen, cleared): (Vec<_>, Vec<_>) =
            only_in(&self.open, report).into_iter().partition(|item| is_among(item, &unknown));
        let event = |name: &str, item: &Json| {
            let mut event = json!({"event": name});
            item.as_object().into_iter().flatten().for_each(|(key, value)| event[key] = value.clone());
            event
        };
        let is_waived = |item: &Json| {
            waived.iter().any(|other| ["kind", "domain", "key"].iter().all(|key| other[key] == item[key]))
        };
        // A cause may name a time or a pid, so only a change of domain is news.
        let mut events: Vec<Json> = self
            .unknown
            .iter()
            .filter(|old| !is_among(old, &unknown))
            .map(|old| json!({"event": "readable", "domain": old["domain"]}))
            .collect();
        events.extend(
            unknown.iter().filter(|new| !is_among(new, &self.unknown)).map(|new| event("unknown", new)),
        );
        events.extend(
            cleared.iter().map(|item| event(if is_waived(item) { "waived" } else { "cleared" }, item)),
        );
        events.extend(only_in(report, &self.open).iter().map(|item| event("appeared", item)));
        *self = Self { open: json!({"drift": ([list("drift"), unseen].concat())}), unknown };
        events
    }
}
