//! `state_search`: finds knowledge in the journal, libraries, operations and the schema. It never answers for live state.

mod index;
mod schema;

use serde_json::json;

use super::arguments::Arguments;
use super::catalogue::SCHEMA;
use super::snapshot::Snapshot;
use super::{Call, System, memory};
use crate::search::{Effort, Place, Shortfall, words};
use crate::state::spelling::{quote, suggest};
use crate::state::text::clip;
use crate::state::{Error, Json};

const SNIPPET: usize = 200;

/// A hit, before the lists of several indexes are made one.
pub(super) struct Found {
    hit: Json,
    pub is_named: bool,
    /// How many of the words it has.
    covered: usize,
    pub likeness: f32,
}

impl Found {
    /// It shows the part of a long text where the first of the words stands.
    pub fn new(domain: &str, id: &str, text: &str, words: &[String], is_named: bool) -> Self {
        let (first, covered) = (words::find(text, words).0, words::find(&format!("{id} {text}"), words).1);
        let from = if is_named || first < SNIPPET - 40 { 0 } else { text.floor_char_boundary(first - 60) };
        let part = clip(&text[from..], SNIPPET * 2).split_whitespace().collect::<Vec<_>>().join(" ");
        let snippet = format!("{}{}", if from > 0 { "…" } else { "" }, clip(&part, SNIPPET));
        Self { hit: json!({"domain": domain, "id": id, "text": snippet}), is_named, covered, likeness: 0.0 }
    }

    pub fn set(&mut self, key: &str, value: impl Into<Json>) {
        self.hit[key] = value.into();
    }
}

pub(super) fn run(system: &System, arguments: &Arguments, call: Call<'_>) -> Result<Json, Error> {
    let query = arguments.text("q").map(str::trim).filter(|query| !query.is_empty());
    let query = clip(query.ok_or_else(|| Error::bad_input("`q` is required: the words to look for"))?, 2000);
    let (asked, offered) = (arguments.paths("in"), system.offer.places());
    if let Some(place) = asked.iter().map(|place| place.as_str()).find(|place| !offered.contains(place)) {
        return Err(Error::bad_input(format_args!(
            "{} cannot be searched; {}",
            quote(place),
            suggest(place, offered)
        )));
    }
    let is_in = |name| {
        offered.contains(&name) && (asked.is_empty() || asked.iter().any(|place| place.as_str() == name))
    };
    let (limit, snapshot) =
        (arguments.whole("limit").unwrap_or(8).min(1000), Snapshot::new(system, call.cancel));
    let places: Vec<Place> = Place::ALL.into_iter().filter(|place| is_in(place.name())).collect();
    // A mounted server that hangs uses up a time limit of its own, and not that of the files.
    let listing = snapshot.deadline(None);
    let feeds =
        if places.contains(&Place::Operations) { system.catalogue.feeds(&listing) } else { Vec::new() };
    let (deadline, mut shortfall) = (snapshot.deadline(None), Shortfall::default());
    let effort = Effort { deadline: &deadline, timeout: system.timeout, progress: &|_, _, _| {} };
    let question = system.finder.question(&query, &effort, &mut shortfall);

    let (mut remembered, mut indexed) = (Vec::new(), Vec::new());
    if is_in(memory::QUALIFIER) {
        match memory::search(&snapshot, &question, limit, &effort, &mut shortfall) {
            Err(error) if !places.is_empty() => shortfall.skipped.push(error.to_string()),
            found => remembered = found?,
        }
    }
    if !places.is_empty() {
        let hits = system.finder.find(&question, (&places, &feeds), limit, &effort, &mut shortfall)?;
        indexed.extend(hits.iter().map(|hit| Found {
            likeness: system.finder.likeness(&question, &hit.text),
            ..Found::new(hit.place.name(), &hit.id, &hit.text, &question.words, hit.is_named)
        }));
    }
    let mut found = merged(remembered, indexed);
    found.truncate(limit);
    if is_in(SCHEMA) {
        // Scores of two indexes cannot be compared, so the schema gets the last two places, or what is left.
        let domains = schema::hits(&snapshot, &query, &question.words, &mut shortfall)?;
        found.truncate(limit - domains.len().min(2).min(limit / 3));
        found.extend(domains);
    }
    found.sort_by_key(|one| !one.is_named);
    let hits: Vec<Json> = found.into_iter().take(limit).map(|one| one.hit).collect();
    let mut told = told(shortfall, 3);
    // What was skipped is said again when it may be why nothing was found.
    told.retain(|key, what| {
        hits.is_empty()
            || key == "incomplete"
            || call.session.is_none_or(|session| session.is_news(&what.to_string()))
    });
    Ok(call
        .budget
        .page(&hits, |hits| [("hits".to_owned(), hits.into())].into_iter().chain(told.clone()).collect()))
}

/// Each list keeps its order. Of their first hits, the one with more of the words goes next, or else the more alike.
fn merged(a: Vec<Found>, b: Vec<Found>) -> Vec<Found> {
    let (mut a, mut b) = (a.into_iter().peekable(), b.into_iter().peekable());
    let rank = |found: Option<&Found>| found.map(|found| (found.is_named, found.covered, found.likeness));
    std::iter::from_fn(|| if rank(a.peek()) >= rank(b.peek()) { a.next() } else { b.next() }).collect()
}

fn told(Shortfall { skipped, incomplete, lexical }: Shortfall, most: usize) -> crate::state::JsonMap {
    let more = (skipped.len() > most).then(|| format!("{} more: state-rag-mcp index", skipped.len() - most));
    let skipped: Vec<String> =
        skipped.iter().take(most).map(|cause| clip(cause, 300).into_owned()).chain(more).collect();
    let lexical = lexical.map(|cause| clip(&cause, 300).into_owned());
    let all = [
        ("skipped", (!skipped.is_empty()).then(|| json!(skipped))),
        ("incomplete", incomplete.map(Json::from)),
        ("lexical_only", lexical.map(Json::from)),
    ];
    all.into_iter().filter_map(|(key, what)| Some((key.to_owned(), what?))).collect()
}
