//! TOML. Dates and times become text.

use serde::de::DeserializeOwned;

use super::error_at;
use crate::state::spelling::{quote, suggest};
use crate::state::{Error, Value};

pub(crate) fn parse(text: &str) -> Result<Value, Error> {
    read(text).map(|table| convert(toml::Value::Table(table)))
}

pub(crate) fn read<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    toml::from_str(text).map_err(|error| {
        let message = match error.message() {
            deep if deep.contains("recursion") => "nested deeper than TOML's limit of 80",
            other => other,
        };
        error_at(
            text,
            error.span().unwrap_or_default().start,
            with_advice(message).as_deref().unwrap_or(message),
        )
    })
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into the nearest spelling.
fn with_advice(message: &str) -> Option<String> {
    let mut pieces = message.split('`');
    let what = match pieces.next()? {
        "unknown field " => "key",
        "unknown variant " => "value",
        _ => return None,
    };
    let mut names = pieces.step_by(2);
    let wrong = names.next()?;
    Some(format!("unknown {what} {}; {}", quote(wrong), suggest(wrong, names)))
}

pub(crate) fn convert(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(n) => n.into(),
        toml::Value::Float(n) => n.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => Value::List(items.into_iter().map(convert).collect()),
        toml::Value::Table(table) => Value::Map(table.into_iter().map(|(k, v)| (k, convert(v))).collect()),
    }
}
