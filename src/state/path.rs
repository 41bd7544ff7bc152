//! Dotted paths into a record.

use std::fmt;

use super::{Record, Text, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Path(Text);

impl Path {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the path may lead into the top-level field `field`.
    pub fn starts_at(&self, field: &str) -> bool {
        self.0.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Visits each value that the path reaches, with `None` where it is absent: one value, or one per
    /// item of the lists on the way. Returns whether there was such a list.
    pub fn reach<'a>(&self, record: &'a Record, visit: &mut impl FnMut(Option<&'a Value>)) -> bool {
        enter(record, &self.0, visit)
    }

    /// Whether the record has this field at all, be it null.
    pub fn is_in(&self, record: &Record) -> bool {
        let mut found = false;
        self.reach(record, &mut |value| found |= value.is_some());
        found
    }

    /// What the path reaches as one value: a list, if it passed through one.
    pub fn pick(&self, record: &Record) -> Option<Value> {
        if let Some(value) = record.get(&self.0) {
            return Some(value.clone());
        }
        let mut reached = Vec::new();
        if self.reach(record, &mut |value| reached.push(value.cloned())) {
            Some(reached.into())
        } else {
            reached.pop().flatten()
        }
    }
}

fn enter<'a>(record: &'a Record, path: &str, visit: &mut impl FnMut(Option<&'a Value>)) -> bool {
    if let Some(value) = record.get(path) {
        visit(Some(value));
        return false;
    }
    // Longest key first, so that a literal key with dots in it wins.
    for (dot, _) in path.rmatch_indices('.') {
        if let Some(value) = record.get(&path[..dot]) {
            return descend(value, &path[dot + 1..], visit);
        }
    }
    visit(None);
    false
}

fn descend<'a>(value: &'a Value, path: &str, visit: &mut impl FnMut(Option<&'a Value>)) -> bool {
    match value {
        Value::Map(record) => return enter(record, path, visit),
        Value::List(items) => {
            for item in items {
                descend(item, path, visit);
            }
            return true;
        }
        // What lies inside these was not seen, so it is not absent either.
        Value::Unreadable(_) => visit(Some(value)),
        Value::Secret(secret) if matches!(secret.real, Value::Map(_) | Value::List(_)) => visit(Some(value)),
        _ => visit(None),
    }
    false
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}
