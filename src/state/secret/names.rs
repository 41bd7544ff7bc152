//! Which field names look like secrets.

use crate::state::text::words;

/// Secret wherever they stand in a name, even glued to a prefix (`PGPASSWORD`).
const PASSWORDS: [&str; 4] = ["password", "passwords", "passwd", "passphrase"];
const SECRETS: [&str; 4] = ["secret", "apikey", "credential", "credentials"];
/// Secret as the last word only: `token_type` and `cookie_domain` are not.
const ENDINGS: [&str; 3] = ["token", "authorization", "cookie"];
/// What makes a `key` secret.
const KEY_KINDS: [&str; 11] = [
    "api",
    "private",
    "access",
    "signing",
    "encryption",
    "master",
    "auth",
    "license",
    "account",
    "app",
    "ssh",
];
/// Words that describe a secret without being one, as in `secretName` or `password_file`.
const DESCRIBERS: [&str; 38] = [
    "name",
    "names",
    "type",
    "file",
    "path",
    "dir",
    "ref",
    "id",
    "arn",
    "url",
    "uri",
    "count",
    "length",
    "len",
    "policy",
    "version",
    "at",
    "on",
    "date",
    "time",
    "age",
    "days",
    "expiry",
    "expires",
    "ttl",
    "enabled",
    "required",
    "status",
    "state",
    "method",
    "mode",
    "provider",
    "store",
    "manager",
    "stdin",
    "changed",
    "authentication",
    "helper",
];
/// Words that pick one of several secrets, as in `API_TOKEN_PROD`.
const VARIANTS: [&str; 8] = ["value", "prod", "production", "staging", "dev", "test", "old", "new"];

/// A quick look that spares nearly every name and value the real work.
pub(super) fn has_hint(text: &str) -> bool {
    let bytes = text.as_bytes();
    let stands_at = |at: usize, hint: &str| {
        bytes.get(at..at + hint.len()).is_some_and(|part| part.eq_ignore_ascii_case(hint.as_bytes()))
    };
    bytes.iter().enumerate().any(|(at, byte)| match byte.to_ascii_lowercase() {
        b'p' => stands_at(at, "pass") || stands_at(at, "pwd"),
        b's' => stands_at(at, "secret"),
        b't' => stands_at(at, "token"),
        b'k' => stands_at(at, "key"),
        b'c' => stands_at(at, "credential") || stands_at(at, "cookie"),
        b'a' => stands_at(at, "authorization"),
        b':' => stands_at(at, "://"),
        _ => false,
    })
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    if !has_hint(name) {
        return false;
    }
    let words = words(name);
    let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
    while words.len() > 1 && words.last().is_some_and(|last| VARIANTS.contains(last)) {
        words.pop();
    }
    let Some(last) = words.last().filter(|last| !DESCRIBERS.contains(last)) else { return false };
    let is_key = |pair: &[&str]| KEY_KINDS.contains(&pair[0]) && matches!(pair[1], "key" | "keys");
    // `PWD` alone is a folder, and `first_pass` is no password; `DB_PASS` and `db_pwd` are.
    let is_short_password = match words.as_slice() {
        [_, .., "pwd"] | ["pass"] | [.., "db" | "smtp" | "user" | "admin", "pass"] => true,
        [.., "pass"] => !name.contains(|c: char| c.is_lowercase()),
        _ => name == "pwd" || name == "Pwd",
    };
    is_short_password
        || ENDINGS.iter().any(|ending| last.ends_with(ending))
        || words.iter().any(|word| PASSWORDS.iter().chain(&SECRETS).any(|secret| word.ends_with(secret)))
        || words.windows(2).any(is_key)
        || matches!(words[..], [.., "secrets"] | [.., "access" | "api" | "auth" | "refresh", "tokens"])
}

/// Whether a field inside `credentials` or the like only says which secret it is, or where it is kept.
pub(super) fn describes_secret(field: &str) -> bool {
    const ALSO: [&str; 9] =
        ["key", "kind", "user", "username", "host", "namespace", "source", "target", "environment"];
    words(field).last().is_some_and(|last| DESCRIBERS.iter().chain(&ALSO).any(|word| word == last))
}

/// A password may be all digits, while a number under any other secret name is a count.
pub(super) fn is_password_name(name: &str) -> bool {
    has_hint(name) && words(name).last().is_some_and(|last| PASSWORDS.iter().any(|word| last.ends_with(word)))
}
