//! The domains whose name, description or fields fit a search.

use super::Found;
use crate::provider::{Flow, Hints};
use crate::search::{Shortfall, words};
use crate::state::Error;
use crate::system::catalogue::{self, Origin, SCHEMA};
use crate::system::snapshot::Snapshot;

pub(super) fn hits(
    snapshot: &Snapshot<'_>,
    query: &str,
    words: &[String],
    shortfall: &mut Shortfall,
) -> Result<Vec<Found>, Error> {
    let catalogue::Catalogue { mut entries, failures } = snapshot.catalogue();
    shortfall.skipped.extend(failures.iter().map(Error::to_string));
    // The domains that are searched themselves would match many a question about their records.
    let places = snapshot.system.offer.places();
    entries.retain(|(name, entry)| {
        words.contains(name)
            || !(matches!(entry.origin, Origin::Journal(_)) || places.contains(&name.as_str()))
    });
    let about = |(_, entry): &(String, catalogue::Entry<'_>)| {
        let fields = fields(snapshot, entry).join(", ");
        [entry.domain.description.as_str(), &fields]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(": ")
    };
    let texts: Vec<String> = entries.iter().map(about).collect();
    let indexed = |((name, _), about): (&(String, _), &String)| words::with_parts(&format!("{name} {about}"));
    let found = words::rank(&entries.iter().zip(&texts).map(indexed).collect::<Vec<_>>(), words)?;
    // A domain's name within a question is only a word.
    Ok(found
        .into_iter()
        .map(|at| {
            Found::new(SCHEMA, &entries[at].0, &texts[at], &[], query.eq_ignore_ascii_case(&entries[at].0))
        })
        .collect())
}

/// A search runs no command and asks no server, so of such a domain it knows only the fields that are declared.
fn fields(snapshot: &Snapshot<'_>, entry: &catalogue::Entry<'_>) -> Vec<String> {
    let domain = entry.domain;
    let mut names = indexmap::IndexSet::<String>::from_iter(
        domain.fields.iter().flatten().chain(&domain.mapped).cloned(),
    );
    if names.is_empty() && !domain.is_costly() {
        let mut left = 50;
        _ = snapshot.scan(entry, Hints::default(), &mut |record| {
            names.extend(record.iter().map(|(name, _)| name.to_owned()));
            left -= 1;
            if left > 0 { Flow::More } else { Flow::Enough }
        });
    }
    names.into_iter().collect()
}
