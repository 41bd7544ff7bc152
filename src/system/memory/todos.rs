//! Todos: closing those that the system shows to be done, recurrence, and what is ready.

use std::collections::HashSet;

use jiff::Timestamp;
use serde_json::json;

use super::{ITSELF, Memory};
use crate::journal::{Access, Entries, Entry, EntryKind, Status, Transaction, Verb};
use crate::state::{Error, time};
use crate::system::snapshot::Snapshot;

pub(super) fn open(journal: &dyn Transaction) -> Result<Vec<Entry>, Error> {
    let mut todos =
        journal.some_entries(Entries { kind: Some(EntryKind::Todo), ..Entries::open() }, usize::MAX)?;
    todos.retain(|todo| !todo.is_expired());
    Ok(todos)
}

/// Closes and opens what is due. Each is looked at again inside the write, since another server may be doing the same.
pub(super) fn advance(snapshot: &Snapshot<'_>, memory: &Memory) -> Result<(), Error> {
    let journal = memory.read()?;
    let place = |todo: &Entry| snapshot.place_of(todo.check.as_ref()?);
    let mut due = Vec::new();
    for todo in open(journal.as_ref())? {
        let is_due = match todo.every {
            Some(_) => next_period(journal.as_ref(), &todo)?.is_some(),
            // A server for staging may share the journal, and have a domain of the same name.
            None => {
                todo.failed_at.is_some()
                    && todo.failed_at == place(&todo)
                    && snapshot.standing(&todo) == "holds"
            }
        };
        due.extend(is_due.then(|| (place(&todo).filter(|_| snapshot.standing(&todo) == "fails"), todo)));
    }
    drop(journal);
    if due.is_empty() {
        return Ok(());
    }
    let mut journal = memory.store.begin(Access::Upkeep)?;
    for (failed_at, todo) in due {
        if journal.entry(&todo.id)?.version != todo.version {
            continue;
        }
        if todo.every.is_none() {
            journal.change(&todo.id, ITSELF, json!({"status": "done"}))?;
        } else if let Some(period) = next_period(journal.as_ref(), &todo)? {
            let mut fields = json!({"text": todo.text, "links": {"child_of": [todo.id]}, "period": period, "failed_at": failed_at});
            for (name, value) in ["check", "cite", "priority", "tags", "level"]
                .into_iter()
                .filter_map(|name| Some((name, todo.to_json().get(name)?.clone())))
            {
                fields[name] = value;
            }
            journal.create(EntryKind::Todo, &todo.by, fields)?;
        }
    }
    journal.commit()
}

/// The period that needs a child: the present one, unless it has had one or the last is still open.
fn next_period(journal: &dyn Transaction, todo: &Entry) -> Result<Option<u64>, Error> {
    let (Some(start), Some(every)) = (time::parse(&todo.at), todo.every.as_deref().and_then(time::duration))
    else {
        return Ok(None);
    };
    let period = |at: Timestamp| (at.duration_since(start).as_secs_f64() / every.as_secs_f64()) as u64;
    let now = period(Timestamp::now());
    let last = journal.linking(Verb::ChildOf, &todo.id)?.into_iter().rfind(|child| child.period.is_some());
    // Its own time counts too, in case `every` was changed.
    let is_past =
        |last: &Entry| last.period != Some(now) && time::parse(&last.at).is_none_or(|at| period(at) < now);
    Ok(last.is_none_or(|last| last.status != Status::Open && is_past(&last)).then_some(now))
}

/// An open todo, and why it cannot be started.
pub(super) struct Ranked {
    pub todo: Entry,
    pub blockers: Vec<String>,
    pub has_open_children: bool,
}

impl Ranked {
    pub fn is_ready(&self) -> bool {
        self.blockers.is_empty() && !self.has_open_children && self.todo.every.is_none()
    }

    pub fn marks(&self, standing: &str) -> String {
        let Entry { priority, due, every, .. } = &self.todo;
        let is_late = |due: &String| time::parse(due).is_some_and(|due| due < Timestamp::now());
        let marks = [
            self.is_ready().then(|| "ready".to_owned()),
            (!self.blockers.is_empty()).then(|| format!("blocked by {}", self.blockers.join(" "))),
            priority.map(|priority| format!("p{priority}")),
            due.as_ref().map(|due| if is_late(due) { "overdue".to_owned() } else { format!("due {due}") }),
            every.as_ref().map(|every| format!("every {every}")),
            (standing != "unchecked").then(|| format!("check {standing}")),
        ];
        marks.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// The open todos: ready ones first, then by priority, due time and age. What blocks a todo blocks its children.
pub(super) fn ranked(journal: &dyn Transaction) -> Result<Vec<Ranked>, Error> {
    let todos = open(journal)?;
    let parents: HashSet<String> =
        todos.iter().flat_map(|todo| todo.linked(Verb::ChildOf)).cloned().collect();
    let mut ranked = Vec::new();
    for todo in todos {
        let (mut blockers, mut above, mut seen) = (Vec::new(), vec![todo.clone()], HashSet::new());
        while let Some(one) = above.pop() {
            let is_active =
                |other: &Entry| other.status == Status::Open && !other.is_expired() && other.id != todo.id;
            // A child that blocks its own parent does not hold up its siblings.
            let is_sibling =
                |other: &Entry| one.id != todo.id && other.linked(Verb::ChildOf).contains(&one.id);
            blockers.extend(
                journal
                    .linking(Verb::Blocks, &one.id)?
                    .into_iter()
                    .filter(|other| is_active(other) && !is_sibling(other))
                    .map(|other| other.id),
            );
            for id in one.linked(Verb::ChildOf).iter().filter(|id| seen.insert((*id).clone())) {
                above.push(journal.entry(id)?);
            }
        }
        ranked.push(Ranked { has_open_children: parents.contains(&todo.id), todo, blockers });
    }
    ranked.sort_by_cached_key(|one| {
        (!one.is_ready(), one.todo.priority.unwrap_or(3), one.todo.due.is_none(), one.todo.due.clone())
    });
    Ok(ranked)
}
