//! `--state FILE`: one JSON document, whose top-level lists and maps are domains.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::file::{self, Stamp};
use super::{About, Query, RuleText, Source, StateProvider, View, lock, watched};
use crate::format::json::{Document, Shape, Span};
use crate::state::{Deadline, Domain, Error, Evidence, Record, Shown, Text, Value, secret};

#[derive(Clone)]
pub(crate) struct StateFile {
    path: PathBuf,
    /// The last reading, if a change to the file is sure to show in its stamp.
    cached: Arc<Mutex<Option<Arc<Parsed>>>>,
}

struct Parsed {
    name: String,
    stamp: Stamp,
    document: Document,
    domains: IndexMap<String, Rows>,
    about: About,
}

enum Rows {
    List(Vec<Span>),
    Named(Vec<(Text, Span)>),
    Ready(Vec<Record>),
}

impl StateFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, cached: Arc::default() }
    }

    fn current(&self) -> Result<Arc<Parsed>, Error> {
        // Held while parsing, so that calls side by side share one copy of a large file.
        let mut cached = lock(&self.cached);
        let stamp = Stamp::of(&self.path)?;
        if let Some(parsed) = cached.as_ref().filter(|parsed| parsed.stamp == stamp) {
            return Ok(parsed.clone());
        }
        *cached = None;
        let settled = stamp.is_settled();
        let parsed = Arc::new(Parsed::read(&self.path)?);
        if settled && parsed.stamp == stamp {
            *cached = Some(parsed.clone());
        }
        Ok(parsed)
    }
}

impl Source for StateFile {
    fn open(&self, deadline: &Deadline) -> Result<View, Error> {
        // Only a large file is worth a thread. Its parsing goes on past a time-out, for the next call.
        let (is_large, own) = (Stamp::of(&self.path).is_ok_and(|stamp| stamp.size > 4 << 20), self.clone());
        let parsed = if is_large { watched(deadline, move || own.current()) } else { own.current() };
        let parsed = parsed.map_err(|error| error.at(file::short_name(&self.path)))?;
        let about = parsed.about.clone();
        View::new(parsed, about)
    }
}

impl Parsed {
    fn read(path: &Path) -> Result<Self, Error> {
        let (text, stamp) = file::read_text(path)?;
        let document = Document::parse(text)?;
        let (name, root) = (file::short_name(path), document.root.clone());
        let mut parsed = Self { name, stamp, document, domains: IndexMap::new(), about: About::default() };
        match parsed.document.shape(&root) {
            Shape::Map => parsed.split(&root)?,
            Shape::List => {
                parsed.domains.extend(parsed.rows("records", &root)?.map(|rows| ("records".into(), rows)))
            }
            Shape::Scalar => return Err(Error::new("it holds one plain value, not an object or a list")),
        }
        Ok(parsed)
    }

    fn split(&mut self, root: &Span) -> Result<(), Error> {
        let mut meta = Vec::new();
        for (key, span) in self.document.entries(root)? {
            if key == "last_decision" {
                self.about.last_decision = decision(self.document.value(&span)?);
            } else if let Some(rules) = (key == "rules").then(|| self.prose(&span)).flatten() {
                self.about.rules = rules;
            } else if let Some(rows) = self.rows(&key, &span)? {
                self.domains.insert(key.into(), rows);
            } else {
                meta.push((key, self.document.value(&span)?));
            }
        }
        let meta = Record::from_unique(meta);
        self.about.system = meta.text("system").map(masked);
        if !meta.is_empty() {
            let mut name = "meta".to_owned();
            while self.domains.contains_key(&name) {
                name.insert(0, '_');
            }
            self.domains.insert(name, Rows::Ready(vec![meta]));
        }
        Ok(())
    }

    /// `None` unless the value is a string or a list of them.
    fn prose(&self, span: &Span) -> Option<Vec<RuleText>> {
        let rule = |rule: &Value| Some(RuleText { text: masked(rule.as_str()?), checked: false });
        match self.document.value(span).ok()? {
            Value::List(rules) => rules.iter().map(rule).collect(),
            one => Some(vec![rule(&one)?]),
        }
    }

    /// `None` unless the value is a list, or a map of objects.
    fn rows(&self, key: &str, span: &Span) -> Result<Option<Rows>, Error> {
        let is_object = |span: &Span| matches!(self.document.shape(span), Shape::Map);
        Ok(match self.document.shape(span) {
            Shape::Scalar => None,
            Shape::Map => {
                let entries = self.document.entries(span)?;
                let is_domain = entries.iter().all(|(_, span)| is_object(span));
                is_domain
                    .then(|| {
                        if secret::is_secret_name(key) {
                            self.marked(key, span)
                        } else {
                            Ok(Rows::Named(entries))
                        }
                    })
                    .transpose()?
            }
            Shape::List => {
                let items = self.document.items(span)?;
                Some(if items.iter().all(is_object) && !secret::is_secret_name(key) {
                    Rows::List(items)
                } else {
                    self.marked(key, span)?
                })
            }
        })
    }

    /// Marked while still whole, because its name or an earlier item may show that an item is secret.
    fn marked(&self, key: &str, span: &Span) -> Result<Rows, Error> {
        let mut whole = self.document.value(span)?;
        secret::mark_value(&mut whole, key);
        Ok(Rows::Ready(match whole {
            Value::List(items) => items.into_iter().map(Value::into_record).collect(),
            map => {
                map.into_record().into_iter().map(|(name, value)| value.into_record().named(&name)).collect()
            }
        }))
    }
}

fn masked(text: &str) -> String {
    secret::mask_text(text).unwrap_or_else(|| text.to_owned())
}

/// One line for a decision: an object's values in order.
pub(super) fn decision(value: Value) -> Option<String> {
    let mut record = value.into_record();
    secret::mark(&mut record);
    let parts: Vec<String> =
        record.iter().filter(|(_, v)| **v != Value::Null).map(|(_, v)| v.to_string()).collect();
    (!parts.is_empty()).then(|| parts.join(" | "))
}

impl StateProvider for Parsed {
    fn list_domains(&self) -> Result<Vec<Domain>, Error> {
        let domain = |(name, rows): (&String, &Rows)| {
            // The digest's first line has the system's name already.
            let is_title = |record: &Record| record.len() == 1 && record.text("system").is_some();
            let shown = match rows {
                Rows::Ready(records) if records.len() == 1 && is_title(&records[0]) => Shown::Named,
                _ => Shown::Usual,
            };
            Domain { streamed: true, ..Domain::new(name).shown(shown) }
        };
        Ok(self.domains.iter().map(domain).collect())
    }

    fn query(&self, query: &mut Query<'_>) -> Result<Evidence, Error> {
        let record = |span: &Span| Ok(self.document.value(span)?.into_record());
        match self.domains.get(query.domain()) {
            Some(Rows::List(spans)) => query.add_each(spans, record),
            Some(Rows::Named(spans)) => query.add_each(spans, |(name, span)| Ok(record(span)?.named(name))),
            Some(Rows::Ready(records)) => query.add_each(records, |record| Ok(record.clone())),
            None => Err(Error::new("no such domain")),
        }
        .map_err(|error| error.at(&self.name))?;
        Ok(Evidence::recorded(&self.name, self.stamp.modified))
    }
}
