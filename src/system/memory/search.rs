//! `state_search`: finds knowledge in the journal and the schema. It never answers for live state.

use serde_json::json;

use crate::journal::{Entry, Status, search};
use crate::provider::{Flow, Hints};
use crate::state::spelling::{quote, suggest};
use crate::state::text::{self, clip};
use crate::state::{Error, Json, Location};
use crate::system::arguments::Arguments;
use crate::system::catalogue::{self, Origin, SCHEMA};
use crate::system::snapshot::Snapshot;
use crate::system::{Call, System};

const PLACES: [&str; 2] = [super::QUALIFIER, SCHEMA];
const SNIPPET: usize = 200;

pub(in crate::system) fn run(system: &System, arguments: &Arguments, call: Call<'_>) -> Result<Json, Error> {
    let query = arguments.text("q").map(str::trim).filter(|query| !query.is_empty());
    let query = query.ok_or_else(|| Error::bad_input("`q` is required: the words to look for"))?;
    let places = arguments.paths("in");
    if let Some(place) = places.iter().find(|place| !PLACES.contains(&place.as_str())) {
        return Err(Error::bad_input(format_args!(
            "{} cannot be searched; {}",
            quote(place.as_str()),
            suggest(place.as_str(), PLACES)
        )));
    }
    let is_in = |name| places.is_empty() || places.iter().any(|place| place.as_str() == name);
    let (limit, words) = (arguments.whole("limit").unwrap_or(8).min(1000), search::words(query));
    let is_named = |id: &str| {
        query.split([' ', ',', '?']).any(|word| word.eq_ignore_ascii_case(id))
            || query.eq_ignore_ascii_case(id)
    };
    let snapshot = Snapshot::new(system, call.cancel);

    let mut hits = Vec::new();
    if is_in(super::QUALIFIER) {
        let journal = system.memory()?.read()?;
        let mut entries: indexmap::IndexMap<String, Entry> = words
            .iter()
            .filter_map(|word| journal.entry(word).ok())
            .chain(journal.search(&words, limit * 3)?)
            .map(|entry| (entry.id.clone(), entry))
            .collect();
        entries
            .sort_by_key(|id, entry| (!is_named(id), entry.status == Status::Retired || entry.is_expired()));
        for entry in entries.values().take(limit) {
            let mut hit = json!({"domain": super::QUALIFIER, "id": entry.id, "text": snippet(&entry.text, &words), "verdict": snapshot.standing(entry)});
            snapshot
                .stale_because(journal.as_ref(), entry)?
                .into_iter()
                .for_each(|_| hit["stale"] = true.into());
            if entry.status != Status::Open {
                hit["status"] = json!(entry.status);
            }
            hits.push(hit);
        }
    }
    if is_in(SCHEMA) {
        // Scores of two indexes cannot be compared, so the schema gets the last two places, or what is left.
        let found = schema_hits(&snapshot, &words)?;
        hits.truncate(limit - found.len().min(2).min(limit / 3));
        hits.extend(found);
        // A domain's name within a question is only a word.
        hits.sort_by_key(|hit| {
            !hit["id"].as_str().is_some_and(|id| {
                if hit["domain"] == SCHEMA { query.eq_ignore_ascii_case(id) } else { is_named(id) }
            })
        });
    }
    hits.truncate(limit);
    Ok(call.budget.page(&hits, |hits| json!({"hits": hits})))
}

/// The part of a long text where the first of the words stands.
fn snippet(text: &str, words: &[String]) -> String {
    let lower = text.to_ascii_lowercase();
    let first =
        words.iter().filter_map(|word| lower.find(&word[..word.floor_char_boundary(5)])).min().unwrap_or(0);
    let from = if first < SNIPPET - 40 { 0 } else { text.floor_char_boundary(first - 60) };
    format!("{}{}", if from > 0 { "…" } else { "" }, clip(&text[from..], SNIPPET))
}

fn schema_hits(snapshot: &Snapshot<'_>, words: &[String]) -> Result<Vec<Json>, Error> {
    let mut entries = snapshot.catalogue().entries;
    // The journal's own domains would match many a question about its entries.
    entries.retain(|(name, entry)| !matches!(entry.origin, Origin::Journal(_)) || words.contains(name));
    let about = |(_, entry): &(String, catalogue::Entry<'_>)| {
        let fields = fields(snapshot, entry).join(", ");
        [entry.domain.description.as_str(), &fields]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(": ")
    };
    let texts: Vec<String> = entries.iter().map(about).collect();
    // `InvoiceLine` is also found as two words.
    let indexed = |((name, _), about): (&(String, _), &String)| {
        format!("{name} {about} {}", text::words(&format!("{name} {about}")).join(" "))
    };
    let found = search::rank(&entries.iter().zip(&texts).map(indexed).collect::<Vec<_>>(), words)?;
    Ok(found
        .into_iter()
        .map(|at| json!({"domain": SCHEMA, "id": entries[at].0, "text": clip(&texts[at], SNIPPET)}))
        .collect())
}

/// A search runs no command and asks no server, so of such a domain it knows only the fields that are declared.
fn fields(snapshot: &Snapshot<'_>, entry: &catalogue::Entry<'_>) -> Vec<String> {
    let domain = entry.domain;
    let is_costly =
        domain.on_demand || matches!(domain.location, Some(Location::Program(_) | Location::Address(_)));
    let mut names = indexmap::IndexSet::<String>::from_iter(
        domain.fields.iter().flatten().chain(&domain.mapped).cloned(),
    );
    if names.is_empty() && !is_costly {
        let mut left = 50;
        _ = snapshot.scan(entry, Hints::default(), &mut |record| {
            names.extend(record.iter().map(|(name, _)| name.to_owned()));
            left -= 1;
            if left > 0 { Flow::More } else { Flow::Enough }
        });
    }
    names.into_iter().collect()
}
