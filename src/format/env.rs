//! `.env` files. Nothing is expanded, and no error quotes a line, which may hold a secret.

use indexmap::IndexMap;

use super::error_at;
use crate::state::{Error, Record, record};

/// As in a shell, the last of two settings of one name wins.
pub(crate) fn parse(text: &str) -> Result<Vec<Record>, Error> {
    let text = &text.replace("\r\n", "\n");
    let mut settings = IndexMap::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        if rest.starts_with('#') {
            rest = split_line(rest).1;
        } else {
            let (name, value, after) =
                setting(rest).map_err(|cause| error_at(text, text.len() - rest.len(), cause))?;
            settings.insert(name, value);
            rest = after;
        }
        rest = rest.trim_start();
    }
    Ok(settings.into_iter().map(|(name, value)| record! { "name" => name, "value" => value }).collect())
}

fn split_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or((text, ""))
}

/// The name, the value, and the text after them.
fn setting(text: &str) -> Result<(&str, String, &str), &'static str> {
    let equals = split_line(text).0.find('=').ok_or("expected NAME=value")?;
    let name = match text[..equals].split_whitespace().collect::<Vec<_>>()[..] {
        [name] | ["export", name] if name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c)) => name,
        _ => return Err("expected NAME=value"),
    };
    let written = &text[equals + 1..];
    let mut rest = written.trim_start_matches([' ', '\t']);
    if !rest.starts_with(['"', '\'']) {
        let (line, after) = split_line(written);
        let comment = line.match_indices('#').map(|(at, _)| at).find(|&at| line[..at].ends_with([' ', '\t']));
        return Ok((name, line[..comment.unwrap_or(line.len())].trim().to_owned(), after));
    }
    let mut value = String::new();
    loop {
        rest = quoted(rest, &mut value).ok_or("a quote is never closed")?;
        // A shell writes an apostrophe inside single quotes as '\''.
        if let Some(after) = rest.strip_prefix("\\'") {
            value.push('\'');
            rest = after;
        }
        if !rest.starts_with(['"', '\'']) {
            break;
        }
    }
    let (line, after) = split_line(rest);
    let ends = line.trim().is_empty() || line.trim().starts_with('#');
    if ends { Ok((name, value, after)) } else { Err("text follows the closing quote") }
}

/// Adds the quoted part that `text` starts with to `value`, and gives the text after it.
fn quoted<'a>(text: &'a str, value: &mut String) -> Option<&'a str> {
    let mut chars = text.chars();
    let quote = chars.next()?;
    loop {
        match chars.next()? {
            c if c == quote => return Some(chars.as_str()),
            '\\' if quote == '"' => match chars.next()? {
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                't' => value.push('\t'),
                c @ ('"' | '\\' | '$') => value.push(c),
                c => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
}
