//! The names of domains: finding one, listing all, and `_schema`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::json;

use super::snapshot::Snapshot;
use super::tools::Tool;
use super::{memory, side_by_side};
use crate::action::Operation;
use crate::digest::budget::cut;
use crate::provider::{Flow, Hints, View, lock};
use crate::reconcile::{Check, Pairing};
use crate::state::spelling::{nearest, quote, suggest};
use crate::state::{
    Class, Domain, Error, Evidence, Filter, Json, JsonMap, Path, Reading, Record, Truth, Value, record,
};

pub(super) const SCHEMA: &str = "_schema";
/// Qualifies the joined domains.
const JOINS: &str = "reconcile";

/// Without `state_search`, and with it: a search hit is opened by its `id`.
static SCHEMA_DOMAINS: LazyLock<[Domain; 2]> = LazyLock::new(|| {
    let fields = ["name", "fields", "key", "description", "id"];
    [4, 5].map(|count| Domain::new(SCHEMA).fields(fields[..count].to_vec()))
});

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub domain: &'a Domain,
    pub origin: Origin<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Source(usize, &'a View),
    Join(&'a Pairing),
    Journal(memory::Table),
    /// With its `args`.
    Operation(&'a Operation, Option<&'a Json>),
    Schema,
}

pub(super) struct Catalogue<'a> {
    /// Each under the shortest name that reaches it.
    pub entries: Vec<(String, Entry<'a>)>,
    /// The sources that could not be opened.
    pub failures: Vec<Error>,
}

pub(super) fn list_domains() -> Json {
    Tool::Query.call(json!({"domain": SCHEMA, "fields": ["name"]}))
}

impl Snapshot<'_> {
    pub fn find(&self, name: &str) -> Result<Entry<'_>, Error> {
        self.find_except(name, None)
    }

    /// A reconciler may share its name with one of its sides, so it looks past its own `join`.
    pub fn find_except(&self, name: &str, join: Option<&str>) -> Result<Entry<'_>, Error> {
        if name == SCHEMA {
            return Ok(Entry {
                domain: &SCHEMA_DOMAINS[usize::from(self.system.offer.search)],
                origin: Origin::Schema,
            });
        }
        if let Some(entry) = self.find_qualified(name)? {
            return Ok(entry);
        }
        if let Some(found) = self.find_operation(name) {
            return found;
        }
        let is_own =
            |entry: &Entry<'_>| matches!(entry.origin, Origin::Join(own) if Some(own.name.as_str()) == join);
        let found: Vec<_> =
            self.listed().filter(|entry| entry.domain.name == name && !is_own(entry)).collect();
        // While one of two sources is down, the name must not quietly come to mean the other's domain.
        let offered = |source: &usize| {
            lock(&self.system.sources[*source].offered).iter().any(|domain| domain.name == name)
        };
        if let Some(failure) =
            (0..self.system.sources.len()).filter(offered).find_map(|source| self.view(source).err())
        {
            return Err(failure);
        }
        match found[..] {
            [entry] => Ok(entry),
            [] => Err(self.not_found(name)),
            _ => {
                let names: Vec<String> = found.iter().map(|entry| quote(&self.qualified(entry))).collect();
                Err(Error::bad_input(format!(
                    "several sources offer {}; use {}",
                    quote(name),
                    names.join(" or ")
                )))
            }
        }
    }

    fn find_qualified(&self, name: &str) -> Result<Option<Entry<'_>>, Error> {
        let within = |source: &str| name.strip_prefix(source)?.strip_prefix('.');
        for (source, mounted) in self.system.sources.iter().enumerate() {
            let Some(bare) = within(&mounted.name) else { continue };
            let view = self.view(source)?;
            if let Some(domain) = view.domains.iter().find(|domain| domain.name == bare) {
                return Ok(Some(Entry { domain, origin: Origin::Source(source, view) }));
            }
        }
        Ok(self.derived().find(|entry| self.qualified(entry) == name))
    }

    fn not_found(&self, name: &str) -> Error {
        let catalogue = self.catalogue();
        // It may well be in the source that could not be opened.
        catalogue.failures.first().cloned().unwrap_or_else(|| {
            let advice = suggest(name, catalogue.entries.iter().map(|(name, _)| name.as_str()));
            Error::of(Class::NotFound, format_args!("unknown domain {}; {advice}", quote(name)))
                .with_next(list_domains())
        })
    }

    /// Small models often give a record's name as the domain. Runs no command and asks no server to find that out.
    pub fn as_record(&self, name: &str, error: Error) -> Error {
        let find = |(domain, entry): &(String, Entry<'_>)| {
            let key = entry.domain.key.first().map_or("name", Path::as_str);
            let filter = Filter::parse(&JsonMap::from_iter([(key.to_owned(), name.into())])).ok()?;
            let (hints, mut found) = (Hints { filter: Some(&filter), ..Hints::default() }, None);
            let mut keep = |record: Cow<'_, Record>| {
                found = (filter.matches(&record) == Truth::Yes).then(|| cut(&record.to_json(), 200));
                if found.is_some() { Flow::Enough } else { Flow::More }
            };
            self.scan(entry, hints, &mut keep).ok()?;
            let cause =
                format!("unknown domain {}; that is a record of {}: {}", quote(name), quote(domain), found?);
            Some(
                Error::of(Class::NotFound, cause)
                    .with_next(Tool::Query.call(json!({"domain": domain, "filter": filter.to_json()}))),
            )
        };
        if error.class != Class::NotFound || self.is_operation(name) {
            return error;
        }
        let mut entries = self.catalogue().entries;
        if nearest(name, entries.iter().map(|(name, _)| name.as_str())).is_some() {
            return error;
        }
        entries.retain(|(_, entry)| {
            matches!(entry.origin, Origin::Source(..))
                && !entry.domain.is_costly()
                && !entry.domain.open_ended
        });
        entries.iter().take(20).find_map(find).unwrap_or(error)
    }

    /// The joins, and the journal's domains.
    fn derived(&self) -> impl Iterator<Item = Entry<'_>> {
        let own = self.system.memory.iter().flat_map(|memory| &memory.domains);
        let joins =
            self.system.joins.iter().map(|(domain, pairing)| Entry { domain, origin: Origin::Join(pairing) });
        joins.chain(own.map(|(domain, table)| Entry { domain, origin: Origin::Journal(*table) }))
    }

    fn listed(&self) -> impl Iterator<Item = Entry<'_>> {
        let views =
            (0..self.system.sources.len()).filter_map(|source| Some((source, self.view(source).ok()?)));
        let entries = views.flat_map(|(source, view)| {
            view.domains.iter().map(move |domain| Entry { domain, origin: Origin::Source(source, view) })
        });
        entries.filter(|entry| !entry.domain.hidden).chain(self.derived())
    }

    pub fn qualified(&self, entry: &Entry<'_>) -> String {
        match entry.origin {
            Origin::Source(source, _) => {
                format!("{}.{}", self.system.sources[source].name, entry.domain.name)
            }
            Origin::Join(_) => format!("{JOINS}.{}", entry.domain.name),
            Origin::Journal(_) => format!("{}.{}", memory::QUALIFIER, entry.domain.name),
            Origin::Operation(operation, args) => {
                format!("{} {}", operation.id(), args.unwrap_or(&Json::Null))
            }
            Origin::Schema => SCHEMA.to_owned(),
        }
    }

    pub fn catalogue(&self) -> Catalogue<'_> {
        let sources: Vec<usize> = (0..self.system.sources.len()).collect();
        let failures =
            side_by_side(&sources, |&source| self.view(source).err()).into_iter().flatten().collect();
        let mut offers = HashMap::from([(SCHEMA, 1)]);
        self.listed().for_each(|entry| *offers.entry(&entry.domain.name).or_default() += 1);
        let named = |entry: Entry<'_>| match offers[entry.domain.name.as_str()] {
            1 => entry.domain.name.clone(),
            _ => self.qualified(&entry),
        };
        Catalogue { entries: self.listed().map(|entry| (named(entry), entry)).collect(), failures }
    }

    /// Whether it, or something that it is made from, is read only when a call names it.
    pub fn is_on_demand(&self, entry: &Entry<'_>) -> bool {
        match entry.origin {
            Origin::Join(pairing) => {
                pairing.inputs().into_iter().any(|side| self.is_operation(side))
                    || self.inputs(pairing).is_ok_and(|all| all.iter().any(|e| self.is_on_demand(e)))
            }
            _ => entry.domain.on_demand,
        }
    }

    /// Like `is_on_demand`, by name. It starts no mounted server to find that out.
    pub fn names_on_demand(&self, name: &str) -> bool {
        self.is_operation(name) || self.find(name).is_ok_and(|entry| self.is_on_demand(&entry))
    }

    /// Whether it is the journal's entries, or is made from them. An entry's check may not be, or it would wait for itself.
    pub fn rests_on_entries(&self, entry: &Entry<'_>) -> bool {
        match entry.origin {
            Origin::Join(pairing) => {
                self.inputs(pairing).is_ok_and(|all| all.iter().any(|side| self.rests_on_entries(side)))
            }
            origin => matches!(origin, Origin::Journal(memory::Table::Entries)),
        }
    }

    pub fn schema(&self) -> Reading {
        let catalogue = self.catalogue();
        let records = side_by_side(&catalogue.entries, |(name, entry)| self.describe(name, entry));
        Reading {
            records,
            evidence: Evidence::live(SCHEMA).with_gap(catalogue.failures.first().map(Error::to_string)),
        }
    }

    fn describe(&self, name: &str, entry: &Entry<'_>) -> Record {
        let fields = match &entry.domain.fields {
            Some(fields) => Ok(fields.clone()),
            None if entry.domain.on_demand => Err(Error::new("it is read on demand")),
            None => super::fields::seen(self, entry),
        };
        let key = entry.domain.key_among(|name| fields.iter().flatten().any(|field| field == name));
        let key = match &key[..] {
            [] => Value::Null,
            [one] => one.as_str().into(),
            parts => parts.iter().map(Path::as_str).collect::<Vec<_>>().into(),
        };
        let mut record = record! {
            "name" => name,
            "fields" => fields.map_or_else(Value::unreadable, Value::from),
            "key" => key,
            "description" => entry.domain.description.as_str(),
        };
        if self.system.offer.search {
            record.set("id", name);
        }
        record
    }
}
