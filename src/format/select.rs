//! `select`: the records of a document, by JSONPath.

use serde_json_path::{JsonPath, PathElement};

use crate::state::spelling::quote;
use crate::state::{Error, Json, Record, Value, secret};

#[derive(Clone, Debug)]
pub(crate) struct Select {
    path: JsonPath,
    /// The steps before the first wildcard or filter. If they lead nowhere, the path is wrong.
    fixed: JsonPath,
    fixed_text: String,
    is_fixed: bool,
    names_by_key: bool,
}

pub(crate) fn json_path(text: &str) -> Result<JsonPath, Error> {
    JsonPath::parse(text).map_err(|error| {
        let hint = match text.starts_with('$') {
            true => "write a key that has `-` or another sign as ['my-key']",
            false => "it starts with `$`, as in `$.items`",
        };
        Error::bad_input(format_args!(
            "bad JSONPath {} at position {}; {hint}",
            quote(text),
            error.position()
        ))
    })
}

/// The text after a leading step that names one child.
fn after_fixed_step(text: &str) -> Option<&str> {
    if let Some(rest) = text.strip_prefix('.') {
        let after = rest.trim_start_matches(|c: char| c == '_' || c.is_ascii_alphanumeric() || !c.is_ascii());
        return (after.len() < rest.len()).then_some(after);
    }
    let inside = text.strip_prefix('[')?.trim_start();
    let after = match inside.chars().next()? {
        quote @ ('\'' | '"') => {
            let mut escaped = false;
            let closes = |c: char| !std::mem::replace(&mut escaped, c == '\\') && c == quote;
            inside[1..].split_once(closes)?.1
        }
        _ => inside.trim_start_matches(|c: char| c == '-' || c.is_ascii_digit()),
    };
    after.trim_start().strip_prefix(']')
}

impl Select {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let path = json_path(text)?;
        let rest = std::iter::successors(text.get(1..), |rest| after_fixed_step(rest.trim_start()))
            .last()
            .unwrap_or("");
        let fixed_text = text[..text.len() - rest.len()].to_owned();
        let names_by_key =
            text.ends_with(".*") || text.ends_with("[*]") || (rest.contains("[?") && text.ends_with(']'));
        Ok(Self { path, fixed: json_path(&fixed_text)?, fixed_text, is_fixed: rest.is_empty(), names_by_key })
    }

    pub fn not_found(&self) -> Error {
        Error::new(format_args!("`select` finds nothing to choose from at {}", quote(&self.fixed_text)))
    }

    /// `None` if the path's fixed part is not in the document.
    pub fn records(&self, mut document: Value) -> Option<Vec<Record>> {
        let json = document.to_json();
        let holds_records =
            |found: &&Json| self.is_fixed || found.is_array() || found.is_object() || found.is_null();
        self.fixed.query(&json).first().filter(holds_records)?;
        // Marked while whole, because what is around a value may be what shows that it is secret.
        secret::mark_value(&mut document, "");
        let mut records = Vec::new();
        for found in self.path.query_located(&json) {
            let value = found.location().iter().try_fold(&document, child)?.clone();
            let key = found.location().last().and_then(PathElement::as_name).filter(|_| self.names_by_key);
            match (value, key) {
                (Value::List(items), _) => {
                    records.extend(items.into_iter().map(Value::into_record).map(|record| {
                        match key.filter(|_| record.get("name").is_none()) {
                            Some(key) => record.named(key),
                            None => record,
                        }
                    }))
                }
                (Value::Null, Some(key)) => records.push(Record::default().named(key)),
                (Value::Null, None) => {}
                (value, Some(key)) => records.push(value.into_record().named(key)),
                (value, None) => records.push(value.into_record()),
            }
        }
        Some(records)
    }
}

fn child<'a>(value: &'a Value, step: &PathElement<'_>) -> Option<&'a Value> {
    match (value, step) {
        (Value::Map(record), PathElement::Name(name)) => record.get(name),
        (Value::List(items), PathElement::Index(at)) => items.get(*at),
        _ => None,
    }
}
