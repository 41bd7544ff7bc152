//! The journal's part of a search.

use indexmap::IndexMap;
use serde_json::json;

use crate::journal::{Entries, Entry, Status};
use crate::search::{Effort, Question, Shortfall};
use crate::state::Error;
use crate::system::search::Found;
use crate::system::snapshot::Snapshot;

/// With a model, so many of the newest open entries are ranked even if they have none of the words.
const EMBEDDED: usize = 500;

pub(in crate::system) fn search(
    snapshot: &Snapshot<'_>,
    question: &Question<'_>,
    limit: usize,
    effort: &Effort<'_>,
    shortfall: &mut Shortfall,
) -> Result<Vec<Found>, Error> {
    let (journal, finder) = (snapshot.system.memory()?.read()?, &snapshot.system.finder);
    let by_id = |entry: Entry| (entry.id.clone(), entry);
    let named = question.words.iter().filter_map(|word| journal.entry(word).ok());
    let mut entries: IndexMap<String, Entry> =
        named.chain(journal.search(&question.words, limit * 3)?).map(by_id).collect();
    let matching = entries.len();
    if finder.has_model() {
        entries.extend(
            journal
                .some_entries(Entries { newest_first: true, ..Entries::open() }, EMBEDDED)?
                .into_iter()
                .map(by_id),
        );
    }
    let texts: Vec<&str> = entries.values().map(|entry| entry.text.as_str()).collect();
    let mut ranked: Vec<&Entry> = finder
        .rank(question, &texts, matching, effort, shortfall)?
        .into_iter()
        .map(|at| &entries[at])
        .collect();
    let is_named =
        |entry: &Entry| question.text.split([' ', ',', '?']).any(|word| word.eq_ignore_ascii_case(&entry.id));
    ranked.sort_by_key(|entry| (!is_named(entry), entry.status == Status::Retired || entry.is_expired()));
    let found = |entry: &Entry| {
        let mut found =
            Found::new(super::QUALIFIER, &entry.id, &entry.text, &question.words, is_named(entry));
        found.likeness = finder.likeness(question, &entry.text);
        found.set("verdict", snapshot.standing(entry));
        snapshot.stale_because(journal.as_ref(), entry)?.into_iter().for_each(|_| found.set("stale", true));
        if let Some(debate) = &entry.debate {
            found.set("state", json!(debate.state));
        } else if entry.status != Status::Open {
            found.set("status", json!(entry.status));
        }
        Ok(found)
    };
    ranked.into_iter().take(limit).map(found).collect()
}
