//! INI: one record per section.

use indexmap::IndexMap;

use crate::state::{Error, Record, Value};

/// A repeated section continues the first, and a repeated key gives a list. Keys before any section have the
/// name `""`.
pub(crate) fn parse(text: &str) -> Result<Vec<Record>, Error> {
    let mut tidy = String::new();
    for (number, line) in text.lines().map(str::trim).enumerate() {
        // The parser would glue such a line to the next key.
        let is_section = line.starts_with('[') && line.contains(']');
        if !(line.is_empty() || is_section || line.starts_with([';', '#']) || line.contains(['=', ':'])) {
            return Err(Error::new(format_args!(
                "line {}: expected `key = value` or `[section]`",
                number + 1
            )));
        }
        // The space keeps the backslash that ends a Windows path from joining two lines.
        tidy.extend([line, " \n"]);
    }
    let options = ini::ParseOption { enabled_escape: false, enabled_quote: false, ..Default::default() };
    let file = ini::Ini::load_from_str_opt(&tidy, options).map_err(|error| {
        Error::new(format_args!("line {}, column {}: {}", error.line, error.col, error.msg))
    })?;
    let mut sections = IndexMap::<&str, IndexMap<&str, Vec<Value>>>::new();
    for (name, keys) in file.iter().filter(|(name, keys)| name.is_some() || !keys.is_empty()) {
        let section = sections.entry(name.unwrap_or_default()).or_default();
        for (key, value) in keys {
            let inside =
                |quote| value.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote));
            section
                .entry(key)
                .or_default()
                .push(inside('"').or_else(|| inside('\'')).unwrap_or(value).into());
        }
    }
    let field = |(key, mut values): (_, Vec<Value>)| {
        (key, if values.len() == 1 { values.remove(0) } else { values.into() })
    };
    Ok(sections
        .into_iter()
        .map(|(name, keys)| keys.into_iter().map(field).collect::<Record>().named(name))
        .collect())
}
