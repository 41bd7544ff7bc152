//! One connection: who it is, which notes it has had, and what it has done.
//!
//! What it has done is written as it goes, so a crash leaves the same summary as a clean end.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::json;

use super::Memory;
use crate::journal::{Access, Entry, EntryKind, Event, EventType, Events, Transaction};
use crate::provider::{lock, probe};
use crate::state::claim::{Claim, Verdict};
use crate::state::text::{self, clip};
use crate::state::{Error, Json, Value, secret};

/// Calls for which a note is not given again.
const QUIET_CALLS: u64 = 10;
/// Claims and entries that a summary names, and summaries that are kept.
const KEPT: usize = 8;

#[derive(Default)]
pub(crate) struct Session {
    /// The name that its token has.
    pub(super) actor: Option<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    client: Option<String>,
    calls: u64,
    /// The call at which each entry was last given as a note.
    noted: HashMap<String, u64>,
    verified: Vec<String>,
    recorded: Vec<String>,
    has_handed_off: bool,
}

impl Session {
    #[cfg(feature = "http")]
    pub fn of(actor: &str) -> Self {
        Self { actor: Some(actor.to_owned()), ..Self::default() }
    }

    /// Over HTTP an actor's session outlives a connection, and a new one has had no notes.
    pub fn reconnect(&self) {
        lock(&self.state).noted.clear();
    }

    pub fn name_client(&self, name: &str) {
        lock(&self.state).client = Some(name.to_owned());
    }

    pub(super) fn client(&self) -> String {
        lock(&self.state).client.clone().unwrap_or_else(|| "agent".to_owned())
    }

    pub(in crate::system) fn count_call(&self) {
        lock(&self.state).calls += 1;
    }

    /// Whether a hint is worth giving: it has not been for ten calls.
    pub(in crate::system) fn is_news(&self, hint: &str) -> bool {
        (!self.is_quiet_about(hint)).then(|| self.noted(hint)).is_some()
    }

    pub(super) fn is_quiet_about(&self, id: &str) -> bool {
        let state = lock(&self.state);
        state.noted.get(id).is_some_and(|at| state.calls - at <= QUIET_CALLS)
    }

    pub(super) fn noted(&self, id: &str) {
        let mut state = lock(&self.state);
        let now = state.calls;
        state.noted.retain(|_, at| now - *at <= QUIET_CALLS);
        state.noted.insert(id.to_owned(), now);
    }

    /// Names only the id, so that purging an entry leaves none of its text here.
    pub(super) fn recorded(&self, memory: &Memory, entry: &Entry) {
        self.update(memory, |state| {
            state.has_handed_off |= entry.kind == EntryKind::Handoff;
            remember(&mut state.recorded, entry.id.clone());
        });
    }

    pub(in crate::system) fn verified<'a>(
        &self,
        memory: &Memory,
        claims: impl Iterator<Item = (&'a Claim, Verdict)>,
    ) {
        self.update(memory, |state| {
            for (claim, verdict) in claims {
                let parts = [&claim.filter, &claim.expect].into_iter().filter(|part| !part.is_empty());
                let parts: String =
                    parts.map(|part| format!(" {}", secret::marked(Value::from(&part.to_json())))).collect();
                let count = claim
                    .count
                    .as_ref()
                    .map(|count| format!(" count {}", count.written()))
                    .unwrap_or_default();
                let verdict = json!(verdict);
                remember(
                    &mut state.verified,
                    format!(
                        "{}: {}",
                        clip(&format!("{}{parts}{count}", claim.domain), 120),
                        verdict.as_str().unwrap_or_default()
                    ),
                );
            }
        });
    }

    /// The summary is a courtesy, so a journal that cannot be written does not fail the call.
    fn update(&self, memory: &Memory, change: impl FnOnce(&mut State)) {
        let by = memory.author(Some(self));
        let mut state = lock(&self.state);
        let before = state.summary();
        change(&mut state);
        let summary = state.summary();
        let write = || {
            let mut journal = memory.store.begin(Access::Jot)?;
            // One HTTP server has a session for each actor.
            let subject =
                [probe::own_identity()].into_iter().chain(self.actor.clone()).collect::<Vec<_>>().join("/");
            journal.apply(Event::new(EventType::Session, &subject, &by, summary.clone()))?;
            let sessions = Events { types: &[EventType::Session], newest_first: true, ..Events::default() };
            if let Some(oldest) = journal
                .some_events(sessions, KEPT * 4)
                .ok()
                .filter(|all| all.len() == KEPT * 4)
                .and_then(|mut all| all.pop())
            {
                journal.delete_events(&Events { before: Some(oldest.seq), ..sessions })?;
            }
            journal.commit()
        };
        if summary != before {
            _ = write();
        }
    }
}

impl State {
    fn summary(&self) -> Json {
        json!({"verified": self.verified, "recorded": self.recorded, "handed_off": self.has_handed_off})
    }
}

fn remember(list: &mut Vec<String>, item: String) {
    list.retain(|old| *old != item);
    list.push(item);
    list.drain(..list.len().saturating_sub(KEPT));
}

/// What the last connection did, if it has ended without a handoff and none was written after it.
pub(super) fn summary(
    journal: &dyn Transaction,
    last_handoff: Option<&Entry>,
) -> Result<Option<String>, Error> {
    let since = Events {
        types: &[EventType::Session],
        after: last_handoff.map_or(0, |handoff| handoff.seq),
        newest_first: true,
        ..Events::default()
    };
    let has_ended = |event: &Event| {
        event.data["handed_off"] != true
            && !probe::is_running(event.subject.split('/').next().unwrap_or_default())
    };
    let Some(event) = journal.some_events(since, usize::MAX)?.into_iter().find(has_ended) else {
        return Ok(None);
    };
    let items = |key: &str| event.data[key].as_array().into_iter().flatten().filter_map(Json::as_str);
    let recorded = items("recorded")
        .filter_map(|id| journal.entry(id).ok())
        .map(|entry| format!("{} {}", entry.id, clip(&entry.text, 60)));
    let lists = [
        ("verified", items("verified").map(str::to_owned).collect::<Vec<_>>()),
        ("recorded", recorded.collect()),
    ];
    let done: Vec<String> = lists
        .iter()
        .filter(|(_, all)| !all.is_empty())
        .map(|(what, all)| format!("{what} {}", text::json(&json!(all))))
        .collect();
    Ok(Some(format!(
        "the session of {} ended at {} with no handoff; it {}",
        text::json(&event.by.into()),
        event.at,
        done.join(" and ")
    )))
}
