//! The journal as domains.

use std::borrow::Cow;

use serde_json::json;

use super::{Memory, runs, verdicts};
use crate::journal::{Entries, Entry, Event, EventType, Events, Transaction};
use crate::provider::{Flow, Hints, Scanned};
use crate::state::{Domain, Error, Evidence, Filter, Json, Record, Truth, Value};
use crate::system::snapshot::Snapshot;

pub(in crate::system) const QUALIFIER: &str = "journal";
/// The fields that take a check to work out.
const JUDGED: [&str; 2] = ["verdict", "stale"];
/// In bytes.
const PART: usize = 2500;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Table {
    Entries,
    Events,
    Changes,
    Runs,
    Plans,
}

fn domain(name: &str, about: &str, key: &str, fields: &str) -> Domain {
    Domain { streamed: true, ..Domain::new(name).description(about).key([key]).fields(fields.split(' ')) }
}

/// Only a system with operations has it.
pub(in crate::system) fn plans() -> (Domain, Table) {
    let fields = "id at by state operation preview check result verdict decided_by";
    (domain("plans", "Each write that was planned, and what became of it", "id", fields), Table::Plans)
}

pub(super) fn all() -> Vec<(Domain, Table)> {
    let entry = "id kind text status verdict stale by at version check cite level tags links priority ttl expires due every state with moves parts part";
    vec![
        (domain(QUALIFIER, "Facts, decisions, todos, handoffs and notes", "id", entry), Table::Entries),
        (
            domain("journal_events", "The history of the entries", "seq", "seq at by type id data"),
            Table::Events,
        ),
        (
            domain(
                "changes",
                "What differed from one reading to the next",
                "seq",
                "seq at domain key change fields",
            ),
            Table::Changes,
        ),
        (
            domain("runs", "The newest run of each pinned command", "name", "name ok exit_code at current"),
            Table::Runs,
        ),
    ]
}

fn record(json: &Json) -> Record {
    Value::from(json).into_record()
}

pub(in crate::system) fn scan(
    snapshot: &Snapshot<'_>,
    table: Table,
    hints: Hints<'_>,
    sink: &mut dyn FnMut(Cow<'_, Record>) -> Flow,
) -> Result<Scanned, Error> {
    let memory = snapshot.system.memory()?;
    let journal = memory.read()?;
    let journal = journal.as_ref();
    let mut send = |record: Record| sink(Cow::Owned(record)) == Flow::More;
    let mut events = |types, row: fn(Event) -> Json| {
        let which = Events { types, ..Events::default() };
        journal
            .events(&which, &mut |event| send(record(&row(event))))
            .and_then(|()| journal.count_events(&which))
    };
    let count = match table {
        Table::Events => events(
            &[EventType::Created, EventType::Changed, EventType::Purged, EventType::Move, EventType::Plan],
            |mut event| {
                // A short secret in a call could be guessed from its hash.
                event.data.as_object_mut().into_iter().for_each(|data| _ = data.shift_remove("binding"));
                json!({"seq": event.seq, "at": event.at, "by": event.by, "type": event.kind, "id": event.subject, "data": event.data})
            },
        )?,
        Table::Changes => events(&[EventType::Change], change_row)?,
        Table::Entries => entries(snapshot, memory, journal, hints, &mut send)?,
        Table::Runs | Table::Plans => {
            let records = match table {
                Table::Runs => runs::records(snapshot, memory, journal)?,
                _ => journal.plans(usize::MAX)?.iter().map(|plan| record(&plan.to_json())).collect(),
            };
            let count = records.len() as u64;
            _ = records.into_iter().all(send);
            count
        }
    };
    let evidence = Evidence { undated: true, ..Evidence::recorded(QUALIFIER, std::time::SystemTime::now()) };
    Ok(Scanned { evidence, count: Some(count) })
}

pub(super) fn change_row(event: Event) -> Json {
    let mut row = json!({"seq": event.seq, "at": event.at, "domain": event.subject});
    event.data.as_object().into_iter().flatten().for_each(|(name, value)| row[name] = value.clone());
    row
}

fn entries(
    snapshot: &Snapshot<'_>,
    memory: &Memory,
    journal: &dyn Transaction,
    hints: Hints<'_>,
    send: &mut dyn FnMut(Record) -> bool,
) -> Result<u64, Error> {
    let pinned = |field| hints.filter.and_then(|filter| filter.pinned(field)?.as_str());
    let (kind, status) = (
        pinned("kind").and_then(|kind| kind.parse().ok()),
        pinned("status").and_then(|status| status.parse().ok()),
    );
    let which = Entries { id: pinned("id"), kind, status, ..Entries::default() };
    let conditions = hints
        .filter
        .iter()
        .flat_map(|filter| &filter.conditions)
        .filter(|one| !JUDGED.contains(&one.path.as_str()));
    let (unjudged, deadline) =
        (Filter { conditions: conditions.cloned().collect() }, snapshot.deadline(None));
    let is_judged = JUDGED.iter().any(|field| hints.needs(field));
    if JUDGED.iter().any(|field| hints.names(field)) && which.id.is_none() {
        verdicts::checked(snapshot, journal)?;
    }
    let (mut failure, mut opened) = (None, None);
    let mut visit = |entry: Entry| {
        let mut fields = record(&shown(&entry));
        if entry.text.len() > PART {
            fields.set("parts", entry.text.len().div_ceil(PART));
        }
        if hints.names("part") {
            fields.set("part", parts(&entry.text));
        }
        // No source is read for an entry that the filter leaves out anyway.
        if is_judged && unjudged.matches(&fields) != Truth::No {
            fields.set("verdict", snapshot.standing(&entry));
            if snapshot.stale_because(journal, &entry)?.is_some() {
                fields.set("stale", true);
            } else if hints.names("stale") && snapshot.may_be_stale(journal, &entry)? {
                // Otherwise an outage would prove that nothing is stale.
                fields.set("stale", Value::unreadable("a check that it rests on is unknown"));
            }
        } else {
            deadline.check()?;
        }
        if entry.debate.is_some() && (which.id.is_some() || hints.names("moves")) {
            fields.set("moves", &super::disputes::moves(journal, &entry.id)?);
        }
        opened = which.id;
        Ok(send(fields))
    };
    journal.entries(&which, &mut |entry| {
        visit(entry).unwrap_or_else(|error: Error| failure.replace(error).is_some())
    })?;
    opened.into_iter().for_each(|id| verdicts::note_use(memory, id));
    failure.map_or_else(|| journal.count_entries(&which), Err)
}

/// A text by numbered parts, since the whole of a long one fits no reply.
fn parts(text: &str) -> Record {
    let end = |number: usize| text.floor_char_boundary(number * PART);
    (1..=text.len().div_ceil(PART))
        .map(|number| (number.to_string(), text[end(number - 1)..end(number)].into()))
        .collect()
}

/// Without what only the journal itself needs.
pub(super) fn shown(entry: &Entry) -> Json {
    let mut fields = entry.to_json();
    entry
        .debate
        .iter()
        .for_each(|debate| (fields["state"], fields["with"]) = (json!(debate.state), json!(debate.with)));
    fields.as_object_mut().into_iter().for_each(|all| {
        all.retain(|name, _| !["seq", "period", "failed_at", "debate"].contains(&name.as_str()))
    });
    fields
}
