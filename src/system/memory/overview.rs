//! The journal for a person: what waits, what is stale, and what has happened.

use serde_json::json;

use super::{Memory, briefing, disputes, outline, verdicts};
use crate::journal::plan::Plan;
use crate::journal::{Entries, Entry, EntryKind, Event, EventType, Events, Status};
use crate::state::text::clip;
use crate::state::{Error, Json};
use crate::system::snapshot::Snapshot;

const MOST: usize = 100;
/// Proposals and plans that have ended.
const ENDED: usize = 5;

pub(in crate::system) fn overview(snapshot: &Snapshot<'_>, memory: &Memory) -> Result<Json, Error> {
    let journal = memory.read()?;
    let journal = journal.as_ref();
    let stale = verdicts::stale(snapshot, journal, &verdicts::checked(snapshot, journal)?)?;
    let stale = stale.iter().take(MOST).map(|(entry, cause)| json!({"id": entry.id, "kind": entry.kind, "by": entry.by, "text": entry.text, "cause": cause}));

    let mut proposals = disputes::open_proposals(journal)?;
    let newest = journal.some_entries(
        Entries { kind: Some(EntryKind::Proposal), newest_first: true, ..Entries::default() },
        MOST,
    )?;
    proposals.extend(newest.into_iter().filter(|entry| entry.status != Status::Open).take(ENDED));
    let debates =
        proposals.iter().take(MOST).map(|entry: &Entry| disputes::transcript(snapshot, journal, &entry.id));

    let mut plans = journal.plans(20 * MOST)?;
    plans.retain(Plan::needs_a_person);
    let events = journal
        .some_events(Events { types: EventType::HISTORY, newest_first: true, ..Events::default() }, MOST)?;
    let row = |event: Event| {
        let text = match event.kind {
            EventType::Change | EventType::Plan | EventType::Run => {
                briefing::event_line(snapshot, journal, event.clone())?
            }
            // What was said then, where the digest tells how the entry stands now.
            _ => {
                let entry = journal.entry(&event.subject)?;
                let words = event.data["text"].as_str().unwrap_or(&entry.text);
                format!("{} {}: {}", briefing::deed(&event).replace('_', " "), entry.id, clip(words, 200))
            }
        };
        Ok(json!({"at": event.at, "by": event.by, "type": event.kind, "text": text}))
    };
    Ok(json!({
        "plans": Json::from_iter(plans.iter().map(|plan| plan.to_json())),
        "debates": debates.collect::<Result<Json, _>>()?,
        "todos": Json::from_iter(outline::todo_rows(snapshot, journal)?.into_iter().take(5 * MOST)),
        "stale": Json::from_iter(stale),
        "timeline": events.into_iter().map(row).collect::<Result<Json, Error>>()?,
    }))
}
