//! What the sides of a debate are told of it, and its transcript.

use serde_json::json;

use super::debate::proposal;
use super::{Memory, Session};
use crate::digest::Budget;
use crate::journal::debate::{Debate, Point};
use crate::journal::{Entries, Entry, EntryKind, Event, EventType, Events, Status, Transaction};
use crate::state::text::clip;
use crate::state::{Error, Json};
use crate::system::snapshot::Snapshot;

const MOST_OPEN: usize = 8;
const MOST_AWAITING: usize = 2;

fn moves_on(id: &str) -> Events<'_> {
    Events { types: &[EventType::Move], subject: Some(id), ..Events::default() }
}

fn event_of(journal: &dyn Transaction, entry: &Entry, point: &Point) -> Result<Json, Error> {
    let own = Events { after: point.seq.saturating_sub(1), ..moves_on(&entry.id) };
    Ok(journal.some_events(own, 1)?.pop().map(|event| event.data).unwrap_or_default())
}

fn open_points(entry: &Entry) -> &[Point] {
    entry.debate.as_ref().filter(|debate| debate.is_open()).map_or(&[], |debate| &debate.points)
}

/// The open objections and conditions, each with the verdict on its own check as it is now. `to` knows their own words.
pub(super) fn told(snapshot: &Snapshot<'_>, entry: &Entry, to: &str) -> Result<Vec<Json>, Error> {
    let journal = snapshot.system.memory()?.read()?;
    let one = |point: &Point| {
        let data = event_of(journal.as_ref(), entry, point)?;
        let mut told = json!({"by": point.by, "move": data["move"]});
        data.get("text").filter(|_| point.by != to).into_iter().for_each(|text| told["text"] = text.clone());
        data.get("check").into_iter().for_each(|check| told["verdict"] = json!(snapshot.verdict_on(check).0));
        Ok(told)
    };
    open_points(entry).iter().take(MOST_OPEN).map(one).collect()
}

/// What waits for a person comes first, then what is disputed.
pub(super) fn open_proposals(journal: &dyn Transaction) -> Result<Vec<Entry>, Error> {
    let mut all =
        journal.some_entries(Entries { kind: Some(EntryKind::Proposal), ..Entries::open() }, usize::MAX)?;
    all.sort_by_key(|entry| {
        (entry.debate.as_ref().is_some_and(Debate::is_open), open_points(entry).is_empty())
    });
    Ok(all)
}

/// What waits for this actor's move: points on their proposals, and responses to their objections. A journal that
/// cannot be read gives none, and neither does the proposal that the reply is `about`.
pub(in crate::system) fn awaiting(
    memory: &Memory,
    session: Option<&Session>,
    about: Option<&str>,
) -> Option<Json> {
    let (journal, actor) = (memory.read().ok()?, memory.author(session));
    let proposals = open_proposals(journal.as_ref()).ok()?;
    let mut waiting = Vec::new();
    for entry in &proposals {
        let points = open_points(entry);
        let last_own = points.iter().rfind(|point| point.by == actor);
        waiting.extend(last_own.filter(|own| own.is_answered && !own.is_condition).map(|_| (entry, None)));
        if entry.by == actor && about != Some(&entry.id) {
            waiting
                .extend(points.iter().filter(|point| !point.is_answered).map(|point| (entry, Some(point))));
        }
    }
    let said = |(entry, point): &(&Entry, Option<&Point>)| {
        let (by, key, data) = match point {
            Some(point) => {
                let key = if point.is_condition { "condition" } else { "text" };
                (&point.by, key, event_of(journal.as_ref(), entry, point).ok())
            }
            None => {
                let last =
                    journal.some_events(Events { newest_first: true, ..moves_on(&entry.id) }, 100).ok();
                let mut data = last.into_iter().flatten().map(|event| event.data);
                (&entry.by, "response", data.find(|data| data["move"] == "respond"))
            }
        };
        (json!({"id": entry.id, "by": clip(by, 20)}), key, data.unwrap_or_default())
    };
    let said: Vec<_> = waiting.iter().take(MOST_AWAITING).map(said).collect();
    let shown = |length| {
        let one = |(item, key, data): &(Json, &str, Json)| {
            let mut item = item.clone();
            item[key] = clip(data["text"].as_str().unwrap_or_default(), length).into();
            item
        };
        let more = waiting.len() - said.len();
        said.iter().map(one).chain((more > 0).then(|| format!("{more} more").into())).collect()
    };
    (!waiting.is_empty()).then(|| Budget::OBJECTIONS.shrink(shown))
}

/// Each move in few keys, for a proposal that an agent opens.
pub(super) fn moves(journal: &dyn Transaction, id: &str) -> Result<Json, Error> {
    let row = |event: Event| {
        let said = ["move", "text", "verdict"]
            .into_iter()
            .filter_map(|key| Some((key, event.data.get(key)?.clone())));
        Json::from_iter([("by", event.by.as_str().into())].into_iter().chain(said))
    };
    Ok(journal.some_events(moves_on(id), usize::MAX)?.into_iter().map(row).collect())
}

/// The proposal and its moves in order.
pub(super) fn transcript(
    snapshot: &Snapshot<'_>,
    journal: &dyn Transaction,
    id: &str,
) -> Result<Json, Error> {
    let (entry, debate) = proposal(journal, id)?;
    let events = journal.some_events(moves_on(id), usize::MAX)?;
    let row = |Event { seq, at, by, mut data, .. }: Event| {
        (data["at"], data["by"]) = (at.into(), by.into());
        data["open"] =
            (entry.status == Status::Open && debate.points.iter().any(|point| point.seq == seq)).into();
        data
    };
    let moves: Vec<Json> = events.into_iter().map(row).collect();
    Ok(
        json!({"id": id, "state": debate.state, "at": entry.at, "by": entry.by, "with": debate.with, "text": entry.text, "check": entry.check, "verdict": snapshot.standing(&entry), "moves": moves}),
    )
}
