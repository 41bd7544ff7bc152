//! Marks secrets as records come in. The mark is part of the value, so it survives any renaming.

mod inline;
mod known;
mod names;

pub(crate) use inline::mask_text;
pub(crate) use known::Known;
pub(crate) use names::is_secret_name;

use super::{Record, Value};

pub(crate) const MASK: &str = "***";

#[derive(Clone, PartialEq)]
pub(crate) struct Secret {
    pub real: Value,
    /// The text with its secret parts masked; `None` when all of it is secret.
    pub shown: Option<String>,
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(MASK)
    }
}

/// Fields that say what a sibling holds, as in `{name: DB_PASSWORD, value: …}`.
const NAMING_FIELDS: [&str; 6] = ["name", "key", "setting", "option", "parameter", "variable"];
const KUBERNETES_DATA: [&str; 2] = ["data", "stringData"];

/// Whether marking may need this field to judge another. A provider must not leave it out.
pub(crate) fn is_context(field: &str) -> bool {
    field == "kind" || NAMING_FIELDS.iter().any(|name| name.eq_ignore_ascii_case(field))
}

/// Whether a whole value of this field can be secret, in any record.
pub(crate) fn may_be_hidden(field: &str) -> bool {
    is_secret_name(field) || field.eq_ignore_ascii_case("value") || KUBERNETES_DATA.contains(&field)
}

pub(crate) fn mark(record: &mut Record) {
    mark_fields(record, false);
}

fn mark_fields(record: &mut Record, under_secret_name: bool) {
    let names_a_secret = |(field, value): (&str, &Value)| {
        NAMING_FIELDS.iter().any(|name| name.eq_ignore_ascii_case(field))
            && value.as_str().is_some_and(is_secret_name)
    };
    let has_value = record.iter().any(|(field, _)| field.eq_ignore_ascii_case("value"));
    let value_is_secret = has_value && (under_secret_name || record.iter().any(names_a_secret));
    let is_kubernetes_secret = record.text("kind") == Some("Secret");
    for (field, value) in record.iter_mut() {
        if (value_is_secret && field.eq_ignore_ascii_case("value"))
            || (under_secret_name && matches!(value, Value::Text(_)) && !names::describes_secret(field))
            || (is_kubernetes_secret && KUBERNETES_DATA.contains(&field))
        {
            hide(value);
        } else if let (true, Value::Map(inner)) =
            (under_secret_name && !names::describes_secret(field), &mut *value)
        {
            mark_fields(inner, true);
        } else {
            mark_value(value, field);
        }
    }
}

/// `field` is the name that the value stands under.
pub(crate) fn mark_value(value: &mut Value, field: &str) {
    match value {
        Value::Text(_) if is_secret_name(field) => hide(value),
        Value::Number(_) if names::is_password_name(field) => hide(value),
        Value::Text(text) => {
            if let Some(shown) = mask_document(text).or_else(|| mask_text(text)) {
                hide_part(value, shown);
            }
        }
        Value::Map(record) => mark_fields(record, is_secret_name(field)),
        Value::List(items) => mark_items(items, field),
        _ => {}
    }
}

/// A list may be a command line or an environment, where an item is one whole argument.
fn mark_items(items: &mut [Value], field: &str) {
    let mut after_secret_flag = false;
    for item in items {
        let text = item.as_str().unwrap_or_default();
        let is_secret_flag = inline::is_secret_flag(text);
        let assigned = text.split_once('=').map(|(name, _)| name).filter(|name| inline::is_secret_word(name));
        if after_secret_flag && !text.starts_with("--") {
            hide(item);
        } else if let Some(name) = assigned {
            let shown = format!("{name}={MASK}");
            hide_part(item, shown);
        } else {
            mark_value(item, field);
        }
        after_secret_flag = is_secret_flag;
    }
}

/// JSON kept in a string, as in a database column or Kubernetes' last-applied annotation.
fn mask_document(text: &str) -> Option<String> {
    if !text.starts_with(['{', '[']) || !names::has_hint(text) {
        return None;
    }
    let document: Value = serde_json::from_str(text).ok()?;
    let mut marked = document.clone();
    mark_value(&mut marked, "");
    (marked != document).then(|| marked.to_json().to_string())
}

/// Marks every scalar in `value`. Keys and shape stay visible, so drift can still name the field.
pub(crate) fn hide(value: &mut Value) {
    match value {
        Value::Null | Value::Unreadable(_) => {}
        Value::Secret(secret) => secret.shown = None,
        Value::Map(record) => record.iter_mut().for_each(|(_, value)| hide(value)),
        Value::List(items) => items.iter_mut().for_each(hide),
        _ => *value = Value::Secret(Box::new(Secret { real: std::mem::take(value), shown: None })),
    }
}

/// Takes every mark off.
pub(crate) fn reveal(value: &mut Value) {
    match value {
        Value::Secret(secret) => *value = std::mem::take(&mut secret.real),
        Value::Map(record) => record.iter_mut().for_each(|(_, value)| reveal(value)),
        Value::List(items) => items.iter_mut().for_each(reveal),
        _ => {}
    }
}

pub(crate) fn marked(value: impl Into<Value>) -> Value {
    let mut value = value.into();
    mark_value(&mut value, "");
    value
}

/// A piece that was cut out of `whole`. It stays secret unless it can be read in the masked text too.
pub(crate) fn part_of(whole: &Value, part: &str) -> Value {
    let mut value = marked(part);
    if let Value::Secret(secret) = whole
        && !secret.shown.as_ref().is_some_and(|shown| shown.contains(&value.to_string()))
    {
        hide(&mut value);
    }
    value
}

/// Arguments as one line. They are masked one by one, because a password may have a space in it.
pub(crate) fn command_line(arguments: &[String]) -> Value {
    let mut items: Vec<Value> = arguments.iter().map(|argument| argument.as_str().into()).collect();
    mark_items(&mut items, "");
    let shown = items.iter().map(Value::to_string).collect::<Vec<_>>().join(" ");
    let shown = mask_text(&shown).unwrap_or(shown);
    let mut line = Value::from(arguments.join(" "));
    if line.as_str() != Some(&shown) {
        hide_part(&mut line, shown);
    }
    line
}

fn hide_part(value: &mut Value, shown: String) {
    *value = Value::Secret(Box::new(Secret { real: std::mem::take(value), shown: Some(shown) }));
}

/// Whether `text` holds a secret of its own, and could be what `shown` is the masked form of.
pub(crate) fn fits_mask(text: &str, shown: &str) -> bool {
    let (before, after) = (shown.split(MASK).next(), shown.rsplit(MASK).next());
    looks_secret(text)
        && (mask_document(text).as_deref() == Some(shown)
            || (text.starts_with(before.unwrap_or_default()) && text.ends_with(after.unwrap_or_default())))
}

/// Whether a part of this text is masked, or would be.
pub(crate) fn looks_secret(text: &str) -> bool {
    text.contains(MASK) || mask_text(text).is_some() || mask_document(text).is_some()
}
