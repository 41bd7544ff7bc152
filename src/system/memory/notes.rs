//! Entries that come unasked with a reply, because they name a record that it touched.

use indexmap::IndexSet;
use serde_json::json;

use super::verdicts;
use crate::digest::Budget;
use crate::journal::{Entry, Level, Status};
use crate::state::text::clip;
use crate::state::{Domain, Error, Filter, Json, Value};
use crate::system::Call;
use crate::system::snapshot::Snapshot;

const MOST_NOTES: usize = 3;
const MOST_NAMES: usize = 50;
const CANDIDATES: usize = 200;

/// The domain and key of each record that a reply is about.
#[derive(Default)]
pub(in crate::system) struct Touched(IndexSet<(String, String)>);

impl Touched {
    pub fn add(&mut self, domain: &str, key: &str) {
        if self.0.len() < MOST_NAMES && (1..=200).contains(&key.len()) {
            self.0.insert((domain.to_owned(), key.to_owned()));
        }
    }

    /// The record that `filter` asks for by key, and those in `records`.
    pub fn add_records(&mut self, domain: &Domain, filter: &Filter, records: &Json) {
        let key = domain.key_among(|name| filter.pinned(name).is_some());
        key.iter()
            .filter_map(|part| filter.pinned(part.as_str())?.spelling())
            .for_each(|key| self.add(&domain.name, &key));
        let labels = records
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|record| domain.label(&Value::from(record).into_record()));
        labels.take(MOST_NAMES).for_each(|key| self.add(&domain.name, &key));
    }

    /// How plainly the entry is about one of them: 2 by its check or a tag, 1 by its text, else 0.
    fn closeness(&self, entry: &Entry) -> u8 {
        let (text, pinned) = (entry.text.to_lowercase(), entry.checked_names());
        let of = |(domain, key): &(String, String)| {
            let is_checked =
                pinned.contains(key) && entry.check.as_ref().is_some_and(|check| check["domain"] == *domain);
            // A bare number is in too many texts, unless they name its domain too.
            let is_name = key.contains(char::is_alphabetic) || has_word(&text, &domain.to_lowercase());
            match is_checked || entry.tags.iter().any(|tag| tag.eq_ignore_ascii_case(key)) {
                true => 2,
                false => u8::from(is_name && has_word(&text, &key.to_lowercase())),
            }
        };
        self.0.iter().map(of).max().unwrap_or(0)
    }
}

/// `api` is not in `api-gateway`.
fn has_word(text: &str, word: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + word.len()..].starts_with(joins))
}

/// Adds `notes` to the reply. They are a courtesy, so a journal that cannot be read gives none.
pub(in crate::system) fn attach(
    snapshot: &Snapshot<'_>,
    call: Call<'_>,
    reply: &mut Json,
    touched: impl FnOnce(&Json, &mut Touched),
) {
    let (Some(memory), Some(session)) =
        (snapshot.system.memory.as_ref().filter(|memory| memory.notes), call.session)
    else {
        return;
    };
    let mut names = Touched::default();
    touched(reply, &mut names);
    names.0.retain(|(domain, _)| {
        !memory.domains.iter().any(|(own, table)| own.name == *domain && *table != super::Table::Runs)
    });
    let find = || -> Result<Vec<Json>, Error> {
        let journal = memory.read()?;
        let keys: Vec<String> = names.0.iter().map(|(_, key)| key.clone()).collect();
        let mut ranked = Vec::new();
        for entry in journal.search(&keys, CANDIDATES)? {
            let closeness = names.closeness(&entry);
            if closeness > 0
                && entry.status == Status::Open
                && !entry.is_expired()
                && !session.is_quiet_about(&entry.id)
            {
                // Being given as a note is no use, or a note would keep itself on top.
                let (level, uses) =
                    (entry.level.unwrap_or(Level::Module), verdicts::uses(journal.as_ref(), &entry.id)?);
                let day = entry.at.get(..10).map(str::to_owned);
                ranked.push((
                    std::cmp::Reverse((closeness, std::cmp::Reverse(level), day, uses, entry.seq)),
                    entry,
                ));
            }
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0));
        let note = |(_, entry): &(_, Entry)| {
            let mut note = json!({"id": entry.id, "kind": entry.kind, "by": clip(&entry.by, 30), "text": entry.text, "verdict": snapshot.standing(entry)});
            entry.debate.iter().for_each(|debate| note["state"] = json!(debate.state));
            snapshot
                .stale_because(journal.as_ref(), entry)?
                .into_iter()
                .for_each(|_| note["stale"] = true.into());
            Ok(note)
        };
        ranked.iter().take(MOST_NOTES).map(note).collect()
    };
    let notes = if names.0.is_empty() { Vec::new() } else { find().unwrap_or_default() };
    if notes.is_empty() {
        return;
    }
    notes.iter().filter_map(|note| note["id"].as_str()).for_each(|id| session.noted(id));
    reply["notes"] = Budget::NOTES.shrink(|length| {
        let short = |note: &Json| {
            let mut note = note.clone();
            note["text"] = clip(note["text"].as_str().unwrap_or_default(), length).into();
            note
        };
        notes.iter().map(short).collect()
    });
}
