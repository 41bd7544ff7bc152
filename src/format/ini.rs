//! INI: one record per section.

use indexmap::IndexMap;

use crate::state::{Error, Record, Value};

/// A repeated section continues the first, and a repeated key gives a list. Keys before any section have the
/// name `""`.
pub(crate) fn parse(text: &str) -> Result<Vec<Record>, Error> {
    let (mut tidy, mut key_indent) = (String::new(), None);
    for (number, whole) in text.lines().enumerate() {
        let (line, indent) = (whole.trim(), whole.len() - whole.trim_start().len());
        if line.is_empty() || line.starts_with([';', '#']) {
            continue;
        }
        // A line that is indented further than its key continues the value.
        if key_indent.is_some_and(|key| indent > key) {
            tidy.pop();
            tidy.extend([line, " \n"]);
            continue;
        }
        // The parser would glue such a line to the next key.
        let is_section = line.starts_with('[') && line.contains(']');
        key_indent = (!is_section).then_some(indent);
        if !is_section && line.find(['=', ':']).is_none_or(|at| at == 0 || line.starts_with('[')) {
            return Err(Error::new(format_args!(
                "line {}: expected `key = value` or `[section]`",
                number + 1
            )));
        }
        // The space keeps the backslash that ends a Windows path from joining two lines.
        tidy.extend([line, " \n"]);
    }
    let options = ini::ParseOption { enabled_escape: false, enabled_quote: false, ..Default::default() };
    let file = ini::Ini::load_from_str_opt(&tidy, options).map_err(|error| Error::new(error.msg))?;
    let mut sections = IndexMap::<&str, IndexMap<&str, Vec<Value>>>::new();
    for (name, keys) in file.iter().filter(|(name, keys)| name.is_some() || !keys.is_empty()) {
        let section = sections.entry(name.unwrap_or_default()).or_default();
        for (key, value) in keys {
            section.entry(key).or_default().push(bare(value).into());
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

/// A value without its quotes or a comment after it. `#fff` and `a;b` are no comments, for want of the spaces.
fn bare(value: &str) -> &str {
    let is_comment = |rest: &str| {
        rest.starts_with([' ', '\t']) && ["# ", "; "].iter().any(|mark| rest.trim_start().starts_with(mark))
    };
    let quoted = |quote: char| {
        value.strip_prefix(quote)?.split_once(quote).filter(|(_, rest)| rest.is_empty() || is_comment(rest))
    };
    let comment = || value.char_indices().map(|(at, _)| at).find(|&at| is_comment(&value[at..]));
    quoted('"')
        .or_else(|| quoted('\''))
        .map_or_else(|| &value[..comment().unwrap_or(value.len())], |(inside, _)| inside)
}
