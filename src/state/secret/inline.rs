//! Secrets inside longer text: URLs, command lines, headers and private keys.

use std::ops::Range;

use super::MASK;
use super::names::{has_hint, is_secret_name};

/// The text with its secrets masked, if it has any.
pub(crate) fn mask_text(text: &str) -> Option<String> {
    if !has_hint(text) && !text.contains(" -") && !text.contains("@tcp(") {
        return None;
    }
    let mut secrets: Vec<Range<usize>> = private_keys(text)
        .chain(url_passwords(text))
        .chain(assignments(text))
        .chain(conventions(text))
        .collect();
    secrets.retain(|secret| !secret.is_empty());
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut done) = (String::new(), 0);
    for secret in &secrets {
        if secret.start >= done {
            masked.push_str(&text[done..secret.start]);
            masked.push_str(MASK);
        }
        done = done.max(secret.end);
    }
    (!secrets.is_empty()).then(|| masked + &text[done..])
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

pub(super) fn is_secret_word(word: &str) -> bool {
    word.chars().all(is_name_char) && is_secret_name(word)
}

/// `--password`, whose value is the next argument.
pub(super) fn is_secret_flag(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--no-") && is_secret_word(word)
}

fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    let start = text.find("PRIVATE KEY").and_then(|at| text[..at].rfind("-----BEGIN "));
    let end = |start: usize| {
        let footer = start + text[start..].rfind("-----END ")? + "-----END ".len();
        Some(footer + text[footer..].find("-----")? + "-----".len())
    };
    // A key that is cut short after the last whole block would be left in the open.
    let whole = |end: &usize| !text[*end..].contains("-----BEGIN ");
    start.map(|start| start..end(start).filter(whole).unwrap_or(text.len())).into_iter()
}

fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    text.split("://").enumerate().filter_map(move |(index, piece)| {
        let start = next;
        next += piece.len() + "://".len();
        let url = piece.split(char::is_whitespace).next().filter(|_| index > 0)?;
        let first_at = url.find('@')?;
        // A password may hold an unescaped `@`, so the host starts after the last one.
        let at = first_at + url[first_at..].split(['/', '?', ',']).next()?.rfind('@')?;
        match url[..at].split_once(':') {
            Some((user, password)) => {
                let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
                (!user.contains('/') && !is_port).then(|| start + user.len() + 1..start + at)
            }
            // Forges take a token in place of the user.
            None => (at >= 20 && !url[..at].contains(['/', '.'])).then_some(start..start + at),
        }
    })
}

/// Passwords that only a tool's habits give away: `mysql -pX`, `curl -u me:X`, and Go's `me:X@tcp(host)`.
fn conventions(text: &str) -> Vec<Range<usize>> {
    let (mut secrets, mut tool, mut last, mut end) = (Vec::new(), "", "", 0);
    for word in text.split(' ') {
        let start = end;
        end += word.len() + 1;
        let after_colon = word.find(':').map(|colon| start + colon + 1);
        match word.rsplit('/').next().unwrap_or(word) {
            "curl" => tool = "curl",
            name if name.starts_with("mysql") || name.starts_with("mariadb") => tool = "mysql",
            _ => {}
        }
        if tool == "mysql" && word.starts_with("-p") {
            secrets.push(start + 2..end - 1);
        } else if tool == "curl" && matches!(last, "-u" | "--user") {
            secrets.extend(after_colon.map(|from| from..end - 1));
        } else if let (Some(from), Some(at), false) = (after_colon, word.rfind("@tcp("), word.contains("://"))
        {
            secrets.push(from..start + at);
        }
        last = word;
    }
    secrets
}

/// `NAME=value`, `--name value`, `"name": "value"` and `Authorization: Bearer value`.
fn assignments(text: &str) -> Vec<Range<usize>> {
    let (mut secrets, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find(is_name_char).map(|found| at + found) {
        at = text[start..].find(|c| !is_name_char(c)).map_or(text.len(), |found| start + found);
        let (name, rest) = (&text[start..at], &text[at..]);
        if !rest.starts_with(['=', ' ', ':', '"']) || !is_secret_name(name) {
            continue;
        }
        let is_header = name.contains('-') || name.eq_ignore_ascii_case("authorization");
        let value = if let Some(value) = rest.strip_prefix('=') {
            value
        } else if let Some(value) =
            rest.strip_prefix("\":").map(str::trim_start).filter(|v| v.starts_with('"'))
        {
            value
        } else if let Some(value) = rest.strip_prefix(':').filter(|_| is_header).map(str::trim_start) {
            let is_scheme = |(word, _): &(&str, &str)| {
                ["bearer", "basic", "token"].iter().any(|one| one.eq_ignore_ascii_case(word))
            };
            value.split_once(' ').filter(is_scheme).map_or(value, |(_, credential)| credential)
        } else if is_secret_flag(name) && rest.starts_with(' ') && !rest.trim_start().starts_with('-') {
            rest.trim_start()
        } else {
            continue;
        };
        let from = text.len() - value.len();
        at = from + value_length(value, text[..start].chars().next_back());
        secrets.push(from..at);
    }
    secrets
}

/// `before` is the character in front of the name, which tells what ends the value.
fn value_length(value: &str, before: Option<char>) -> usize {
    if let Some(quote) = value.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        let mut closers = value[1..].match_indices(quote).map(|(at, _)| at + 1);
        return closers.find(|&at| !value[..at].ends_with('\\')).map_or(value.len(), |at| at + 1);
    }
    let ends = |c: char| match before {
        Some('?' | '&') => c == '&' || c.is_whitespace(),
        Some(';') => c == ';' || c == '\n',
        // The first setting of a connection string.
        None if value.split_once(';').is_some_and(|(own, next)| !own.contains('=') && next.contains('=')) => {
            c == ';'
        }
        Some(quote @ ('"' | '\'')) => c == quote || c == '\n',
        _ => c.is_whitespace(),
    };
    value.find(ends).unwrap_or(value.len())
}
